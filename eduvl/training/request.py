"""What the user asked to train, and the model and settings that follow from it."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import torch

from eduvl.document import Unit
from eduvl.errors import UsageError
from eduvl.model.config import ModelConfig
from eduvl.model.trainable import Model
from eduvl.runtime.folder import model_name
from eduvl.training.presets import FINE_TUNING, NEW_ENCODER, PRESETS, Preset
from eduvl.training.recipe import Recipe


@dataclass(frozen=True)
class Request:
    """`None` leaves a setting to the preset, the starting model or the data."""

    start: str | None = None
    preset: str | None = None
    encoder: str | None = None
    name: str | None = None
    unit: Unit | None = None
    k: tuple[int, int] | None = None
    oracle_size: int | None = None
    window: int | None = None
    document_layers: int | None = None
    recipe_changes: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.preset is not None and self.preset not in PRESETS:
            raise UsageError(f"--preset is one of {', '.join(PRESETS)}, not {self.preset!r}")
        if self.k and not 1 <= self.k[0] <= self.k[1]:
            raise UsageError(f"--k is N or MIN,MAX with 1 <= MIN <= MAX, not {self.k}")
        for name in ("encoder", "window", "document_layers"):
            if self.source and getattr(self, name) is not None:
                raise UsageError(
                    f"--{name.replace('_', '-')} shapes a new model, but this run fine-tunes "
                    f"{self.source}; for a new one, give --preset or --encoder without --from"
                )

    @property
    def defaults(self) -> Preset:
        if self.preset:
            return PRESETS[self.preset]
        return NEW_ENCODER if self.encoder else FINE_TUNING

    @property
    def source(self) -> str | None:
        """The model to fine-tune, or `None` for a new one."""
        return self.start or (None if self.defaults.model else "fast")

    @property
    def recipe(self) -> Recipe:
        changes = dict(self.recipe_changes)
        if "epochs" in changes:
            changes.setdefault("max_steps", None)
        return replace(self.defaults.recipe, **changes)

    def k_range(self, unit: Unit) -> tuple[int, int] | None:
        return self.k or (self.defaults.k if unit == "edu" else None)

    def largest_oracle(self, unit: Unit) -> int | None:
        return self.oracle_size or self.defaults.oracle_sizes.get(unit)

    def settings(self) -> dict[str, Any]:
        """Flat, for telling the user which one has changed."""
        own = {name: value for name, value in asdict(self).items() if name != "recipe_changes"}
        return own | {"start": self.source and model_name(self.source)} | asdict(self.recipe)

    def first_model(self) -> Model:
        """The model as training finds it, but for the unit and the k range."""
        if self.source:
            model = Model.load(self.source)
            tuned = model.config.name.removesuffix("-tuned") + "-tuned"
            return model.reconfigured(name=self.name or tuned)
        config = dict(self.defaults.model or {})
        encoder = config["encoder"] = self.encoder or config["encoder"]
        for name, layers in self.defaults.document_layers.items():
            if name.rpartition("/")[2] == encoder.rstrip("/").rpartition("/")[2]:
                config["document_layers"] = layers
        given = {name: getattr(self, name) for name in ("name", "window", "document_layers")}
        config |= {name: value for name, value in given.items() if value is not None}
        torch.manual_seed(self.recipe.seed)
        return Model.create(ModelConfig(**config))
