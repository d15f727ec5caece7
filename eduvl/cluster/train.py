"""The training loop on Ray Train, fed by Ray Data."""

import logging
import math
import tempfile
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from logging.handlers import QueueHandler, QueueListener
from typing import Any

import ray
import torch
from ray.train import FailureConfig, RunConfig, ScalingConfig, TrainingFailedError
from ray.train.torch import TorchTrainer
from ray.util.queue import Queue

from eduvl import storage
from eduvl.cluster.data import RayRunner
from eduvl.cluster.examples import StoredExamples, store_examples, this_node
from eduvl.cluster.resources import capacity, require, uses_gpus
from eduvl.cluster.session import ray_session, usable_cores
from eduvl.errors import EduvlError
from eduvl.pipeline.runner import Runner
from eduvl.training.feed import CPU_MICRO_BATCH, Shards
from eduvl.training.folder import RunFolder
from eduvl.training.monitor import Diverged
from eduvl.training.plan import Plan
from eduvl.training.recipe import Execution, Recipe

log = logging.getLogger(__name__)

DEFAULT_ZERO_STAGE = 1
MAX_FAILURES = 3
"""Restarts of the workers, each from the last checkpoint."""


class RayTrainer:
    """`workers` is by default one per GPU, or else per core, while a step has work for each."""

    def __init__(self, execution: Execution, workers: int | None = None) -> None:
        stage = DEFAULT_ZERO_STAGE if execution.zero_stage is None else execution.zero_stage
        self._execution = replace(execution, zero_stage=stage)
        self._workers = workers or 0
        self._shape: dict[str, float] = {"CPU": 1}
        self._threads = 1

    @contextmanager
    def reserve(self, recipe: Recipe) -> Iterator[Runner]:
        with ray_session(max(self._workers, usable_cores()), worker_logs=False) as private:
            on_gpus = uses_gpus(self._execution.device)
            if on_gpus:
                self._shape["GPU"] = 1
            require(self._shape, self._workers or 1, can_grow=not private)
            least = self._execution.micro_batch_size or (1 if on_gpus else CPU_MICRO_BATCH)
            useful = math.ceil(recipe.batch_size / least)
            self._workers = self._workers or min(capacity(self._shape), useful)
            self._threads = max(1, usable_cores() // self._workers) if private else 1
            self._execution = replace(self._execution, device="cuda" if on_gpus else "cpu")
            yield RayRunner(self._execution.device)

    def train(self, plan: Plan, folder: RunFolder) -> None:
        blocks = store_examples(plan.data.training, plan.example_maker)
        # The machines may have changed while the corpus was prepared.
        require(self._shape, self._workers)
        on_gpus = "GPU" in self._shape
        stage = self._execution.zero_stage
        log.info(
            "%s workers: %d; ZeRO stage %d.", "GPU" if on_gpus else "CPU", self._workers, stage
        )
        config = {
            "plan": ray.put(plan),
            "blocks": blocks,
            "execution": self._execution,
            "folder": folder if storage.is_s3(folder.location) else _RelayedFolder(folder.location),
            "threads": self._threads,
        }
        with tempfile.TemporaryDirectory(prefix="eduvl-") as scratch, _relayed_logs() as logs:
            trainer = TorchTrainer(
                _work,
                train_loop_config=config | {"logs": logs},
                scaling_config=ScalingConfig(
                    num_workers=self._workers, use_gpu=on_gpus, resources_per_worker=self._shape
                ),
                run_config=RunConfig(
                    name=uuid.uuid4().hex,  # the loop resumes by itself, from the run's folder
                    storage_path=scratch,
                    failure_config=FailureConfig(max_failures=MAX_FAILURES),
                ),
            )
            try:
                result: Any = trainer.fit()
            except TrainingFailedError as failure:
                raise EduvlError(
                    f"the workers failed {MAX_FAILURES + 1} times; the same command goes on from "
                    f"the last checkpoint. {failure}"
                ) from failure
        if result.return_value:
            raise EduvlError(result.return_value)


def _work(config: dict[str, Any]) -> Any:
    """What each worker runs. Returns `Diverged`'s message, since a restart would not cure that."""
    logger = logging.getLogger("eduvl")
    logger.handlers, logger.propagate = [QueueHandler(config["logs"])], False
    logger.setLevel(logging.INFO)
    torch.set_num_threads(config["threads"])
    plan: Plan = ray.get(config["plan"])
    shards = Shards(plan.data.sizes, lambda index: StoredExamples(*config["blocks"][index]))
    try:
        plan.train(shards, config["execution"], config["folder"])
    except Diverged as error:
        return str(error)
    return None


@contextmanager
def _relayed_logs() -> Iterator[Any]:
    """A queue for the workers' own log records, which are shown here without Ray's chatter."""
    queue: Any = Queue(actor_options={"num_cpus": 0, "label_selector": this_node()})
    listener = QueueListener(queue, *logging.getLogger("eduvl").handlers)
    listener.start()
    try:
        yield queue
    finally:
        listener.stop()


class _RelayedFolder(RunFolder):
    """A folder on the driver's own disk, for workers on any node."""

    def __init__(self, location: str) -> None:
        self.location = location
        # With no CPU of its own, since a head node may offer none.
        relay = ray.remote(num_cpus=0, label_selector=this_node(), max_restarts=-1)(RunFolder)
        self._actor: Any = relay.remote(location)

    def read(self, name: str) -> bytes | None:
        return ray.get(self._actor.read.remote(name))

    def write(self, name: str, content: bytes) -> None:
        ray.get(self._actor.write.remote(name, content))

    def delete(self, subfolder: str, glob: str, keep: Collection[str] = ()) -> None:
        ray.get(self._actor.delete.remote(subfolder, glob, keep))
