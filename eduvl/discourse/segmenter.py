"""Raw text to a Document: sentences, EDUs, their links, and parts of speech."""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from eduvl.discourse.boundaries import FORCE, given_bias
from eduvl.discourse.features import MAX_REACH, word_features
from eduvl.discourse.layout import read_words
from eduvl.document import Article, Document, Floats, Ints, Link, Segmented, Words
from eduvl.runtime.cache import digest
from eduvl.runtime.device import resolve_device
from eduvl.runtime.engine import Arrays, Engine, OnnxEngine

if TYPE_CHECKING:
    from eduvl.discourse.network import SegmenterNetwork

BUNDLED = Path(__file__).parents[1] / "bundled" / "segmenter"
FORMAT_VERSION = 1

BLOCK_WORDS = 8_192
"""A longer article is read in blocks, so that memory does not grow with it."""

EXAMPLE = "An example, which the graph is traced on. It has two sentences."
MAX_SENTENCE_WORDS = 400
OPTIONAL_LINKS = [Link.ELABORATION, Link.ADJUNCT, Link.CONTRAST, Link.COORDINATION]


class Segmenter:
    def __init__(self, engine: Engine, hash: str) -> None:
        self.engine, self.hash = engine, hash

    def segment(self, articles: Sequence[Article]) -> list[Document]:
        """Each article must have passed `rejection_reason`."""
        given = [Segmented(each) if isinstance(each, str) else each for each in articles]
        words = [read_words(each.text) for each in given]
        blocks = [
            _blocks(own, given_bias(own, each.sentences, each.edus))
            for each, own in zip(given, words, strict=True)
        ]
        outputs = iter(self.engine([block for own in blocks for block in own]))
        return [
            _document(each.text, own, [_trim(block, *next(outputs)) for block in parts])
            for each, own, parts in zip(given, words, blocks, strict=True)
        ]


def block_bounds(bias: Floats, size: int) -> list[slice]:
    """Runs of at most `size` words, cut at certain sentence starts where there are any.

    Sets `bias` so that each run starts a sentence.
    """
    bounds, start = [], 0
    while start < len(bias):
        end = min(start + size, len(bias))
        if end < len(bias):
            end -= int(bias[end : start + size // 2 : -1].sum(axis=1).argmax())
        bias[start] = FORCE
        bounds.append(slice(start, end))
        start = end
    return bounds


def _blocks(words: Words, bias: Floats) -> list[Arrays]:
    features, mask = word_features(words), np.ones(len(bias), dtype=np.int64)
    return [
        {"features": features[part], "bias": bias[part], "mask": mask[part]}
        for part in block_bounds(bias, BLOCK_WORDS)
    ]


def _trim(block: Arrays, cuts: Ints, tags: Ints, links: Floats, heads: Floats) -> list[np.ndarray]:
    words = len(block["mask"])
    edus = np.count_nonzero(cuts)
    return [cuts[:words], tags[:words], links[:edus], heads[:edus]]


def _document(text: str, words: Words, blocks: list[list[np.ndarray]]) -> Document:
    cuts, tags, links, heads = (np.concatenate(parts) for parts in zip(*blocks, strict=True))
    predicted = np.flatnonzero(cuts)
    _cut_endless_sentences(cuts)
    edu_starts = np.flatnonzero(cuts)
    source = np.searchsorted(predicted, edu_starts, side="right") - 1
    sentence = np.cumsum(cuts[edu_starts] == 2)
    head = _heads(heads[source], sentence)
    link = np.where(head < 0, Link.ROOT, links[source, 1:].argmax(axis=1) + 1)
    confidence = links[source][:, OPTIONAL_LINKS].sum(axis=1) * (head >= 0)
    sentence_starts = np.flatnonzero(cuts == 2)
    return Document(text, words, tags, sentence_starts, edu_starts, head, link, confidence)


def _cut_endless_sentences(cuts: Ints) -> None:
    """Text that is no prose, such as a table, may give the network no reason to cut."""
    bounds = np.append(np.flatnonzero(cuts == 2), len(cuts))
    for index in np.flatnonzero(np.diff(bounds) > MAX_SENTENCE_WORDS):
        start, end = bounds[index : index + 2]
        while end - start > MAX_SENTENCE_WORDS:
            limit = start + MAX_SENTENCE_WORDS // 4
            start = limit - cuts[limit:start:-1].argmax()
            cuts[start] = 2


def _heads(logits: Floats, sentence: Ints) -> Ints:
    """Each EDU's likeliest head in its own sentence. EDUs on a cycle get none."""
    own = np.arange(len(sentence))
    targets = own[:, None] + np.arange(-MAX_REACH, MAX_REACH + 1)
    inside = np.concatenate([np.zeros(MAX_REACH), sentence, np.zeros(MAX_REACH)])
    allowed = inside[targets + MAX_REACH] == sentence[:, None]
    head = targets[own, np.where(allowed, logits, -np.inf).argmax(axis=1)]
    # Following heads far enough ends on a cycle; a root is a cycle of one.
    reached = head
    for _ in range(MAX_SENTENCE_WORDS.bit_length()):
        reached = reached[reached]
    head[reached] = -1
    return head


def load_network(folder: Path = BUNDLED, dropout: float = 0.0) -> "SegmenterNetwork":
    from eduvl.discourse.network import SegmenterNetwork
    from eduvl.runtime.weights import load_weights

    config = json.loads((folder / "config.json").read_text())
    network = SegmenterNetwork(config["width"], config["dilations"], dropout)
    network.load_state_dict(load_weights(folder / "model.safetensors"))
    return network.eval()


@cache
def segmenter_hash(folder: Path = BUNDLED) -> str:
    return digest([folder / "config.json", folder / "model.safetensors"])


@cache
def load_segmenter(
    device: str = "cpu", threads: int | None = None, folder: Path = BUNDLED
) -> Segmenter:
    device, hash = resolve_device(device), segmenter_hash(folder)
    if device != "cpu":
        from eduvl.runtime.torch_engine import TorchEngine

        return Segmenter(TorchEngine(load_network(folder).to(device)), hash)
    words = read_words(EXAMPLE)
    (example,) = _blocks(words, given_bias(words, None, None))
    engine = OnnxEngine(f"segmenter-{hash}", lambda: load_network(folder), example, threads)
    return Segmenter(engine, hash)
