"""Summaries that another system wrote, by the ids of their articles."""

import re

from eduvl import storage
from eduvl.corpus import Fields, Record, read
from eduvl.corpus.source import decode
from eduvl.errors import UsageError
from eduvl.studies.articles import Corpus

LINE_FILES = (".txt", ".hypo", ".candidate", ".out")
_SENTENCE_MARK = re.compile(r" *<[qn]> *")


def read_outputs(location: str, field: str = "summary") -> dict[str, str]:
    """From any corpus format with ids, such as a batch job's `summaries` folder."""
    outputs: dict[str, str] = {}
    try:
        items = read([location], Fields(text=field))
    except UsageError as error:
        raise UsageError(str(error).replace("--text-field", "--system-field")) from error
    for item in items:
        if not isinstance(item, Record) and item.reason != "empty text":
            raise UsageError(f"{item.file}, record {item.position}: {item.reason}")
        summary = item.text if isinstance(item, Record) else ""
        if outputs.setdefault(item.id, summary) != summary:
            raise UsageError(f"{location} has two different summaries for the id {item.id!r}")
    return outputs


def read_lines(location: str, corpus: Corpus) -> dict[str, str]:
    """From a text file with a line for each record of the corpus, in its order."""
    lines = decode(storage.read_bytes(location)).removesuffix("\n").split("\n")
    ids = [item.id for item in read(corpus.inputs, corpus.fields)]
    if len(lines) != len(ids):
        raise UsageError(f"{location} has {len(lines):,} lines for {len(ids):,} articles")
    if len(set(ids)) < len(ids):
        raise UsageError(f"the corpus repeats ids, so the lines of {location} cannot be matched")
    return {id: _SENTENCE_MARK.sub("\n", line.strip()) for id, line in zip(ids, lines, strict=True)}
