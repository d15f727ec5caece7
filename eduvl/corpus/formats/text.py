"""One article to a file: plain text, or a `.story` with its `@highlight` lines."""

import re
from collections.abc import Iterator

from eduvl.corpus.entries import Entry, Page
from eduvl.corpus.fields import Fields
from eduvl.corpus.source import Source, decode

_HIGHLIGHT = re.compile(r"(?<![^\r\n])[ \t]*+@highlight[ \t]*+(?![^\r\n])")


def read(source: Source, fields: Fields) -> Iterator[Entry]:
    text = decode(source.narrow().whole())
    if not text.strip():
        return
    page = Page(text)
    if "@highlight" in text:
        body, *highlights = _HIGHLIGHT.split(text)
        if highlights:
            reference = "\n".join(filter(None, (" ".join(line.split()) for line in highlights)))
            page = Page(body.rstrip(), reference=reference)
    yield Entry(1, page, len(text), label="")
