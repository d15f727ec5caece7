"""Pairs an article's quotation marks and brackets."""

from typing import NamedTuple

import numpy as np

from eduvl.discourse.lexicon import Kind, has
from eduvl.discourse.spelling import apostrophes
from eduvl.discourse.words import Gap, Shape
from eduvl.document import Document, Ints

MAX_WORDS = 250
"""A mark that stays open for longer was never meant to be closed."""

_MAX_DEPTH = 6
_MARKS = Kind.DOUBLE_QUOTE | Kind.SINGLE_QUOTE | Kind.OPENER | Kind.CLOSER


class Enclosure(NamedTuple):
    first: int  # the opening mark
    last: int  # the closing mark, or the last word inside if there is none
    quote: bool
    closed: bool


def find_enclosures(document: Document, kinds: Ints) -> tuple[list[Enclosure], set[int]]:
    """The enclosures in order of opening, and the marks that open or close nothing."""
    words, size = document.words, len(kinds)
    marks = np.flatnonzero(has(kinds, _MARKS) & ~apostrophes(words, kinds)).tolist()
    paragraphs = np.append(np.flatnonzero(words.gap >= Gap.LINE), size)
    found: list[Enclosure] = []
    strays: set[int] = set()
    stack: list[tuple[int, Kind]] = []

    def abandon(depth: int, before: int) -> None:
        """A speech that runs over paragraphs opens each one, and closes only the last."""
        while len(stack) > depth:
            first, kind = stack.pop()
            end = min(before, paragraphs[np.searchsorted(paragraphs, first, side="right")])
            speech = kind == Kind.DOUBLE_QUOTE or kinds[end - 1] & Kind.TERMINAL.value
            if kind != Kind.OPENER and speech and 1 < end - first <= MAX_WORDS:
                found.append(Enclosure(first, int(end) - 1, True, False))
            elif kind != Kind.SINGLE_QUOTE or not _elides(document, first):
                strays.add(first)

    for index, mark in enumerate(marks):
        if stack and (mark - stack[0][0] > MAX_WORDS or len(stack) > _MAX_DEPTH):
            abandon(0, mark)
        own = int(kinds[mark]) & _MARKS.value
        kind = Kind.OPENER if own == Kind.CLOSER.value else Kind(own)
        depth = max((at for at, (_, other) in enumerate(stack) if other == kind), default=None)
        opens = own == Kind.OPENER.value or words.shape[mark] == Shape.OPENING_QUOTE
        if kind == Kind.DOUBLE_QUOTE and depth is None and _stands_free(document, mark):
            opens = True
        if opens:
            if depth is not None and kind != Kind.OPENER:
                abandon(depth, mark)
            stack.append((mark, kind))
        elif kind == Kind.SINGLE_QUOTE and _is_possessive(document, mark):
            closes_later = any(
                kinds[later] == kinds[mark] and words.shape[later] == Shape.CLOSING_QUOTE
                for later in marks[index + 1 : index + 2]
            )
            if depth is not None and not closes_later:
                abandon(depth + 1, mark)
                found.append(Enclosure(stack.pop()[0], mark, True, True))
        elif depth is not None:
            abandon(depth + 1, mark)
            found.append(Enclosure(stack.pop()[0], mark, kind != Kind.OPENER, True))
        elif kind == Kind.OPENER or not _measures(document, mark):
            strays.add(mark)
    abandon(0, size)
    return sorted(found), strays


def _stands_free(document: Document, mark: int) -> bool:
    """A straight double quote between spaces, as tokenizers leave it."""
    words = document.words
    return bool(words.gap[mark] and document.text[words.start[mark] : words.end[mark] + 1] == '" ')


def _is_possessive(document: Document, mark: int) -> bool:
    return mark > 0 and document.text[document.words.end[mark - 1] - 1] in "sS"


def _elides(document: Document, mark: int) -> bool:
    """As in '90s and 'em."""
    words = document.words
    return mark + 1 < len(words.gap) and words.gap[mark + 1] == Gap.NONE


def _measures(document: Document, mark: int) -> bool:
    """As in 6'2" and lookin'."""
    words = document.words
    single = document.text[words.start[mark] : words.end[mark]] in "'’"
    touches = mark > 0 and words.gap[mark] == Gap.NONE and words.stem[mark - 1] != 0
    return bool(touches and (single or words.shape[mark - 1] == Shape.NUMBER))
