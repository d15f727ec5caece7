"""Cuts text into words and describes each one, in one compiled pass that keeps offsets.

Natural text and Penn Treebank tokens give the same words: "didn't" and "did n't" are both
`did n ' t`, and a pair of backticks is one double quote.
"""

import unicodedata
from enum import IntEnum
from functools import cache

import numpy as np
from numba import njit
from numpy.typing import NDArray

from eduvl.document import Ints, Words

Points = NDArray[np.uint32]


class Shape(IntEnum):
    LOWER = 0
    TITLE = 1
    UPPER = 2
    MIXED = 3
    NUMBER = 4
    MARK = 5
    OPENING_QUOTE = 6
    CLOSING_QUOTE = 7


class Gap(IntEnum):
    NONE = 0
    SPACE = 1
    LINE = 2
    BLANK_LINE = 3


_SPACE, _NEWLINE, _LOWER, _UPPER, _DIGIT, _ACCENT, _MARK = range(7)
_SAME_MARKS = {'"': "“”„«»", "'": "‘’`‚ʼ´", "-": "‐‑", "—": "–―"}
_OPENING = tuple(map(ord, "“„«‘`‚"))
_CLOSING = tuple(map(ord, "”»’"))
_QUOTE, _APOSTROPHE, _BACKTICK, _HYPHEN, _DOT, _DASH, _ELLIPSIS = map(ord, "\"'`-.—…")
_D, _E, _G, _I, _N, _S, _T = map(ord, "deginst")

MAX_WORD = 40
"""A longer run of letters is cut, so that no one word can outgrow a model's input."""


def code_points(text: str) -> Points:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), dtype=np.uint32)


def scan(text: str) -> Words:
    points = code_points(text)
    kinds, folded = _ASCII
    rare = points >= 128
    if not rare.any():
        return Words(*_scan(points, kinds[points], folded[points]))
    distinct, inverse = np.unique(points[rare], return_inverse=True)
    described = np.array([_describe(point) for point in distinct.tolist()])
    index = points.copy()
    index[rare] = inverse + 128
    kinds, folded = np.concatenate([_ASCII, described.T], axis=1)
    return Words(*_scan(points, kinds[index], folded[index]))


def keys_of(words: str) -> Ints:
    """The `Words.key` of each word in a space-separated list."""
    return scan(words).key


@cache
def _describe(point: int) -> tuple[int, int]:
    """A character's kind, and the character that stands for it in hashes."""
    char = chr(point)
    category = unicodedata.category(char)
    for plain, others in _SAME_MARKS.items():
        if char in others:
            return _MARK, ord(plain)
    if char in "\n\v\f\x85\u2028\u2029":
        return _NEWLINE, point
    if char.isspace() or category == "Cc" or char in "\ufeff\u200b":
        return _SPACE, point
    if category[0] == "M" or category == "Cf":
        return _ACCENT, point
    if category[0] == "N":
        return _DIGIT, point
    if category[0] == "L":
        return (_UPPER if char.isupper() else _LOWER), ord(char.lower()[0])
    return _MARK, point


_ASCII = np.array([_describe(point) for point in range(128)]).T.copy()


