"""Cutting the input into parts that workers read on their own.

Reading the parts in order gives exactly what `read` gives, wherever the cuts fall.
"""

import math
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import islice, pairwise, takewhile
from pathlib import Path
from typing import IO, Any, Literal

from eduvl.corpus.convert import convert
from eduvl.corpus.entries import TYPICAL_BYTES, BadData, Cut, Entry
from eduvl.corpus.fields import Fields
from eduvl.corpus.formats import entries_of, json_document, json_lines, table
from eduvl.corpus.formats.detect import detect, is_packed
from eduvl.corpus.inputs import STDIN, InputFile
from eduvl.corpus.reading import OnEmpty, items_of
from eduvl.corpus.records import Record, Reject
from eduvl.corpus.source import CHUNK, Source
from eduvl.errors import UsageError

PART_BYTES = 3 << 20
"""Text in a part: about 800 articles."""

MAX_PASSES = 64
"""Parts of a stream that cannot be entered in the middle; each passes over those before it."""

_SAMPLE_BYTES = 2 << 20
_USUAL_EXPANSION = 3
_THREADS = 8
_SCANS = {"table": table.cuts, "json_document": json_document.cuts}
_LONGEST_STRIDE = 1 << 20


@dataclass(frozen=True)
class Part:
    """Whole files, or the range `[start, stop)` of one file."""

    files: tuple[InputFile, ...]
    text_bytes: int  # an estimate
    unit: Literal["files", "bytes", "rows", "entries", "positions"] = "files"
    start: int = 0
    stop: int | None = None
    line: int = 1  # the number of the first line in a range of bytes
    offset: int = 0  # with `state`, the cut at which a range of positions begins
    state: int = 0

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> "Part":
        return cls(**{**values, "files": tuple(InputFile(*file) for file in values["files"])})


def plan(
    files: Iterable[InputFile], fields: Fields, part_bytes: int = PART_BYTES, scan_above: int = 0
) -> Iterator[Part]:
    """Lazily and deterministically. Only files larger than a part are opened.

    To find where its records begin, a file is read to its end only if it is over `scan_above`.
    """
    group: list[InputFile] = []
    total = 0
    for file, split in _splits(iter(files), fields, part_bytes, scan_above):
        size = _text_bytes(file)
        if group and total + size > part_bytes:
            yield Part(tuple(group), total)
            group, total = [], 0
        if split:
            yield from split.result()
        else:
            group.append(file)
            total += size
    if group:
        yield Part(tuple(group), total)


def read_part(
    part: Part, fields: Fields, on_empty: OnEmpty | None = None
) -> Iterator[Record | Reject]:
    """Raises `StorageError` if a file has changed since it was listed."""
    return items_of((convert(entry, fields) for entry in _entries(part, fields)), on_empty)


def _entries(part: Part, fields: Fields) -> Iterator[Entry]:
    if part.unit in ("files", "entries"):
        for file in part.files:
            yield from islice(file.entries(fields), part.start, part.stop)
        return
    (file,) = part.files
    if part.unit == "positions":
        rest = file.entries(
            fields, Cut(part.offset, part.start, part.state) if part.start else None
        )
        yield from takewhile(lambda entry: entry.position < (part.stop or math.inf), rest)
        return
    with file.open() as stream:
        if part.unit == "bytes":
            stream.seek(part.start)
            size = None if part.stop is None else part.stop - part.start
            entries = json_lines.read_range(stream, fields, part.line, size)
        else:
            from eduvl.corpus.formats import parquet

            entries = parquet.read_range(stream, fields, part.start, part.stop)
        for entry in entries:
            yield entry._replace(file=file.name)


def _text_bytes(file: InputFile) -> int:
    return max(file.size * (_USUAL_EXPANSION if is_packed(file.name) else 1), TYPICAL_BYTES)


