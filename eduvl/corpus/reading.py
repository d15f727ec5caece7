"""Reading in one process, and the check that the options fit the input."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice

from eduvl.corpus.convert import Converted, convert
from eduvl.corpus.entries import Page, Row
from eduvl.corpus.fields import ABSENT, Fields, lookup, seen
from eduvl.corpus.inputs import Inputs, find_files
from eduvl.corpus.records import EmptyFile, Record, Reject
from eduvl.errors import UsageError

OnEmpty = Callable[[EmptyFile], object]

CHECKED_RECORDS = 1000


def read(
    inputs: Inputs, fields: Fields | None = None, on_empty: OnEmpty | None = None
) -> Iterator[Record | Reject]:
    """Every record, in input order. `on_empty` hears of each file that gave none.

    Raises `UsageError` before the first record where `check_fields` would.
    """
    fields = fields or Fields()
    converted = _converted(inputs, fields)
    return items_of(chain(_check(converted, fields), converted), on_empty)


def check_fields(inputs: Inputs, fields: Fields) -> None:
    """Raise `UsageError` if the first records lack a named field, or none has a clear text.

    Usually one record settles it.
    """
    _check(_converted(inputs, fields), fields)


def items_of(converted: Iterable[Converted], on_empty: OnEmpty | None) -> Iterator[Record | Reject]:
    for item, _, _ in converted:
        if not isinstance(item, EmptyFile):
            yield item
        elif on_empty:
            on_empty(item)


def _converted(inputs: Inputs, fields: Fields) -> Iterator[Converted]:
    for file in find_files(inputs):
        for entry in file.entries(fields):
            yield convert(entry, fields)


def _check(converted: Iterator[Converted], fields: Fields) -> list[Converted]:
    """Returns what it took from `converted`."""
    taken: list[Converted] = []
    unseen = fields.extras
    misfit: Reject | None = None
    example: Row | None = None
    understood = has_rows = False
    for one in islice(converted, CHECKED_RECORDS):
        taken.append(one._replace(content=None))
        if one.wrong_fields and isinstance(one.item, Reject):
            misfit = misfit or one.item
        elif one.content is not None:
            understood = True
            row = one.content.values if isinstance(one.content, Page) else one.content
            has_rows |= row is one.content
            example = example or row
            unseen = [name for name in unseen if lookup(row, name) is ABSENT]
            if not unseen:
                return taken
    if misfit and not understood:
        raise UsageError(f"{misfit.file}: {misfit.reason}")
    # Text files and pages at the start of a mixed folder say nothing about the tables after them.
    if understood and (has_rows or len(taken) < CHECKED_RECORDS):
        name = unseen[0]
        option = {fields.id: "--id-field", fields.reference: "--reference-field"}.get(
            name, "--keep"
        )
        raise UsageError(f"{option} names {name!r}, but no record has it. {seen(example or {})}")
    return taken
