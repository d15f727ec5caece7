"""Where a job's shards are worked on. `eduvl.cluster.data` has the runner for Ray."""

from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Protocol

from eduvl.pipeline.plan import Task
from eduvl.pipeline.shards import Result, ShardWorker, cut
from eduvl.pipeline.stage import Job
from eduvl.runtime.device import resolve_device


class Runner(Protocol):
    def reserve(self) -> AbstractContextManager[int]:
        """Check and hold what `run` needs. Yields the number of workers."""

    def run(self, job: Job, tasks: list[Task]) -> Generator[Result, None, None]:
        """The result of every shard that is not done, as it comes. Writes nothing."""


@dataclass(frozen=True)
class LocalRunner:
    device: str = "auto"
    threads: int | None = None

    @contextmanager
    def reserve(self) -> Iterator[int]:
        resolve_device(self.device)
        yield 1

    def run(self, job: Job, tasks: list[Task]) -> Generator[Result, None, None]:
        worker = ShardWorker(job, self.device, self.threads)
        for task in tasks:
            yield from map(worker, cut(task, job.fields))
