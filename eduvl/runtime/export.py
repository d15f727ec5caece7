"""Derives an int8 ONNX graph from a PyTorch module."""

import copy
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

# Processors without VNNI add pairs of products in 16 bits, which 8-bit weights can overflow.
WEIGHT_LEVELS = 63
# Smaller products are faster, and exact, in fp32.
MIN_QUANTIZED_WEIGHTS = 96 * 96
# Base-size encoders have a few tokens with activations 20 times the others', so one scale for
# a whole article would round the rest away.
MIN_WIDTH_FOR_TOKEN_SCALES = 512


class _Int8Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, scale: Tensor, bias: Tensor) -> Tensor:
        return x @ (weight * scale) + bias

    @staticmethod
    def symbolic(graph: Any, x: Any, weight: Any, scale: Any, bias: Any) -> Any:
        zero = graph.op("Constant", value_t=torch.tensor(0, dtype=torch.int8))
        product = graph.op("com.microsoft::DynamicQuantizeMatMul", x, weight, scale, zero, bias)
        rank = x.type().dim()
        return product.setType(x.type().with_sizes([None] * rank)) if rank else product


class Int8Linear(nn.Module):
    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        weight = linear.weight.detach()
        self.scale = nn.Buffer(weight.abs().amax(1).clamp_min(1e-8) / WEIGHT_LEVELS)
        self.weight = nn.Buffer((weight.T / self.scale).round().to(torch.int8).contiguous())
        self.zeros = nn.Buffer(torch.zeros_like(self.scale))
        self.bias = nn.Buffer(self.zeros if linear.bias is None else linear.bias.detach())
        self.per_token = min(weight.shape) >= MIN_WIDTH_FOR_TOKEN_SCALES

    def forward(self, x: Tensor) -> Tensor:
        if not self.per_token:
            return _Int8Product.apply(x, self.weight, self.scale, self.bias)
        peak = x.abs().amax(-1, keepdim=True) + 1e-6
        return _Int8Product.apply(x / peak, self.weight, self.scale, self.zeros) * peak + self.bias


class _ByName(nn.Module):
    """Tracing passes inputs by position."""

    def __init__(self, module: nn.Module, names: Sequence[str]) -> None:
        super().__init__()
        self.module, self.names = module, names

    def forward(self, *inputs: Tensor) -> Any:
        return self.module(**dict(zip(self.names, inputs, strict=True)))


def export(module: nn.Module, example: Mapping[str, np.ndarray], path: Path) -> None:
    """Trace `module` on `example`. The first two axes of every input may vary afterwards."""
    shared = {id(weight): weight for weight in module.parameters()}
    module = copy.deepcopy(module, shared).eval()
    for parent in list(module.modules()):
        if set_attention := getattr(parent, "set_attn_implementation", None):
            set_attention("eager")  # It traces to fewer operations.
        for name, child in parent.named_children():
            if type(child) is nn.Linear and child.weight.numel() >= MIN_QUANTIZED_WEIGHTS:
                setattr(parent, name, Int8Linear(child))
    for parent in module.modules():
        if getattr(parent, "unpadded", False):
            from eduvl.runtime.fused_attention import fuse_attention

            fuse_attention(parent.network)
    axes = {
        name: {axis: f"{name}_{axis}" for axis in range(min(2, array.ndim))}
        for name, array in example.items()
    }
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(
            _ByName(module, list(example)).eval(),
            tuple(torch.from_numpy(array) for array in example.values()),
            path,
            input_names=list(example),
            dynamic_axes=axes,
            opset_version=20,
            dynamo=False,
        )
