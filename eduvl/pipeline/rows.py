"""A record's result as a row, the same when printed and in a shard."""

from collections.abc import Collection
from typing import Any

from eduvl.corpus import Record, Reject
from eduvl.summary import Summary

MAX_NESTING = 20
"""Of a kept value. Parquet's readers refuse a much deeper column, and with it the whole file."""

_SUMMARY_FIELDS = ("id", "summary", "spans", "status", "by_budget", "model", "reason")


def summary_row(summary: Summary, record: Record, hidden: str | None = None) -> dict[str, Any]:
    """`hidden` is a kept field that only the report asked for."""
    row = summary.to_dict()
    return row | input_columns(record, _SUMMARY_FIELDS, hidden)


def input_columns(
    record: Record, taken: Collection[str], hidden: str | None = None
) -> dict[str, Any]:
    """The extracted text and the kept fields. One whose name is `taken` becomes `input_NAME`."""
    columns: dict[str, Any] = {"text": record.text} if record.extracted else {}
    for name, value in record.keep.items():
        if name != hidden:
            # `text` is only ever what the spans index.
            clashes = value != record.text if name == "text" else name in taken
            if not (name == "text" and value is None):
                columns[f"input_{name}" if clashes else name] = value
    return columns


def writable(item: Record | Reject) -> Record | Reject:
    if isinstance(item, Reject):
        return item
    values = list(item.keep.values())
    for _ in range(MAX_NESTING):
        nested = [value for value in values if isinstance(value, dict | list)]
        values = [
            x for value in nested for x in (value.values() if isinstance(value, dict) else value)
        ]
        if not values:
            return item
    reason = f"a kept field is nested too deeply: the limit is {MAX_NESTING} levels"
    return Reject(item.file, item.position, reason, item.id)