def _splits(
    files: Iterator[InputFile], fields: Fields, part_bytes: int, scan_above: int
) -> Iterator[tuple[InputFile, Future[list[Part]] | None]]:
    """Each file, with its parts if it is large. Several are opened at once, for S3's sake."""
    split = partial(_split, fields=fields, part_bytes=part_bytes, scan_above=scan_above)
    with ThreadPoolExecutor(_THREADS) as pool:
        while batch := list(islice(files, 8 * _THREADS)):
            splits = []
            for file in batch:
                if file.location == STDIN or (file.size == 0 and Path(file.location).is_fifo()):
                    raise UsageError(
                        "a job cannot read standard input or a pipe; save it to a file"
                    )
                large = _text_bytes(file) > part_bytes and not file.hidden
                splits.append(pool.submit(split, file) if large else None)
            yield from zip(batch, splits, strict=True)


def _split(file: InputFile, fields: Fields, part_bytes: int, scan_above: int) -> list[Part]:
    with file.open() as stream:
        source = Source(file.name, stream)
        kind = detect(source, fields)
        scan = file.size > scan_above and source.encoding.startswith("utf-8")
        if scan and kind == "json_lines":
            return list(_byte_ranges(file, stream, part_bytes))
        if scan and kind in _SCANS:
            cuts = _SCANS[kind](source, fields, min(part_bytes // 16 + 1, _LONGEST_STRIDE))
            return list(_position_ranges(file, cuts, part_bytes))
        if kind == "parquet":
            from eduvl.corpus.formats import parquet

            count, size, groups = parquet.measure(stream, fields)
            return _even_ranges(file, "rows", count, size, part_bytes, MAX_PASSES * groups)
        count, size = _estimate(source, file.size, fields)
        return _even_ranges(file, "entries", count, size, part_bytes, MAX_PASSES)


def _byte_ranges(file: InputFile, stream: IO[bytes], part_bytes: int) -> Iterator[Part]:
    """Counts the line breaks, so that every part knows its lines' numbers."""
    step = math.ceil(file.size / math.ceil(file.size / part_bytes))
    start, line = stream.seek(0), 1
    while block := stream.read(step):
        breaks = block.count(b"\n")
        while block and not block.endswith(b"\n"):
            block = stream.readline(CHUNK)
            breaks += block.endswith(b"\n")
        stop = stream.tell()
        yield Part((file,), stop - start, "bytes", start, stop, line)
        start, line = stop, line + breaks


def _position_ranges(file: InputFile, cuts: Iterator[Cut], part_bytes: int) -> Iterator[Part]:
    step = file.size / math.ceil(file.size / part_bytes)
    part = Part((file,), file.size, "positions")
    with suppress(BadData):  # the last part meets the same fault, and rejects it
        for offset, position, state in cuts:
            if offset - part.offset >= step and position > max(part.start, 1):
                yield replace(part, text_bytes=offset - part.offset, stop=position)
                part = Part((file,), file.size - offset, "positions", position)
                part = replace(part, offset=offset, state=state)
    yield part


def _estimate(source: Source, file_size: int, fields: Fields) -> tuple[int, int]:
    """The file's entries and their size, from its start. An error only makes the parts uneven."""
    count = size = sampled = consumed = 0
    for entry in entries_of(source, fields):
        # Readers read ahead. When one comes back for more, it has used what it had.
        if sampled > _SAMPLE_BYTES and source.consumed > consumed:
            return count * file_size // consumed, size * file_size // consumed
        count += 1
        sampled += max(entry.size, TYPICAL_BYTES // 4)
        size += entry.size if callable(entry.content) else convert(entry, fields).item.size
        consumed = source.consumed
    return count, size


def _even_ranges(
    file: InputFile,
    unit: Literal["rows", "entries"],
    count: int,
    size: int,
    part_bytes: int,
    most: int,
) -> list[Part]:
    parts = min(math.ceil(size / part_bytes), count, most)
    if parts <= 1:
        return [Part((file,), size)]
    cuts = [count * index // parts for index in range(parts)]
    return [
        Part((file,), size // parts, unit, start or 0, stop)
        for start, stop in pairwise([*cuts, None])
    ]
