"""An article's unchanged text, with its words, sentences, EDUs and links as offsets."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Span = tuple[int, int]
"""`[start, end)` in code points."""

Unit = Literal["edu", "sentence"]
Ints = NDArray[np.int64]
Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]

MAX_CHARS = 2_000_000
"""A longer article is rejected."""


class Link(IntEnum):
    """How an EDU depends on its head, another EDU of the same sentence."""

    ROOT = 0
    SAME_UNIT = 1
    ATTRIBUTION = 2
    CONDITION = 3
    RESTRICTION = 4
    ELABORATION = 5
    ADJUNCT = 6
    CONTRAST = 7
    COORDINATION = 8


class Tag(IntEnum):
    """Universal Dependencies parts of speech, with finite verbs and auxiliaries set apart."""

    ADJ = 0
    ADP = 1
    ADV = 2
    AUX = 3
    CCONJ = 4
    DET = 5
    INTJ = 6
    NOUN = 7
    NUM = 8
    PART = 9
    PRON = 10
    PROPN = 11
    PUNCT = 12
    SCONJ = 13
    SYM = 14
    VERB = 15
    X = 16
    FINITE_AUX = 17
    FINITE_VERB = 18
    IMPERATIVE = 19


class Segmented(NamedTuple):
    """Text whose owner has already cut it. The segmenter supplies the level that is `None`."""

    text: str
    sentences: list[Span] | None = None
    edus: list[Span] | None = None


Article = str | Segmented


class Words(NamedTuple):
    """One entry per run of letters and digits, or per punctuation mark."""

    start: Ints
    end: Ints
    key: Ints  # hash of the lower-cased form, with quotes and dashes unified
    stem: Ints  # the same without its inflection; 0 for punctuation
    suffix: Ints  # hash of the last three letters
    shape: Ints  # discourse.words.Shape
    gap: Ints  # discourse.words.Gap: the white space before the word


@dataclass(frozen=True)
class Document:
    """Sentences and EDUs partition the words, and every sentence starts an EDU."""

    text: str
    words: Words
    tags: Ints  # per word, a Tag
    sentence_starts: Ints  # index of each sentence's first word
    edu_starts: Ints  # index of each EDU's first word
    heads: Ints  # per EDU, the index of the EDU that it depends on, or -1
    links: Ints  # per EDU, a Link
    confidence: Floats  # per EDU, the probability that it is an optional clause

    @cached_property
    def sentences(self) -> list[Span]:
        return self._spans(self.sentence_starts)

    @cached_property
    def edus(self) -> list[Span]:
        return self._spans(self.edu_starts)

    @cached_property
    def paragraphs(self) -> list[Span]:
        """Runs of sentences with no line break between them."""
        spans = self.sentences
        breaks = [
            index
            for index in range(len(spans))
            if index == 0 or "\n" in self.text[spans[index - 1][1] : spans[index][0]]
        ]
        return self._spans(self.sentence_starts[breaks])

    @cached_property
    def sentence_of_edu(self) -> Ints:
        return np.searchsorted(self.sentence_starts, self.edu_starts, side="right") - 1

    def unit_starts(self, unit: Unit) -> Ints:
        return self.edu_starts if unit == "edu" else self.sentence_starts

    def spans(self, unit: Unit) -> list[Span]:
        return self.edus if unit == "edu" else self.sentences

    def texts(self, unit: Unit) -> list[str]:
        return [self.text[start:end] for start, end in self.spans(unit)]

    def _spans(self, starts: Ints) -> list[Span]:
        if len(starts) == 0:
            return []
        last_words = np.append(starts[1:], len(self.words.start)) - 1
        return list(
            zip(self.words.start[starts].tolist(), self.words.end[last_words].tolist(), strict=True)
        )
