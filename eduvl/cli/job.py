"""What every command that runs a batch job does once it has the `Job`."""

from typing import TYPE_CHECKING

import typer

from eduvl.cli.terminal import say
from eduvl.errors import UsageError

if TYPE_CHECKING:
    from eduvl.pipeline.runner import Runner
    from eduvl.pipeline.stage import Job
    from eduvl.report.totals import Totals

TOO_MANY_REJECTS = 3


def launch(
    job: "Job",
    *,
    local: bool,
    workers: int | None,
    device: str,
    dry_run: bool,
    max_reject_rate: float,
) -> None:
    from eduvl.pipeline.job import estimate_job, run_job
    from eduvl.pipeline.progress import duration
    from eduvl.storage import absolute

    runner = _runner(local, workers, device, job.stage.gpu_memory)
    if dry_run:
        estimate = estimate_job(job, runner)
        print(
            f"All checks passed. Files: {estimate.files:,}. Records to do: about "
            f"{estimate.records:,}. Workers: {estimate.workers}. "
            f"Estimated time: {duration(estimate.seconds)}."
        )
        return
    totals = run_job(job, runner)
    counts = ", ".join(f"{count:,} {name}" for name, count in totals.counts.items())
    say(f"Finished: {counts}. The results are in {absolute(job.out)}")
    conclude(totals, max_reject_rate)


def conclude(totals: "Totals", max_reject_rate: float) -> None:
    for alert in totals.alerts(max_reject_rate):
        say(f"warning: {alert}")
    if totals.exceeds(max_reject_rate):
        raise typer.Exit(TOO_MANY_REJECTS)


def _runner(local: bool, workers: int | None, device: str, gpu_memory: int) -> "Runner":
    if not local:
        from eduvl.cluster.data import RayRunner

        return RayRunner(device, workers, gpu_memory)
    if workers not in (None, 1):
        raise UsageError("--local is one process; leave it out to use --workers")
    from eduvl.pipeline.runner import LocalRunner

    return LocalRunner(device)
