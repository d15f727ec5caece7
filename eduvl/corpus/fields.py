"""Which of a row's fields is the text, the id and the reference."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any

from eduvl.corpus.entries import BadData, Row

# A later group of names is tried only if no field has a name of an earlier one.
TEXT_NAMES = (
    {"text", "article", "document", "body", "content", "maintext"},
    {"documents", "fulltext", "articletext", "bodytext"},
)
REFERENCE_NAMES = ({"summary", "highlights", "abstract", "reference"}, {"tldr"})
ID_NAMES = ("id", "articleid", "docid", "guid", "uuid")

ABSENT: Any = object()


@dataclass(frozen=True)
class Fields:
    """Names of input fields, with dots for nested ones. `None` stands for the usual names."""

    text: str | None = None
    id: str | None = None
    reference: str | None = None
    keep: tuple[str, ...] = ()
    segmented: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "keep", tuple(self.keep))

    @property
    def extras(self) -> list[str]:
        """The names that were given, but for the text's."""
        return [name for name in (self.id, self.reference, *self.keep) if name]

    def is_text(self, name: str) -> bool:
        if self.text:
            return plain(name) == plain(self.text)
        return any(plain(name) in group for group in TEXT_NAMES)

    def has_text(self, row: Any) -> bool:
        if not isinstance(row, dict):
            return False
        if self.text:
            return lookup(row, self.text) is not ABSENT
        return bool(_usual(row, TEXT_NAMES))

    def may_use(self, column: str) -> bool:
        usual = (*TEXT_NAMES, *REFERENCE_NAMES, ID_NAMES, ("sentences", "edus") * self.segmented)
        given = [plain(name) + "." for name in (self.text or "", *self.extras)]
        return any(plain(column) in group for group in usual) or any(
            name.startswith(plain(column) + ".") for name in given
        )


class WrongFields(BadData):
    """The row may be sound, but the options do not say how to read it."""


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """`Main Text`, `main_text` and `mainText` are one name."""
    return re.sub(r"[\s_\ufeff\u200b-]", "", name).casefold()


def lookup(value: Any, path: str) -> Any:
    """The value at `a.b.0`, or `ABSENT`. A field's own name may have dots in it."""
    if isinstance(value, list):
        index, _, rest = path.partition(".")
        if not index.isdecimal() or int(index) >= len(value):
            return ABSENT
        return lookup(value[int(index)], rest) if rest else value[int(index)]
    if value is None:
        return None
    if not isinstance(value, dict):
        return ABSENT
    if path in value:
        return value[path]
    for name, child in value.items():
        if plain(name) == plain(path):
            return child
    for dot in re.finditer(r"\.", path):
        child = lookup(value, path[: dot.start()])
        if child is not ABSENT and (found := lookup(child, path[dot.end() :])) is not ABSENT:
            return found
    return ABSENT


def _usual(row: Row, groups: Iterable[set[str]]) -> list[str]:
    for group in groups:
        if names := [name for name in row if plain(name) in group and not _is_nested(row[name])]:
            return names
    return []


def _is_nested(value: Any) -> bool:
    return isinstance(value[0] if isinstance(value, list) and value else value, dict)


def _only(row: Row, groups: Iterable[set[str]], role: str) -> Any:
    names = _usual(row, groups)
    if len(names) > 1:
        raise WrongFields(
            f"ambiguous {role} field: it could be {' or '.join(map(repr, names))}; "
            f"choose with --{role}-field. {seen(row)}"
        )
    return row[names[0]] if names else ABSENT


def text_of(row: Row, fields: Fields) -> Any:
    value = lookup(row, fields.text) if fields.text else _only(row, TEXT_NAMES, "text")
    if value is ABSENT:
        raise no_text_field(row, fields)
    return value


def no_text_field(row: Row, fields: Fields) -> WrongFields:
    wanted = f"is called {fields.text!r}" if fields.text else "has a usual name"
    return WrongFields(f"no text field: none {wanted}; name it with --text-field. {seen(row)}")


def reference_of(row: Row, fields: Fields) -> Any:
    if fields.reference:
        return lookup(row, fields.reference)
    taken = [plain(name) for name in (fields.text, fields.id) if name]
    return _only(row, [group.difference(taken) for group in REFERENCE_NAMES], "reference")


def id_of(row: Row, fields: Fields) -> Any:
    values = (lookup(row, name) for name in ([fields.id] if fields.id else ID_NAMES))
    return next((value for value in values if value is not ABSENT), ABSENT)


def seen(row: Row) -> str:
    names = [name[:80] for name in islice(_paths(row, depth=4), 41)]
    return "Fields seen: " + (", ".join(names[:40]) or "none") + ", ..." * (len(names) > 40)


def _paths(row: Row, depth: int) -> Iterator[str]:
    for name, value in row.items():
        if value and depth > 1 and isinstance(value, dict):
            yield from (f"{name}.{path}" for path in _paths(value, depth - 1))
        elif depth > 1 and isinstance(value, list) and _is_nested(value):
            yield from (f"{name}.{path}" for path in _paths(value[0], depth - 1))
        else:
            yield name
