"""Makes a Hugging Face encoder trace to ONNX Runtime's fused attention, for unpadded input."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.masking_utils import bidirectional_mask_function, eager_mask

NAME = "onnx_runtime"
MODEL_TYPES = ("bart", "bert", "distilbert", "roberta", "xlm-roberta")
"""Their attention is the scaled dot product and nothing else."""


class _Attention(torch.autograd.Function):
    """Over [B, T, heads * width] states."""

    @staticmethod
    def forward(ctx: Any, q: Tensor, k: Tensor, v: Tensor, heads: int, scale: float) -> Tensor:
        split = (each.unflatten(2, (heads, -1)).transpose(1, 2) for each in (q, k, v))
        heard = functional.scaled_dot_product_attention(*split, scale=scale)  # type: ignore[misc]
        return heard.transpose(1, 2).flatten(2)

    @staticmethod
    def symbolic(graph: Any, q: Any, k: Any, v: Any, heads: int, scale: float) -> Any:
        name = "com.microsoft::MultiHeadAttention"
        heard = graph.op(name, q, k, v, num_heads_i=heads, scale_f=scale)
        return heard.setType(q.type().with_sizes([None] * 3))


def _attention(
    module: nn.Module, q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None, **options: Any
) -> tuple[Tensor, None]:
    scale = options["scaling"]
    if mask is not None:  # BART's decoder
        return ((q @ k.transpose(2, 3) * scale + mask).softmax(-1) @ v).transpose(1, 2), None
    joined = (each.transpose(1, 2).flatten(2) for each in (q, k, v))
    return _Attention.apply(*joined, int(q.shape[1]), scale), None


def _mask(**options: Any) -> Tensor | None:
    return (
        None if options["mask_function"] is bidirectional_mask_function else eager_mask(**options)
    )


AttentionInterface.register(NAME, _attention)
AttentionMaskInterface.register(NAME, _mask)


def fuse_attention(network: Any) -> None:
    if network.config.model_type in MODEL_TYPES:
        network.set_attn_implementation(NAME)
