"""Working through the input in one process, in order and in batches, with nothing stored."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from eduvl import corpus
from eduvl.corpus import Fields, Record, Reject
from eduvl.pipeline.rows import writable
from eduvl.report.totals import Totals, cause

T = TypeVar("T")

BATCH_RECORDS = 64
BATCH_CHARS = 1 << 20


class Stream:
    """Reads far enough to check the fields when it is made, and counts as it is consumed."""

    def __init__(self, inputs: list[str], fields: Fields) -> None:
        self.totals = Totals()
        self._items = corpus.read(inputs, fields, self.totals.files_without_records.append)

    def map(
        self, work: Callable[[list[Record]], Iterable[T | str]]
    ) -> Iterator[tuple[Record, T] | Reject]:
        """`work` gives a result for each record, or as a string the reason to reject it."""
        for batch in self._batches():
            results = iter(work([item for item in batch if isinstance(item, Record)]))
            for item in batch:
                self.totals.read += 1
                if isinstance(item, Reject):
                    yield self._count(item)
                elif isinstance(result := next(results), str):
                    yield self._count(Reject(item.file, item.position, result, item.id))
                else:
                    self.totals.written += 1
                    yield item, result

    def _count(self, reject: Reject) -> Reject:
        self.totals.rejected += 1
        self.totals.reasons[cause(reject.reason)] += 1
        return reject

    def _batches(self) -> Iterator[list[Record | Reject]]:
        batch, chars = [], 0
        for item in self._items:
            batch.append(writable(item))
            chars += len(item.text) if isinstance(item, Record) else 0
            if len(batch) == BATCH_RECORDS or chars >= BATCH_CHARS:
                yield batch
                batch, chars = [], 0
        if batch:
            yield batch
