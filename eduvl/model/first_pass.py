"""Chooses which sentences of a long article the network reads, in linear time."""

import numpy as np

from eduvl.document import Document, Flags, Tag

MAX_WORDS = 3_000
LEAD_WORDS = 1_000
CLOSING_WORDS = 150

_CONTENT_TAGS = [Tag.NOUN, Tag.PROPN, Tag.NUM, Tag.VERB, Tag.FINITE_VERB, Tag.ADJ]


def sentences_to_read(document: Document) -> Flags:
    """All of a short article. Of a long one, the opening, the close, and the most central rest."""
    words, starts = document.words, document.sentence_starts
    lengths = np.diff(starts, append=len(words.key))
    if len(words.key) <= MAX_WORDS:
        return np.ones(len(starts), dtype=bool)
    fresh = np.zeros(len(starts), dtype=bool)
    fresh[np.unique(np.add.reduceat(words.key, starts), return_index=True)[1]] = True
    content = np.isin(document.tags, _CONTENT_TAGS) & np.repeat(fresh, lengths)
    _, kind = np.unique(words.stem, return_inverse=True)
    count = np.bincount(kind, weights=content)[kind]
    # A word that is in most sentences tells them apart no better than one that is in one.
    weight = np.log1p(count) * np.log1p(fresh.sum() / np.maximum(count, 1)) * content
    priority = np.add.reduceat(weight, starts) / np.sqrt(lengths + 10)
    ends = np.cumsum(lengths * fresh)
    priority[(ends - lengths < LEAD_WORDS) | (ends > ends[-1] - CLOSING_WORDS)] = np.inf
    order = np.flatnonzero(fresh)[np.argsort(-priority[fresh], kind="stable")]
    chosen = np.zeros(len(starts), dtype=bool)
    chosen[order[np.cumsum(lengths[order]) <= MAX_WORDS]] = True
    return chosen
