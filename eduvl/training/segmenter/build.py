"""The whole recipe, from GUM and unlabelled news to a segmenter's folder."""

import hashlib
import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import load_file, save_file

from eduvl.discourse.network import SegmenterNetwork
from eduvl.discourse.segmenter import FORMAT_VERSION, load_network
from eduvl.document import Document
from eduvl.runtime.cache import digest
from eduvl.runtime.engine import Arrays
from eduvl.runtime.weights import load_weights, save_weights
from eduvl.training.segmenter.gum import read_split
from eduvl.training.segmenter.labels import true_labels
from eduvl.training.segmenter.scores import f1
from eduvl.training.segmenter.student import Stream, start_from_vectors, train_student
from eduvl.training.segmenter.teacher import Teacher, engine_of, label, train_teacher

log = logging.getLogger(__name__)

WIDTH = 96
DROPOUT = 0.05
DILATIONS = (1, 1, 2, 4, 8, 1)
ARTICLES_PER_FILE = 100


@dataclass(frozen=True)
class SegmenterRecipe:
    teacher: str = "FacebookAI/roberta-base"
    teacher_layers: int = 7
    teacher_epochs: int = 3
    teacher_rate: float = 1e-4
    start: Path | None = None  # a segmenter that the student starts from
    steps: int = 3_000
    rate: float = 6e-3
    windows: int = 24  # of labelled news in each of the student's steps


def build(
    gum: Path,
    news: Sequence[str],
    recipe: SegmenterRecipe,
    device: torch.device,
    work: Path,
    out: Path,
) -> None:
    """`work` keeps the teacher and its labels, for a run that is stopped or repeated."""
    torch.manual_seed(0)
    true, dev = read_split(gum, "train"), read_split(gum, "dev")
    teacher = Teacher(recipe.teacher, recipe.teacher_layers).to(device)
    settings = recipe.teacher, recipe.teacher_layers, recipe.teacher_epochs, recipe.teacher_rate
    weights = work / f"teacher-{_key(settings)}.safetensors"
    if not weights.exists():
        train_teacher(teacher, true, recipe.teacher_epochs, recipe.teacher_rate)
        work.mkdir(parents=True, exist_ok=True)
        save_weights(teacher.state_dict(), weights, int8=False)
    teacher.load_state_dict(load_weights(weights))
    engine = engine_of(teacher.eval(), digest([weights]))

    def labelled(texts: Sequence[str]) -> list[Arrays]:
        parts = []
        for start in range(0, len(texts), ARTICLES_PER_FILE):
            some = texts[start : start + ARTICLES_PER_FILE]
            file = work / f"labels-{_key((settings, some))}.safetensors"
            if not file.exists():
                save_file(label(teacher, engine, some), file)
                log.info("teacher: labelled %d of %d articles", start + len(some), len(texts))
            parts.append(load_file(file))
        return parts

    cuts = (label(teacher, engine, [each.text])["cuts"] for each in dev)
    pairs = zip(map(np.flatnonzero, cuts), (each.edu_starts for each in dev), strict=True)
    log.info("teacher: EDU F1 %.2f on GUM dev", f1(pairs))
    cased = labelled([text for text in news if not text.islower()])
    lower = labelled([text for text in news if text.islower()])
    student = load_network(recipe.start, DROPOUT) if recipe.start else new_student(teacher)
    mix = lessons(true, cased, lower, device, recipe.windows)
    save(train_student(student, mix, recipe.steps, recipe.rate), out)


def _key(settings: object) -> str:
    return hashlib.sha256(json.dumps(settings).encode()).hexdigest()[:12]


def lessons(
    gum: Sequence[Document],
    cased: Sequence[Arrays],
    lower: Sequence[Arrays],
    device: torch.device,
    batch: int,
) -> list[tuple[Stream, int]]:
    """GUM's own labels and the teacher's, with each one's share of a batch of windows."""
    true = Stream([true_labels(document) for document in gum], device)
    streams = [Stream(labels, device) for labels in (cased, lower) if labels]
    if lower:
        streams[-1].restore_capitals(streams[0] if cased else true)
    sentences = sum(len(stream.starts) for stream in streams)
    shares = [(stream, round(batch * len(stream.starts) / sentences)) for stream in streams]
    return [(true, max(1, batch // 12)), *shares]


def new_student(teacher: Teacher) -> SegmenterNetwork:
    """It starts from the teacher's vectors for whole words."""
    student = SegmenterNetwork(WIDTH, DILATIONS, DROPOUT)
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
