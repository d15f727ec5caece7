"""Checkpoints: whole fp32 tensors by name, so that any workers and ZeRO stage can resume them."""

from typing import Literal

from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError
from safetensors.torch import load, save

from eduvl.errors import EduvlError
from eduvl.training.folder import RunFolder
from eduvl.training.stepper import Tensors
from eduvl.training.validation import Goal

SUBFOLDER = "checkpoints"
LATEST = f"{SUBFOLDER}/latest.json"


class Progress(BaseModel):
    """Where a run stands. Scores are F1 by validation article and metric."""

    format_version: Literal[1] = 1
    step: int = 0
    best_step: int = 0  # 0: no step has beaten the starting model
    best_scores: list[list[float]] | None = None
    start_scores: list[list[float]] | None = None
    stale: int = 0  # validations since the best
    validations: dict[int, list[float]] = {}  # by step, the mean of each metric

    def record(self, scores: list[list[float]], goal: Goal) -> bool:
        """Note this step's validation. Returns whether it is the best so far."""
        means = [sum(column) / len(scores) for column in zip(*scores, strict=True)]
        better = self.best_scores is None or goal.of(means) > goal.of(
            self.validations[self.best_step]
        )
        self.validations[self.step] = means
        self.stale = 0 if better else self.stale + 1
        if better:
            self.best_step, self.best_scores = self.step, scores
        return better


class Checkpoints:
    """Keeps the last step and the best one. A checkpoint exists once `latest.json` names it."""

    def __init__(self, folder: RunFolder) -> None:
        self._folder = folder

    def progress(self) -> Progress:
        content = self._folder.read(LATEST)
        try:
            return Progress() if content is None else Progress.model_validate_json(content)
        except ValidationError:
            raise self._unusable(LATEST, "damaged, or from another version of eduvl") from None

    def read(self, step: int, kind: Literal["weights", "moments"]) -> Tensors:
        name = _file(step, kind)
        try:
            return load(self._folder.read(name) or b"")
        except SafetensorError:
            raise self._unusable(name, "missing or damaged") from None

    def save(self, progress: Progress, weights: Tensors, moments: Tensors) -> None:
        files = {_file(progress.step, "weights"): weights, _file(progress.step, "moments"): moments}
        for name, tensors in files.items():
            self._folder.write(name, save(tensors))
        self._folder.write(LATEST, progress.model_dump_json().encode())
        self._delete_steps(keep=[*files, _file(progress.best_step, "weights")])

    def clear(self) -> None:
        self._folder.delete(SUBFOLDER, "latest.json")
        self._delete_steps(keep=[])

    def sweep(self) -> None:
        """Remove what a killed local write left. Not at each save: the claim is staged here too."""
        self._folder.delete(SUBFOLDER, ".eduvl-*.tmp")

    def _delete_steps(self, keep: list[str]) -> None:
        self._folder.delete(SUBFOLDER, "step-*.safetensors", keep)

    def _unusable(self, name: str, fault: str) -> EduvlError:
        return EduvlError(
            f"{self._folder.at(name)} is {fault}; use --overwrite to start over, "
            "or choose another --out"
        )


def _file(step: int, kind: str) -> str:
    return f"{SUBFOLDER}/step-{step:07d}.{kind}.safetensors"
