"""The settings that decide what a run learns. A run folder is tied to them."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

from eduvl.errors import UsageError
from eduvl.summary import Style

Precision = Literal["auto", "fp32", "bf16"]
Schedule = Literal["linear", "constant"]

VALIDATIONS_PER_EPOCH = 2
MIN_VALIDATION_INTERVAL = 10
MAX_VALIDATION_INTERVAL = 2_000


@dataclass(frozen=True)
class Recipe:
    """The defaults fine-tune a trained model."""

    epochs: float = 3.0
    max_steps: int | None = None  # replaces `epochs`
    batch_size: int = 16  # articles in a step, over all workers
    encoder_rate: float = 5e-5
    head_rate: float = 5e-4
    warmup: float = 0.06  # a share of the steps
    schedule: Schedule = "linear"  # after the warm-up: down to 0, or level
    weight_decay: float = 0.01
    clip: float = 5.0  # the gradient's largest norm
    dropout: bool = False
    precision: Precision = "auto"  # of the products; weights and moments are always fp32
    rho: float = 100.0
    gamma1: float = 0.0
    gamma2: float = 0.01
    validate_every: int | None = None  # steps
    validation_size: int = 500
    style: Style = "readable"  # of the summaries that are validated
    patience: int = 5  # validations with no better score before the run stops
    seed: int = 0
    int8: bool = False  # how the exported weights are stored

    def __post_init__(self) -> None:
        positive = ("epochs", "max_steps", "batch_size", "clip", "patience")
        for name in (*positive, "validate_every", "validation_size"):
            value = getattr(self, name)
            if value is not None and not 0 < value < math.inf:
                raise UsageError(f"{name} must be above 0, not {value}")
        rates = ("encoder_rate", "head_rate", "weight_decay")
        for name in (*rates, "rho", "gamma1", "gamma2", "seed"):
            if not 0 <= getattr(self, name) < math.inf:
                raise UsageError(f"{name} must be 0 or more, not {getattr(self, name)}")
        if not 0 <= self.warmup <= 1:
            raise UsageError(f"warmup is a share of the steps, from 0 to 1, not {self.warmup}")
        for name, kind in (("schedule", Schedule), ("precision", Precision), ("style", Style)):
            if getattr(self, name) not in get_args(kind):
                choices = ", ".join(get_args(kind))
                raise UsageError(f"{name} must be one of {choices}, not {getattr(self, name)!r}")

    def steps(self, articles: int) -> int:
        return self.max_steps or math.ceil(self.epochs * articles / self.batch_size)

    def validation_interval(self, articles: int) -> int:
        usual = math.ceil(articles / self.batch_size / VALIDATIONS_PER_EPOCH)
        bounded = min(max(usual, MIN_VALIDATION_INTERVAL), MAX_VALIDATION_INTERVAL)
        return self.validate_every or bounded

    def rate_factor(self, step: int, steps: int) -> float:
        """The share of the peak learning rates at a step, counted from 1. It is never 0."""
        warmup = round(self.warmup * steps)
        if step <= warmup:
            return step / warmup
        return 1.0 if self.schedule == "constant" else (steps - step + 1) / (steps - warmup)


@dataclass(frozen=True)
class Execution:
    """How the steps are carried out. A run may resume with any of these changed."""

    device: str = "auto"
    zero_stage: int | None = None  # None: plain PyTorch in one process
    micro_batch_size: int | None = None  # articles in one forward pass
    checkpoint_every: int | None = None  # steps; there is also one at each validation

    def __post_init__(self) -> None:
        if self.zero_stage not in (None, 0, 1, 2, 3):
            raise UsageError(f"the ZeRO stage is 0, 1, 2 or 3, not {self.zero_stage}")
        for name in ("micro_batch_size", "checkpoint_every"):
            if (value := getattr(self, name)) is not None and value < 1:
                raise UsageError(f"{name} must be above 0, not {value}")
