"""Chooses the device, without importing PyTorch on a machine that has no GPU driver."""

import os
import re
from ctypes.util import find_library
from pathlib import Path

from eduvl.errors import UsageError


def resolve_device(device: str = "auto") -> str:
    """`cpu`, `cuda` or `cuda:N`."""
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", device):
        raise UsageError(f"device must be auto, cpu, cuda or cuda:N, not {device!r}")
    if device == "cpu":
        return device
    gpus = _gpu_count()
    if device == "auto":
        return "cuda" if gpus else "cpu"
    if int(device.partition(":")[2] or 0) >= gpus:
        raise UsageError(f"device {device} was asked for, but PyTorch sees {gpus} GPUs")
    return device


def _gpu_count() -> int:
    if os.name == "nt":
        has_driver = find_library("nvcuda") is not None
    else:
        has_driver = any(Path(node).exists() for node in ("/dev/nvidiactl", "/dev/dxg", "/dev/kfd"))
    if not has_driver:
        return 0
    import torch

    return torch.cuda.device_count()
