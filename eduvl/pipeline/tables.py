"""Rows as the bytes of a shard.

A stage declares its own columns. Columns copied from the input get the type that their values
have, and `common_schema` settles it when two shards disagree.
"""

from collections.abc import Sequence
from typing import Any, Literal

import pyarrow as pa
import pyarrow.parquet as pq

from eduvl.report.encoding import encodable, to_json, to_text

Format = Literal["parquet", "jsonl"]
Row = dict[str, Any]

FORMAT_VERSION = 1
_UNFIT = (pa.ArrowException, OverflowError)


def json_lines(rows: Sequence[Row]) -> bytes:
    return "".join(f"{to_json(row)}\n" for row in rows).encode()


def table_of(rows: Sequence[Row], declared: pa.Schema) -> pa.Table:
    """The declared columns, then whatever else the rows hold."""
    rows = encodable(rows)
    table = pa.Table.from_pylist(rows, schema=declared)
    for name in dict.fromkeys(name for row in rows for name in row if name not in declared.names):
        table = table.append_column(name, _inferred([row.get(name) for row in rows]))
    return table


def parquet(table: pa.Table) -> bytes:
    metadata = {**(table.schema.metadata or {}), b"eduvl.format_version": str(FORMAT_VERSION)}
    sink = pa.BufferOutputStream()
    pq.write_table(table.replace_schema_metadata(metadata), sink, compression="zstd")
    return sink.getvalue().to_pybytes()


def common_schema(first: pa.Schema, second: pa.Schema) -> pa.Schema:
    """Column by column, a type that holds the values of both; text if there is no other."""
    types = dict(zip(first.names, first.types, strict=True))
    for field in second:
        known = pa.schema({field.name: types.get(field.name, pa.null())})
        try:
            both = pa.unify_schemas([known, pa.schema([field])], promote_options="permissive")
            types[field.name] = both.types[0]
        except pa.ArrowException:
            types[field.name] = pa.string()
    return pa.schema(types)


def retyped(content: bytes, columns: pa.Schema) -> bytes:
    """A Parquet file that ends in these columns, whose types `common_schema` gave."""
    old = pq.read_table(pa.BufferReader(content))
    table = old.drop_columns([name for name in columns.names if name in old.column_names])
    for field in columns:
        column = old[field.name] if field.name in old.column_names else pa.nulls(len(old))
        if field.type == pa.string():
            table = table.append_column(field, _as_text(column.to_pylist()))
        else:
            table = table.append_column(field, column.cast(field.type, safe=False))
    return parquet(table)


def _inferred(values: list[Any]) -> pa.Array:
    kinds = {type(value) for value in values if value is not None}
    if len(kinds) > 1 and kinds != {int, float}:  # Arrow would turn True into 1.0, text into bytes
        return _as_text(values)
    try:
        array = pa.array(values)
    except _UNFIT:
        return _as_text(values)
    return _as_text(values) if "struct<>" in str(array.type) else array  # Parquet has no such type


def _as_text(values: list[Any]) -> pa.Array:
    return pa.array([None if value is None else to_text(value) for value in values], pa.string())
