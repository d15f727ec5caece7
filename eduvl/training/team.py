"""This process among the workers of a run."""

from dataclasses import dataclass

import torch
import torch.distributed as dist
from torch import Tensor


@dataclass(frozen=True)
class Team:
    device: torch.device
    rank: int = 0
    size: int = 1

    @classmethod
    def current(cls, device: str) -> "Team":
        """The process group, if there is one; else this process alone."""
        own = torch.device(device)
        if own.type == "cuda":
            own = torch.device(
                "cuda", torch.cuda.current_device() if own.index is None else own.index
            )
            torch.cuda.set_device(own)
        if dist.is_available() and dist.is_initialized():
            return cls(own, dist.get_rank(), dist.get_world_size())
        return cls(own)

    @property
    def leads(self) -> bool:
        """Whether this is the worker that writes files and speaks."""
        return self.rank == 0

    def total(self, values: Tensor) -> Tensor:
        """The sum over all workers, on the CPU. Every worker must call it."""
        if self.size > 1:
            values = values.to(self.device, copy=True)
            dist.all_reduce(values)
        return values.cpu()
