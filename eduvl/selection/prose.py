"""An article as an editor reads it: sentence by sentence, with its quotations in view."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from eduvl.discourse.layout import is_cased
from eduvl.discourse.lexicon import Kind, has, kinds_of
from eduvl.discourse.spelling import shifted, spaced
from eduvl.discourse.words import Gap
from eduvl.document import Document, Ints, Tag
from eduvl.selection.enclosures import Enclosure, find_enclosures

FINITE = {Tag.FINITE_VERB.value, Tag.FINITE_AUX.value}
PAUSES = Kind.PAUSE | Kind.DASH | Kind.HYPHEN
QUOTES = Kind.DOUBLE_QUOTE | Kind.SINGLE_QUOTE
_LONG_DASH = Kind.DASH.value
_DASHES = _LONG_DASH | Kind.HYPHEN.value


def word_set(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


DATES = word_set(
    "monday tuesday wednesday thursday friday saturday sunday "
    "january february march april may june july august september october november december"
)
_IRREGULAR_PAST = word_set(
    "was were had did said went came took made got gave saw found left lost won fell ran broke "
    "began became caught struck shot met told heard felt sent held threw drove fled stole spoke "
    "sank flew fought bought brought built swept tore rose woke spent paid sold kept led wrote "
    "grew drew chose knew thought stood sat wore hit beat put set cut quit shut"
)


def is_past(verb: str) -> bool:
    return verb.endswith("ed") or verb in _IRREGULAR_PAST


@dataclass(frozen=True)
class Sentence:
    """Positions count words from the sentence's start."""

    index: int
    offset: int  # the article's words before it
    edus: range
    cuts: list[int]  # where each EDU starts, and where the last one ends
    text: str
    forms: list[str]  # as written
    lower: list[str]
    tags: list[int]
    kinds: list[int]
    spaces: list[bool]  # per word, whether one is written before it
    enclosures: list[Enclosure]  # they may begin before the sentence and end after it

    def edus_from(self, start: int) -> set[int]:
        return {edu for edu, end in zip(self.edus, self.cuts[1:], strict=True) if end > start}

    def has_finite_verb(self, start: int, end: int) -> bool:
        return not FINITE.isdisjoint(self.tags[start:end])

    def pauses_before(self, position: int) -> bool:
        before = position - 1 - (position > 1 and self.is_kind(position - 1, QUOTES))
        return self.is_kind(before, PAUSES)

    def is_dash(self, position: int) -> bool:
        return bool(self.kinds[position] & (_DASHES if self.spaces[position] else _LONG_DASH))

    def is_enclosed(self, position: int) -> bool:
        return any(each.first <= position <= each.last for each in self.enclosures)

    def is_kind(self, position: int, kind: Kind) -> bool:
        return bool(self.kinds[position] & kind.value)


class Clause(NamedTuple):
    """An EDU of a sentence with all that depend on it: the words from `low` to `high`."""

    low: int
    high: int
    link: int  # how it depends on the rest
    links: list[int]  # of each of its EDUs


class Prose:
    def __init__(self, document: Document) -> None:
        words = document.words
        self.document = document
        self.kinds = kinds_of(words.key)
        self.cased = is_cased(words)
        self.punctuated = bool(has(self.kinds, Kind.TERMINAL).any())
        # The "n't" of tokenized text stays apart, as the words that it was scored on.
        letters = words.stem != 0
        self.spaces = spaced(words) | (letters & shifted(letters, -1) & (words.gap != Gap.NONE))
        self.edu_edges = np.append(document.edu_starts, len(words.key))
        self._first_edus = np.searchsorted(
            self.edu_edges, np.append(document.sentence_starts, len(words.key))
        )
        self._sentences: dict[int, Sentence] = {}

    @cached_property
    def _marks(self) -> tuple[list[Enclosure], set[int]]:
        return find_enclosures(self.document, self.kinds)

    @cached_property
    def _extents(self) -> np.ndarray:
        return np.array([each[:2] for each in self._marks[0]], dtype=np.int64).reshape(-1, 2).T

    @property
    def strays(self) -> set[int]:
        return self._marks[1]

    @cached_property
    def stops_touch(self) -> bool:
        """Whether full stops follow their words without a space, as in natural text."""
        gaps = self.document.words.gap[has(self.kinds, Kind.PERIOD)]
        return self.cased and int(np.count_nonzero(gaps)) < len(gaps) / 2

    @cached_property
    def paragraph_of(self) -> Ints:
        """Per sentence."""
        return np.cumsum(self.document.words.gap[self.document.sentence_starts] >= Gap.LINE)

    def edus_of(self, sentence: int) -> range:
        return range(self._first_edus[sentence], self._first_edus[sentence + 1])

    def sentence(self, index: int) -> Sentence:
        if index not in self._sentences:
            self._sentences[index] = self._read(index)
        return self._sentences[index]

    def _read(self, index: int) -> Sentence:
        document, edus = self.document, self.edus_of(index)
        edges = self.edu_edges[edus.start : edus.stop + 1].tolist()
        first, end = edges[0], edges[-1]
        starts, ends = (side[first:end].tolist() for side in document.words[:2])
        forms = [document.text[start:stop] for start, stop in zip(starts, ends, strict=True)]
        near = np.flatnonzero((self._extents[0] < end) & (self._extents[1] >= first)).tolist()
        enclosures = [self._marks[0][each] for each in near]
        return Sentence(
            index,
            first,
            edus,
            [edge - first for edge in edges],
            document.text[starts[0] : ends[-1]],
            forms,
            [form.lower() for form in forms],
            document.tags[first:end].tolist(),
            self.kinds[first:end].tolist(),
            self.spaces[first:end].tolist(),
            [
                each._replace(first=each.first - first, last=each.last - first)
                for each in enclosures
            ],
        )
