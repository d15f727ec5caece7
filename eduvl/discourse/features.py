"""What the segmenter's network sees of each word: rows of one hashed embedding table."""

from typing import Any, TypeAlias

import numpy as np

from eduvl.discourse.spelling import spaced
from eduvl.discourse.words import Gap, Shape
from eduvl.document import Ints, Words

Array: TypeAlias = Any
"""Of NumPy at inference, and of PyTorch in training."""

WORD_ROWS = 32_768
SUFFIX_ROWS = 4_096
LOOK_START = WORD_ROWS + SUFFIX_ROWS
FEATURE_ROWS = LOOK_START + 3 * len(Shape)

MAX_REACH = 6
"""How many EDUs away a head may be."""


def look(shape: Array, spacing: Array) -> Array:
    """The row for a Shape after no space (0), a space (1) or a paragraph break (2)."""
    return LOOK_START + 3 * shape + spacing


def word_features(words: Words) -> Ints:
    """[W, 4]: two hashes of the word, so that few words share both; its suffix; its look."""
    spacing = np.where(words.gap >= Gap.LINE, 2, spaced(words))
    columns = (
        words.key % WORD_ROWS,
        words.key // WORD_ROWS % WORD_ROWS,
        WORD_ROWS + words.suffix % SUFFIX_ROWS,
        look(words.shape, spacing),
    )
    return np.stack(columns, axis=1)
