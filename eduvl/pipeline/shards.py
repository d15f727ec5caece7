"""From a task to shards, and from a shard to the files that commit it.

Where a part is cut depends only on its records, so a shard's name always means the same records.
"""

import base64
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

import pyarrow as pa

from eduvl.corpus import EmptyFile, Fields, Record, Reject, read_part
from eduvl.pipeline import tables
from eduvl.pipeline.plan import Task
from eduvl.pipeline.rows import writable
from eduvl.pipeline.stage import Job
from eduvl.report.totals import cause

REJECTED = "rejected"


@dataclass
class Marker:
    """The account of one shard. It is finished when its marker and all its files exist."""

    part: int
    index: int
    first: int  # records of the part before this shard
    last: bool = False
    read: int = 0
    text_bytes: int = 0
    written: int = 0
    rejected: int = 0
    reasons: dict[str, int] = field(default_factory=dict)
    empty_files: list[EmptyFile] = field(default_factory=list)
    files: list[str] = field(default_factory=list)  # below the job's folder, in writing order
    columns: str | None = None  # the Parquet schema of the columns that were copied from the input
    seconds: dict[str, float] = field(default_factory=dict)
    attempt: float = 0.0  # when the run that committed it began
    elapsed: float = 0.0  # since then

    @property
    def name(self) -> str:
        return f"part-{self.part:06d}-{self.index:05d}"

    @property
    def records(self) -> range:
        return range(self.first, self.first + self.read)

    @property
    def copied(self) -> pa.Schema:
        if self.columns is None:
            return pa.schema([])
        return pa.ipc.read_schema(pa.py_buffer(base64.b64decode(self.columns)))

    @copied.setter
    def copied(self, schema: pa.Schema) -> None:
        self.columns = base64.b64encode(schema.serialize()).decode() if schema.names else None


@dataclass
class Shard:
    marker: Marker
    items: list[Record | Reject] = field(default_factory=list)


@dataclass
class Result:
    marker: Marker
    statistics: dict[str, Any]
    contents: list[bytes]  # of `marker.files`


def cut(task: Task, fields: Fields) -> Iterator[Shard]:
    """The task's shards that are not done, one in memory at a time."""
    shard = Shard(Marker(task.number, 0, 0))
    empty_files: list[EmptyFile] = []
    began = time.perf_counter()
    for item in read_part(task.part, fields, empty_files.append):
        while _is_full(marker := shard.marker, task):
            marker.seconds["read"] = time.perf_counter() - began
            if marker.index not in task.done:
                yield shard
            shard = Shard(Marker(task.number, marker.index + 1, marker.records.stop))
            began = time.perf_counter()
        shard.items.append(writable(item))
        shard.marker.read += 1
        shard.marker.text_bytes += item.size
    shard.marker.last, shard.marker.empty_files = True, empty_files
    shard.marker.seconds["read"] = time.perf_counter() - began
    if shard.marker.index not in task.done:
        yield shard


def _is_full(marker: Marker, task: Task) -> bool:
    """Finished shards keep their records, even if a new release extracts texts of other lengths."""
    end = marker.records.stop
    if marker.index in task.done:
        return end >= task.done[marker.index].stop
    if marker.index + 1 in task.done:
        return end >= task.done[marker.index + 1].start
    return marker.text_bytes >= task.shard_bytes or any(
        index > marker.index and records.start <= end for index, records in task.done.items()
    )


class ShardWorker:
    """The job's stage, started in this process."""

    def __init__(self, job: Job, device: str, threads: int | None) -> None:
        self._job = job
        self._work = job.stage.start(device, threads)

    def __call__(self, shard: Shard) -> Result:
        job, marker = self._job, shard.marker
        began = time.perf_counter()
        output = self._work([item for item in shard.items if isinstance(item, Record)])
        worked = time.perf_counter()

        rejects = [item for item in shard.items if isinstance(item, Reject)] + output.rejects
        marker.written, marker.rejected = len(output.rows), len(rejects)
        marker.reasons = dict(Counter(cause(reject.reason) for reject in rejects))
        files = {}
        if rejects:
            rejects.sort(key=lambda reject: (reject.file, reject.position))
            files[f"{REJECTED}/{marker.name}.jsonl"] = tables.json_lines([*map(asdict, rejects)])
        if output.rows:
            name = f"{job.stage.folder}/{marker.name}.{job.format}"
            files[name] = self._encode(output.rows, marker)
        marker.files = list(files)
        marker.seconds |= output.seconds or {"work": worked - began}
        marker.seconds["write"] = time.perf_counter() - worked
        return Result(marker, output.statistics, list(files.values()))

    def _encode(self, rows: list[tables.Row], marker: Marker) -> bytes:
        if self._job.format == "jsonl":
            return tables.json_lines(rows)
        declared = self._job.stage.schema()
        table = tables.table_of(rows, declared)
        marker.copied = pa.schema(list(table.schema)[len(declared) :])
        return tables.parquet(table)
