"""A record's result as a row, the same when printed and in a shard."""

from typing import Any

from eduvl.corpus import Record, Reject

MAX_NESTING = 20
"""Of a kept value. Parquet's readers refuse a much deeper column, and with it the whole file."""

_SOMETIMES_OURS = ("status", "reason", "by_budget")


def with_input(own: dict[str, Any], record: Record, keep: tuple[str, ...]) -> dict[str, Any]:
    """Adds extracted text and kept fields. One with the name of ours becomes `input_NAME`."""
    row = dict(own)
    if record.extracted:
        row["text"] = record.text
    for name in keep:
        value = record.keep[name]
        if name != "text":
            row[f"input_{name}" if name in (*own, *_SOMETIMES_OURS) else name] = value
        elif value is not None:  # `text` is only ever what the spans index
            row["text" if value == record.text else "input_text"] = value
    return row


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
