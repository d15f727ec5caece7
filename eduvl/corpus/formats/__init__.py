"""One module for each format, with a `read(source, fields)` that yields entries.

Tables and JSON documents also have `cuts`, a quick scan for places from which `read` can go on.
"""

from collections.abc import Iterator
from importlib import import_module

from eduvl.corpus.entries import BadData, Cut, Entry
from eduvl.corpus.fields import Fields
from eduvl.corpus.formats.detect import detect
from eduvl.corpus.records import EmptyFile
from eduvl.corpus.source import MAX_NESTING, Source


def entries_of(source: Source, fields: Fields, cut: Cut | None = None) -> Iterator[Entry]:
    """At least one entry for a whole file. A fault that ends it is an entry, not an exception."""
    position = cut.position - 1 if cut else None
    try:
        if source.depth > MAX_NESTING:
            raise BadData(f"past the decompression limit: more than {MAX_NESTING} nested archives")
        # Imported on demand, so that a text file does not wait for the other formats' libraries.
        reader = import_module(f"{__name__}.{detect(source, fields)}")
        for entry in reader.read(source, fields, cut) if cut else reader.read(source, fields):
            position = entry.position
            yield entry if entry.file else entry._replace(file=source.name)
    except BadData as error:
        yield Entry((position or 0) + 1, error, 0, file=source.name)
    else:
        if position is None:
            yield Entry(1, EmptyFile(source.name, "no records"), 0, file=source.name)
