"""Parquet, a batch of rows at a time and only the columns in use."""

from collections.abc import Iterator
from functools import partial
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from eduvl.corpus.entries import TYPICAL_BYTES, BadData, Entry, Row
from eduvl.corpus.fields import ABSENT, Fields, WrongFields, lookup, reference_of, text_of
from eduvl.corpus.source import FREE_EXPANSION_BYTES, MAX_EXPANSION, Source, too_compressed

_BATCH_ROWS = 128
_DAMAGE = (pa.ArrowException, OSError, UnicodeError)


def read(source: Source, fields: Fields) -> Iterator[Entry]:
    with source.random_access() as stream:
        yield from read_range(stream, fields, 0, None)


def read_range(stream: IO[bytes], fields: Fields, start: int, stop: int | None) -> Iterator[Entry]:
    file = _open(stream)
    columns = _columns(file, fields)
    stop = file.metadata.num_rows if stop is None else stop
    first, counters = 0, _range_indexes(file)
    for group in range(file.num_row_groups):
        last = first + file.metadata.row_group(group).num_rows
        if max(first, start) < min(last, stop):
            rows = _rows(file, group, columns)
            for index, row in zip(range(first, min(last, stop)), rows, strict=False):
                if index >= start:
                    counted = {name: values[index] for name, values in counters.items()}
                    content = row if isinstance(row, BadData) else partial(row, counted)
                    yield Entry(index + 1, content)
        first = last


def measure(stream: IO[bytes], fields: Fields) -> tuple[int, int, int]:
    """Rows, bytes of text and row groups; none for a file that will be rejected."""
    try:
        file = _open(stream)
    except BadData:
        return 0, 0, 0
    size = sum(
        column.total_uncompressed_size
        for group in range(file.num_row_groups)
        for column in _chunks(file, group, _columns(file, fields))
    )
    rows = file.metadata.num_rows
    # Repeated texts are stored once, but summarized each time.
    return rows, max(size, rows * TYPICAL_BYTES // 2), file.num_row_groups


def _open(stream: IO[bytes]) -> pq.ParquetFile:
    try:
        return pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
    except _DAMAGE as error:
        raise BadData(f"cut or damaged file: {error}") from None


def _range_indexes(file: pq.ParquetFile) -> dict[str, range]:
    """pandas stores an index of evenly spaced numbers, such as ids, as a range and no column."""
    try:
        ranges = {
            index["name"]: range(index["start"], index["stop"], index["step"])
            for index in (file.schema_arrow.pandas_metadata or {}).get("index_columns", ())
            if isinstance(index, dict) and isinstance(index["name"], str)
        }
    except (ValueError, KeyError, TypeError, AttributeError):  # the rows are sound without it
        return {}
    return {name: ids for name, ids in ranges.items() if len(ids) == file.metadata.num_rows}


def _columns(file: pq.ParquetFile, fields: Fields) -> list[str]:
    """All of them if a field is missing or unclear, so that the message can list what there is."""
    names = file.schema_arrow.names
    row = dict.fromkeys(names)
    try:
        text_of(row, fields), reference_of(row, fields)
    except WrongFields:
        return names
    if any(lookup(row, name) is ABSENT for name in fields.extras):
        return names
    return [name for name in names if fields.may_use(name)]


def _chunks(file: pq.ParquetFile, group: int, columns: list[str]) -> list[pq.ColumnChunkMetaData]:
    metadata = file.metadata.row_group(group)
    prefixes = tuple(name + "." for name in columns)
    return [
        metadata.column(index)
        for index in range(metadata.num_columns)
        if (file.schema.column(index).path + ".").startswith(prefixes)
    ]


def _rows(file: pq.ParquetFile, group: int, columns: list[str]) -> Iterator[partial[Row] | BadData]:
    """Each row of the group; past any damage, the same complaint for every row left."""
    problem = too_compressed()
    if all(
        chunk.total_uncompressed_size
        < FREE_EXPANSION_BYTES + MAX_EXPANSION * chunk.total_compressed_size
        for chunk in _chunks(file, group, columns)
    ):
        try:
            for batch in file.iter_batches(_BATCH_ROWS, [group], columns, use_threads=False):
                yield from (partial(_row, batch, index) for index in range(batch.num_rows))
            problem = BadData("cut or damaged file: the row group ends early")
        except _DAMAGE as error:
            problem = BadData(f"cut or damaged file: {error}")
    while True:
        yield problem


def _row(batch: pa.RecordBatch, index: int, more: Row) -> Row:
    try:
        return more | batch.slice(index, 1).to_pylist(maps_as_pydicts="lossy")[0]
    except (ValueError, OverflowError, pa.ArrowException) as error:
        raise BadData(f"unreadable value: {error}") from None
