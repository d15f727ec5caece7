"""A job's shards on Ray Data: tasks read and cut the input, and actors with one model each work.

A reader hands over each shard as it is cut, so one compressed file feeds every actor.
"""

import logging
import math
import pickle
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import pyarrow as pa
import ray
from ray.data import ActorPoolStrategy, DataContext, Dataset, TaskPoolStrategy
from ray.data.exceptions import ExecutionTimeoutError

from eduvl import storage
from eduvl.cluster.resources import capacity, gpu_share, memory_per_core, require, uses_gpus
from eduvl.cluster.session import ray_session, usable_cores
from eduvl.errors import EduvlError
from eduvl.pipeline.plan import Task
from eduvl.pipeline.shards import Result, ShardWorker, cut
from eduvl.pipeline.stage import Job

log = logging.getLogger(__name__)

Read = Callable[[Any], Iterable[Any]]
Make = Callable[[str, int | None], Callable[[Any], Any]]

_SLOWEST_BYTES_PER_SECOND = 1000
_BUFFERED_BATCHES_PER_ACTOR = 8
_MIN_BUFFER_BYTES = 16 << 20


class RayRunner:
    """`workers` is the most actors to use; by default, all that the cluster has room for.

    `gpu_memory` is the GiB that one needs on a GPU; by default, each has a GPU to itself.
    """

    def __init__(
        self, device: str = "auto", workers: int | None = None, gpu_memory: float = math.inf
    ) -> None:
        self._device = device
        self._gpu_memory = gpu_memory
        self._most = workers
        self._shape: dict[str, float] = {"CPU": 1}

    @contextmanager
    def reserve(self) -> Iterator[int]:
        with ray_session(worker_logs=False) as private:
            if uses_gpus(self._device):
                self._shape["GPU"] = 1
            require(self._shape, can_grow=not private)
            if "GPU" in self._shape:
                self._shape["GPU"] = gpu_share(self._gpu_memory, self._most)
            room = capacity(self._shape)
            if private:
                self._most = min(self._most or room, room)
            yield min(self._most or room, room)

    def run(self, job: Job, tasks: list[Task]) -> Generator[Result, None, None]:
        return self.map(
            tasks,
            partial(cut, fields=job.fields),
            partial(ShardWorker, job),
            batches=sum(math.ceil(t.text_bytes / t.shard_bytes) - len(t.done) for t in tasks),
            batch_bytes=max(task.shard_bytes for task in tasks),
            local_files=not all(map(storage.is_s3, job.inputs)),
        )

    def map(
        self,
        sources: Sequence[Any],
        read: Read,
        make: Make,
        *,
        batches: int,
        batch_bytes: int,
        local_files: bool,
        ordered: bool = False,
    ) -> Generator[Any, None, None]:
        """Tasks `read` batches from the sources; each actor applies one `make(device, threads)`.

        Call it inside `reserve`. `batches` and `batch_bytes` are estimates: the pool starts with no
        more actors than batches, and grows while batches queue.
        """
        actors = max(1, min(capacity(self._shape), batches, self._most or batches))
        on_gpus = "GPU" in self._shape
        log.info("%s workers to start with: %d.", "GPU" if on_gpus else "CPU", actors)

        readers = len(sources)
        if self._most:
            readers = self._most * 2 if on_gpus else math.ceil(self._most / 2)
        placement, memory = None, None
        if local_files:  # only this machine is known to have them
            placement = {"ray.io/node-id": ray.get_runtime_context().get_node_id()}
            readers = min(readers, usable_cores())
        else:  # readers hold no CPU, so this is what ties their number to a growing cluster's size
            memory = int(0.9 * memory_per_core())

        context = _context(actors, batch_bytes)
        context.execution_options.preserve_order = ordered
        with DataContext.current(context):
            packed = [pickle.dumps(source) for source in sources]
            start = ray.data.from_items(packed, override_num_blocks=len(packed))
        dataset = start.map_batches(
            partial(read_batches, read=read),
            batch_format="pyarrow",
            compute=TaskPoolStrategy(size=min(readers, len(sources))),
            num_cpus=0,  # or they could never run beside actors that hold every core
            memory=memory,
            label_selector=placement,
        ).map_batches(
            StageActor,
            fn_constructor_args=[make, "cuda" if on_gpus else "cpu"],
            batch_size=1,  # a row is a batch already, and Ray wants a size for GPU workers
            batch_format="pyarrow",
            compute=ActorPoolStrategy(
                min_size=actors, max_size=self._most, max_tasks_in_flight_per_actor=2
            ),
            num_cpus=1,
            num_gpus=self._shape.get("GPU", 0),
        )
        yield from _results(dataset)


def _results(dataset: Dataset) -> Iterator[Any]:
    blocks = dataset.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0)
    try:
        for block in blocks:
            for result in _unpack(block):
                if isinstance(result, EduvlError):
                    raise result
                yield result
    except ExecutionTimeoutError as error:
        raise EduvlError(
            "no work has finished for a long time: the cluster has no free workers, or they "
            "keep dying, perhaps for lack of memory"
        ) from error


def _context(actors: int, batch_bytes: int) -> DataContext:
    context = DataContext.get_current().copy()
    context.target_max_block_size = 1  # every batch is a block of its own, sent on at once
    context.enable_progress_bars = False
    context.print_on_execution_start = False
    context.execution_no_progress_timeout_s += batch_bytes / _SLOWEST_BYTES_PER_SECOND
    buffer_bytes = max(actors * _BUFFERED_BATCHES_PER_ACTOR * batch_bytes, _MIN_BUFFER_BYTES)
    # A share, so that readers may run further ahead as the cluster grows.
    share = buffer_bytes / ray.cluster_resources()["object_store_memory"]
    context.override_object_store_memory_limit_fraction = min(share, 0.5)
    logging.getLogger("ray.data").setLevel(logging.ERROR)
    return context


def read_batches(block: pa.Table, read: Read) -> Iterator[pa.Table]:
    try:
        for source in _unpack(block):
            yield from map(_pack, read(source))
    except EduvlError as error:  # sent as data, to reach the user without Ray's tracebacks
        yield _pack(error)


class StageActor:
    def __init__(self, make: Make, device: str) -> None:
        self._make, self._device = make, device
        self._work: Callable[[Any], Any] | None = None

    def __call__(self, block: pa.Table) -> Iterator[pa.Table]:
        try:
            self._work = self._work or self._make(self._device, 1)
            for batch in _unpack(block):
                yield _pack(batch if isinstance(batch, EduvlError) else self._work(batch))
        except EduvlError as error:
            yield _pack(error)


def _pack(value: object) -> pa.Table:
    """Records hold values of any type, and text that Arrow refuses."""
    return pa.table({"value": pa.array([pickle.dumps(value)], pa.large_binary())})


def _unpack(block: pa.Table) -> Iterator[Any]:
    return (pickle.loads(value.as_buffer()) for column in block.columns for value in column)
