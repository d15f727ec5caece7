"""Anything else, which is rejected by name."""

from collections.abc import Iterator

from eduvl.corpus.entries import BadData, Entry
from eduvl.corpus.fields import Fields
from eduvl.corpus.formats.detect import suffix_of
from eduvl.corpus.source import Source


def read(source: Source, fields: Fields) -> Iterator[Entry]:
    if source.opening.lower().startswith(("<html", "<!doctype html")):
        cause = f"a web page named {suffix_of(source.name)}; did a download fail?"
    else:
        cause = "not text, JSON, CSV, Parquet, HTML, WARC, RSS, Atom, NITF or an archive of them"
    yield Entry(1, BadData(f"unsupported format: {cause}"), 0, label="")
