"""rouge-score's tokens as 64-bit hashes of their stems, with no Python object per word.

Stemming costs more than the whole oracle, so stems are remembered in a table of fixed size and
only the words that miss it go to the stemmer.
"""

from collections.abc import Sequence

import numpy as np
from numba import njit

from eduvl.document import Ints
from eduvl.metrics.scores import STEMS

_END_OF_TEXT = 0
_SPACE = 0x20
_SLOTS = 1 << 17
_MEMO = np.zeros((_SLOTS, 2), np.int64)  # hash of a word, hash of its stem


def hash_stems(texts: Sequence[str]) -> tuple[Ints, Ints]:
    """The hashes of all texts' tokens, and the bounds [len(texts) + 1] of each text among them."""
    joined = "\0".join([*texts, ""])
    if joined.count("\0") > len(texts):
        return hash_stems([text.replace("\0", " ") for text in texts])
    # Dotted capital I and the kelvin sign are the only others that lower-case to ASCII.
    joined = joined.replace("\u0130", "i ").replace("\u212a", "k")
    data = np.frombuffer(joined.encode("ascii", "replace").lower(), np.uint8)
    hashes, bounds, missed, words = _look_up(data, len(texts), _MEMO)
    if len(missed):
        stems = " ".join(STEMS.tokenize(words.tobytes().decode())) + " "
        _remember(stems.encode(), missed, hashes, _MEMO)
    return hashes, bounds


@njit(cache=True, inline="always")
def _extend(value: int, byte: int) -> int:
    value = (value ^ byte) * -7046029254386353131
    return value ^ (value >> 29) & 0x7FFFFFFFF


@njit(cache=True)
def _look_up(data: np.ndarray, texts: int, memo: Ints) -> tuple[Ints, Ints, Ints, np.ndarray]:
    """A word that misses the memo keeps its own hash; its position and letters are returned."""
    hashes = np.empty(len(data) // 2 + 1, np.int64)
    missed = np.empty_like(hashes)
    words = np.empty(len(data), np.uint8)
    bounds = np.zeros(texts + 1, np.int64)
    count = misses = letters = text = start = value = 0
    for position in range(len(data)):
        byte = data[position]
        if 97 <= byte <= 122 or 48 <= byte <= 57:
            value = _extend(value, byte)
            continue
        if position > start:
            slot = value & (_SLOTS - 1)
            if memo[slot, 0] == value:
                value = memo[slot, 1]
            else:
                missed[misses] = count
                misses += 1
                for index in range(start, position + 1):
                    words[letters] = data[index] if index < position else _SPACE
                    letters += 1
            hashes[count] = value
            count += 1
        start, value = position + 1, 0
        if byte == _END_OF_TEXT:
            text += 1
            bounds[text] = count
    return hashes[:count], bounds, missed[:misses], words[:letters]


@njit(cache=True)
def _remember(stems: bytes, missed: Ints, hashes: Ints, memo: Ints) -> None:
    count = value = 0
    for byte in stems:
        if byte != _SPACE:
            value = _extend(value, byte)
            continue
        word = hashes[missed[count]]
        memo[word & (_SLOTS - 1), 0] = word
        memo[word & (_SLOTS - 1), 1] = value
        hashes[missed[count]] = value
        count, value = count + 1, 0
