"""What `evaluate` and the studies share: where they run, and how they show their findings."""

import os
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from eduvl.cli.job import TOO_MANY_REJECTS
from eduvl.cli.terminal import printable, say
from eduvl.errors import UsageError

if TYPE_CHECKING:
    from eduvl.corpus import Fields
    from eduvl.studies.articles import Corpus
    from eduvl.studies.findings import Findings

Sample = Annotated[
    int | None, typer.Option(metavar="N", min=1, help="Use this many articles, drawn at random.")
]
Seed = Annotated[
    int, typer.Option(metavar="N", min=0, help="Of the sample and of every other random choice.")
]
Workers = Annotated[
    int | None,
    typer.Option(
        metavar="N",
        min=1,
        help="Ray workers. By default, one process, or the cluster that the job was submitted to.",
    ),
]


def open_corpus(
    inputs: list[str],
    fields: "Fields",
    sample: int | None,
    seed: int,
    device: str,
    local: bool,
    workers: int | None,
) -> "Corpus":
    from eduvl.studies.articles import Corpus

    if local and workers not in (None, 1):
        raise UsageError("--local is one process; leave it out to use --workers")
    if local or not (workers or os.environ.get("RAY_ADDRESS")):
        return Corpus(inputs, fields, sample, seed, device)
    from eduvl.cluster.mapping import ray_map

    return Corpus(inputs, fields, sample, seed, device, partial(ray_map, device, workers))


def show(findings: "Findings", as_json: bool, out: str | None, max_reject_rate: float = 1) -> None:
    """Prints first, so that the results of a long run survive a folder that cannot be written."""
    print(findings.to_json() if as_json else printable(findings.to_text()))
    if out:
        findings.write(out)
        say(f"The results are in {out}")
    counts = findings.data["counts"]
    if counts.get("rejected", 0) > max_reject_rate * counts.get("read", 0):
        say(f"warning: {counts['rejected']:,} of {counts['read']:,} records were rejected")
        raise typer.Exit(TOO_MANY_REJECTS)
