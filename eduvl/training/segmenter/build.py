"""The whole recipe, from GUM and unlabelled news to a segmenter's folder."""

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from eduvl.discourse.network import SegmenterNetwork
from eduvl.discourse.segmenter import FORMAT_VERSION
from eduvl.document import Document
from eduvl.runtime.weights import save_weights
from eduvl.training.segmenter.gum import read_split
from eduvl.training.segmenter.labels import true_labels
from eduvl.training.segmenter.scores import f1
from eduvl.training.segmenter.student import Stream, start_from_vectors, train_student
from eduvl.training.segmenter.teacher import Teacher, label, train_teacher

log = logging.getLogger(__name__)

WIDTH = 96
DILATIONS = (1, 1, 2, 4, 8, 1)


@dataclass(frozen=True)
class SegmenterRecipe:
    teacher: str = "sentence-transformers/all-MiniLM-L6-v2"
    teacher_epochs: int = 5
    teacher_rate: float = 2e-4
    steps: int = 3_000
    windows: int = 24  # of labelled news in each of the student's steps


def teacher_f1(teacher: Teacher, gum: Sequence[Document]) -> float:
    found = (np.flatnonzero(each["cuts"]) for each in label(teacher, [true.text for true in gum]))
    return f1(zip(found, (true.edu_starts for true in gum), strict=True))


def build(
    gum: Path, news: Sequence[str], recipe: SegmenterRecipe, device: torch.device, out: Path
) -> None:
    torch.manual_seed(0)
    true = read_split(gum, "train")
    teacher = train_teacher(
        recipe.teacher, true, device, recipe.teacher_epochs, recipe.teacher_rate
    )
    log.info("teacher: EDU F1 %.2f on GUM dev", teacher_f1(teacher, read_split(gum, "dev")))
    mix = lessons(teacher, true, news, device, recipe.windows)
    save(train_student(new_student(teacher), mix, recipe.steps), out)


def lessons(
    teacher: Teacher, gum: Sequence[Document], news: Sequence[str], device: torch.device, batch: int
) -> list[tuple[Stream, int]]:
    """GUM's own labels and the teacher's, with each one's share of a batch of windows."""
    true = Stream([true_labels(document) for document in gum], device)
    mix = [(true, max(1, batch // 12))]
    if cased := [text for text in news if not text.islower()]:
        mix.append((Stream(list(label(teacher, cased)), device), batch * len(cased) // len(news)))
    if lower := [text for text in news if text.islower()]:
        stream = Stream(list(label(teacher, lower)), device)
        stream.restore_capitals(mix[-1][0])
        mix.append((stream, batch * len(lower) // len(news)))
    return mix


def new_student(teacher: Teacher) -> SegmenterNetwork:
    """It starts from the teacher's vectors for whole words."""
    student = SegmenterNetwork(WIDTH, DILATIONS, dropout=0.05)
    vectors = teacher.encoder.get_input_embeddings().weight.detach().cpu()
    spelled = (
        teacher.tokenizer.backend_tokenizer.decode([token]).strip().lower()
        for token in range(len(vectors))
    )
    # Where several tokens spell one word, the earliest is the commonest.
    pairs = reversed(list(zip(spelled, vectors, strict=True)))
    start_from_vectors(
        student, {word: row for word, row in pairs if word.isascii() and word.isalnum()}
    )
    return student


def save(network: SegmenterNetwork, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    config = {
        "format_version": FORMAT_VERSION,
        "width": network.embedding.embedding_dim,
        "dilations": [layer.dilation for layer in network.over_words.layers],
    }
    (folder / "config.json").write_text(json.dumps(config) + "\n")
    save_weights(network.state_dict(), folder / "model.safetensors", int8=True)
