"""What a format's reader gives, before the user's fields are picked out of it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from eduvl.corpus.records import EmptyFile

Row = dict[str, Any]

TYPICAL_BYTES = 4000
"""The text of an average news article."""


class BadData(Exception):
    """The record, or the rest of the file, cannot be used. The message is the reject's reason."""


@dataclass(frozen=True)
class Page:
    """An article in a format that itself says which part is the text."""

    text: str
    extracted: bool = False
    id: str | None = None
    reference: str | None = None
    values: Row = field(default_factory=dict)  # what options may name: title, url, date...


class Cut(NamedTuple):
    """A place between two records, and all that a reader must know to go on from there."""

    offset: int
    position: int  # no entry before it has this or a higher one, and none after it a lower one
    state: int  # the reader's own


class Entry(NamedTuple):
    position: int
    # Costly work is left as a function, so that a part can pass over other parts' entries.
    content: Row | Page | Callable[[], Row | Page] | BadData | EmptyFile
    size: int = TYPICAL_BYTES
    label: str | None = None  # follows the file's name in a made id; by default ":position"
    file: str = ""
