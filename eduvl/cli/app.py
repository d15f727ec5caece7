"""The `eduvl` command: its subcommands, and how failures become exit statuses."""

import io
import sys
from collections.abc import Sequence
from typing import Annotated, NoReturn

import typer

from eduvl.cli.evaluate import evaluate
from eduvl.cli.prepare import prepare
from eduvl.cli.segment import segment
from eduvl.cli.study import study
from eduvl.cli.summarize import summarize
from eduvl.cli.terminal import say, show_logs
from eduvl.cli.train import train
from eduvl.errors import EduvlError, UsageError

app = typer.Typer(
    name="eduvl",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command()(summarize)
app.command()(segment)
app.command()(prepare)
app.command()(train)
app.command()(evaluate)
app.add_typer(study, name="study")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"eduvl {version('eduvl')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Summaries of news made of the article's own clauses."""


def main(args: Sequence[str] | None = None) -> NoReturn:
    """Exit with 0 done, 1 failed, 2 wrong usage, or 3 finished with too many rejects."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Line by line, a closed pipe is noticed inside the command, where Typer keeps it quiet.
        sys.stdout.reconfigure(encoding="utf-8", line_buffering=True)
    show_logs()
    try:
        app(args=args, prog_name="eduvl")
    except (EduvlError, OSError) as error:
        say(f"error: {error}")
        sys.exit(2 if isinstance(error, UsageError) else 1)
    sys.exit(0)
