"""Options that several commands share. A parameter's name gives the option's, unless stated."""

from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from eduvl.errors import UsageError
from eduvl.pipeline.dates import expand_dates
from eduvl.summary import Style as StyleName
from eduvl.summary import SummaryOptions

if TYPE_CHECKING:
    from eduvl.corpus import Fields

MAX_REJECT_RATE = 0.05


def dated(location: str | None) -> str | None:
    """A callback for any option that takes a location."""
    if location is not None and not location.strip():
        raise UsageError("a location is empty: is a shell variable unset?")
    return location and expand_dates(location)


def all_dated(locations: list[str] | None) -> list[str | None] | None:
    return None if locations is None else [dated(location) for location in locations]


Inputs = Annotated[
    list[str],
    Argument(
        metavar="INPUT...",
        callback=all_dated,
        help="Files, folders, globs or s3:// URIs; - is standard input. "
        "A location may hold {today} or {yesterday}.",
    ),
]
TextField = Annotated[
    str | None, Option(metavar="NAME", help="The field with the article; a.b for a nested one.")
]
IdField = Annotated[str | None, Option(metavar="NAME", help="The field with the article's id.")]
ReferenceField = Annotated[
    str | None, Option(metavar="NAME", help="The field with the reference summary.")
]
Keep = Annotated[
    list[str] | None, Option(metavar="A,B", help="Input fields to copy into the results.")
]
Segmented = Annotated[
    bool, Option("--segmented", help="Use the sentences or EDUs that the input already has.")
]

Model = Annotated[
    str,
    Option(metavar="NAME", callback=dated, help="fast, accurate, or a model folder's location."),
]
Style = Annotated[
    StyleName, Option(help="readable keeps statements whole; raw is the top-scored units alone.")
]
Unit = Annotated[
    Literal["edu", "sentence"] | None,
    Option(help="What is selected. By default, the unit that the model was trained on."),
]
MaxChars = Annotated[
    list[str] | None,
    Option(metavar="N[,N...]", help="A hard budget in characters; several cost one model pass."),
]
MaxWords = Annotated[int | None, Option(metavar="N", min=1, help="A hard budget in words.")]
Device = Annotated[str, Option(metavar="NAME", help="auto, cpu or cuda.")]

Json = Annotated[bool, Option("--json", help="Print JSON.")]
Out = Annotated[
    str | None, Option(metavar="DIR", callback=dated, help="A folder or s3:// URI to write to.")
]
Local = Annotated[bool, Option("--local", help="Run in this process, without Ray.")]
Workers = Annotated[
    int | None,
    Option(
        metavar="N", min=1, help="Ray workers. By default, as many as the cores and GPUs allow."
    ),
]
Overwrite = Annotated[
    bool, Option("--overwrite", help="Remove what an earlier job wrote to --out, and start over.")
]
DryRun = Annotated[bool, Option("--dry-run", help="Check everything, estimate the time, and stop.")]
MaxRejectRate = Annotated[
    float,
    Option(
        metavar="SHARE",
        min=0,
        max=1,
        help="Exit with status 3 if more than this share of the records is rejected.",
    ),
]


def input_fields(
    text_field: str | None = None,
    id_field: str | None = None,
    reference_field: str | None = None,
    keep: list[str] | None = None,
    segmented: bool = False,
) -> "Fields":
    from eduvl.corpus import Fields

    return Fields(
        text=text_field,
        id=id_field,
        reference=reference_field,
        keep=tuple(dict.fromkeys(items(keep))),
        segmented=segmented,
    )


def summary_options(
    style: StyleName = "readable",
    unit: Literal["edu", "sentence"] | None = None,
    max_chars: list[str] | None = None,
    max_words: int | None = None,
) -> SummaryOptions:
    return SummaryOptions(style, unit, whole_numbers(max_chars, "--max-chars"), max_words)


def items(values: list[str] | None) -> list[str]:
    """The items of an option that may be repeated and may hold a list with commas."""
    return [item.strip() for value in values or () for item in value.split(",") if item.strip()]


def whole_numbers(values: list[str] | None, option: str) -> tuple[int, ...]:
    numbers = items(values)
    if values and not (numbers and all(number.isdecimal() for number in numbers)):
        raise UsageError(f"{option} takes whole numbers like 100,200, not {','.join(values)!r}")
    return tuple(int(number) for number in numbers)
