"""Runs a network in PyTorch: in bf16 on a GPU, and as the plain fp32 path on the CPU."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from eduvl.runtime.engine import Arrays, length_sorted_batches, pad

GPU_BATCH_POSITIONS = 131_072
CPU_BATCH_POSITIONS = 4_096


def autocast(device: torch.device) -> torch.autocast:
    """bf16 on a GPU that has it, else fp32."""
    enabled = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.autocast(device.type, torch.bfloat16, enabled=enabled)


def tensors(batch: Arrays, device: torch.device) -> dict[str, Tensor]:
    return {name: torch.from_numpy(array).to(device) for name, array in batch.items()}


class TorchEngine:
    def __init__(self, module: nn.Module) -> None:
        self.module = module

    @torch.no_grad()
    def __call__(self, items: Sequence[Arrays]) -> list[list[np.ndarray]]:
        device = next(self.module.parameters()).device
        budget = GPU_BATCH_POSITIONS if device.type == "cuda" else CPU_BATCH_POSITIONS
        lengths = [max(map(len, item.values())) for item in items]
        results: list[list[np.ndarray]] = [[] for _ in items]
        for indices in length_sorted_batches(lengths, budget):
            with autocast(device):
                outputs = self.module(**tensors(pad([items[index] for index in indices]), device))
            for output in outputs:
                array = (output.float() if output.is_floating_point() else output).cpu().numpy()
                for index, row in zip(indices, array, strict=True):
                    results[index].append(row)
        return results
