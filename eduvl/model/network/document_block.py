"""Transformer layers over units, and the paper's choice among candidates (Equations 3 and 4)."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from eduvl.discourse.network import rows


class Layer(nn.Module):
    """Built from plain linear layers, which is what int8 export and ZeRO 3 look for."""

    def __init__(self, width: int, heads: int, inner: int, dropout: float) -> None:
        super().__init__()
        self.heads, self.head_width = heads, width // heads
        self.attention_norm = nn.LayerNorm(width)
        self.queries_keys_values = nn.Linear(width, 3 * width)
        self.attention_output = nn.Linear(width, width)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, inner), nn.ReLU(), nn.Linear(inner, width)
        )
        self.dropout = nn.Dropout(dropout)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        mixed = self.queries_keys_values(self.attention_norm(states))
        mixed = mixed.reshape(states.shape[0], -1, 3, self.heads, self.head_width)
        queries, keys, values = mixed.permute(2, 0, 3, 1, 4).unbind(0)
        heard = functional.scaled_dot_product_attention(queries, keys, values, mask[:, None, None])
        states = states + self.dropout(self.attention_output(heard.transpose(1, 2).flatten(2)))
        return states + self.dropout(self.feed_forward(states))


class DocumentBlock(nn.Module):
    def __init__(self, width: int, layers: int, inner: int, dropout: float) -> None:
        super().__init__()
        self.width = width
        heads = math.gcd(width, 8)
        self.layers = nn.ModuleList(Layer(width, heads, inner, dropout) for _ in range(layers))
        self.norm = nn.LayerNorm(width)

    def forward(self, units: Tensor, mask: Tensor) -> Tensor:
        """[B, 1 + U, D]: a state for the whole, which starts as the units' mean, and theirs."""
        weights = mask.unsqueeze(-1).to(units.dtype)
        mean = (units * weights).sum(1, keepdim=True) / weights.sum(1, keepdim=True).clamp_min(1)
        states = torch.cat([mean, units], 1)
        states = states + self._positions(states)
        mask = torch.cat([torch.ones_like(mask[:, :1]), mask], 1)
        for layer in self.layers:
            states = layer(states, mask)
        return self.norm(states)

    def _positions(self, states: Tensor) -> Tensor:
        rates = 1e-4 ** (torch.arange(0, self.width, 2, device=states.device) / self.width)
        angles = torch.arange(states.shape[1], device=states.device).unsqueeze(1) * rates
        return torch.stack([angles.sin(), angles.cos()], -1).flatten(1).to(states.dtype)


class Similarity(nn.Module):
    """The cosine between the encoded article and each encoded candidate, all in one pass."""

    def __init__(self, width: int, layers: int, dropout: float) -> None:
        super().__init__()
        self.block = DocumentBlock(width, layers, min(2048, 4 * width), dropout)

    def forward(self, units: Tensor, mask: Tensor, members: Tensor) -> tuple[Tensor]:
        """`members` [B, U, C] is 1 where a unit is in a candidate. Returns [B, C]."""
        article = self.block(units, mask > 0)[:, :1]
        count, limit = members.shape[2], members.shape[1]
        positions = torch.arange(limit, device=units.device)
        packed = torch.where(members.transpose(1, 2) > 0, positions, limit).sort(2).values
        packed = packed[:, :, : members.sum(1).max()]
        picked = rows(units, torch.where(packed < limit, packed, 0).flatten(1))
        picked = picked.reshape(units.shape[0] * count, -1, self.block.width)
        encoded = self.block(picked, (packed < limit).flatten(0, 1))[:, 0]
        candidates = encoded.reshape(-1, count, self.block.width)
        return (functional.cosine_similarity(article.float(), candidates.float(), dim=-1),)
