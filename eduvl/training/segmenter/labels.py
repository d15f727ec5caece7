"""Labels for each word, true or from a teacher, and the loss against them."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from eduvl.discourse.boundaries import FORCE
from eduvl.discourse.features import MAX_REACH, word_features
from eduvl.discourse.network import Logits, rows
from eduvl.document import Document, Link
from eduvl.runtime.engine import Arrays


def true_labels(document: Document) -> Arrays:
    """An EDU's `links` and `heads`, as probabilities, stand at its first word."""
    size, starts = len(document.tags), document.edu_starts
    cuts = np.zeros(size, dtype=np.int64)
    cuts[starts] = 1
    cuts[document.sentence_starts] = 2
    offsets = np.where(document.heads < 0, 0, document.heads - np.arange(len(starts)))
    links = np.zeros((size, len(Link)), dtype=np.float16)
    heads = np.zeros((size, 2 * MAX_REACH + 1), dtype=np.float16)
    links[starts, document.links] = 1
    heads[starts, np.where(abs(offsets) > MAX_REACH, 0, offsets) + MAX_REACH] = 1
    return {
        "features": word_features(document.words),
        "cuts": cuts,
        "boundaries": np.stack([cuts > 0, cuts > 1], axis=1).astype(np.float16),
        "tags": document.tags,
        "links": links,
        "heads": heads,
    }


def forcing(cuts: Tensor) -> Tensor:
    """The bias under which the network cuts exactly at `cuts`."""
    return torch.stack([cuts > 0, cuts > 1], -1) * 2 * FORCE - FORCE


def edu_positions(cuts: Tensor, edus: int) -> Tensor:
    """[B, E]: each EDU's first word, followed by words that start none."""
    return (cuts == 0).byte().sort(dim=1, stable=True).indices[:, :edus]


def loss(logits: Logits, labels: dict[str, Tensor], counted: Tensor) -> Tensor:
    """`counted` [B, W] weighs the words, and through its first word each EDU."""
    boundaries = functional.binary_cross_entropy_with_logits(
        logits.boundaries.float(), labels["boundaries"].float(), reduction="none"
    )
    tags = functional.cross_entropy(logits.tags.transpose(1, 2), labels["tags"], reduction="none")
    total = ((boundaries[..., 0] + 0.5 * boundaries[..., 1] + 0.15 * tags) * counted).sum()
    positions = edu_positions(logits.cuts, logits.links.shape[1])
    weights = (counted * (logits.cuts > 0)).gather(1, positions)
    for name, predicted in (("links", logits.links), ("heads", logits.heads)):
        wanted = rows(labels[name], positions)
        total -= 0.5 * ((wanted * predicted.float().log_softmax(-1)).sum(-1) * weights).sum()
    return total / counted.sum()
