"""`eduvl summarize`."""

from typing import Annotated, Literal

from typer import Option

from eduvl.cli import options
from eduvl.cli.job import conclude, launch
from eduvl.errors import UsageError


def summarize(
    inputs: options.Inputs,
    model: options.Model = "fast",
    style: options.Style = "readable",
    unit: options.Unit = None,
    max_chars: options.MaxChars = None,
    max_words: options.MaxWords = None,
    device: options.Device = "auto",
    text_field: options.TextField = None,
    id_field: options.IdField = None,
    reference_field: options.ReferenceField = None,
    keep: options.Keep = None,
    segmented: options.Segmented = False,
    as_json: options.Json = False,
    explain: Annotated[
        bool, Option("--explain", help="Show each article's units, their scores and what was kept.")
    ] = False,
    out: options.Out = None,
    format: Annotated[
        Literal["parquet", "jsonl"] | None, Option(help="Of the job's shards. By default, parquet.")
    ] = None,
    local: options.Local = False,
    workers: options.Workers = None,
    overwrite: options.Overwrite = False,
    dry_run: options.DryRun = False,
    report_by: Annotated[
        str | None, Option(metavar="FIELD", help="Break the job's report down by this field.")
    ] = None,
    compare_to: Annotated[
        str | None,
        Option(metavar="DIR", callback=options.dated, help="Report drift from this earlier job."),
    ] = None,
    max_reject_rate: options.MaxRejectRate = options.MAX_REJECT_RATE,
) -> None:
    """Print summaries, or with --out run the batch job."""
    fields = options.input_fields(text_field, id_field, reference_field, keep, segmented)
    asked = options.summary_options(style, unit, max_chars, max_words)
    if out is None:
        _refuse(
            "belongs to the batch job; add --out DIR",
            format=format,
            workers=workers,
            overwrite=overwrite,
            dry_run=dry_run,
            report_by=report_by,
            compare_to=compare_to,
        )
        _refuse("cannot be combined with --json", explain=explain and as_json)
        from eduvl.cli.printing import print_summaries
        from eduvl.pipeline.stream import Stream

        stream = Stream(inputs, fields)
        print_summaries(stream, fields.keep, model, device, asked, as_json, explain)
        conclude(stream.totals, max_reject_rate)
        return

    _refuse("prints; with --out, use --format jsonl", json=as_json)
    _refuse("prints; leave out --out", explain=explain)
    from eduvl.pipeline.summarize import Reporting, summarize_job

    reporting = Reporting(max_reject_rate, report_by, compare_to)
    job = summarize_job(
        inputs, out, fields, model, asked, reporting, format or "parquet", overwrite
    )
    try:
        launch(
            job,
            local=local,
            workers=workers,
            device=device,
            dry_run=dry_run,
            max_reject_rate=max_reject_rate,
        )
    except UsageError as error:
        # The readers get this field as one to keep, and would name the wrong option.
        message = str(error).replace(
            f"--keep names {report_by!r}", f"--report-by names {report_by!r}"
        )
        raise UsageError(message) from None


def _refuse(why: str, **given: object) -> None:
    for name, value in given.items():
        if value:
            raise UsageError(f"--{name.replace('_', '-')} {why}")
