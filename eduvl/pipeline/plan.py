"""Which parts of which files a job covers. Files that come later only add parts at the end."""

import gzip
import io
import json
import math
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby, islice

from eduvl import corpus
from eduvl.corpus import Fields, InputFile, Part
from eduvl.errors import UsageError

MIN_SHARD_BYTES = 128 << 10
MAX_SHARD_BYTES = 16 << 20
SHARDS_PER_PART = 16
ENOUGH_READERS = 32
"""An input of so many like files is read in parallel as it is, so planning need not scan them."""


@dataclass(frozen=True)
class Task:
    """A part to read and cut into shards. Packed, so that a million file names stay small."""

    number: int
    shard_bytes: int
    text_bytes: int
    files: int  # that begin in this part
    packed: bytes  # a gzip member with one line of JSON; a stored plan is these, end to end
    done: dict[int, range] = field(default_factory=dict)  # shards to pass over, and their records

    @classmethod
    def of(cls, number: int, part: Part, shard_bytes: int) -> "Task":
        line = json.dumps({"shard_bytes": shard_bytes, "part": part.to_dict()}) + "\n"
        files = 0 if part.start else len(part.files)
        return cls(
            number, shard_bytes, part.text_bytes, files, gzip.compress(line.encode(), 6, mtime=0)
        )

    @property
    def part(self) -> Part:
        return Part.from_dict(json.loads(gzip.decompress(self.packed))["part"])


def dump_plan(tasks: Iterable[Task]) -> bytes:
    return b"".join(task.packed for task in tasks)


def load_plan(content: bytes) -> list[Task]:
    with gzip.open(io.BytesIO(content)) as lines:
        return [
            Task.of(number, Part.from_dict(entry["part"]), entry["shard_bytes"])
            for number, entry in enumerate(map(json.loads, lines))
        ]


def extend_plan(planned: list[Task], files: Iterable[InputFile], fields: Fields) -> list[Task]:
    """`planned`, then tasks for the files that it lacks. Refuses if its own have changed."""
    with tempfile.TemporaryFile("w+") as spool:
        size = 0
        for file in _new_files(planned, files):
            size += file.size
            spool.write(json.dumps(file) + "\n")
        spool.seek(0)
        shard_bytes = _shard_bytes(size)
        new = (InputFile(*json.loads(line)) for line in spool)
        ranges = corpus.plan(new, fields, SHARDS_PER_PART * shard_bytes, size // ENOUGH_READERS)
        parts = _in_one_pass(ranges, fields)
        return planned + [
            Task.of(number, part, shard_bytes) for number, part in enumerate(parts, len(planned))
        ]


def _in_one_pass(parts: Iterable[Part], fields: Fields) -> Iterator[Part]:
    """Joins the parts of an unscanned stream, unless they share out the extraction of pages.

    Each of them would parse all that comes before it, and one reader can feed hundreds of workers.
    """
    for (files, unit), group in groupby(parts, lambda part: (part.files, part.unit)):
        if unit == "entries" and not any(
            callable(entry.content) for entry in islice(files[0].entries(fields), 100)
        ):
            yield Part(files, sum(part.text_bytes for part in group))
        else:
            yield from group


def _shard_bytes(input_bytes: int) -> int:
    """Small inputs need small shards to keep every worker busy; large ones, few files."""
    return min(max(64 * math.isqrt(input_bytes), MIN_SHARD_BYTES), MAX_SHARD_BYTES)


def _new_files(planned: list[Task], files: Iterable[InputFile]) -> Iterator[InputFile]:
    unseen = {hash(file.location): hash(file.version) for file in _files(planned)}
    advice = "; use --overwrite to start over, or choose another --out"
    for file in files:
        version = unseen.pop(hash(file.location), None)
        if version is None:
            yield file
        elif version != hash(file.version) and not file.hidden:
            raise UsageError(f"{file.name} has changed since this folder's job began{advice}")
    for file in _files(planned) if unseen else ():
        if hash(file.location) in unseen and not file.hidden:
            raise UsageError(
                f"this folder's job covers {file.location}, which is no longer in the input{advice}"
            )


def _files(tasks: list[Task]) -> Iterator[InputFile]:
    return (file for task in tasks for file in task.part.files)