@njit(cache=True, nogil=True)
def _hash(folded: Ints, start: int, end: int) -> np.int64:
    value = np.uint64(0xCBF29CE484222325)
    for position in range(start, end):
        value = (value ^ np.uint64(folded[position])) * np.uint64(0x100000001B3)
    value = (value ^ (value >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
    return np.int64(((value ^ (value >> np.uint64(32))) >> np.uint64(2)) | np.uint64(1 << 61))


@njit(cache=True, nogil=True)
def _stem_end(folded: Ints, start: int, end: int) -> int:
    """Where a word ends without -s, -ed, -ing and -e, and cut to seven letters."""
    if end - start > 3 and folded[end - 1] == _S and folded[end - 2] != _S:
        end -= 1
    if end - start > 4 and folded[end - 2] == _E and folded[end - 1] == _D:
        end -= 2
    elif end - start > 5 and (folded[end - 3], folded[end - 2], folded[end - 1]) == (_I, _N, _G):
        end -= 3
    elif end - start > 3 and folded[end - 1] == _E:
        end -= 1
    if end - start > 3 and folded[end - 1] == folded[end - 2] and folded[end - 1] > 64:
        end -= 1
    return min(end, start + 7)


@njit(cache=True, nogil=True)
def _word_end(kinds: Ints, folded: Ints, start: int) -> tuple[int, int]:
    """The end and shape of the run of letters and digits at `start`."""
    size = len(kinds)
    end, upper, lower = start, 0, 0
    while end < min(size, start + MAX_WORD) and _LOWER <= kinds[end] <= _ACCENT:
        negation = end + 2 < size and folded[end] == _N and folded[end + 2] == _T
        if negation and end > start and folded[end + 1] == _APOSTROPHE:
            break
        upper += kinds[end] == _UPPER
        lower += kinds[end] == _LOWER
        end += 1
    if kinds[start] == _DIGIT:
        return end, Shape.NUMBER.value
    if upper == 0:
        return end, Shape.LOWER.value
    if upper == 1 and kinds[start] == _UPPER:
        return end, Shape.TITLE.value
    return end, Shape.MIXED.value if lower else Shape.UPPER.value


@njit(cache=True, nogil=True)
def _mark_end(points: Points, kinds: Ints, folded: Ints, start: int) -> tuple[int, int, int]:
    """The end, shape and plain form of the mark at `start`. A repeated mark is one word."""
    size = len(points)
    end, plain, shape = start + 1, folded[start], Shape.MARK.value
    if plain in (_QUOTE, _APOSTROPHE):
        if (
            points[start] in (_BACKTICK, _APOSTROPHE)
            and end < size
            and points[end] == points[start]
        ):
            end, plain = end + 1, _QUOTE
        if points[start] in _OPENING:
            shape = Shape.OPENING_QUOTE.value
        elif points[start] in _CLOSING or end - start == 2:
            shape = Shape.CLOSING_QUOTE.value
        else:
            after_word = start > 0 and _LOWER <= kinds[start - 1] <= _ACCENT
            before_space = end == size or kinds[end] <= _NEWLINE
            after_space = start == 0 or kinds[start - 1] <= _NEWLINE
            opens = not after_word and not before_space and (after_space or kinds[end] != _MARK)
            shape = Shape.OPENING_QUOTE.value if opens else Shape.CLOSING_QUOTE.value
        return end, shape, plain
    while end < size and (points[end] == points[start] or kinds[end] == _ACCENT):
        end += 1
    if end - start > 1 and plain in (_HYPHEN, _DOT):
        plain = _DASH if plain == _HYPHEN else _ELLIPSIS
    return end, shape, plain


@njit(cache=True, nogil=True)
def _scan(points: Points, kinds: Ints, folded: Ints) -> Ints:
    """One row for each field of `Words`."""
    words = np.empty((len(points), 7), dtype=np.int64)
    count, position, spaces, lines = 0, 0, 0, 2
    plain = np.empty(1, dtype=np.int64)
    while position < len(points):
        kind = kinds[position]
        if kind <= _NEWLINE:
            spaces += 1
            lines += kind == _NEWLINE
            position += 1
            continue
        if kind >= _ACCENT:
            end, shape, plain[0] = _mark_end(points, kinds, folded, position)
            key = suffix = _hash(plain, 0, 1)
            stem = np.int64(0)
        else:
            end, shape = _word_end(kinds, folded, position)
            key = _hash(folded, position, end)
            stem = _hash(folded, position, _stem_end(folded, position, end))
            suffix = _hash(folded, max(position, end - 3), end)
        gap = min(lines + 1, 3) if lines else min(spaces, 1)
        words[count] = position, end, key, stem, suffix, shape, gap
        count, position, spaces, lines = count + 1, end, 0, 0
    return words[:count].T.copy()
