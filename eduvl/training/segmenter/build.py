"""The whole recipe, from GUM and unlabelled news to a segmenter's folder."""

import json
import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from eduvl.discourse.network import SegmenterNetwork
from eduvl.discourse.segmenter import FORMAT_VERSION
from eduvl.document import Document
from eduvl.runtime.weights import save_weights
from eduvl.training.segmenter.labels import true_labels
from eduvl.training.segmenter.scores import f1
from eduvl.training.segmenter.student import Stream
from eduvl.training.segmenter.teacher import Teacher, label

log = logging.getLogger(__name__)


def teacher_f1(teacher: Teacher, gum: Sequence[Document]) -> float:
    found = (np.flatnonzero(each["cuts"]) for each in label(teacher, [true.text for true in gum]))
    return f1(zip(found, (true.edu_starts for true in gum), strict=True))


def lessons(
    teacher: Teacher, gum: Sequence[Document], news: Sequence[str], device: torch.device, batch: int
) -> list[tuple[Stream, int]]:
    """GUM's own labels and the teacher's, with each one's share of a batch of windows."""
    cased = Stream(list(label(teacher, [text for text in news if not text.islower()])), device)
    true = Stream([true_labels(document) for document in gum], device)
    mix = [(true, max(1, batch // 32)), (cased, batch // 3)]
    if lower := [text for text in news if text.islower()]:
        stream = Stream(list(label(teacher, lower)), device)
        stream.restore_capitals(cased)
        mix.append((stream, batch - sum(windows for _, windows in mix)))
    return mix


def save(network: SegmenterNetwork, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    config = {
        "format_version": FORMAT_VERSION,
        "width": network.embedding.embedding_dim,
        "dilations": [layer.dilation for layer in network.over_words.layers],
    }
    (folder / "config.json").write_text(json.dumps(config) + "\n")
    save_weights(network.state_dict(), folder / "model.safetensors", int8=True)
