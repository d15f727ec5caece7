"""gzip, zstd, bzip2 and xz around any other format."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zlib
from collections.abc import Iterator
from typing import Any

from eduvl.corpus.entries import Entry
from eduvl.corpus.fields import Fields
from eduvl.corpus.formats import entries_of
from eduvl.corpus.formats.detect import COMPRESSIONS
from eduvl.corpus.source import Source

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

DAMAGE = (EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError)

# Dumps are often made with `zstd --long=31`.
_LONG_WINDOW: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}


def read(source: Source, fields: Fields) -> Iterator[Entry]:
    kind = next(
        kind for kind, signature in COMPRESSIONS.items() if re.match(signature, source.head)
    )
    with _open(kind, source) as stream:
        yield from entries_of(Source(source.name, stream, source, DAMAGE, expands=True), fields)


def _open(kind: str, source: Any) -> io.BufferedIOBase:
    if kind == "gzip":
        return gzip.GzipFile(fileobj=io.BufferedReader(source), mode="rb")
    if kind == "zstd":
        return zstd.ZstdFile(source, options=_LONG_WINDOW)
    return bz2.BZ2File(source) if kind == "bz2" else lzma.LZMAFile(source)
