"""Cutting a stream of JSON into values by brackets and quotes, so a bad one costs only itself."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from eduvl.corpus.entries import BadData
from eduvl.corpus.formats.json_values import DECODER
from eduvl.corpus.source import MAX_RECORD_BYTES, Source, too_large

_STRUCTURE = re.compile(rb'[][{},"]')
_STRING_BODY = re.compile(rb'(?:[^"\\]++|\\.)*+', re.S)
_LINE_END = re.compile(rb"[\r\n]")
_BARE_END = re.compile(rb"[][{,\r\n]")
_CONTENT = re.compile(rb"[^\s,\x1a]")
_OPENS_RECORDS = re.compile(rb"\[\s*\{")
_BEFORE_OBJECT = re.compile(r"[\s,]*+(?=\{)", re.A)


class Scanner:
    def __init__(self, source: Source, depth: int = 0) -> None:
        self.depth = depth  # brackets that are open around the list being streamed, its own too
        self._source = source
        self._chunks = source.chunks()
        self._buffer = bytearray()
        self._error: BadData | None = None
        self._open: list[int] = []  # where the brackets of the value being scanned were opened

    @property
    def offset(self) -> int:
        return self._source.tell() - len(self._buffer)

    def values(self) -> Iterator[tuple[bytes, bool]]:
        """Each top-level value and `True`, but for an array its elements and `False`."""
        while self.depth or self._next_byte():
            if self.depth:
                yield from self._elements()
            elif self._buffer[:1] == b"[":
                self._enter(0, 1)
            elif (end := self._end_of_value()) is not None:
                yield self._take(end), True
            else:
                self._unwrap()
        if self._error:
            raise self._error

    def skip(self, is_plain: Callable[[Any], bool], size: int) -> int:
        """Between two values: drop the sound objects that follow within `size`, and count them."""
        while len(self._buffer) < size and self._fill():
            pass
        text = self._buffer[:size].decode("latin-1")
        count = end = 0
        with suppress(ValueError, RecursionError):  # that one is left for `values`
            while gap := _BEFORE_OBJECT.match(text, end):
                value, after = DECODER.raw_decode(text, gap.end())
                if not is_plain(value):
                    break
                count, end = count + 1, after
        del self._buffer[:end]
        return count

    def _enter(self, bracket: int, depth: int) -> None:
        del self._buffer[: bracket + 1]
        self.depth = depth

    def _elements(self) -> Iterator[tuple[bytes, bool]]:
        while self._next_byte() != b"]":
            end = self._end_of_value()
            if end is None:
                raise self._unfinished()
            yield self._take(end), False
        self._take(1)
        wrappers, self.depth = self.depth - 1, 0
        if wrappers:  # what is left of a reply may hold more records, so it is read as an object
            self._buffer[:0] = b'{"": ' * wrappers + b"null"
            end = self._end_of_value()
            if end is None:
                self._unwrap()
            elif _OPENS_RECORDS.search(rest := self._take(end)):
                yield rest, False

    def _unwrap(self) -> None:
        """A reply that is cut or too large to hold: stream the list of records that it is in."""
        lists = [start for start in self._open if _OPENS_RECORDS.match(self._buffer, start)]
        if not lists:
            raise self._unfinished()
        self._enter(lists[0], self._open.index(lists[0]) + 1)

    def _unfinished(self) -> BadData:
        if len(self._buffer) > MAX_RECORD_BYTES:
            return BadData(f"{too_large()}, and the rest of the file cannot be read")
        return self._error or BadData("cut or damaged file: a bracket or quote is never closed")

    def _take(self, count: int) -> bytes:
        data = bytes(self._buffer[:count])
        del self._buffer[:count]
        return data

    def _fill(self) -> bool:
        if len(self._buffer) > MAX_RECORD_BYTES:
            return False
        try:
            chunk = next(self._chunks, b"")
        except BadData as error:
            self._error, chunk = error, b""
        self._buffer += chunk
        return bool(chunk)

    def _next_byte(self) -> bytes:
        while not (match := _CONTENT.search(self._buffer)):
            self._buffer.clear()
            if not self._fill():
                return b""
        del self._buffer[: match.start()]
        return bytes(self._buffer[:1])

    def _end_of_value(self) -> int | None:
        self._open.clear()
        if self._buffer[:1] not in b'[{"':
            return self._end_of_bare()
        index: int | None = 0
        while index is not None:
            match = _STRUCTURE.search(self._buffer, index)
            if match is None:
                index = len(self._buffer)
                if not self._fill():
                    return None
                continue
            mark, index = match[0], match.end()
            if mark == b'"':
                index = self._end_of_string(index)
            elif mark in b"[{":
                self._open.append(match.start())
            elif not self._open:
                return match.start()
            elif mark != b",":
                self._open.pop()
                if not self._open:
                    return index
        return None

    def _end_of_bare(self) -> int | None:
        """`null` or a number, or what is no JSON at all: a comment, a `callback(` around it."""
        if not self._buffer:
            return None
        ending = _LINE_END if self._buffer[:1] in b"/#`" else _BARE_END
        start = 1
        while not (match := ending.search(self._buffer, start)):
            start = len(self._buffer)
            if not self._fill():
                return start if start <= MAX_RECORD_BYTES else None
        return match.start()

    def _end_of_string(self, index: int) -> int | None:
        while True:
            body = _STRING_BODY.match(self._buffer, index)
            index = body.end() if body else index
            if self._buffer[index : index + 1] == b'"':
                return index + 1
            if not self._fill():
                return None
