"""What `evaluate` and the studies share: where they run, and how they show their findings."""

import inspect
import os
from collections.abc import Callable
from functools import partial, update_wrapper
from typing import TYPE_CHECKING, Annotated, Any

import typer

from eduvl.cli import options
from eduvl.cli.job import TOO_MANY_REJECTS
from eduvl.cli.terminal import printable, say
from eduvl.errors import EduvlError, UsageError

if TYPE_CHECKING:
    from eduvl.studies.articles import Mapper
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


def corpus_command(analyse: Callable[..., "Findings"]) -> Callable[..., None]:
    """Makes a command of `analyse(corpus, ...)`, with its options and then the shared ones."""

    def command(
        inputs: options.Inputs,
        *,
        sample: Sample = None,
        seed: Seed = 0,
        text_field: options.TextField = None,
        id_field: options.IdField = None,
        reference_field: options.ReferenceField = None,
        segmented: options.Segmented = False,
        as_json: options.Json = False,
        out: options.Out = None,
        local: options.Local = False,
        workers: Workers = None,
        device: options.Device = "auto",
        max_reject_rate: options.MaxRejectRate = options.MAX_REJECT_RATE,
        **own: Any,
    ) -> None:
        from eduvl.studies.articles import Corpus

        fields = options.input_fields(text_field, id_field, reference_field, None, segmented)
        corpus = Corpus(inputs, fields, sample, seed, device, _mapper(local, workers, device))
        show(analyse(corpus, **own), as_json, out, max_reject_rate)

    first, *shared, _ = inspect.signature(command).parameters.values()
    _, *particular = inspect.signature(analyse).parameters.values()
    parameters = [first, *particular, *shared]
    update_wrapper(command, analyse)
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    return command


def _mapper(local: bool, workers: int | None, device: str) -> "Mapper | None":
    if local and workers not in (None, 1):
        raise UsageError("--local is one process; leave it out to use --workers")
    if local or not (workers or os.environ.get("RAY_ADDRESS")):
        return None
    from eduvl.cluster.mapping import ray_map

    return partial(ray_map, device, workers)


def show(findings: "Findings", as_json: bool, out: str | None, max_reject_rate: float = 1) -> None:
    """Prints first, so that the results of a long run survive a folder that cannot be written."""
    print(findings.to_json() if as_json else printable(findings.to_text()))
    if out:
        findings.write(out)
        say(f"The results are in {out}")
    if findings.failure:
        raise EduvlError(findings.failure)
    counts = findings.data["counts"]
    if counts.get("rejected", 0) > max_reject_rate * counts.get("read", 0):
        say(f"warning: {counts['rejected']:,} of {counts['read']:,} records were rejected")
        raise typer.Exit(TOO_MANY_REJECTS)
