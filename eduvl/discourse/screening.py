"""Which texts cannot be summarized at all, and which are not English."""

import re

import numpy as np

from eduvl.discourse.lexicon import Kind, Lexicon, has, kinds_of
from eduvl.discourse.spelling import shifted
from eduvl.discourse.words import Shape
from eduvl.document import MAX_CHARS, Document

_WORD_CHARACTER = re.compile(r"[^\W_]")
_SAMPLE_WORDS = 2_000

# Function words of the main languages in Latin script that are not English words too.
_foreign_of = Lexicon(
    {
        1: "der das und ist nicht mit von zu im auf für ein eine einen dem sich auch nach wird bei "
        "aus wurde haben sind le les des du et une est dans pour qui que sur au aux ont été pas "
        "el los las del y por para una se su más fue al de en la il di che della è nel sono gli "
        "não uma em dos foi os na ao het een van niet voor zijn met och att är på för som av og "
        "ikke til det się nie w z że jest ve bir bu için ile yang dan dengan untuk ini și în cu "
        "ja oli että az és hogy je của và là ang ng mga kwa ya wa"
    }
)


def rejection_reason(text: str) -> str | None:
    if len(text) > MAX_CHARS:
        return f"the text has {len(text):,} characters, and the limit is {MAX_CHARS:,}"
    if _WORD_CHARACTER.search(text):
        return None
    return "the text has only punctuation or symbols" if text.strip() else "the text is empty"


def is_english(document: Document) -> bool:
    """False only on evidence: another script, or another language's function words."""
    letters = "".join(filter(str.isalpha, document.text[:_SAMPLE_WORDS]))
    if not letters.isascii() and sum(char > "\u024f" for char in letters) > len(letters) / 2:
        return False
    keys, shapes = document.words.key[:_SAMPLE_WORDS], document.words.shape[:_SAMPLE_WORDS]
    lower = keys[shapes == Shape.LOWER]
    english = int(has(kinds_of(keys), Kind.FUNCTION).sum())
    # "van" and "de" between capitals are parts of names.
    named = shifted(shapes == Shape.TITLE, -1) & shifted(shapes == Shape.TITLE, 1)
    foreign = np.count_nonzero(_foreign_of(keys[(shapes == Shape.LOWER) & ~named]))
    if foreign >= 2 and foreign > 1.5 * english:
        return False
    return len(lower) < 40 or english >= 0.03 * len(lower) or letters.isascii()
