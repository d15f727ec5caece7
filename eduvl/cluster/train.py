"""The training loop on Ray Train, fed by Ray Data.

Ray Data makes the examples once, across the cluster, and keeps them in the object store. Workers
fetch its blocks in the loop's own order: a streaming split deals rows out by timing, so the
batches would differ from run to run and with the number of workers.
"""

import logging
import math
import pickle
import tempfile
import uuid
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import pyarrow as pa
import ray
import torch
from ray.data import DataContext
from ray.train import FailureConfig, RunConfig, ScalingConfig, TrainingFailedError
from ray.train.torch import TorchTrainer

from eduvl import storage
from eduvl.cluster.data import RETRIES, RayRunner
from eduvl.cluster.resources import capacity, require, uses_gpus
from eduvl.cluster.session import ray_session, usable_cores
from eduvl.errors import EduvlError, UsageError
from eduvl.model.examples import Example
from eduvl.pipeline.runner import Runner
from eduvl.training.data import ExampleMaker, Shard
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
        with ray_session(num_cpus=max(self._workers, usable_cores())) as private:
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
        examples = _examples(plan).materialize()
        blocks = [
            (block, row)
            for bundle in examples.iter_internal_ref_bundles()
            for block, metadata in zip(bundle.block_refs, bundle.metadata, strict=True)
            for row in range(metadata.num_rows)
        ]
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
        with tempfile.TemporaryDirectory(prefix="eduvl-") as scratch:
            trainer = TorchTrainer(
                _work,
                train_loop_config=config,
                scaling_config=ScalingConfig(
                    self._workers, use_gpu=on_gpus, resources_per_worker=self._shape
                ),
                run_config=RunConfig(
                    name=uuid.uuid4().hex,  # the loop resumes by itself, from the run's folder
                    storage_path=scratch,
                    failure_config=FailureConfig(max_failures=MAX_FAILURES),
                ),
            )
            try:
                error = trainer.fit().return_value
            except TrainingFailedError as failure:
                raise EduvlError(
                    f"the workers failed {MAX_FAILURES + 1} times; the same command goes on from "
                    f"the last checkpoint. {failure}"
                ) from failure
        if error:
            raise error


def _work(config: dict[str, Any]) -> EduvlError | None:
    """What each worker runs. An error that a restart would not cure is returned, not raised."""
    logger = logging.getLogger("eduvl")
    logger.handlers, logger.propagate = [logging.StreamHandler()], False
    logger.setLevel(logging.INFO)
    torch.set_num_threads(config["threads"])
    plan: Plan = ray.get(config["plan"])
    shards = Shards(plan.data.sizes, lambda index: _StoredExamples(*config["blocks"][index]))
    try:
        plan.train(shards, config["execution"], config["folder"])
    except (Diverged, UsageError) as error:
        return error
    return None


def _examples(plan: Plan) -> ray.data.Dataset:
    """One row for each shard, in order, that holds its examples."""
    context = DataContext.get_current().copy()
    context.execution_options.preserve_order = True
    context.enable_progress_bars = context.print_on_execution_start = False
    logging.getLogger("ray.data").setLevel(logging.ERROR)
    shards = plan.data.training
    with DataContext.current(context):
        indices = ray.data.range(len(shards), override_num_blocks=len(shards))
    on_s3 = all(storage.is_s3(shard.location) for shard in shards)
    read = indices.map(
        _read,
        fn_args=[ray.put(shards)],
        max_retries=RETRIES,
        **({} if on_s3 else {"num_cpus": 0, "label_selector": _this_node()}),
    )
    return read.map_batches(
        _make,
        fn_args=[plan.example_maker],
        batch_size=None,
        batch_format="pyarrow",
        max_retries=RETRIES,
    )


def _read(row: dict[str, int], shards: "ray.ObjectRef[list[Shard]]") -> dict[str, bytes]:
    return {"table": pickle.dumps(ray.get(shards)[row["id"]].read())}


def _make(block: pa.Table, make: ExampleMaker) -> pa.Table:
    tables = (pickle.loads(value.as_buffer()) for value in block["table"])
    shards = [[pickle.dumps(example) for example in make(table)] for table in tables]
    return pa.table({"examples": pa.array(shards, pa.large_list(pa.large_binary()))})


class _StoredExamples(Sequence[Example]):
    """A shard's examples in the object store, whose memory the node's workers share."""

    def __init__(self, block: ray.ObjectRef, row: int) -> None:
        self._values = ray.get(block)["examples"][row].values

    def __len__(self) -> int:
        return len(self._values)

    def __getitem__(self, index: Any) -> Any:
        return pickle.loads(self._values[index].as_buffer())


class _RelayedFolder(RunFolder):
    """A folder on the driver's own disk, for workers on any node."""

    def __init__(self, location: str) -> None:
        self.location = location
        # With no CPU of its own, since a head node may offer none.
        relay = ray.remote(num_cpus=0, label_selector=_this_node(), max_restarts=-1)(RunFolder)
        self._actor: Any = relay.remote(location)

    def read(self, name: str) -> bytes | None:
        return ray.get(self._actor.read.remote(name))

    def write(self, name: str, content: bytes) -> None:
        ray.get(self._actor.write.remote(name, content))

    def delete(self, subfolder: str, glob: str, keep: Collection[str] = ()) -> None:
        ray.get(self._actor.delete.remote(subfolder, glob, keep))


def _this_node() -> dict[str, str]:
    return {"ray.io/node-id": ray.get_runtime_context().get_node_id()}
