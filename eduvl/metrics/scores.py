"""ROUGE of a summary against its reference, with the values of rouge-score."""

import re
from functools import cache
from typing import NamedTuple

from rouge_score_rs import RougeScorer
from rouge_score_rs.tokenizers import DefaultTokenizer, UnicodeTokenizer

METRICS = ("rouge1", "rouge2", "rouge4", "rougeLsum")

STEMS = DefaultTokenizer(use_stemmer=True)
UNICODE_WORDS = UnicodeTokenizer()

_ASCII_WORD = re.compile(r"[A-Za-z0-9]")
_LETTER = re.compile(r"[^\W\d_]")
_NON_LATIN_LETTER = re.compile(r"[^\W\d_\x00-\u024f\u1e00-\u1eff]")


class Score(NamedTuple):
    precision: float
    recall: float
    f1: float


def rouge(
    summary: str, reference: str | None, metrics: tuple[str, ...] = METRICS
) -> dict[str, Score] | None:
    """Stemmed scores by metric; `rougeLsum` takes each line as a sentence.

    `None` means that the reference has no words: count the article and leave it out of the mean.
    """
    if reference is None or not is_scorable(reference):
        return None
    scores = _scorer(metrics, needs_unicode(reference)).score(reference, summary)
    return {name: Score(100 * p, 100 * r, 100 * f) for name, (p, r, f) in scores.items()}


def is_scorable(reference: str | None) -> bool:
    if not reference:
        return False
    return bool(_ASCII_WORD.search(reference) or UNICODE_WORDS.tokenize(reference))


def needs_unicode(reference: str) -> bool:
    """Whether rouge-score, which sees only a-z and 0-9, would miss most of this reference."""
    if reference.isascii():
        return False
    if not _ASCII_WORD.search(reference):
        return True
    foreign = len(_NON_LATIN_LETTER.findall(reference))
    return foreign > 0 and 2 * foreign > len(_LETTER.findall(reference))


def signature(**settings: object) -> str:
    """One line with everything that a score depends on; `settings` adds the caller's own."""
    parts = {
        "rouge": "rouge-score-0.1.2",
        "stem": "porter",
        "non-latin": UNICODE_WORDS.profile,
        "lines": "sentence",
        "empty-reference": "left-out",
        **settings,
    }
    return "|".join(f"{name}:{value}" for name, value in parts.items() if value is not None)


@cache
def _scorer(metrics: tuple[str, ...], unicode: bool) -> RougeScorer:
    return RougeScorer(list(metrics), tokenizer=UNICODE_WORDS if unicode else STEMS)
