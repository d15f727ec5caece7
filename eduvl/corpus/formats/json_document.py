"""JSON files: arrays of any size, API replies, pandas' layouts, and objects one after another."""

from collections.abc import Iterator
from typing import Any

from eduvl.corpus.entries import BadData, Cut, Entry, Row
from eduvl.corpus.fields import Fields
from eduvl.corpus.formats.json_scanner import Scanner
from eduvl.corpus.formats.json_values import as_row, parse, records_in
from eduvl.corpus.source import Source


def read(source: Source, fields: Fields, cut: Cut | None = None) -> Iterator[Entry]:
    source = source.narrow()
    position, depth = (cut.position, cut.state) if cut else (1, 0)
    if cut:
        source.skip_to(cut.offset)
    for data, at_top in Scanner(source, depth).values():
        rows = _rows(data, at_top, fields)
        for row in rows:
            yield Entry(position, row, len(data) // len(rows))
            position += 1


def cuts(source: Source, fields: Fields, stride: int) -> Iterator[Cut]:
    """Plain records are only counted, and the rest of each stride is read as usual."""
    scanner = Scanner(source.narrow())

    def is_plain(value: Any) -> bool:
        return fields.has_text(value) and len(_records(value, not scanner.depth, fields)) == 1

    position, stride_end = 1, 0
    for data, at_top in scanner.values():
        position += len(_rows(data, at_top, fields))
        if scanner.offset >= stride_end:
            yield Cut(scanner.offset, position, scanner.depth)
            stride_end = scanner.offset + stride
            position += scanner.skip(is_plain, stride)


def _rows(data: bytes, at_top: bool, fields: Fields) -> list[Row | BadData]:
    try:
        return [as_row(record) for record in _records(parse(data)[0], at_top, fields)]
    except BadData as error:
        return [error]


def _records(value: Any, at_top: bool, fields: Fields) -> list[Any]:
    records = _by_column_or_key(value, fields) if at_top else None
    if records is None:
        records = records_in(value, fields)
    if records is None:
        records = [{fields.text or "text": value} if isinstance(value, str) else value]
    return records


def _by_column_or_key(value: Any, fields: Fields) -> list[Row] | None:
    """The rows of a table in one of pandas' layouts: split, columns, index or list."""
    if not isinstance(value, dict) or not value:
        return None
    names, data = value.get("columns"), value.get("data")
    if (
        isinstance(names, list)
        and isinstance(data, list)
        and all(isinstance(row, list) for row in data)
    ):
        return [dict(zip(map(str, names), row, strict=False)) for row in data]
    columns = list(value.values())
    has_text_column = any(map(fields.is_text, value))
    if all(isinstance(column, dict) for column in columns):
        if has_text_column and all(column.keys() == columns[0].keys() for column in columns):
            rows = [{name: value[name][key] for name in value} for key in columns[0]]
            is_table = min(len(rows), len(columns)) > 1 or all(map(str.isdecimal, columns[0]))
            return rows if is_table else None
        if not fields.has_text(value) and sum(map(fields.has_text, columns)) > 1:
            return [{"id": key, **row} for key, row in value.items()]
    lengths = {len(column) if isinstance(column, list) else None for column in columns}
    if has_text_column and len(columns) > 1 and len(lengths) == 1 and None not in lengths:
        return [dict(zip(value, row, strict=True)) for row in zip(*columns, strict=True)]
    return None
