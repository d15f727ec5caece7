"""Running a job to its end, from wherever an earlier attempt left it.

Only this process writes to the folder. Workers need no access to it, and none can outlive the claim
and write behind the back of the next job.
"""

import logging
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import reduce
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from eduvl import corpus
from eduvl.corpus import InputFile
from eduvl.errors import UsageError
from eduvl.pipeline.claim import Claim
from eduvl.pipeline.folder import JobFolder
from eduvl.pipeline.ledger import Ledger
from eduvl.pipeline.plan import MIN_SHARD_BYTES, SHARDS_PER_PART, extend_plan
from eduvl.pipeline.progress import Progress
from eduvl.pipeline.runner import Runner
from eduvl.pipeline.shards import Marker, cut
from eduvl.pipeline.stage import Job
from eduvl.pipeline.tables import common_schema
from eduvl.report.totals import Totals
from eduvl.storage import is_s3

log = logging.getLogger(__name__)

_CHECKED_FILES = 1000


class Estimate(NamedTuple):
    files: int
    records: int  # still to do
    workers: int
    seconds: float


def run_job(job: Job, runner: Runner) -> Totals:
    folder = _preflight(job)
    with Claim(folder.claim) as claim:
        folder.check(job.overwrite)  # again, now that no other job can change it
        ledger = _survey(job, folder)
        upgraded = not job.overwrite and folder.has_earlier_model()
        if ledger.pending():
            if upgraded:
                log.warning("An earlier release's model began this job. Its rows stay as they are.")
            _work(job, runner, folder, ledger, claim)
        else:
            log.info("Every shard was already done.")
            if upgraded and folder.has_succeeded():
                return ledger.totals()  # Its report names the model that made the rows.
        totals, markers = ledger.totals(), ledger.markers()
        _unify_columns(folder, markers, claim)
        reports = job.stage.report(totals, folder.statistics(markers))
        claim.check()
        folder.finish(markers, reports)
    return totals


def estimate_job(job: Job, runner: Runner) -> Estimate:
    """Make every check that `run_job` makes, and time a few records. Nothing is written."""
    ledger = _survey(job, _preflight(job))
    files = sum(task.files for task in ledger.plan)
    if not (tasks := ledger.pending()):
        return Estimate(files, 0, 0, 0.0)
    task = replace(max(tasks, key=lambda task: task.text_bytes), done={})
    sample = [shard.marker for shard in islice(cut(task, job.fields), 2 * SHARDS_PER_PART)]
    sampled = sum(marker.text_bytes for marker in sample)
    # The plan knows only the files' sizes; a whole part tells how much of that is text.
    scale = ledger.bytes_left() / max(1, task.text_bytes if sample[-1].last else sampled)
    small = replace(task, shard_bytes=MIN_SHARD_BYTES)
    with runner.reserve() as workers, closing(runner.run(job, [small])) as results:
        timed = [result.marker for result in islice(results, 3)]
    # A worker's first shard also pays for warming up.
    pace = min(sum(marker.seconds.values()) / max(1, marker.text_bytes) for marker in timed)
    seconds = scale * sampled * pace / workers
    return Estimate(files, round(scale * sum(marker.read for marker in sample)), workers, seconds)


def _preflight(job: Job) -> JobFolder:
    folder = JobFolder(job)
    shown = (file.location for file in _input_files(job, folder) if not file.hidden)
    corpus.check_fields(list(islice(shown, _CHECKED_FILES)), job.fields)
    folder.check_writable()
    folder.check(job.overwrite)
    return folder


def _input_files(job: Job, folder: JobFolder) -> Iterator[InputFile]:
    for file in folder.without_results(corpus.find_files(job.inputs)):
        # A job reads its input more than once, and a pipe would give the second reader the rest.
        if not (file.size or file.hidden or is_s3(file.location) or Path(file.location).is_file()):
            raise UsageError(
                f"a job cannot read standard input or a pipe ({file.name}); save it to a file first"
            )
        yield file


def _survey(job: Job, folder: JobFolder) -> Ledger:
    planned = [] if job.overwrite else folder.plan()
    plan = extend_plan(planned, _input_files(job, folder), job.fields)
    if not plan:
        raise UsageError("no input: the only files there are a job's own results")
    return Ledger(plan, folder.finished_shards() if planned else [])


def _work(job: Job, runner: Runner, folder: JobFolder, ledger: Ledger, claim: Claim) -> None:
    with runner.reserve(), closing(runner.run(job, ledger.pending())) as results:
        progress = Progress(ledger)
        attempt, began = time.time(), time.monotonic()
        # Earlier results are removed only once a worker has shown that it can make new ones.
        first = list(islice(results, int(job.overwrite)))
        claim.check()
        if job.overwrite or not folder.plan():
            folder.clear()
        folder.begin(ledger.plan)
        for result in chain(first, results):
            result.marker.attempt, result.marker.elapsed = attempt, time.monotonic() - began
            claim.check()
            folder.commit(result)
            ledger.add(result.marker)
            progress.advance(result.marker.read)


def _unify_columns(folder: JobFolder, markers: list[Marker], claim: Claim) -> None:
    """A copied column may be all null in one shard and numbers in the next."""
    typed = [marker for marker in markers if marker.written]
    columns = reduce(common_schema, (marker.copied for marker in typed), pa.schema([]))
    for marker in typed:
        if marker.copied != columns:
            claim.check()
            folder.retype(marker, columns)
