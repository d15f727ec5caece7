"""What the `words` head knows of each word besides its encoder state.

Nothing here depends on case, spacing or paragraphs, so that the model treats natural and
tokenized text alike, though the training data ties those forms to publishers.
"""

from typing import NamedTuple

import numpy as np

from eduvl.document import Document, Ints

_WORD_ROWS = 32_768
_SLOT = 32
FEATURES = 16
FEATURE_ROWS = _WORD_ROWS + _SLOT * (FEATURES - 2)

COUNT_LEVELS = 4
"""The head predicts whether the reference has a word at least once, twice, ... so many times."""

_BUCKETS = np.minimum(2.6 * np.log2(1 + np.arange(4_096)), _SLOT - 1).astype(np.int64)


class Groups(NamedTuple):
    """Equal keys, brought together by a stable sort."""

    order: Ints
    ids: Ints  # per key, its group
    starts: Ints  # per key, where its group starts in `order`
    sizes: Ints  # per key, how many its group has
    ranks: Ints  # per key, how many of its group come before it


def group(keys: Ints) -> Groups:
    order = np.argsort(keys, kind="stable")
    ordered = keys[order]
    opens = np.ones(len(keys), dtype=bool)
    opens[1:] = ordered[1:] != ordered[:-1]
    place = np.empty_like(order)
    place[order] = np.arange(len(keys))
    ids = (np.cumsum(opens) - 1)[place]
    starts = np.flatnonzero(opens)[ids]
    return Groups(order, ids, starts, np.bincount(ids)[ids], place - starts)


def ngram_keys(stems: Ints, size: int) -> Ints:
    """A hash of the `size` stems that end at each word, skipping punctuation; else 0."""
    content = np.flatnonzero(stems)
    keys = np.zeros_like(stems)
    if len(content) >= size:
        last = len(content) - size + 1
        mixed = stems[content[:last]]
        for offset in range(1, size):
            mixed = mixed * 1_000_003 + stems[content[offset : last + offset]]
        keys[content[size - 1 :]] = mixed
    return keys


def word_features(document: Document, read: Ints, stems: Groups, pairs: Groups, seen: int) -> Ints:
    """[W, FEATURES] embedding rows for the words `read`, of which the encoder saw `seen`."""
    key, content = document.words.key[read], document.words.stem[read] != 0
    position = np.arange(len(read))
    edu = np.searchsorted(document.edu_starts, read, side="right") - 1
    sentence = document.sentence_of_edu[edu]
    sentence_start = document.sentence_starts[sentence]
    triples = group(ngram_keys(document.words.stem[read], 3))
    counts = np.stack(
        [
            stems.sizes * content,
            stems.ranks * content,
            stems.order[stems.starts] * content,
            pairs.sizes * content,
            pairs.ranks * content,
            triples.sizes * content,
            position,
            len(read) - position,
            np.full_like(position, len(read)),
            np.cumsum(read == sentence_start),
            read - sentence_start,
        ],
        axis=1,
    )
    classes = np.stack([document.tags[read], document.links[edu], position < seen], axis=1)
    slots = np.concatenate([_BUCKETS[np.minimum(counts, len(_BUCKETS) - 1)], classes], axis=1)
    hashes = np.stack([key, key // _WORD_ROWS], axis=1) % _WORD_ROWS
    return np.concatenate([hashes, slots + _WORD_ROWS + _SLOT * np.arange(FEATURES - 2)], axis=1)
