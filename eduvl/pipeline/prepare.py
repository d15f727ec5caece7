"""The `prepare` stage: segments articles and labels them with the greedy oracle."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import chain, islice
from typing import Any

import pyarrow as pa

from eduvl import corpus
from eduvl.corpus import Fields, Record
from eduvl.corpus.reading import CHECKED_RECORDS
from eduvl.discourse import Segmenter, load_segmenter, rejection_reason, segmenter_hash
from eduvl.document import Segmented
from eduvl.errors import UsageError
from eduvl.metrics import is_scorable
from eduvl.pipeline.stage import SMALL_MODEL_GPU_MEMORY, Job, Output, Worker
from eduvl.report.encoding import encodable, to_json
from eduvl.report.totals import Totals
from eduvl.training import prepared
from eduvl.training.prepared import Labelling


@dataclass(frozen=True)
class Prepare:
    labelling: Labelling
    folder = "prepared"
    reports = ("report.json",)
    gpu_memory = SMALL_MODEL_GPU_MEMORY

    def settings(self) -> dict[str, Any]:
        made = {"prepared_format": prepared.FORMAT_VERSION, "segmenter": segmenter_hash()}
        return asdict(self.labelling) | made

    def schema(self) -> pa.Schema:
        return prepared.schema(self.labelling, segmenter_hash())

    def start(self, device: str, threads: int | None) -> Worker:
        return partial(self._prepare, load_segmenter(device, threads))

    def report(self, totals: Totals, statistics: Iterator[dict[str, Any]]) -> dict[str, bytes]:
        sums: Counter[str] = Counter()
        for shard in statistics:
            sums.update(shard)
        report = {
            "format_version": prepared.FORMAT_VERSION,
            "counts": totals.counts,
            "reasons": totals.reasons,
            "files_without_records": [asdict(file) for file in totals.files_without_records],
            "means": {name: count / totals.written for name, count in sums.items()},
            "timings": totals.seconds | {"wall": totals.wall_seconds},
            "settings": self.settings(),
        }
        return {"report.json": to_json(report, indent=2).encode() + b"\n"}

    def _prepare(self, segmenter: Segmenter, records: list[Record]) -> Output:
        output, usable = Output(), []
        for record in records:
            unscorable = None if is_scorable(record.reference) else "no reference summary"
            if reason := rejection_reason(record.text) or unscorable:
                output.reject(record, reason)
            else:
                usable.append(record)
        began = time.perf_counter()
        documents = segmenter.segment([_storable(record) for record in usable])
        segmented = time.perf_counter()
        for record, document in zip(usable, documents, strict=True):
            reference = record.reference or ""
            oracle = self.labelling.oracle(document, reference)
            output.rows.append(
                prepared.row_of(record.id, document, reference, oracle) | record.keep
            )
        output.seconds = {"segment": segmented - began, "label": time.perf_counter() - segmented}
        counted = ("sentences", "edus", "oracle") if output.rows else ()
        output.statistics = {name: sum(len(row[name]) for row in output.rows) for name in counted}
        return output


def _storable(record: Record) -> Segmented:
    """The text as Parquet will hold it, so that the stored offsets are of the stored text."""
    return Segmented(encodable(record.text), record.sentences, record.edus)


def prepare_job(
    inputs: Sequence[str], out: str, fields: Fields, labelling: Labelling, overwrite: bool
) -> Job:
    """Refuses at once a corpus that would give nothing but rejects."""
    stage = Prepare(labelling)
    if taken := [name for name in fields.keep if name in stage.schema().names]:
        raise UsageError(f"--keep names {taken[0]!r}, which is a column of every prepared corpus")
    if corpus.STDIN in inputs:
        raise UsageError("a job cannot read standard input; save it to a file first")
    first = islice(corpus.read(inputs, fields), CHECKED_RECORDS)
    records = (item for item in first if isinstance(item, Record))
    if (record := next(records, None)) and all(
        each.reference is None for each in chain([record], records)
    ):
        raise UsageError(
            f"{record.file} has no reference summaries: no field has a usual name (summary, "
            "highlights, abstract, reference); name the field with --reference-field"
        )
    return Job(stage, tuple(inputs), out, fields, overwrite=overwrite)
