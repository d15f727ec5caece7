"""The cleaning of summaries, and the filters that keep only complete sentences."""

import html
import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

from eduvl.studies.tokens import Token

_TAG = re.compile(r"</?[A-Za-z][^<>]{0,200}>")
_PLAIN_SYMBOLS = str.maketrans("‘’“”‐‑", "''\"\"--", "\u00ad\u200b\ufeff")
_PLACE = r"[A-Z][A-Z.'-]{2,}(?: [A-Z][A-Z.'-]+){0,3}(?:, [A-Z][\w.]*(?: [\w.]+){0,2}){0,2}"
_AGENCY = r"\([A-Z][A-Za-z]{1,12}\)"
_PREFIX = re.compile(
    rf"^(?:(?:{_PLACE} ?(?:{_AGENCY})?|{_AGENCY}) ?(?:--|[—–]| - )|(?:NEW|UPDATE|UPDATED):) *"
)
_WORD = re.compile(r"([^\W_]+)")
_SENTENCE_END = re.compile(r"(?<!\.\.)[.!?][ \"')\]]*$")


def clean(summary: str, article: str) -> list[str]:
    """The summary's lines without markup, datelines, odd symbols or misplaced spaces."""
    text = _TAG.sub(" ", html.unescape(summary))
    text = unicodedata.normalize("NFKC", text).translate(_PLAIN_SYMBOLS)
    words = _WORD.findall(article.lower())
    known = set(words)
    run_together = {first + second: len(first) for first, second in pairwise(words)}
    lines = [_PREFIX.sub("", " ".join(line.split())) for line in text.split("\n")]
    return [_mend_spaces(line, known, run_together) for line in lines if _WORD.search(line)]


def fault(text: str, tokens: Sequence[Token]) -> str | None:
    """Why a summary is a topic, a caption or cut short, rather than complete sentences."""
    if text.isupper():
        return "all upper case"
    if not _SENTENCE_END.search(text):
        return "no final punctuation"
    if all(token.tag != "VERB" for token in tokens):
        return "no verb"
    return None


def _mend_spaces(line: str, known: set[str], run_together: dict[str, int]) -> str:
    """Join or split a word that the article lacks, where that gives the article's own words."""
    pieces = _WORD.split(line)  # words at the odd indices
    for index in range(1, len(pieces), 2):
        word = pieces[index].lower()
        following = pieces[index + 2].lower() if index + 2 < len(pieces) else ""
        broken = following and word + following in known and not {word, following} <= known
        if broken and pieces[index + 1] == " ":
            pieces[index + 1] = ""
        elif word not in known and word in run_together:
            cut = run_together[word]
            pieces[index] = f"{pieces[index][:cut]} {pieces[index][cut:]}"
    return "".join(pieces)
