"""The optimizer step through DeepSpeed, at any ZeRO stage, on GPUs or CPUs."""

import copy
import logging
import os
import sys
import warnings
from contextlib import redirect_stdout
from types import ModuleType

import torch
import torch.distributed as dist
from torch import Tensor, nn

from eduvl.model.network.edu_vl import EduVL
from eduvl.training.feed import Pass
from eduvl.training.recipe import Recipe
from eduvl.training.stepper import MOMENTS, Stepper, Tensors, set_weights
from eduvl.training.team import Team

BUCKET = 25_000_000
"""Gradients in one message. DeepSpeed's default takes 2 GB whatever the model's size."""


class ZeroStepper(Stepper):
    def __init__(self, network: EduVL, recipe: Recipe, team: Team, stage: int, passes: int) -> None:
        # Stage 3 leaves each worker a slice of every weight, and validation needs them whole.
        super().__init__(copy.deepcopy(network) if stage == 3 else network, recipe, team)
        self._network, self._stage = network, stage
        # DeepSpeed takes the mean over workers and passes, and the weights already do.
        self._scale = team.size * passes
        config = {
            "train_micro_batch_size_per_gpu": 1,  # only counts samples
            "gradient_accumulation_steps": passes,
            "gradient_clipping": recipe.clip,
            "torch_autocast": {"enabled": self.bf16, "dtype": "bfloat16"},
            "zero_optimization": {"stage": stage, "reduce_bucket_size": BUCKET},
        }
        with redirect_stdout(sys.stderr):
            self._deepspeed = _start_deepspeed(team.device)
            self._engine, *_ = self._deepspeed.initialize(
                model=self.objective, optimizer=self.optimizer, config=config
            )
        if stage in (1, 2):
            # DeepSpeed maps weights to their moments as soon as the first group has stepped, and
            # so would miss the second group's unless they are already there.
            for (flat,) in (group["params"] for group in self.optimizer.param_groups):
                moments = {key: torch.zeros_like(flat) for key in MOMENTS}
                self.optimizer.state[flat] = {
                    "step": torch.zeros((), device=flat.device),
                    **moments,
                }

    def publish(self) -> None:
        super().publish()
        if self._stage == 3:
            whole = self._deepspeed.utils.safe_get_full_fp32_param
            set_weights(self._network, {name: whole(p) for name, p in self.parameters.items()})
            self._network.eval()

    def _accumulate(self, each: Pass) -> Tensors:
        losses = self._engine(each.examples)
        self._engine.backward(losses["loss"] * (each.weight * self._scale))
        self._engine.step()
        return losses

    def _update(self) -> None:
        """The engine has done it, after the step's last pass."""

    def _moment(self, parameter: nn.Parameter, key: str) -> Tensor:
        if self._stage == 0:
            return super()._moment(parameter, key)
        return self._deepspeed.utils.safe_get_full_optimizer_state(parameter, key)

    def _set_moment(self, parameter: nn.Parameter, key: str, value: Tensor) -> None:
        utils = self._deepspeed.utils
        if self._stage == 0:
            super()._set_moment(parameter, key, value)
        elif self._stage < 3:
            utils.safe_set_full_optimizer_state(parameter, value, key)
        else:  # the call above fails here unless the workers' number divides the size
            padded = nn.functional.pad(value.flatten(), (0, -value.numel() % self.team.size))
            own = padded.view(self.team.size, -1)[self.team.rank]
            utils.safe_set_local_optimizer_state(parameter, own, key)


def _start_deepspeed(device: torch.device) -> ModuleType:
    os.environ["DS_ACCELERATOR"] = device.type
    if not dist.is_initialized():
        os.environ["LOCAL_RANK"] = str(device.index or 0)
        for name in ("GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME"):
            os.environ.setdefault(name, "lo" if sys.platform == "linux" else "lo0")
        backend = "nccl" if device.type == "cuda" else "gloo"
        dist.init_process_group(backend, store=dist.HashStore(), rank=0, world_size=1)
    import deepspeed

    logging.getLogger("DeepSpeed").setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", r"`torch\.distributed\.\w+` is deprecated", FutureWarning)
    # Nothing here needs DeepSpeed's extensions, which it would probe for and then compile.
    deepspeed.ops.__compatible_ops__ = {"deepspeed_shm_comm": False}
    return deepspeed
