"""Summarizing as the stage of a job."""

import logging
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

import pyarrow as pa

import eduvl
from eduvl import storage
from eduvl.corpus import Fields, Record
from eduvl.errors import EduvlError
from eduvl.pipeline.rows import with_input
from eduvl.pipeline.stage import LARGE_MODEL_GPU_MEMORY, SMALL_MODEL_GPU_MEMORY, Job, Output, Worker
from eduvl.pipeline.tables import Format
from eduvl.report.build import Report, build_report, load_report
from eduvl.report.encoding import to_json, to_text
from eduvl.report.page import render_page
from eduvl.report.statistics import LEAD_SENTENCES, Statistics
from eduvl.report.totals import Totals
from eduvl.runtime.folder import BUNDLED_MODELS, WEIGHTS, open_folder
from eduvl.summary import SummaryOptions

if TYPE_CHECKING:
    from eduvl.summarizer import Outcome, Summarizer

log = logging.getLogger(__name__)

BATCH = 512
"""The most articles whose segmentation is in memory at once; long ones go in smaller batches."""

_SMALL_WEIGHTS_BYTES = 100 << 20
_SPANS = pa.list_(pa.list_(pa.int64()))
_BUDGETS = pa.list_(pa.struct({"max_chars": pa.int64(), "summary": pa.string(), "spans": _SPANS}))


@dataclass(frozen=True)
class Reporting:
    max_reject_rate: float
    by: str | None = None
    compare_to: str | None = None


def summarize_job(
    inputs: list[str],
    out: str,
    fields: Fields,
    model: str,
    options: SummaryOptions,
    reporting: Reporting,
    format: Format = "parquet",
    overwrite: bool = False,
) -> Job:
    earlier = load_report(reporting.compare_to) if reporting.compare_to else None
    if reporting.compare_to and earlier is None:
        # Not an error, or one failed night would fail every night after it.
        log.warning("There is no report to compare with at %s.", reporting.compare_to)
    folder = open_folder(model)
    # A frozen encoder is downloaded, so the folder does not show its size.
    large = (
        folder.settings.get("frozen")
        or (folder.path / WEIGHTS).stat().st_size > _SMALL_WEIGHTS_BYTES
    )
    stage = Summarize(
        inputs=tuple(map(storage.absolute, inputs)),
        model=model if model in BUNDLED_MODELS else storage.absolute(model),
        name=folder.name,
        gpu_memory=LARGE_MODEL_GPU_MEMORY if large else SMALL_MODEL_GPU_MEMORY,
        options=options,
        keep=fields.keep,
        reporting=reporting,
        earlier=earlier,
    )
    if reporting.by and reporting.by not in fields.keep:
        fields = replace(fields, keep=(*fields.keep, reporting.by))
    return Job(stage, tuple(inputs), out, fields, format, overwrite)


@dataclass(frozen=True)
class Summarize:
    inputs: tuple[str, ...]
    model: str
    name: str  # of the model, with its hash
    gpu_memory: int
    options: SummaryOptions
    keep: tuple[str, ...]
    reporting: Reporting
    earlier: Report | None

    folder: ClassVar = "summaries"
    reports: ClassVar = ("report.json", "report.html")

    def settings(self) -> dict[str, Any]:
        chosen = {"keep": list(self.keep), "report_by": self.reporting.by}
        budgets = {"max_chars": list(self.options.max_chars)}
        return {"model": self.name} | asdict(self.options) | budgets | chosen

    def schema(self) -> pa.Schema:
        text = pa.string()
        columns = {"id": text, "summary": text, "spans": _SPANS, "text": text, "status": text}
        if len(self.options.max_chars) > 1:
            columns["by_budget"] = _BUDGETS
        return pa.schema(columns | {"model": text})

    def start(self, device: str, threads: int | None) -> Worker:
        summarizer = eduvl.load(self.model, device, threads)
        if summarizer.name != self.name:
            raise EduvlError(
                f"the job is for the model {self.name}, but a worker finds {summarizer.name} "
                f"at {self.model}"
            )
        return partial(self._work, summarizer)

    def report(self, totals: Totals, statistics: Iterator[dict[str, Any]]) -> dict[str, bytes]:
        merged = Statistics()
        for shard in statistics:
            merged.merge(Statistics.model_validate(shard))
        report = build_report(
            totals,
            merged,
            {"inputs": list(self.inputs)} | self.settings(),
            self.reporting.max_reject_rate,
            self.reporting.compare_to,
            self.earlier,
        )
        return {
            "report.json": f"{to_json(report, indent=2)}\n".encode(),
            "report.html": render_page(report).encode(),
        }

    def _work(self, summarizer: "Summarizer", records: list[Record]) -> Output:
        output, statistics = Output(), Statistics()
        began, before = time.perf_counter(), dict(summarizer.seconds)
        for start in range(0, len(records), BATCH):
            batch = records[start : start + BATCH]
            articles, ids = [record.article for record in batch], [record.id for record in batch]
            for record, outcome in zip(
                batch, summarizer.stream(articles, ids, self.options), strict=True
            ):
                if outcome.summary.status == "rejected":
                    output.reject(record, outcome.summary.reason or "")
                else:
                    output.rows.append(with_input(outcome.summary.to_dict(), record, self.keep))
                self._count(statistics, record, outcome)
        output.statistics = statistics.model_dump(mode="json")
        output.seconds = {
            step: now - before.get(step, 0) for step, now in summarizer.seconds.items()
        }
        output.seconds["measure"] = time.perf_counter() - began - sum(output.seconds.values())
        return output

    def _count(self, statistics: Statistics, record: Record, outcome: "Outcome") -> None:
        from eduvl.selection import lead

        group = None
        if self.reporting.by:
            value = record.keep[self.reporting.by]
            group = "(none)" if value in (None, "") else to_text(value)[:200]
        document = outcome.document
        if document is None or outcome.summary.status == "rejected":
            if group is not None:
                statistics.add_rejected(group)
            return
        spans = document.spans(outcome.unit)
        statistics.add(
            outcome.summary,
            record.text,
            lead="" if record.reference is None else lead(document, LEAD_SENTENCES),
            lead_end=document.sentences[:LEAD_SENTENCES][-1][1],
            unit_starts=[spans[index][0] for index in outcome.selected],
            reference=record.reference,
            group=group,
        )
