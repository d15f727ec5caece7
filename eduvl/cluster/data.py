"""A job's shards on Ray Data: tasks read and cut the input, and actors with one model each work.

A reader hands over each shard as it is cut, so one compressed file feeds every actor.
"""

import logging
import math
import pickle
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import ray
from ray.data import ActorPoolStrategy, DataContext, Dataset, TaskPoolStrategy
from ray.data.exceptions import ExecutionTimeoutError

from eduvl import storage
from eduvl.cluster.resources import capacity, require, uses_gpus
from eduvl.cluster.session import ray_session, usable_cores
from eduvl.corpus import Fields
from eduvl.errors import EduvlError
from eduvl.pipeline.plan import Task
from eduvl.pipeline.shards import Result, ShardWorker, cut
from eduvl.pipeline.stage import Job

log = logging.getLogger(__name__)

_SLOWEST_BYTES_PER_SECOND = 1000
_BUFFERED_SHARDS_PER_ACTOR = 8
_MIN_BUFFER_BYTES = 16 << 20


class RayRunner:
    """`workers` is the most actors to use; by default, all that the cluster has room for."""

    def __init__(self, device: str = "auto", workers: int | None = None) -> None:
        self._device = device
        self._most = workers
        self._shape: dict[str, float] = {"CPU": 1}

    @contextmanager
    def reserve(self) -> Iterator[int]:
        with ray_session(worker_logs=False) as private:
            if uses_gpus(self._device):
                self._shape["GPU"] = 1
            require(self._shape, can_grow=not private)
            room = capacity(self._shape)
            if private:
                self._most = min(self._most or room, room)
            yield min(self._most or room, room)

    def run(self, job: Job, tasks: list[Task]) -> Generator[Result, None, None]:
        dataset = self._dataset(job, tasks)
        blocks = dataset.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0)
        try:
            for block in blocks:
                for result in _unpack(block):
                    if isinstance(result, EduvlError):
                        raise result
                    yield result
        except ExecutionTimeoutError as error:
            raise EduvlError(
                "no shard has finished for a long time: the cluster has no free workers, or they "
                "keep dying, perhaps for lack of memory; run the job again to go on"
            ) from error

    def _dataset(self, job: Job, tasks: list[Task]) -> Dataset:
        shards = sum(math.ceil(task.text_bytes / task.shard_bytes) for task in tasks)
        most = min(self._most or shards, max(1, shards))
        actors = max(1, min(capacity(self._shape), most))
        on_gpus = "GPU" in self._shape
        log.info("%s workers: %d.", "GPU" if on_gpus else "CPU", actors)

        readers = actors * 4 if on_gpus else math.ceil(actors / 2)
        placement = None
        if not all(map(storage.is_s3, job.inputs)):
            # Only this machine is known to have the files.
            placement = {"ray.io/node-id": ray.get_runtime_context().get_node_id()}
            readers = min(readers, usable_cores())

        with DataContext.current(_context(actors, max(task.shard_bytes for task in tasks))):
            packed = [pickle.dumps(task) for task in tasks]
            dataset = ray.data.from_items(packed, override_num_blocks=len(tasks))
        return dataset.map_batches(
            read_shards,
            fn_args=[job.fields],
            batch_format="pyarrow",
            compute=TaskPoolStrategy(size=readers),
            num_cpus=0,  # or they could never run beside actors that hold every core
            label_selector=placement,
        ).map_batches(
            StageActor,
            fn_constructor_args=[job, "cuda" if on_gpus else "cpu"],
            batch_format="pyarrow",
            compute=ActorPoolStrategy(
                min_size=actors, max_size=most, max_tasks_in_flight_per_actor=2
            ),
            num_cpus=1,
            num_gpus=int(on_gpus),
        )


def _context(actors: int, shard_bytes: int) -> DataContext:
    context = DataContext.get_current().copy()
    context.target_max_block_size = 1  # every shard is a block of its own, sent on at once
    context.enable_progress_bars = False
    context.print_on_execution_start = False
    context.execution_no_progress_timeout_s += shard_bytes / _SLOWEST_BYTES_PER_SECOND
    buffer_bytes = max(actors * _BUFFERED_SHARDS_PER_ACTOR * shard_bytes, _MIN_BUFFER_BYTES)
    # A share, so that readers may run further ahead as the cluster grows.
    share = buffer_bytes / ray.cluster_resources()["object_store_memory"]
    context.override_object_store_memory_limit_fraction = min(share, 0.5)
    logging.getLogger("ray.data").setLevel(logging.ERROR)
    return context


def read_shards(block: pa.Table, fields: Fields) -> Iterator[pa.Table]:
    try:
        for task in _unpack(block):
            yield from map(_pack, cut(task, fields))
    except EduvlError as error:  # sent as data, to reach the user without Ray's tracebacks
        yield _pack(error)


class StageActor:
    def __init__(self, job: Job, device: str) -> None:
        self._arguments = job, device, 1
        self._worker: ShardWorker | None = None

    def __call__(self, block: pa.Table) -> Iterator[pa.Table]:
        try:
            self._worker = self._worker or ShardWorker(*self._arguments)
            for shard in _unpack(block):
                yield _pack(shard if isinstance(shard, EduvlError) else self._worker(shard))
        except EduvlError as error:
            yield _pack(error)


def _pack(value: object) -> pa.Table:
    """Records hold values of any type, and text that Arrow refuses."""
    return pa.table({"value": pa.array([pickle.dumps(value)], pa.large_binary())})


def _unpack(block: pa.Table) -> Iterator[Any]:
    return (pickle.loads(value.as_buffer()) for column in block.columns for value in column)
