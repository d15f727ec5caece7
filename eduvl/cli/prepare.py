"""`eduvl prepare`."""

from typing import Annotated, Literal

from typer import Option

from eduvl.cli import options
from eduvl.cli.job import launch

OracleSize = Annotated[
    int | None,
    Option(metavar="N", min=1, help="The most units in an oracle. By default, as many as help."),
]


def prepare(
    inputs: options.Inputs,
    out: Annotated[
        str,
        Option(metavar="DIR", callback=options.dated, help="A folder or s3:// URI to write to."),
    ],
    unit: Annotated[Literal["edu", "sentence"], Option(help="What the oracle selects.")] = "edu",
    oracle_size: OracleSize = None,
    text_field: options.TextField = None,
    id_field: options.IdField = None,
    reference_field: options.ReferenceField = None,
    keep: options.Keep = None,
    segmented: options.Segmented = False,
    local: options.Local = False,
    workers: options.Workers = None,
    device: options.Device = "auto",
    overwrite: options.Overwrite = False,
    dry_run: options.DryRun = False,
    max_reject_rate: options.MaxRejectRate = options.MAX_REJECT_RATE,
) -> None:
    """Segment a corpus and label it with the greedy oracle, for `eduvl train`."""
    from eduvl.pipeline.prepare import prepare_job
    from eduvl.training.prepared import Labelling

    fields = options.input_fields(text_field, id_field, reference_field, keep, segmented)
    launch(
        prepare_job(inputs, out, fields, Labelling(unit, oracle_size), overwrite),
        local=local,
        workers=workers,
        device=device,
        dry_run=dry_run,
        max_reject_rate=max_reject_rate,
    )
