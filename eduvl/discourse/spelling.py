"""Spells words the way a pretrained encoder expects them, and finds each word's token."""

from typing import TYPE_CHECKING

import numpy as np

from eduvl.discourse.lexicon import Kind, has, kinds_of
from eduvl.discourse.words import MAX_WORD, Gap, Shape, code_points, keys_of
from eduvl.document import Flags, Ints, Words

if TYPE_CHECKING:
    from tokenizers import Tokenizer

(_NOT,) = keys_of("n")


def shifted(values: np.ndarray, by: int) -> np.ndarray:
    """`values[i + by]` at each i, with zeros past either end."""
    result = np.zeros(values.shape, values.dtype)
    if by > 0:
        result[:-by] = values[by:]
    else:
        result[-by:] = values[:by]
    return result


def apostrophes(words: Words, kinds: Ints) -> Flags:
    """The single quotes that belong to a word, as in "it's", "it 's" and "O'Neill"."""
    letters = words.stem != 0
    joined = (shifted(words.gap, 1) == Gap.NONE) & shifted(letters, 1) & shifted(letters, -1)
    clitic = shifted(has(kinds, Kind.CLITIC), 1)
    return has(kinds, Kind.SINGLE_QUOTE) & joined & (clitic | (words.gap == Gap.NONE))


def spaced(words: Words) -> Flags:
    """Whether natural writing would put a space before each word."""
    kinds = kinds_of(words.key)
    inner = apostrophes(words, kinds)
    opens = has(kinds, Kind.OPENER | Kind.CURRENCY) | (words.shape == Shape.OPENING_QUOTE)
    closes = has(kinds, Kind.TRAILER) | (words.shape == Shape.CLOSING_QUOTE) | inner
    closes &= ~(
        has(kinds, Kind.PERIOD)
        & shifted((words.shape == Shape.NUMBER) & (words.gap == Gap.NONE), 1)
    )
    closes |= (words.key == _NOT) & shifted(inner, 1)
    return (words.gap != Gap.NONE) & ~closes & ~shifted(opens, -1)


def respell(text: str, words: Words) -> tuple[str, Ints]:
    """The words on one line with natural spacing and straight quotes, and where each starts."""
    quotes = words.shape >= Shape.OPENING_QUOTE
    lengths = np.where(quotes, 1, np.minimum(words.end - words.start, MAX_WORD))
    spaces = spaced(words)
    spaces[:1] = False
    widths = lengths + spaces
    starts = np.cumsum(widths) - lengths
    source = np.arange(widths.sum()) + np.repeat(words.start - starts, widths)
    points = code_points(text[words.start[0] : words.end[-1]])[source - words.start[0]]
    points[starts[spaces] - 1] = ord(" ")
    double = has(kinds_of(words.key[quotes]), Kind.DOUBLE_QUOTE)
    points[starts[quotes]] = np.where(double, ord('"'), ord("'"))
    return points.tobytes().decode("utf-32-le", "replace"), starts


def tokenize(tokenizer: "Tokenizer", text: str, words: Words) -> tuple[Ints, Ints]:
    """Token ids without special tokens, and the index of each word's first token."""
    line, starts = respell(text, words)
    tokenizer.encode_special_tokens = True  # A literal "</s>" in an article is plain text.
    encoding = tokenizer.encode(line, add_special_tokens=False)
    ends = np.array([end for _, end in encoding.offsets], dtype=np.int64)
    return np.array(encoding.ids, dtype=np.int64), np.searchsorted(ends, starts, side="right")
