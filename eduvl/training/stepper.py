"""One optimizer step in plain PyTorch. `zero.ZeroStepper` is the same through DeepSpeed."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from eduvl.model.losses import Objective
from eduvl.model.network.edu_vl import EduVL
from eduvl.training.feed import Pass
from eduvl.training.recipe import Recipe
from eduvl.training.team import Team

MOMENTS = ("exp_avg", "exp_avg_sq")

Tensors = dict[str, Tensor]


def trained(network: nn.Module) -> dict[str, nn.Parameter]:
    return {name: each for name, each in network.named_parameters() if each.requires_grad}


def copy_weights(network: nn.Module) -> Tensors:
    return {name: each.detach().to("cpu", copy=True) for name, each in trained(network).items()}


@torch.no_grad()
def set_weights(network: nn.Module, weights: Mapping[str, Tensor]) -> None:
    for name, parameter in trained(network).items():
        parameter.copy_(weights[name])


class Stepper:
    def __init__(self, network: EduVL, recipe: Recipe, team: Team) -> None:
        self.recipe, self.team = recipe, team
        self.objective = Objective(network, recipe.rho, recipe.gamma1, recipe.gamma2).eval()
        self.parameters = trained(network)
        on_gpu = team.device.type == "cuda"
        has_bf16 = on_gpu and torch.cuda.is_bf16_supported(including_emulation=False)
        self.bf16 = recipe.precision == "bf16" or (recipe.precision == "auto" and has_bf16)
        encoder = [each for name, each in self.parameters.items() if name.startswith("encoder.")]
        head = [each for name, each in self.parameters.items() if not name.startswith("encoder.")]
        groups = [
            {"params": parameters, "peak": rate}
            for parameters, rate in ((encoder, recipe.encoder_rate), (head, recipe.head_rate))
            if parameters
        ]
        self.optimizer = torch.optim.AdamW(groups, weight_decay=recipe.weight_decay, fused=True)
        self._random = (
            torch.cuda.default_generators[team.device.index] if on_gpu else torch.default_generator
        )

    def step(self, batch: Sequence[Pass], rate_factor: float) -> Tensors:
        """Returns this worker's part of each mean loss, without waiting for the device."""
        if self.objective.training != self.recipe.dropout:
            self.objective.train(self.recipe.dropout)
        for group in self.optimizer.param_groups:
            group["lr"] = group["peak"] * rate_factor
        means: Tensors = {}
        for each in batch:
            self._random.manual_seed(each.seed)
            for name, loss in self._accumulate(each).items():
                part = loss.detach() * each.weight
                means[name] = means[name] + part if name in means else part
        self._update()
        return means

    def publish(self) -> None:
        """Make the network that was given hold the current weights, in evaluation mode."""
        self.objective.eval()

    def moments(self) -> Tensors:
        """AdamW's state, whole, on the leading worker. Every worker must call it."""
        moments = {}
        for name, parameter in self.parameters.items():
            for key in MOMENTS:
                value = self._moment(parameter, key)
                if self.team.leads:
                    moments[f"{key}/{name}"] = value.to("cpu", copy=True)
        return moments

    def restore(self, moments: Mapping[str, Tensor], steps: int, batch: Sequence[Pass]) -> None:
        """Optimizers make their state in their first step, so `batch` is run at a rate of 0."""
        self.step(batch, 0.0)
        for name, parameter in self.parameters.items():
            for key in MOMENTS:
                self._set_moment(parameter, key, moments[f"{key}/{name}"].to(self.team.device))
        for state in self.optimizer.state.values():
            state["step"] = torch.tensor(float(steps), device=self.team.device)

    def _accumulate(self, each: Pass) -> Tensors:
        with torch.autocast(self.team.device.type, torch.bfloat16, enabled=self.bf16):
            losses = self.objective(each.examples)
        (losses["loss"] * each.weight).backward()
        return losses

    def _update(self) -> None:
        nn.utils.clip_grad_norm_(self.parameters.values(), self.recipe.clip)
        self.optimizer.step()
        self.optimizer.zero_grad()

    def _moment(self, parameter: nn.Parameter, key: str) -> Tensor:
        state = self.optimizer.state.get(parameter)
        return state[key] if state else torch.zeros_like(parameter)

    def _set_moment(self, parameter: nn.Parameter, key: str, value: Tensor) -> None:
        self.optimizer.state[parameter][key] = value
