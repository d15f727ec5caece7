"""An article with everything that the losses need to know of its reference."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from tokenizers import Tokenizer

from eduvl.discourse.words import scan
from eduvl.document import Document, Ints
from eduvl.model.config import ModelConfig
from eduvl.model.inputs import read
from eduvl.model.word_features import COUNT_LEVELS, ngram_keys
from eduvl.runtime.engine import Arrays

if TYPE_CHECKING:
    from eduvl.model.trainable import Model


@dataclass(frozen=True)
class Example:
    inputs: Arrays
    targets: Arrays
    # For ranking the `markers` head's candidates by ROUGE.
    units: Sequence[str] = ()
    reference: str = ""


def make_example(
    config: ModelConfig,
    tokenizer: Tokenizer,
    document: Document,
    reference: str,
    oracle: Sequence[int],
) -> Example:
    reading = read(config, tokenizer, document)
    labels = np.isin(reading.units, oracle).astype(np.float32)
    targets = {"labels": labels, "unit_mask": np.ones_like(labels)}
    if config.head == "markers":
        texts = document.texts(config.unit)
        return Example(reading.arrays, targets, [texts[unit] for unit in reading.units], reference)

    stems, wanted = document.words.stem[reading.words], scan(reference).stem
    content = stems != 0
    uses = _counts(stems, wanted)[:, None] > np.arange(COUNT_LEVELS)
    pairs = _counts(ngram_keys(stems, 2), ngram_keys(wanted, 2)) > 0
    # One greedy oracle passes over units that are as good as its own, so overlap counts too.
    starts = reading.arrays["unit_starts"]
    overlap = np.add.reduceat(pairs, starts, dtype=int) / (
        np.add.reduceat(content, starts, dtype=int) + 2
    )
    targets |= {
        "labels": ((labels + overlap) / 2).astype(np.float32),
        "usage": np.column_stack([uses, pairs]),
        "word_weights": (content / np.sqrt(np.bincount(reading.stems)[reading.stems])).astype("f"),
        "log_length": np.log([max(1, int(np.count_nonzero(wanted)))], dtype=np.float32),
    }
    # Most of an example's memory, and of the time that it takes to reach a GPU.
    return Example(reading.arrays | {"features": reading.arrays["features"].astype("i")}, targets)


def _counts(keys: Ints, among: Ints) -> Ints:
    ordered = np.sort(among[among != 0])
    return np.searchsorted(ordered, keys, side="right") - np.searchsorted(ordered, keys)


def with_states(model: "Model", examples: Sequence[Example]) -> list[Example]:
    """The examples with their frozen encoder's states, so that no epoch computes them again."""
    import torch

    from eduvl.runtime.torch_engine import autocast, tensors

    encoder, known = model.network.encoder, []
    device = next(encoder.parameters()).device
    for example in examples:
        inputs = tensors(
            {name: example.inputs[name][None] for name in ("tokens", "attended")}, device
        )
        with torch.no_grad(), autocast(device):
            states = encoder(**inputs)[0].half().cpu().numpy()
        known.append(replace(example, inputs=example.inputs | {"states": states}))
    return known
