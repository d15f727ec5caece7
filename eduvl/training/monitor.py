"""Watches the losses, and tells the user and TensorBoard how the run is going."""

import logging
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path
from typing import Self

import torch

from eduvl.errors import EduvlError
from eduvl.training.folder import RunFolder
from eduvl.training.stepper import Tensors
from eduvl.training.team import Team
from eduvl.training.validation import METRICS

log = logging.getLogger(__name__)

READ_EVERY = 10
"""Steps between two reads of the losses, each of which waits for the device."""

SPEAK_SECONDS = 15
UPLOAD_SECONDS = 120
EVENTS = "tensorboard"


class Diverged(EduvlError):
    def __init__(self, what: str, step: int) -> None:
        super().__init__(
            f"training stopped: {what} not finite at step {step}. No model was exported, and no "
            "checkpoint holds that step. Lower --encoder-rate and --head-rate, or use "
            "--precision fp32, with --overwrite or another --out"
        )


class Monitor:
    """Every worker makes the same calls; only the leading one writes."""

    def __init__(self, folder: RunFolder | None, team: Team, done: int, steps: int) -> None:
        self._team, self._steps = team, steps
        self._folder = folder if team.leads else None
        self._unread: list[tuple[int, float, Tensors]] = []
        self._began = self._spoke = self._uploaded = time.monotonic()
        self._first = done
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        if self._folder:
            from torch.utils.tensorboard import SummaryWriter

            self._scratch = self._stack.enter_context(tempfile.TemporaryDirectory())
            # Steps that a killed run logged after its last checkpoint are hidden.
            purged = self._first + 1 if self._first else None
            self._board = self._stack.enter_context(SummaryWriter(self._scratch, purge_step=purged))
        return self

    def __exit__(self, *error: object) -> None:
        with self._stack:
            self.upload()

    def add(self, step: int, rate_factor: float, losses: Tensors) -> None:
        self._unread.append((step, rate_factor, losses))
        if step % READ_EVERY == 0:
            self.read()

    def read(self) -> None:
        """Log the losses since the last read. Raises `Diverged` on every worker alike."""
        if not self._unread:
            return
        unread, self._unread = self._unread, []
        names = list(unread[0][2])
        flat = torch.stack([losses[name].float() for *_, losses in unread for name in names])
        table = self._team.total(flat).view(len(unread), len(names))
        for (step, rate_factor, _), row in zip(unread, table, strict=True):
            if not row.isfinite().all():
                raise Diverged("the loss is", step)
            self._write(step, "train", [*names, "rate_factor"], [*row.tolist(), rate_factor])
        now = time.monotonic()
        if self._team.leads and now - self._spoke > SPEAK_SECONDS:
            self._spoke = now
            left = (now - self._began) / (step - self._first) * (self._steps - step)
            loss, wait = table[:, names.index("loss")].mean(), timedelta(seconds=round(left))
            log.info("Step %d of %d: loss %.3f; at most %s to go.", step, self._steps, loss, wait)
        if now - self._uploaded > UPLOAD_SECONDS:
            self.upload()

    def validated(self, step: int, means: Sequence[float], best: bool) -> None:
        self._write(step, "validation", METRICS, means)
        if self._team.leads:
            which = f"Step {step}" if step else "The starting model"
            note = ", the best so far" if best and step else ""
            log.info("%s: validation R-1 %.2f, R-2 %.2f, R-L %.2f%s.", which, *means, note)

    def upload(self) -> None:
        self._uploaded = time.monotonic()
        if self._folder:
            self._board.flush()
            for file in Path(self._scratch).iterdir():
                self._folder.write(f"{EVENTS}/{file.name}", file.read_bytes())

    def _write(self, step: int, group: str, names: Sequence[str], values: Sequence[float]) -> None:
        if self._folder:
            for name, value in zip(names, values, strict=True):
                self._board.add_scalar(f"{group}/{name}", value, step)
