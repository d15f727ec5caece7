"""A file's bytes on their way to a parser, within the limits on size and decompression."""

import codecs
import io
import json
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from types import SimpleNamespace
from typing import IO, Any

from resiliparse.parse.encoding import bytes_to_str

from eduvl.corpus.entries import BadData
from eduvl.storage import StorageError

MAX_RECORD_BYTES = 32 << 20
FREE_EXPANSION_BYTES = 128 << 20
MAX_EXPANSION = 500
MAX_NESTING = 6
CHUNK = 1 << 16
_SEPARATOR_COST = 50  # millions of empty records take far longer than their bytes suggest


def too_large() -> BadData:
    return BadData(f"too large: a record may have {MAX_RECORD_BYTES >> 20} MiB at most")


def too_compressed() -> BadData:
    return BadData(f"past the decompression limit: it expands more than {MAX_EXPANSION} times")


def decode(data: bytes, otherwise: str | None = None, errors: str = "strict") -> str:
    try:
        return bytes_to_str(data, "utf-8", errors, (otherwise or "cp1252",))
    except UnicodeError:
        raise BadData("unknown encoding: not UTF-8, UTF-16 or Windows-1252") from None


class Source(io.RawIOBase):
    """A stream whose first bytes can be looked at. A read may be short, as on any raw stream.

    Where the stream breaks with one of `damage`, all that came before is still delivered,
    and then `BadData` is raised.
    """

    def __init__(
        self,
        name: str,
        stream: IO[bytes] | Any,
        parent: "Source | None" = None,
        damage: tuple[type[Exception], ...] = (),
        expands: bool = False,
    ) -> None:
        self.name = name
        self.root: Source = parent.root if parent else self
        self.depth: int = parent.depth + 1 if parent else 0
        self.error: BadData | None = None
        self.consumed = 0
        self._allowance = FREE_EXPANSION_BYTES  # kept by the root, for all that is nested in it
        self._stream = stream
        self._read: Callable[[int], bytes] = getattr(stream, "read1", stream.read)
        self._damage = damage
        self._expands = expands
        self.head = b""
        while len(self.head) < CHUNK and (data := self._pull(CHUNK)):
            self.head += data
        self._pending = memoryview(self.head)

    def _pull(self, size: int) -> bytes:
        if self.error:
            return b""
        try:
            data = self._tally(self._read(size))
        except BadData as error:
            self.error = error
            return b""
        except self._damage as error:
            self.error = BadData(f"cut or damaged file: nothing can be read from here on ({error})")
            return b""
        return data

    def _tally(self, data: bytes) -> bytes:
        self.consumed += len(data)
        if self.root is self:
            self._allowance += MAX_EXPANSION * len(data)
        elif self._expands:
            separators = data.count(b"\n") + data.count(b",")
            self.root._allowance -= len(data) + _SEPARATOR_COST * separators
            if self.root._allowance < 0:
                self.root._allowance = 0
                self.error = too_compressed()
        return data

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self.consumed - len(self._pending)

    def readinto(self, buffer: Any) -> int:
        if not self._pending:
            self._pending = memoryview(self._pull(max(len(buffer), CHUNK)))
        if not self._pending and self.error:
            raise self.error
        count = min(len(buffer), len(self._pending))
        buffer[:count] = self._pending[:count]
        self._pending = self._pending[count:]
        return count

    def skip_to(self, offset: int) -> None:
        """In a plain file. Later chunks end where they would have, so limits fall as they would."""
        self.consumed = self._stream.seek(offset - offset % CHUNK)
        self._pending = memoryview(self._pull(CHUNK))[offset % CHUNK :]

    def chunks(self) -> Iterator[bytes]:
        return iter(lambda: self.read(CHUNK) or b"", b"")

    def whole(self) -> bytes:
        """For a file that is one record."""
        data = bytearray()
        for chunk in self.chunks():
            data += chunk
            if len(data) > MAX_RECORD_BYTES:
                raise too_large()
        return bytes(data)

    @contextmanager
    def random_access(self, counted: bool = False) -> Iterator[Any]:
        """For zip and Parquet, whose index is at the end. A nested or piped one goes to disk."""
        if self.root is self and self._stream.seekable():
            self.consumed = 0
            stream = self._stream
            yield (
                SimpleNamespace(
                    read=lambda size=-1: self._tally(stream.read(size)),
                    seek=stream.seek,
                    tell=stream.tell,
                    seekable=stream.seekable,
                )
                if counted
                else stream
            )
            return
        with tempfile.SpooledTemporaryFile(MAX_RECORD_BYTES) as copy:
            try:
                for chunk in self.chunks():
                    copy.write(chunk)
            except OSError as error:
                raise StorageError(
                    f"cannot make a temporary copy of {self.name}: {error}"
                ) from error
            yield copy

    @cached_property
    def encoding(self) -> str:
        return json.detect_encoding(self.head)

    @cached_property
    def opening(self) -> str:
        """The head as text, only good for telling the format."""
        return self.head.decode(self.encoding, "replace").lstrip()

    def narrow(self) -> "Source":
        """The same text with ASCII as single bytes and no byte order mark."""
        if self.encoding == "utf-8-sig":
            self.read(len(codecs.BOM_UTF8))
        if self.encoding.startswith("utf-8"):
            return self
        text = codecs.iterdecode(self.chunks(), self.encoding, "replace")
        pieces = codecs.iterencode(text, "utf-8")
        return Source(self.name, SimpleNamespace(read=lambda _: next(pieces, b"")), self)
