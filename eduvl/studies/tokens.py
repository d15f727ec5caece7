"""Words as the 2016 paper compares them: lower-cased, without punctuation."""

from typing import NamedTuple

from eduvl.document import Document, Tag, Unit

UNITS: tuple[Unit, ...] = ("sentence", "edu")

# The twelve tags of Petrov et al. (2012), less punctuation.
UNIVERSAL_TAGS = {
    "NOUN": (Tag.NOUN, Tag.PROPN),
    "VERB": (Tag.VERB, Tag.AUX, Tag.FINITE_VERB, Tag.FINITE_AUX, Tag.IMPERATIVE),
    "ADJ": (Tag.ADJ,),
    "ADV": (Tag.ADV,),
    "PRON": (Tag.PRON,),
    "DET": (Tag.DET,),
    "ADP": (Tag.ADP, Tag.SCONJ),
    "NUM": (Tag.NUM,),
    "CONJ": (Tag.CCONJ,),
    "PRT": (Tag.PART,),
    "X": (Tag.X, Tag.INTJ, Tag.SYM, Tag.PUNCT),
}
CONTENT_TAGS = ("NOUN", "VERB", "ADJ", "ADV")
_UNIVERSAL = {int(tag): name for name, tags in UNIVERSAL_TAGS.items() for tag in tags}


class Token(NamedTuple):
    word: str
    tag: str
    start: int
    end: int


def unit_tokens(document: Document, unit: Unit) -> list[list[Token]]:
    """Each unit's tokens. "n't", "3.5" and "U.S." are one token each."""
    text, words = document.text, document.words
    firsts = set(document.unit_starts(unit).tolist())
    columns = (words.start, words.end, words.stem, document.tags)
    units: list[list[Token]] = []
    for index, (start, end, stem, tag) in enumerate(
        zip(*(c.tolist() for c in columns), strict=True)
    ):
        if index in firsts:
            units.append([])
        if not stem:
            continue
        tokens, word = units[-1], text[start:end].lower()
        if tokens and _continues(tokens[-1].word, text[tokens[-1].end : start], word):
            tokens[-1] = tokens[-1]._replace(word=tokens[-1].word + word, end=end)
        else:
            tokens.append(Token(word, _UNIVERSAL[tag], start, end))
    return units


def letters(text: str) -> str:
    """The text without case, punctuation or spaces."""
    return "".join(filter(str.isalnum, text.lower()))


def count_words(text: str) -> int:
    """Runs between spaces that hold a letter or digit, so a free-standing comma is no word."""
    return sum(any(map(str.isalnum, run)) for run in text.split())


def _continues(previous: str, between: str, word: str) -> bool:
    if between in ("'", "’"):
        return (previous, word) == ("n", "t")
    if between in (".", ",") and previous[-1].isdigit() and word[0].isdigit():
        return True
    return between == "." and len(word) == 1 and previous.isalpha() and word.isalpha()
