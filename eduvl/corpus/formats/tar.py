"""Tar archives, read as a stream."""

import tarfile
from collections.abc import Iterator
from typing import Any

from eduvl.corpus.entries import BadData, Entry
from eduvl.corpus.fields import Fields
from eduvl.corpus.formats import entries_of
from eduvl.corpus.formats.detect import is_hidden
from eduvl.corpus.formats.members import MemberNames, unread
from eduvl.corpus.source import Source


class _StrictHeader(tarfile.TarInfo):
    """tarfile takes a cut or garbled header for the end of the archive."""

    @classmethod
    def fromtarfile(cls, archive: Any) -> Any:
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if type(error).__name__ == "EOFHeaderError":
                raise
            raise tarfile.TarError(error) from None


def read(source: Source, fields: Fields) -> Iterator[Entry]:
    names = MemberNames(source.name)
    count = 0
    try:
        with tarfile.open(fileobj=source, mode="r|", tarinfo=_StrictHeader) as archive:
            while member := archive.next():
                archive.members.clear()  # type: ignore[attr-defined]  # or it holds every header
                count += 1
                if member.isdir():
                    continue
                name = names.add(member.name)
                if is_hidden(member.name) or not member.isfile():
                    yield unread(name, "hidden file" if member.isfile() else "link or device")
                    continue
                stream = archive.extractfile(member).raw  # type: ignore[union-attr]
                content = Source(name, stream, source, (tarfile.TarError,), member.issparse())
                yield from entries_of(content, fields)
                if content.error and not member.issparse():
                    return
        # A checksum comes last in a compressed stream.
        if any(chunk.strip(b"\0") for chunk in source.chunks()):
            raise tarfile.TarError("there is more after the archive's end")
    except tarfile.TarError as error:
        reason = f"cut or damaged file: nothing can be read from here on ({error})"
        yield Entry(count + 1, BadData(reason), 0)
    except BadData as error:
        yield Entry(count + 1, error, 0)
