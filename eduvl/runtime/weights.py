"""Weights as safetensors, with large matrices optionally stored as int8 rows."""

from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors.torch import load_file, save
from torch import Tensor

_SCALE = "::scale"
_MIN_QUANTIZED = 4096


def save_weights(weights: Mapping[str, Tensor], path: Path, int8: bool = False) -> None:
    stored = {}
    for name, weight in weights.items():
        weight = weight.detach().to("cpu", copy=True).contiguous()
        if int8 and weight.is_floating_point() and weight.ndim == 2:
            weight = weight.float()
            if weight.numel() >= _MIN_QUANTIZED:
                scale = stored[name + _SCALE] = weight.abs().amax(1, True).clamp_min(1e-8) / 127
                weight = (weight / scale).round().to(torch.int8)
        stored[name] = weight
    path.write_bytes(save(stored))  # `save_file` would make it readable by its owner alone


def load_weights(path: Path) -> dict[str, Tensor]:
    stored = load_file(path)
    return {
        name: weight * stored[name + _SCALE] if name + _SCALE in stored else weight
        for name, weight in stored.items()
        if not name.endswith(_SCALE)
    }
