"""What a job is given: a stage that turns records into rows, and where to read and write."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Protocol

import pyarrow as pa

from eduvl.corpus import Fields, Record, Reject
from eduvl.pipeline.tables import Format, Row
from eduvl.report.totals import Totals

SMALL_MODEL_GPU_MEMORY = 4
LARGE_MODEL_GPU_MEMORY = 10
"""GiB for a worker: its CUDA context, weights and largest batch, worked out and not measured."""


@dataclass
class Output:
    """One shard's work. Every record gives one row or one reject."""

    rows: list[Row] = field(default_factory=list)
    rejects: list[Reject] = field(default_factory=list)
    statistics: dict[str, Any] = field(default_factory=dict)  # JSON; comes back in `Stage.report`
    seconds: dict[str, float] = field(default_factory=dict)  # by step

    def reject(self, record: Record, reason: str) -> None:
        self.rejects.append(Reject(record.file, record.position, reason, record.id))


Worker = Callable[[list[Record]], Output]


class Stage(Protocol):
    """Small and picklable: it is sent to every worker, which then calls `start`."""

    @property
    def folder(self) -> str:
        """The subfolder of the shards, such as `summaries`."""

    @property
    def reports(self) -> tuple[str, ...]:
        """The names of the files that `report` makes."""

    @property
    def gpu_memory(self) -> int:
        """The GiB that a worker needs on a GPU, which says how many can share one."""

    def settings(self) -> dict[str, Any]:
        """All that the rows depend on, as JSON. A folder is never resumed under other settings."""

    def schema(self) -> pa.Schema:
        """The stage's own columns. Any others in the rows get the type of their values."""

    def start(self, device: str, threads: int | None) -> Worker:
        """Load the models, once in each process."""

    def report(self, totals: Totals, statistics: Iterator[dict[str, Any]]) -> dict[str, bytes]:
        """Contents by file name, from each shard's statistics in input order."""


@dataclass(frozen=True)
class Job:
    stage: Stage
    inputs: tuple[str, ...]
    out: str
    fields: Fields = field(default_factory=Fields)
    format: Format = "parquet"
    overwrite: bool = False
