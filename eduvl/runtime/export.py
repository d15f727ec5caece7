"""Derives an int8 ONNX graph from a PyTorch module."""

import copy
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

# Processors without VNNI add two neighbouring products in 16 bits, so the sum of their weights
# must stay within 128. Small networks bound each weight; wide layers bound the sum, which is finer.
WEIGHT_LEVELS = 63
PAIR_LEVELS = 127
# Smaller products are faster, and exact, in fp32.
MIN_QUANTIZED_WEIGHTS = 96 * 96
MIN_WIDE_LAYER = 512
# A channel that is quiet in the example may not be so in other text.
SPREAD_FLOOR = 0.5
# BART has channels whose weights are 100 times the usual, which would round the others' away.
OUTLYING_WEIGHT = 4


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
    def __init__(self, weight: Tensor, bias: Tensor, by_pairs: bool = False) -> None:
        super().__init__()
        bounded = torch.cat([weight, weight[:, 1:] + weight[:, :-1]], 1) if by_pairs else weight
        levels = PAIR_LEVELS if by_pairs else WEIGHT_LEVELS
        self.scale = nn.Buffer(bounded.abs().amax(1).clamp_min(1e-8) / levels)
        self.weight = nn.Buffer((weight.T / self.scale).round().to(torch.int8).contiguous())
        self.bias = nn.Buffer(bias)

    def forward(self, x: Tensor) -> Tensor:
        return _Int8Product.apply(x, self.weight, self.scale, self.bias)


class WideInt8Linear(nn.Module):
    """For large encoders, in which a few tokens and a few channels are 20 times the others.

    Each channel is centred and evened out, going by the `seen` inputs and by its weights, with the
    inverse folded into the weights before they are rounded. Then each token gets its own scale.
    """

    def __init__(self, weight: Tensor, bias: Tensor, seen: Tensor) -> None:
        super().__init__()
        self.centre = nn.Buffer(seen.median(0).values)
        spread = (seen - self.centre).square().mean(0).sqrt()
        peaks = weight.abs().amax(0)
        excess = (peaks / (OUTLYING_WEIGHT * peaks.median() + 1e-8)).clamp_min(1)
        self.gain = nn.Buffer((excess / (spread + SPREAD_FLOOR * spread.mean() + 1e-6)).sqrt())
        self.product = Int8Linear(weight / self.gain, torch.zeros_like(bias), by_pairs=True)
        self.bias = nn.Buffer(bias + weight @ self.centre)

    def forward(self, x: Tensor) -> Tensor:
        x = (x - self.centre) * self.gain
        peak = x.abs().amax(-1, keepdim=True) + 1e-6
        return self.product(x / peak) * peak + self.bias


def _quantize(module: nn.Module, inputs: Sequence[Tensor]) -> None:
    """Replace the linear layers that `inputs` pass through."""
    seen: dict[nn.Module, Tensor] = {}
    hooks = [
        each.register_forward_pre_hook(lambda layer, x: seen.update({layer: x[0].flatten(0, -2)}))
        for each in module.modules()
        if type(each) is nn.Linear and each.weight.numel() >= MIN_QUANTIZED_WEIGHTS
    ]
    module(*inputs)
    for hook in hooks:
        hook.remove()
    for parent in list(module.modules()):
        for name, child in parent.named_children():
            if isinstance(child, nn.Linear) and child in seen:
                weight = child.weight.detach()
                bias = torch.zeros(len(weight)) if child.bias is None else child.bias.detach()
                if min(weight.shape) >= MIN_WIDE_LAYER:
                    setattr(parent, name, WideInt8Linear(weight, bias, seen[child]))
                else:
                    setattr(parent, name, Int8Linear(weight, bias))


class _ByName(nn.Module):
    """Tracing passes inputs by position."""

    def __init__(self, module: nn.Module, names: Sequence[str]) -> None:
        super().__init__()
        self.module, self.names = module, names

    def forward(self, *inputs: Tensor) -> Any:
        return self.module(**dict(zip(self.names, inputs, strict=True)))


@torch.no_grad()
def export(module: nn.Module, example: Mapping[str, np.ndarray], path: Path) -> None:
    """Trace `module` on `example`. The first two axes of every input may vary afterwards."""
    shared = {id(weight): weight for weight in module.parameters()}
    module = _ByName(copy.deepcopy(module, shared), list(example)).eval()
    inputs = tuple(torch.from_numpy(array) for array in example.values())
    _quantize(module, inputs)
    for parent in module.modules():
        if set_attention := getattr(parent, "set_attn_implementation", None):
            set_attention("eager")  # It traces to fewer operations.
    for parent in module.modules():
        if getattr(parent, "unpadded", False):
            from eduvl.runtime.fused_attention import fuse_attention

            fuse_attention(parent.network)
    axes = {
        name: {axis: f"{name}_{axis}" for axis in range(min(2, array.ndim))}
        for name, array in example.items()
    }
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            module,
            inputs,
            path,
            input_names=list(example),
            dynamic_axes=axes,
            opset_version=20,
            dynamo=False,
        )
