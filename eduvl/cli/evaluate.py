"""`eduvl evaluate`."""

from itertools import product
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from eduvl.cli import analysis, options
from eduvl.errors import UsageError
from eduvl.summary import SummaryOptions

if TYPE_CHECKING:
    from eduvl.studies.articles import Corpus
    from eduvl.studies.findings import Findings

Names = list[str] | None


@analysis.corpus_command
def evaluate(
    corpus: "Corpus",
    model: Annotated[
        Names,
        Option(
            metavar="NAME",
            callback=options.all_dated,
            help="fast, accurate or a location; repeat it for more. Without --system, fast.",
        ),
    ] = None,
    system: Annotated[
        Names, Option(metavar="[NAME=]FILE", help="Another system's summaries; may be repeated.")
    ] = None,
    system_field: Annotated[
        str, Option(metavar="NAME", help="The field of those files with the summary.")
    ] = "summary",
    baseline: Annotated[
        Names,
        Option(metavar="A,B", help="leadN, oracle-edu[:N], oracle-sentence[:N], beside lead3."),
    ] = None,
    style: Annotated[Names, Option(metavar="A,B", help="readable (the default), raw.")] = None,
    unit: Annotated[Names, Option(metavar="A,B", help="edu, sentence.")] = None,
    max_chars: Annotated[
        Names, Option(metavar="N[,N...]", help="Budgets in characters; none is no budget.")
    ] = None,
    max_words: options.MaxWords = None,
    against: Annotated[
        str | None, Option(metavar="NAME", help="Give margins over this model or system too.")
    ] = None,
    fail_if_worse: Annotated[
        bool,
        Option(
            "--fail-if-worse",
            help="Exit with status 1 if a model or system is significantly below --against "
            "(by default lead3) in R-1, R-2 or R-L F1.",
        ),
    ] = False,
) -> "Findings":
    """Compare models and baselines on articles with references.

    Each model runs in every combination of --style, --unit and --max-chars.
    """
    from eduvl.studies import evaluation
    from eduvl.studies.extracts import Baseline
    from eduvl.studies.systems import Systems

    models = model or ([] if system else ["fast"])
    if fail_if_worse and not against and len(models) + len(system or ()) > 1:
        raise UsageError("--fail-if-worse needs --against to say which system is the one to beat")
    systems = Systems(
        models,
        _variants(style, unit, max_chars, max_words),
        _outputs(system or [], system_field, corpus),
        [Baseline.parse(name) for name in options.items(baseline)],
    )
    findings = evaluation.evaluate(corpus, systems, against or "lead3")
    if fail_if_worse:
        loss = "{system} is worse than {than} in {measure}"
        findings.failure = "; ".join(map(loss.format_map, findings.data["worse"]))
    return findings


def _variants(
    style: Names, unit: Names, max_chars: Names, max_words: int | None
) -> list[SummaryOptions]:
    budgets = [
        () if budget == "none" else options.whole_numbers([budget], "--max-chars")
        for budget in options.items(max_chars)
    ]
    styles: list[Any] = options.items(style) or ["readable"]
    units: list[Any] = [*options.items(unit)] or [None]
    combinations = dict.fromkeys(product(styles, units, budgets or [()]))
    return [SummaryOptions(style, unit, chars, max_words) for style, unit, chars in combinations]


def _outputs(systems: list[str], field: str, corpus: "Corpus") -> dict[str, dict[str, str]]:
    from eduvl.studies.outputs import LINE_FILES, read_lines, read_outputs

    outputs = {}
    for system in systems:
        name, named, location = system.partition("=")
        if not named or "/" in name:
            name, location = PurePosixPath(system).name.partition(".")[0], system
        if name in outputs:
            raise UsageError(f"two systems are called {name!r}; write --system NAME=FILE")
        location = options.dated(location) or ""
        by_line = location.lower().endswith(LINE_FILES)
        outputs[name] = read_lines(location, corpus) if by_line else read_outputs(location, field)
    return outputs
