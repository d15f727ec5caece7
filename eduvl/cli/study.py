"""`eduvl study`."""

from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

from eduvl.cli import analysis, options
from eduvl.errors import UsageError

if TYPE_CHECKING:
    from eduvl.studies.articles import Corpus
    from eduvl.studies.findings import Findings

study = Typer(no_args_is_help=True, help="Rerun an analysis of the two papers on any corpus.")

Day = Annotated[datetime, Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help="With dates.")]


@study.command()
@analysis.corpus_command
def oracle(
    corpus: "Corpus",
    max_sentences: Annotated[
        int, Option(metavar="N", min=1, help="In an oracle; the paper has 15 for Multi-News.")
    ] = 5,
    max_edus: Annotated[
        int, Option(metavar="N", min=1, help="In an oracle; the paper has 30 for Multi-News.")
    ] = 8,
) -> "Findings":
    """Lead-3, the sentence oracle and the EDU oracle, with corpus statistics."""
    from eduvl.studies.oracle import study_oracle

    return study_oracle(corpus, max_sentences, max_edus)


@study.command("near-extractive")
@analysis.corpus_command
def near_extractive(
    corpus: "Corpus",
    per_sentence: Annotated[
        bool, Option("--per-sentence", help="Classify each summary sentence on its own.")
    ] = False,
    filters: Annotated[
        bool, Option(help="Leave out captions, topics, cut summaries and templates.")
    ] = True,
    max_repeats: Annotated[
        int,
        Option(
            metavar="N",
            min=1,
            help="A title, first sentence or summary seen more often marks a template.",
        ),
    ] = 5,
    title_field: Annotated[
        str | None, Option(metavar="NAME", help="The field with the title; title in NITF.")
    ] = None,
    date_field: Annotated[
        str | None, Option(metavar="NAME", help="Split the sets by this field; date in NITF.")
    ] = None,
    validation_from: Day = datetime(2005, 1, 1),
    test_from: Day = datetime(2006, 1, 1),
) -> "Findings":
    """Mine summaries that are cut from their articles, and count the edits by unit."""
    from eduvl.studies.near_extractive.study import Settings, study_near_extractive

    days = validation_from.date(), test_from.date()
    settings = Settings(per_sentence, filters, max_repeats, title_field, date_field, *days)
    return study_near_extractive(corpus, settings)


@study.command()
@analysis.corpus_command
def budgets(
    corpus: "Corpus",
    train: Annotated[
        list[str] | None,
        Option(
            metavar="CORPUS",
            callback=options.all_dated,
            help="What the perceptrons learn from. By default, four fifths of INPUT.",
        ),
    ] = None,
    train_sample: analysis.Sample = None,
    epochs: Annotated[int, Option(metavar="N", min=1, help="Of the perceptrons.")] = 5,
    model: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            callback=options.all_dated,
            help="A model to compare, by default fast; repeat it for more, or give none.",
        ),
    ] = None,
    style: options.Style = "raw",
    max_chars: options.MaxChars = None,
) -> "Findings":
    """Train the 2016 perceptron, and compare EDUs with sentences at 100 to 300 characters."""
    from eduvl.studies.budgets import Settings, study_budgets

    if train_sample and not train:
        raise UsageError("--train-sample draws from --train; without it, use --sample")
    chars = options.whole_numbers(max_chars, "--max-chars") or Settings.budgets
    settings = Settings(
        chars, [name for name in model or ["fast"] if name != "none"], style, epochs
    )
    training = replace(corpus, inputs=train, sample=train_sample) if train else None
    return study_budgets(corpus, training, settings)


@study.command()
def concepts(
    inputs: options.Inputs,
    references: Annotated[
        str | None,
        Option(
            metavar="CORPUS",
            callback=options.dated,
            help="Summaries of the trees' texts, with the trees' file names as ids.",
        ),
    ] = None,
    as_json: options.Json = False,
    out: options.Out = None,
) -> None:
    """Relate EDUs to the concepts of .pyr pyramids, and to salience in .rs3 or .rs4 trees."""
    from eduvl.studies.concepts.study import study_concepts

    analysis.show(study_concepts(inputs, references), as_json, out)
