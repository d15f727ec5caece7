"""Trains the small network on the teacher's labels, in every form in which news arrives."""

import logging
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from eduvl.discourse.features import LOOK_START, WORD_ROWS, look, word_features
from eduvl.discourse.network import SegmenterNetwork
from eduvl.discourse.words import Shape, scan
from eduvl.runtime.engine import Arrays
from eduvl.runtime.torch_engine import autocast
from eduvl.training.segmenter.labels import forcing, loss

log = logging.getLogger(__name__)

WINDOW = 192
VECTOR_SCALE = 0.6


class Stream:
    """Labelled articles end to end on the device, from which windows are drawn."""

    def __init__(self, articles: Sequence[Arrays], device: torch.device) -> None:
        self.labels = {
            name: torch.cat([torch.from_numpy(each[name]) for each in articles]).to(device)
            for name in articles[0]
        }
        self.starts = (self.labels["cuts"][:-WINDOW] == 2).nonzero()[:, 0]

    def draw(self, windows: int) -> dict[str, Tensor]:
        device = self.starts.device
        starts = self.starts[torch.randint(len(self.starts), (windows, 1), device=device)]
        index = starts + torch.arange(WINDOW, device=device)
        return {name: values[index] for name, values in self.labels.items()}

    def restore_capitals(self, cased: "Stream") -> None:
        """Capitalize sentence starts, and the words that `cased` mostly capitalizes or lacks."""
        shape, _ = _shape_and_spacing(cased.labels["features"])
        inner = cased.labels["cuts"] < 2
        votes = torch.where(shape == Shape.LOWER, -1, 1)[inner]
        tally = votes.new_zeros(WORD_ROWS**2 // 256)
        tally.index_add_(0, _word_id(cased.labels["features"])[inner], votes)

        features, opens = self.labels["features"], self.labels["cuts"] == 2
        shape, spacing = _shape_and_spacing(features)
        opens |= (opens & (shape == Shape.OPENING_QUOTE)).roll(1)
        capital = (shape == Shape.LOWER) & (opens | (tally[_word_id(features)] >= 0))
        features[:, -1] = look(torch.where(capital, Shape.TITLE, shape), spacing)


def _word_id(features: Tensor) -> Tensor:
    return features[..., 0] * (WORD_ROWS // 256) + features[..., 1] // 256


def _shape_and_spacing(features: Tensor) -> tuple[Tensor, Tensor]:
    return (features[..., -1] - LOOK_START) // 3, (features[..., -1] - LOOK_START) % 3


def _disguised(batch: dict[str, Tensor]) -> dict[str, Tensor]:
    """Some windows lose their capitals, paragraphs or punctuation, and some words their names."""
    features = batch["features"]

    def some(share: float, length: int = 1) -> Tensor:
        return torch.rand(len(features), length, device=features.device) < share

    shape, spacing = _shape_and_spacing(features)
    bare = some(0.03)
    lower = (some(0.25) | (bare & some(0.6))) & (shape <= Shape.MIXED)
    spacing = torch.where(some(0.3) | bare, spacing.clamp_max(1), spacing)
    features[..., -1] = look(shape * ~lower, spacing)
    unknown = (some(0.02, WINDOW) & (shape <= Shape.MIXED)).unsqueeze(-1)
    noise = torch.randint_like(features[..., :2], WORD_ROWS)
    features[..., :2] = torch.where(unknown, noise, features[..., :2])

    dropped = bare & (shape >= Shape.MARK) & (batch["cuts"] == 0)
    order = dropped.byte().sort(dim=1, stable=True).indices
    windows = torch.arange(len(order), device=order.device).unsqueeze(1)
    return {
        name: each[windows, order] for name, each in (batch | {"mask": (~dropped).long()}).items()
    }


def train_student(
    network: SegmenterNetwork, mix: Sequence[tuple[Stream, int]], steps: int, rate: float
) -> SegmenterNetwork:
    """`mix` says how many windows of each stream make a batch."""
    device = mix[0][0].starts.device
    network.to(device).train()
    optimizer = torch.optim.AdamW(
        network.parameters(), betas=(0.9, 0.98), weight_decay=0.05, fused=True
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, rate, steps, pct_start=0.05, anneal_strategy="linear", cycle_momentum=False
    )
    for step in range(steps):
        drawn = [stream.draw(windows) for stream, windows in mix]
        batch = _disguised({name: torch.cat([each[name] for each in drawn]) for name in drawn[0]})
        sentence = (batch["cuts"] == 2).cumsum(1)
        whole = (sentence < sentence[:, -1:]) * batch["mask"]
        with autocast(device):
            embedded = network.embed(batch["features"])
            logits = network.logits(embedded, forcing(batch["cuts"]), batch["mask"])
            value = loss(logits, batch, whole)
        value.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        if step % 1_000 == 0:
            log.info("student: step %d of %d, loss %.4f", step, steps, value.item())
    return network.eval()


@torch.no_grad()
def start_from_vectors(network: SegmenterNetwork, vocabulary: Mapping[str, Tensor]) -> None:
    """Set the hashed rows so that each word's two add up to its pretrained vector, compressed."""
    table = network.embedding.weight
    vectors = torch.stack(list(vocabulary.values()))
    vectors = vectors - vectors.mean(0)
    vectors = vectors @ torch.linalg.svd(vectors, full_matrices=False).Vh[: table.shape[1]].T
    vectors *= VECTOR_SCALE / vectors.std()
    hashes = torch.from_numpy(word_features(scan(" ".join(vocabulary)))[:, :2])
    sharers = hashes.flatten().bincount(minlength=len(table)).clamp_min(1).unsqueeze(1)
    table[:WORD_ROWS] = 0
    nn.init.normal_(table[WORD_ROWS:], std=VECTOR_SCALE / 2)
    for _ in range(50):
        missing = (vectors - table[hashes].sum(1)).repeat_interleave(2, 0)
        table += torch.zeros_like(table).index_add_(0, hashes.flatten(), missing) / (2 * sharers)
