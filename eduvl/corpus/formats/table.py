"""CSV and TSV as spreadsheets and scripts save them. Every cell stays a string."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterator
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

from eduvl.corpus.entries import BadData, Cut, Entry, Row
from eduvl.corpus.fields import Fields, WrongFields, no_text_field
from eduvl.corpus.source import MAX_RECORD_BYTES, Source, decode, too_large

_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\uffff"  # for a single column, where a comma is only a comma
_ROWS_TO_HEADER = 50
_LONGEST_NAME = 200
_SHORTEST_TEXT = 40
# Rows are cut as bytes, which this encoding passes through; each cell is then decoded.
_BYTES = "latin-1"
_LONE_RETURN = re.compile(r"\r(?!\n)")

csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))


class _Header(NamedTuple):
    cells: list[str]
    delimiter: str
    line: int

    @property
    def names(self) -> list[str]:
        return [
            decode(cell.encode(_BYTES), errors="replace").strip().strip('"') for cell in self.cells
        ]

    @property
    def spaced(self) -> bool:
        return len(self.cells) > 1 and all(cell.startswith(" ") for cell in self.cells[1:])


_Ranked = tuple[tuple[bool, int, int], _Header]


def read(source: Source, fields: Fields, cut: Cut | None = None) -> Iterator[Entry]:
    header, lines = _open(source.narrow(), fields, cut)
    names = header.names
    for number, cells in _rows(lines, header):
        if isinstance(cells, BadData):
            yield Entry(number, cells, 0)
        elif any(cell.strip(" \t\r\n\x1a") for cell in cells) and not _repeats(cells, header):
            try:
                yield Entry(number, _row(names, cells), sum(map(len, cells)))
            except BadData as error:
                yield Entry(number, error, 0)


def cuts(source: Source, fields: Fields, stride: int) -> Iterator[Cut]:
    """A pattern passes over sound rows, and the parser takes whatever that leaves of a stride."""
    header, lines = _open(source.narrow(), fields)
    comma, indent = re.escape(header.delimiter), " *+" * header.spaced
    cell = rf'{indent}(?:"[^"]*+(?:""[^"]*+)*+"|(?!")[^{comma}\r\n]*+)'
    sound = re.compile(rf"{cell}(?:{comma}{cell})*+(?:\r?\n|\r(?=.))")
    for _ in _rows(lines, header):
        if not lines.again:
            yield Cut(lines.offset, lines.number + 1, int(lines.has_line_breaks))
            lines.skip(sound, stride)


def _open(source: Source, fields: Fields, cut: Cut | None = None) -> "tuple[_Header, _Lines]":
    header = _find_header(source.head.removeprefix(b"\xef\xbb\xbf").decode(_BYTES), fields)
    names = header.names
    if any(fields.is_text(name) and names.count(name) > 1 for name in names):
        raise WrongFields(f"ambiguous text field: two columns have one name in {', '.join(names)}")
    if cut:
        source.skip_to(cut.offset)
    lines = _Lines(source, cut or Cut(source.tell(), 1, 0))
    while lines.number < header.line:
        next(lines)
    return header, lines


def _cell(cell: str) -> str:
    return cell if cell.isascii() else decode(cell.encode(_BYTES))


def _repeats(cells: list[str], header: _Header) -> bool:
    """Files that were joined end to end bring their headers along."""
    return cells[1:] == header.cells[1:] and cells[0].strip('"').endswith(header.cells[0])


def _row(names: list[str], cells: list[str]) -> Row:
    if any(names[len(cells) :]) or any(cell.strip() for cell in cells[len(names) :]):
        raise BadData(
            f"malformed row: {len(cells)} cells under {len(names)} column names; "
            "a text with delimiters or line breaks in it must be quoted"
        )
    return dict(zip(names, map(_cell, cells), strict=False))


def _filled(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _find_header(head: str, fields: Fields) -> _Header:
    """The first row that names a text column, preferring one as wide as the rows below it."""
    named: list[_Ranked] = []
    others: list[_Ranked] = []
    for delimiter in _DELIMITERS:
        reader = csv.reader(io.StringIO(head, newline=""), delimiter=delimiter)
        rows = [
            _Header(cells, delimiter, reader.line_num)
            for cells in islice(filter(_filled, reader), _ROWS_TO_HEADER)
        ]
        for index, row in enumerate(rows):
            if max(map(len, row.cells)) > _LONGEST_NAME:
                continue
            width = _filled(row.cells)
            above, below = (
                [other.cells for other in near if len(other.cells) == len(row.cells)]
                for near in (rows[:index], rows[index + 1 : index + 4])
            )
            rank = (width > 1 and bool(below), -row.line, width)
            columns = [column for column, name in enumerate(row.names) if fields.is_text(name)]
            # Under a row that could be the header, "article" is a value unless texts follow it.
            is_data = any(_filled(cells) >= width > 1 for cells in above) and not any(
                len(cells[column]) > _SHORTEST_TEXT for cells in below for column in columns
            )
            (named if columns and not is_data else others).append((rank, row))
    if not named:
        raise no_text_field(dict.fromkeys(max(others)[1].names if others else ()), fields)
    header = max(named, key=itemgetter(0))[1]
    return header if len(header.cells) > 1 else header._replace(delimiter=_NO_DELIMITER)


class _Lines:
    """Remembers the lines of the row being parsed, so that they can be parsed again."""

    def __init__(self, source: Source, start: Cut) -> None:
        self._stream = io.TextIOWrapper(io.BufferedReader(source), _BYTES, newline="")
        self._size = 0
        self.again: deque[str] = deque()
        self.row: list[str] = []
        self.offset, self.number = start.offset, start.position - 1
        self.has_line_breaks = bool(start.state)  # in a cell of any row so far

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        line = self.again.popleft() if self.again else self._readline()
        if not line:
            raise StopIteration
        self.number += 1
        self._size += len(line)
        if len(line) > MAX_RECORD_BYTES:
            while line and line[-1] not in "\r\n":
                line = self._readline()
        self.row.append(line)
        if self._size > MAX_RECORD_BYTES:
            raise OverflowError
        return line

    def _readline(self) -> str:
        line = self._stream.readline(MAX_RECORD_BYTES + 1)
        self.offset += len(line)
        return line

    def skip(self, row: re.Pattern[str], size: int) -> None:
        text = self._stream.read(size)
        self.offset += len(text)
        rows = end = 0
        while match := row.match(text, end):
            rows, end = rows + 1, match.end()
        lines = text.count("\n", 0, end) + len(_LONE_RETURN.findall(text, 0, end))
        self.number += lines
        self.has_line_breaks |= lines > rows
        self.again.extend(io.StringIO(text[end:] + self._readline(), newline=""))

    def start_row(self) -> int:
        self.row, self._size = [], 0
        return self.number + 1

    def keep_first(self) -> None:
        self.again.extendleft(reversed(self.row[1:]))
        self.number -= len(self.row) - 1


def _rows(lines: _Lines, header: _Header) -> Iterator[tuple[int, list[str] | BadData]]:
    rows = csv.reader(
        lines, delimiter=header.delimiter, strict=True, skipinitialspace=header.spaced
    )
    while True:
        number = lines.start_row()
        try:
            cells = next(rows)
        except StopIteration:
            return
        except OverflowError:
            yield number, too_large()
        except csv.Error:
            yield number, _recover(lines, header, number)
        else:
            lines.has_line_breaks |= len(lines.row) > 1
            yield number, cells


def _recover(lines: _Lines, header: _Header, number: int) -> list[str] | BadData:
    """After a stray quote, which may have swallowed the rows below it."""
    cells = lines.row[0].rstrip("\r\n").split(header.delimiter)
    # Most scripts write TSV with no quoting, and a text may well open with a quotation.
    unquoted = header.delimiter == "\t" and lines.row[0].count('"') % 2 == 0
    if unquoted and len(cells) == len(header.cells):
        lines.keep_first()
        return cells
    if not lines.has_line_breaks:
        lines.keep_first()
    where = f"lines {number} to {lines.number}" if lines.number > number else "this line"
    return BadData(f"malformed row: a quote is not closed or not doubled in {where}")
