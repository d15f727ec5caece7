"""The segmenter's network: convolutions over words, then over the EDUs that they form.

Shapes: B articles, W words, E EDUs, D width.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from eduvl.discourse.features import FEATURE_ROWS, MAX_REACH
from eduvl.document import Link, Tag


class GatedConvolution(nn.Module):
    """A residual width-3 convolution, written as one matrix product so that it runs in int8."""

    def __init__(self, width: int, dilation: int, dropout: float) -> None:
        super().__init__()
        self.dilation = dilation
        self.norm = nn.LayerNorm(width)
        self.mix = nn.Linear(3 * width, 2 * width)
        self.dropout = nn.Dropout(dropout)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        middle = self.norm(states) * mask.unsqueeze(-1)
        reach = self.dilation
        padded = functional.pad(middle, (0, 0, reach, reach))
        window = torch.cat([padded[:, : -2 * reach], middle, padded[:, 2 * reach :]], -1)
        return states + self.dropout(functional.glu(self.mix(window)))


class Convolutions(nn.Module):
    def __init__(self, width: int, dilations: Sequence[int], dropout: float) -> None:
        super().__init__()
        self.layers = nn.ModuleList(GatedConvolution(width, each, dropout) for each in dilations)
        self.norm = nn.LayerNorm(width)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        mask = mask.to(states.dtype)
        for layer in self.layers:
            states = layer(states, mask)
        return self.norm(states)


def rows(states: Tensor, index: Tensor) -> Tensor:
    """`states[b, index[b, i]]` for [B, N, D] states and a [B, I] index."""
    offsets = torch.arange(states.shape[0], device=index.device).unsqueeze(1) * states.shape[1]
    return functional.embedding(index + offsets, states.flatten(0, 1))


def run_means(states: Tensor, starts: Tensor, ends: Tensor) -> Tensor:
    """The mean of `states[b, start:end]` for each pair of [B, I] bounds; 0 where it is empty."""
    sums = functional.pad(states.float().cumsum(1), (0, 0, 1, 0))
    sizes = (ends - starts).clamp_min(1).unsqueeze(-1)
    return ((rows(sums, ends) - rows(sums, starts)) / sizes).to(states.dtype)


class Logits(NamedTuple):
    boundaries: Tensor  # [B, W, 2]: the word starts an EDU; it starts a sentence
    tags: Tensor  # [B, W, tags]
    links: Tensor  # [B, E, links]
    heads: Tensor  # [B, E, 2 * MAX_REACH + 1]: the head's offset, where 0 is no head
    cuts: Tensor  # [B, W]: 0 inside an EDU, 1 at an EDU's start, 2 at a sentence's


class SegmenterNetwork(nn.Module):
    def __init__(self, width: int, dilations: Sequence[int], dropout: float = 0.0) -> None:
        super().__init__()
        self.embedding = nn.Embedding(FEATURE_ROWS, width)
        nn.init.normal_(self.embedding.weight, std=0.05)
        self.over_words = Convolutions(width, dilations, dropout)
        self.word_outputs = nn.Linear(width, 2 + len(Tag))
        self.into_edus = nn.Linear(3 * width, width)
        self.sentence_edges = nn.Embedding(4, width)
        self.over_edus = Convolutions(width, (1, 2, 1), dropout)
        self.edu_outputs = nn.Linear(width, len(Link) + 2 * MAX_REACH + 1)

    def embed(self, features: Tensor) -> Tensor:
        columns = [self.embedding(column) for column in features.unbind(-1)]
        return sum(columns[1:], columns[0])

    def logits(self, embedded: Tensor, bias: Tensor, mask: Tensor) -> Logits:
        """`bias` [B, W, 2] is added to the boundary logits before the text is cut."""
        states = self.over_words(embedded, mask)
        boundaries, tags = self.word_outputs(states).split([2, len(Tag)], -1)
        opens = (boundaries + bias > 0).long() * mask.unsqueeze(-1)
        cuts = opens[..., 0] * (1 + opens[..., 1])

        size = mask.sum(1, keepdim=True)
        positions = torch.arange(mask.shape[1], device=mask.device).expand_as(cuts)
        starts = torch.where(cuts > 0, positions, size).sort(1).values
        starts = starts[:, : opens[..., 0].sum(1).max()]
        ends = torch.cat([starts[:, 1:], size], 1)
        first, last = torch.minimum(starts, size - 1), ends - 1
        pooled = [rows(states, first), rows(states, last), run_means(states, starts, ends)]
        opens_sentence = (cuts.gather(1, first) == 2) | (starts == size)
        closes_sentence = torch.cat([opens_sentence[:, 1:], size > 0], 1)
        edges = self.sentence_edges(opens_sentence.long() * 2 + closes_sentence.long())
        edus = self.over_edus(self.into_edus(torch.cat(pooled, -1)) + edges, starts < size)
        links, heads = self.edu_outputs(edus).split([len(Link), 2 * MAX_REACH + 1], -1)
        return Logits(boundaries, tags, links, heads, cuts)

    def forward(self, features: Tensor, bias: Tensor, mask: Tensor) -> tuple[Tensor, ...]:
        logits = self.logits(self.embed(features), bias, mask)
        return logits.cuts, logits.tags.argmax(-1), logits.links.softmax(-1), logits.heads
