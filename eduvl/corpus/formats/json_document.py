"""JSON files: arrays of any size, API replies, pandas' layouts, and objects one after another."""

import re
from collections.abc import Iterator
from typing import Any

from eduvl.corpus.entries import BadData, Entry, Row
from eduvl.corpus.fields import Fields
from eduvl.corpus.formats.json_values import as_row, parse, records_in
from eduvl.corpus.source import MAX_RECORD_BYTES, Source, too_large

_STRUCTURE = re.compile(rb'[][{},"]')
_STRING_BODY = re.compile(rb'(?:[^"\\]++|\\.)*+', re.S)
_LINE_END = re.compile(rb"[\r\n]")
_BARE_END = re.compile(rb"[][{,\r\n]")
_CONTENT = re.compile(rb"[^\s,\x1a]")
_OPENS_RECORDS = re.compile(rb"\[\s*\{")


def read(source: Source, fields: Fields) -> Iterator[Entry]:
    position = 0
    for data, at_top in _Scanner(source.narrow()).values():
        try:
            value = parse(data)[0]
        except BadData as error:
            position += 1
            yield Entry(position, error, 0)
            continue
        records = _by_column_or_key(value, fields) if at_top else None
        if records is None:
            records = records_in(value, fields)
        if records is None:
            records = [{fields.text or "text": value} if isinstance(value, str) else value]
        for record in records:
            position += 1
            yield Entry(position, as_row(record), len(data) // len(records))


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


class _Scanner:
    """Cuts a stream into values by brackets and quotes alone, so a bad one costs only itself."""

    def __init__(self, source: Source) -> None:
        self._chunks = source.chunks()
        self._buffer = bytearray()
        self._error: BadData | None = None
        self._open: list[int] = []  # where the brackets of the value being scanned were opened

    def values(self) -> Iterator[tuple[bytes, bool]]:
        """Each top-level value and `True`, but for an array its elements and `False`."""
        while first := self._next_byte():
            if first == b"[":
                yield from self._elements()
            elif (end := self._end_of_value()) is not None:
                yield self._take(end), True
            else:
                yield from self._unwrap()
        if self._error:
            raise self._error

    def _elements(self) -> Iterator[tuple[bytes, bool]]:
        self._take(1)
        while self._next_byte() != b"]":
            end = self._end_of_value()
            if end is None:
                raise self._unfinished()
            yield self._take(end), False
        self._take(1)

    def _unwrap(self) -> Iterator[tuple[bytes, bool]]:
        """A reply that is cut or too large to hold: stream the list of records that it is in."""
        lists = [start for start in self._open if _OPENS_RECORDS.match(self._buffer, start)]
        if not lists:
            raise self._unfinished()
        depth = self._open.index(lists[0])
        self._take(lists[0])
        yield from self._elements()
        # What is left of the reply may hold more records, so it is read as an object of its own.
        self._buffer[:0] = b'{"": ' * depth + b"null"
        end = self._end_of_value()
        if end is None:
            yield from self._unwrap()
        elif _OPENS_RECORDS.search(rest := self._take(end)):
            yield rest, False

    def _unfinished(self) -> BadData:
        if len(self._buffer) > MAX_RECORD_BYTES:
            return BadData(f"{too_large()}, and the rest of the file cannot be read")
        return self._error or BadData("cut or damaged file: a bracket or quote is never closed")

    def _take(self, count: int) -> bytes:
        data = bytes(self._buffer[:count])
        del self._buffer[:count]
        return data

    def _fill(self) -> bool:
        if len(self._buffer) > MAX_RECORD_BYTES:
            return False
        try:
            chunk = next(self._chunks, b"")
        except BadData as error:
            self._error, chunk = error, b""
        self._buffer += chunk
        return bool(chunk)

    def _next_byte(self) -> bytes:
        while not (match := _CONTENT.search(self._buffer)):
            self._buffer.clear()
            if not self._fill():
                return b""
        del self._buffer[: match.start()]
        return bytes(self._buffer[:1])

    def _end_of_value(self) -> int | None:
        self._open.clear()
        if self._buffer[:1] not in b'[{"':
            return self._end_of_bare()
        index: int | None = 0
        while index is not None:
            match = _STRUCTURE.search(self._buffer, index)
            if match is None:
                index = len(self._buffer)
                if not self._fill():
                    return None
                continue
            mark, index = match[0], match.end()
            if mark == b'"':
                index = self._end_of_string(index)
            elif mark in b"[{":
                self._open.append(match.start())
            elif not self._open:
                return match.start()
            elif mark != b",":
                self._open.pop()
                if not self._open:
                    return index
        return None

    def _end_of_bare(self) -> int | None:
        """`null` or a number, or what is no JSON at all: a comment, a `callback(` around it."""
        if not self._buffer:
            return None
        ending = _LINE_END if self._buffer[:1] in b"/#`" else _BARE_END
        start = 1
        while not (match := ending.search(self._buffer, start)):
            start = len(self._buffer)
            if not self._fill():
                return start if start <= MAX_RECORD_BYTES else None
        return match.start()

    def _end_of_string(self, index: int) -> int | None:
        while True:
            body = _STRING_BODY.match(self._buffer, index)
            index = body.end() if body else index
            if self._buffer[index : index + 1] == b'"':
                return index + 1
            if not self._fill():
                return None
