"""The two ways from encoder states to scores."""

import torch
from torch import Tensor, nn

from eduvl.discourse.network import Convolutions, rows, run_means
from eduvl.model.config import ModelConfig
from eduvl.model.network.document_block import DocumentBlock, Similarity
from eduvl.model.word_features import COUNT_LEVELS, FEATURE_ROWS, FEATURES

WIDTH = 128
FEATURE_WIDTH = 16
TYPICAL_LOG_LENGTH = 4.0


class MarkerHead(nn.Module):
    """The paper's: a unit is the state of its [CLS] token (Equation 2)."""

    def __init__(self, config: ModelConfig, encoder_width: int) -> None:
        super().__init__()
        self.classifier = nn.Linear(encoder_width, 1)
        self.similarity = Similarity(encoder_width, config.document_layers, config.dropout)

    def forward(self, states: Tensor, markers: Tensor) -> tuple[Tensor, ...]:
        """Unit logits [B, U] and unit states [B, U, H]."""
        units = rows(states, markers)
        return self.classifier(units).squeeze(-1), units


class WordHead(nn.Module):
    """Scores units, and predicts the reference's words and length.

    A word's prediction draws on itself, its unit, and every other mention of its stem.
    """

    def __init__(self, config: ModelConfig, encoder_width: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(FEATURE_ROWS, FEATURE_WIDTH)
        nn.init.normal_(self.embedding.weight, std=0.1)
        self.from_features = nn.Linear(FEATURES * FEATURE_WIDTH, WIDTH)
        self.from_encoder = nn.Sequential(
            nn.LayerNorm(encoder_width),
            nn.Dropout(config.dropout),
            nn.Linear(encoder_width, WIDTH),
        )
        self.over_words = Convolutions(WIDTH, (1,), config.dropout)
        self.into_units = nn.Linear(2 * WIDTH, WIDTH)
        self.over_units = DocumentBlock(WIDTH, config.document_layers, 2 * WIDTH, config.dropout)
        self.classifier = nn.Linear(WIDTH, 1)
        self.length = nn.Linear(WIDTH, 1)
        self.usage = nn.Sequential(
            nn.Linear(3 * WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, COUNT_LEVELS + 1)
        )

    def forward(
        self,
        states: Tensor,
        features: Tensor,
        word_tokens: Tensor,
        word_units: Tensor,
        stem_order: Tensor,
        stem_starts: Tensor,
        stem_ends: Tensor,
        unit_starts: Tensor,
        unit_ends: Tensor,
    ) -> tuple[Tensor, ...]:
        """Unit logits [B, U]; logits [B, W, COUNT_LEVELS + 1] that the reference has a word so
        many times, and the pair that ends at it; the log of the reference's length [B, 1]."""
        context = rows(self.from_encoder(states), word_tokens)
        words = self.from_features(self.embedding(features).flatten(2))
        words = words + context * (word_tokens > 0).unsqueeze(-1).to(context.dtype)
        words = self.over_words(words, stem_ends > 0)

        pooled = [run_means(words, unit_starts, unit_ends), rows(words, unit_starts)]
        encoded = self.over_units(self.into_units(torch.cat(pooled, -1)), unit_ends > 0)
        whole, units = encoded[:, 0], encoded[:, 1:]

        own_unit = rows(units, word_units)
        mentions = run_means(rows(words + own_unit, stem_order), stem_starts, stem_ends)
        usage = self.usage(torch.cat([words, own_unit, mentions], -1))
        return self.classifier(units).squeeze(-1), usage, self.length(whole) + TYPICAL_LOG_LENGTH
