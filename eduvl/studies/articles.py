"""Runs a stage over a corpus's articles that have references: here, or wherever a mapper says."""

import hashlib
import heapq
import logging
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any, Generic, Protocol, TypeVar

from eduvl import storage
from eduvl.corpus import (
    EmptyFile,
    Fields,
    Part,
    Record,
    Reject,
    check_fields,
    find_files,
    plan,
    read,
    read_part,
)
from eduvl.discourse import rejection_reason, segmenter_hash
from eduvl.errors import UsageError
from eduvl.metrics import is_scorable, signature

log = logging.getLogger(__name__)

BATCH = 32
PROGRESS_SECONDS = 20
SHOWN_REJECTS = 5
COUNTS = ("used", "rejected", "no_reference", "not_drawn")

Row = TypeVar("Row")
Stage = Callable[[Sequence[Record]], list[Row]]

MakeStage = Callable[[str, int | None], Stage[Row]]
"""Takes a device and a number of threads. It is sent to the workers, and called once on each."""


class Mapper(Protocol):
    def __call__(
        self,
        sources: Sequence[Any],
        read: Callable[[Any], Iterable[Any]],
        make: Callable[[str, int | None], Callable[[Any], Any]],
        *,
        local_files: bool,
    ) -> Iterable[Any]:
        """What `make(device, threads)` gives for each batch that `read` takes from a source."""


@dataclass
class Results(Generic[Row]):
    rows: list[Row] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    rejects: list[Reject] = field(default_factory=list)  # the first few
    digest: int = 0  # of the articles and references used, in any order

    def add(self, other: "Results[Row]") -> None:
        self.rows += other.rows
        self.counts.update(other.counts)
        self.rejects = [*self.rejects, *other.rejects][:SHOWN_REJECTS]
        self.digest = (self.digest + other.digest) % 2**48

    def usable(self, items: Iterable[Record | Reject]) -> Iterator[Record]:
        """Counts what it leaves out."""
        for item in items:
            if isinstance(item, Record) and (reason := rejection_reason(item.text)):
                item = Reject(item.file, item.position, reason)
            if isinstance(item, Reject):
                self.add(Results(counts=Counter(rejected=1), rejects=[item]))
            elif is_scorable(item.reference):
                yield item
            else:
                self.counts["no_reference"] += 1


@dataclass(frozen=True)
class Corpus:
    inputs: Sequence[str]
    fields: Fields = field(default_factory=Fields)
    sample: int | None = None
    seed: int = 0
    device: str = "auto"
    mapper: Mapper | None = None

    def map(self, make_stage: MakeStage[Row]) -> Results[Row]:
        results: Results[Row] = Results()
        make = partial(_Worker, make_stage)
        parts: Iterable[Results[Row]]
        if self.mapper is None:
            parts = map(make(self.device, None), _batched(self._read(results)))
        elif self.sample:
            drawn = list(self._read(results))
            parts = self.mapper([drawn], _batched, make, local_files=False)
        else:
            check_fields(self.inputs, self.fields)
            sources = list(plan(find_files(self.inputs), self.fields))
            local = not all(map(storage.is_s3, self.inputs))
            parts = self.mapper(sources, partial(_read_part, self.fields), make, local_files=local)
        spoke = time.monotonic()
        for part in parts:
            results.add(part)
            if time.monotonic() - spoke > PROGRESS_SECONDS:
                spoke = time.monotonic()
                log.info("%s articles done.", f"{results.counts['used']:,}")
        for reject in results.rejects:
            log.warning("left out %s, record %d: %s", reject.file, reject.position, reject.reason)
        if not results.counts["used"]:
            raise UsageError(
                f"no article in {', '.join(self.inputs)} has both a text and a reference summary; "
                "name the summary's field with --reference-field"
            )
        return results

    def describe(self, results: Results[Any], **settings: object) -> dict[str, Any]:
        """The counts and the signature, which every study's JSON starts with."""
        counts = {name: results.counts[name] for name in COUNTS}
        return {
            "counts": {"read": sum(counts.values()), **counts},
            "signature": signature(
                corpus=f"{results.digest:012x}",
                segmenter=segmenter_hash(),
                sample=self.sample,
                seed=self.seed,
                **settings,
            ),
        }

    def _read(self, results: Results[Row]) -> Iterable[Record | Reject]:
        items = read(self.inputs, self.fields, _warn_empty)
        return self._draw(results.usable(items), results.counts) if self.sample else items

    def _draw(self, records: Iterable[Record], counts: Counter[str]) -> list[Record]:
        """By a hash of the text: a sample holds every smaller one, in whatever file order."""

        def keyed() -> Iterator[tuple[int, int, Record]]:
            for index, record in enumerate(records):
                counts["not_drawn"] += 1
                yield stable_hash(str(self.seed), record.text), index, record

        drawn = heapq.nsmallest(self.sample or 0, keyed())
        counts["not_drawn"] -= len(drawn)
        return [record for _, _, record in sorted(drawn, key=lambda entry: entry[1])]


class _Worker(Generic[Row]):
    def __init__(self, make_stage: MakeStage[Row], device: str, threads: int | None) -> None:
        self.stage = make_stage(device, threads)

    def __call__(self, batch: list[Record | Reject]) -> Results[Row]:
        results: Results[Row] = Results()
        if records := list(results.usable(batch)):
            digest = sum(stable_hash(record.text, record.reference or "") for record in records)
            results.add(Results(self.stage(records), Counter(used=len(records)), digest=digest))
        return results


def stable_hash(*texts: str) -> int:
    data = "\0".join(texts).encode("utf-8", "surrogatepass")
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest())


def _batched(items: Iterable[Record | Reject]) -> Iterator[list[Record | Reject]]:
    remaining = iter(items)
    while batch := list(islice(remaining, BATCH)):
        yield batch


def _read_part(fields: Fields, part: Part) -> Iterator[list[Record | Reject]]:
    return _batched(read_part(part, fields, _warn_empty))


def _warn_empty(empty: EmptyFile) -> None:
    log.warning("%s gave no records: %s", empty.file, empty.reason)
