"""Turns a Document into the arrays that the network takes."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from eduvl.discourse.spelling import tokenize
from eduvl.document import Document, Ints, Words
from eduvl.model.config import ModelConfig
from eduvl.model.first_pass import sentences_to_read
from eduvl.model.word_features import group, ngram_keys, word_features
from eduvl.runtime.engine import Arrays

SOURCE_SEPARATOR = "|||||"
"""Between the articles of a Multi-News cluster."""


class Reading(NamedTuple):
    arrays: Arrays
    units: Ints  # the units that the network scores
    # For the `words` head: the words that it reads, and ids for their stems and word pairs.
    words: Ints = np.empty(0, dtype=np.int64)
    stems: Ints = np.empty(0, dtype=np.int64)
    pairs: Ints = np.empty(0, dtype=np.int64)


def load_tokenizer(path: Path) -> Tokenizer:
    return whole(Tokenizer.from_file(str(path)))


def whole(tokenizer: Tokenizer) -> Tokenizer:
    """Some published tokenizers come set to cut and pad."""
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return tokenizer


def read(config: ModelConfig, tokenizer: Tokenizer, document: Document) -> Reading:
    reader = _read_words if config.head == "words" else _read_marked_units
    return reader(config, tokenizer, document)


def _tokens(tokenizer: Tokenizer, document: Document, words: Ints) -> tuple[Ints, Ints]:
    return tokenize(tokenizer, document.text, Words(*(field[words] for field in document.words)))


def _encoder_inputs(config: ModelConfig, tokens: Ints) -> Arrays:
    padded = np.zeros((2, len(tokens) + -len(tokens) % (config.chunk or 1)), dtype=np.int64)
    padded[0, : len(tokens)], padded[1, : len(tokens)] = tokens, 1
    return {"tokens": padded[0], "attended": padded[1]}


def _read_words(config: ModelConfig, tokenizer: Tokenizer, document: Document) -> Reading:
    """The encoder reads the opening; later words have their other features only."""
    lengths = np.diff(document.sentence_starts, append=len(document.tags))
    chosen = np.repeat(sentences_to_read(document), lengths)
    words, unit_starts = np.flatnonzero(chosen), document.unit_starts(config.unit)
    units = np.flatnonzero(chosen[unit_starts])
    starts = np.searchsorted(words, unit_starts[units])
    ends = np.append(starts[1:], len(words))

    ids, firsts = _tokens(tokenizer, document, words[: config.window])
    ids = ids[: config.window - 2]
    seen = np.count_nonzero(firsts < len(ids))
    word_tokens = np.zeros(len(words), dtype=np.int64)
    word_tokens[:seen] = firsts[:seen] + 1

    stem = document.words.stem[words]
    stems, pairs = group(stem), group(ngram_keys(stem, 2))
    arrays = _encoder_inputs(config, np.r_[config.start_token, ids, config.end_token]) | {
        "features": word_features(document, words, stems, pairs, int(seen)),
        "word_tokens": word_tokens,
        "word_units": np.repeat(np.arange(len(units)), ends - starts),
        "stem_order": stems.order,
        "stem_starts": stems.starts,
        "stem_ends": stems.starts + stems.sizes,
        "unit_starts": starts,
        "unit_ends": ends,
    }
    return Reading(arrays, units, words, stems.ids, pairs.ids)


def _read_marked_units(config: ModelConfig, tokenizer: Tokenizer, document: Document) -> Reading:
    """The leading units of each source, each between [CLS] and [SEP], until the window is full."""
    unit_starts = document.unit_starts(config.unit)
    sources = _source_starts(document, unit_starts)[: config.window // 8]
    tokens: list[int] = []
    units, markers = [], []
    for index, (first, stop) in enumerate(
        zip(sources, [*sources[1:], len(unit_starts)], strict=True)
    ):
        limit = len(tokens) + (config.window - len(tokens)) // (len(sources) - index)
        start = unit_starts[first]
        end = unit_starts[stop] if stop < len(unit_starts) else len(document.tags)
        words = np.arange(start, min(end, start + limit - len(tokens)))
        ids, firsts = _tokens(tokenizer, document, words)
        cuts = firsts[unit_starts[first:stop][unit_starts[first:stop] <= words[-1]] - start]
        for unit, piece in enumerate(np.split(ids, cuts[1:]), first):
            if limit - len(tokens) < 3:
                break
            units.append(unit)
            markers.append(len(tokens))
            body = piece[: limit - len(tokens) - 2].tolist()
            tokens += [config.start_token, *body, config.end_token]
    arrays = _encoder_inputs(config, np.array(tokens)) | {"markers": np.array(markers)}
    return Reading(arrays, np.array(units))


def _source_starts(document: Document, unit_starts: Ints) -> list[int]:
    """The first unit of each source."""
    if SOURCE_SEPARATOR not in document.text:
        return [0]
    words = document.words
    long = np.flatnonzero((words.stem == 0) & (words.end - words.start >= len(SOURCE_SEPARATOR)))
    separators = [word for word in long if document.text[words.start[word]] == SOURCE_SEPARATOR[0]]
    firsts = np.searchsorted(unit_starts, separators)
    return sorted({0, *firsts[firsts < len(unit_starts)].tolist()})
