"""From what the user typed to files, and from a file to its entries."""

import hashlib
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

from eduvl import storage
from eduvl.corpus.entries import Cut, Entry
from eduvl.corpus.fields import Fields
from eduvl.corpus.formats import entries_of
from eduvl.corpus.formats.detect import is_hidden
from eduvl.corpus.records import EmptyFile
from eduvl.corpus.source import Source
from eduvl.errors import UsageError
from eduvl.storage.base import Location

STDIN = "-"

Inputs = Location | Iterable[Location]

# What Spark, Dask and Excel leave beside a table, and a download's checksums.
_BOOKKEEPING = re.compile(
    r"_(?:common_)?metadata|_(?:started|committed)_\d+|~\$.*|.+\.(?:md5|sha\d+)|(?:MD5|SHA\d+)SUMS"
)


class InputFile(NamedTuple):
    name: str  # as the user spelled it: what ids and rejects show
    location: str  # the same from any working directory
    size: int
    version: str
    hidden: bool = False  # found in a folder under a name like `.DS_Store`, and so left unread

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        if self.location == STDIN:
            yield sys.stdin.buffer
            return
        with storage.open_read(
            storage.FileInfo(self.location, self.size, self.version, 0)
        ) as stream:
            yield stream

    def entries(self, fields: Fields, cut: Cut | None = None) -> Iterator[Entry]:
        if self.hidden:
            yield Entry(1, EmptyFile(self.name, "hidden file"), 0)
            return
        with self.open() as stream:
            yield from entries_of(Source(self.name, stream), fields, cut)


def find_files(inputs: Inputs) -> Iterator[InputFile]:
    """Lazily and in order. A file that several inputs stand for is given once."""
    given = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    seen: set[bytes] = set()
    for location in given:
        for file in _files(os.fspath(location)):
            if len(given) > 1:
                digest = hashlib.blake2b(os.fsencode(file.location), digest_size=12).digest()
                if digest in seen:
                    continue
                seen.add(digest)
            yield file


def _files(given: str) -> Iterator[InputFile]:
    if given == STDIN:
        yield InputFile("stdin", STDIN, 0, "")
        return
    local = not storage.is_s3(given)
    if local and given.startswith("~"):
        given = str(Path(given).expanduser())
    typed = given.split("/")
    found = False
    for info in storage.list_files(given) if given else ():
        found = True
        # Links stay unresolved: /dev/stdin and a cache's blobs have no use under their real names.
        location = os.path.abspath(info.location) if local else info.location  # noqa: PTH100
        name = os.fsencode(info.location).decode("utf-8", "backslashreplace")
        steps = [step for step in info.location.split("/") if step not in typed]
        hidden = is_hidden("/".join(steps)) or any(map(_BOOKKEEPING.fullmatch, steps[-1:]))
        yield InputFile(name, location, info.size, info.version, hidden)
    if not found:
        raise UsageError(
            f"no input: {given!r} is not a file, a folder with files or a glob that matches"
        )
