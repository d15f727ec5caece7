"""A pretrained encoder under the segmenter's own output layers."""

import logging
import random
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer, get_linear_schedule_with_warmup

from eduvl.discourse.boundaries import FORCE, punctuation_bias
from eduvl.discourse.features import word_features
from eduvl.discourse.layout import read_words
from eduvl.discourse.network import Logits, SegmenterNetwork, rows
from eduvl.discourse.segmenter import EXAMPLE, block_bounds
from eduvl.discourse.spelling import tokenize
from eduvl.discourse.words import Gap, Shape
from eduvl.document import Document, Words
from eduvl.model.inputs import whole
from eduvl.runtime.engine import Arrays, Engine, OnnxEngine, length_sorted_batches, pad
from eduvl.runtime.torch_engine import TorchEngine, autocast, tensors
from eduvl.training.segmenter.labels import forcing, loss, true_labels

log = logging.getLogger(__name__)

WIDTH = 256
BLOCK_WORDS = 192
MAX_TOKENS = 510
BATCH_TOKENS = 768


class Teacher(nn.Module):
    """The encoder's lower `layers`, where its syntax lies. Its word vectors stay as they are."""

    def __init__(self, name: str, layers: int) -> None:
        super().__init__()
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        whole(self.tokenizer.backend_tokenizer)
        self.encoder = AutoModel.from_pretrained(
            name, dtype=torch.float32, attention_probs_dropout_prob=0.0, num_hidden_layers=layers
        )
        self.encoder.get_input_embeddings().requires_grad_(False)
        self.project = nn.Linear(self.encoder.config.hidden_size, WIDTH)
        self.network = SegmenterNetwork(WIDTH, (1,), dropout=0.1)

    def inputs(self, text: str, words: Words) -> Arrays:
        ids, first = tokenize(self.tokenizer.backend_tokenizer, text, words)
        tokens = np.r_[self.tokenizer.cls_token_id, ids[:MAX_TOKENS], self.tokenizer.sep_token_id]
        return {
            "tokens": tokens,
            "attended": np.ones_like(tokens),
            "first": np.minimum(first + 1, len(tokens) - 1),
            "features": word_features(words),
            "mask": np.ones_like(first),
        }

    def blocks(self, text: str) -> list[Arrays]:
        words = read_words(text)
        bias = punctuation_bias(words)
        return [
            self.inputs(text, Words(*(field[part] for field in words))) | {"bias": bias[part]}
            for part in block_bounds(bias, BLOCK_WORDS)
        ]

    def logits(self, batch: dict[str, Tensor], bias: Tensor) -> Logits:
        states = self.encoder(batch["tokens"], batch["attended"]).last_hidden_state
        look = self.network.embed(batch["features"][..., -1:])
        embedded = self.project(rows(states, batch["first"])) + look
        return self.network.logits(embedded, bias, batch["mask"])

    def forward(self, **batch: Tensor) -> tuple[Tensor, ...]:
        logits = self.logits(batch, batch["bias"])
        forced = batch["bias"] * (batch["bias"].abs() >= FORCE)
        boundaries = (logits.boundaries + forced).sigmoid()
        links, heads = logits.links.softmax(-1), logits.heads.softmax(-1)
        return logits.cuts, boundaries, logits.tags.argmax(-1), links, heads


def train_teacher(teacher: Teacher, gum: Sequence[Document], epochs: int, rate: float) -> None:
    device, chance = next(teacher.train().parameters()).device, random.Random(0)
    batches = []
    for _ in range(epochs):
        examples = [each for document in gum for each in _examples(teacher, document, chance)]
        groups = list(
            length_sorted_batches([len(each["tokens"]) for each in examples], BATCH_TOKENS)
        )
        batches += [
            [examples[index] for index in group] for group in chance.sample(groups, len(groups))
        ]
    new = [*teacher.project.parameters(), *teacher.network.parameters()]
    rates = [{"params": teacher.encoder.parameters(), "lr": rate}, {"params": new, "lr": 1e-3}]
    optimizer = torch.optim.AdamW(rates, fused=True)
    schedule = get_linear_schedule_with_warmup(optimizer, len(batches) // 12, len(batches))
    for step, items in enumerate(batches):
        batch = tensors(pad(items), device)
        with autocast(device):
            value = loss(teacher.logits(batch, forcing(batch["cuts"])), batch, batch["mask"])
        value.backward()
        nn.utils.clip_grad_norm_(teacher.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        if step % 100 == 0:
            log.info("teacher: step %d of %d, loss %.3f", step, len(batches), value.item())
    teacher.eval()


def _examples(teacher: Teacher, document: Document, chance: random.Random) -> Iterator[Arrays]:
    """Runs of whole sentences, some in lower case and some without their paragraphs."""
    labels, bounds = true_labels(document), [0]
    for start in document.sentence_starts.tolist():
        if start - bounds[-1] > chance.randint(40, BLOCK_WORDS):
            bounds.append(start)
    for start, end in pairwise([*bounds, len(document.tags)]):
        text, words = document.text, Words(*(field[start:end] for field in document.words))
        if chance.random() < 0.35 and len(text.lower()) == len(text):
            text = text.lower()
            words = words._replace(shape=words.shape * (words.shape > Shape.MIXED))
        if chance.random() < 0.35:
            words = words._replace(gap=np.minimum(words.gap, Gap.SPACE))
        yield {name: array[start:end] for name, array in labels.items()} | teacher.inputs(
            text, words
        )


def engine_of(teacher: Teacher, key: str) -> Engine:
    """`key` tells this teacher's weights from any other's."""
    if next(teacher.parameters()).device.type != "cpu":
        return TorchEngine(teacher)
    return OnnxEngine(f"teacher-{key}", lambda: teacher, teacher.blocks(EXAMPLE)[0], None)


def label(teacher: Teacher, engine: Engine, texts: Sequence[str]) -> Arrays:
    """The teacher's labels for the texts, end to end, in the layout of `true_labels`."""
    blocks = [block for text in texts for block in teacher.blocks(text)]
    parts = [_labels(block, *each) for block, each in zip(blocks, engine(blocks), strict=True)]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _labels(block: Arrays, *outputs: np.ndarray) -> Arrays:
    size = len(block["mask"])
    cuts, boundaries, tags = (array[:size] for array in outputs[:3])
    labels = {"features": block["features"], "cuts": cuts, "tags": tags}
    labels["boundaries"] = boundaries.astype(np.float16)
    for name, array in zip(("links", "heads"), outputs[3:], strict=True):
        labels[name] = np.zeros((size, array.shape[1]), dtype=np.float16)
        labels[name][cuts > 0] = array[: np.count_nonzero(cuts)]
    return labels
