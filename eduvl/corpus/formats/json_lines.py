"""JSON Lines. Only a line feed ends a line, so U+2028 in a text is safe."""

import io
from collections.abc import Iterator
from typing import IO

from eduvl.corpus.entries import BadData, Entry
from eduvl.corpus.fields import Fields
from eduvl.corpus.formats.json_values import as_row, parse, records_in
from eduvl.corpus.source import CHUNK, MAX_RECORD_BYTES, Source, too_large

# Joined files leave byte order marks inside; DOS ends a file with 1A; json-seq opens with 1E.
_PADDING = b" \t\r\n\xef\xbb\xbf\x1a\x1e"


def read(source: Source, fields: Fields) -> Iterator[Entry]:
    return read_range(io.BufferedReader(source.narrow(), CHUNK), fields, 1, None)


def read_range(
    stream: IO[bytes], fields: Fields, first_line: int, size: int | None
) -> Iterator[Entry]:
    """The lines in the next `size` bytes."""
    number, consumed = first_line - 1, 0
    while (size is None or consumed < size) and (line := stream.readline(MAX_RECORD_BYTES + 1)):
        number += 1
        consumed += len(line)
        if len(line) > MAX_RECORD_BYTES:
            while line and not line.endswith(b"\n"):
                line = stream.readline(CHUNK)
                consumed += len(line)
            yield Entry(number, too_large(), 0)
        elif line := line.lstrip(_PADDING):
            yield from _entries(number, line, fields)


def _entries(number: int, line: bytes, fields: Fields) -> Iterator[Entry]:
    try:
        values = parse(line)
    except BadData as error:
        yield Entry(number, error, 0)
        return
    records = []
    for value in values:
        wrapped = records_in(value, fields)
        records += [value] if wrapped is None else wrapped
    for index, record in enumerate(records, 1):
        label = f":{number}.{index}" if len(records) > 1 else None
        yield Entry(number, as_row(record), len(line) // len(records), label)
