"""Parsing JSON, and finding the records in an API's reply."""

import json
import re
from collections.abc import Iterator
from typing import Any

from eduvl.corpus.entries import BadData, Row
from eduvl.corpus.fields import Fields, plain
from eduvl.corpus.source import decode

# The faster parsers refuse or alter lone surrogates, integers past 64 bits and NaN.
DECODER = json.JSONDecoder(strict=False)
_NEXT_VALUE = re.compile(r"[^\s,\ufeff\x1a]")
_USUAL_LISTS = {"articles", "data", "docs", "hits", "items", "posts", "records", "results", "rows"}
_MAX_DEPTH = 4


def parse(data: bytes) -> list[Any]:
    """Usually one value, but files joined without a final line break put two on a line."""
    text = decode(data)
    values, index = [], 0
    try:
        while match := _NEXT_VALUE.search(text, index):
            value, index = DECODER.raw_decode(text, match.start())
            values.append(value)
    except json.JSONDecodeError as error:
        fault = error.msg.removesuffix(" at")
        raise BadData(f"invalid JSON: {fault} at character {error.pos + 1}") from None
    except (ValueError, RecursionError) as error:
        raise BadData(f"invalid JSON: {error}") from None
    if len(values) != 1 and not (values and all(isinstance(value, dict) for value in values)):
        raise BadData("invalid JSON: expected one object")
    return values


def as_row(value: Any) -> Row | BadData:
    if isinstance(value, dict):
        return value
    return BadData(f"not a JSON object: found {json.dumps(value)[:40]}")


def records_in(value: Any, fields: Fields) -> list[Any] | None:
    """The records that `value` wraps, or `None` if it is to be taken as one itself."""
    if isinstance(value, list):
        return value if any(map(fields.has_text, value)) else None
    if not isinstance(value, dict) or fields.has_text(value):
        return None
    records: list[Any] = []
    empty_reply = False
    for path, items in _lists(value, _MAX_DEPTH):
        empty_reply |= not items and plain(path.rpartition(".")[2]) in _USUAL_LISTS
        if fields.text and plain(fields.text).startswith(plain(path) + "."):
            # The field was named from the top of the reply: `articles.content`.
            items = [{**item, path: item} if isinstance(item, dict) else item for item in items]
        if any(map(fields.has_text, items)):
            records += items
    return records if records or empty_reply else None


def _lists(row: Row, depth: int) -> Iterator[tuple[str, list[Any]]]:
    for name, value in row.items():
        if isinstance(value, list):
            yield name, value
        elif isinstance(value, dict) and depth > 1:
            yield from ((f"{name}.{path}", items) for path, items in _lists(value, depth - 1))
