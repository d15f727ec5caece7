"""Zip archives."""

import zipfile
from collections.abc import Iterator

from eduvl.corpus.entries import BadData, Entry
from eduvl.corpus.fields import Fields
from eduvl.corpus.formats import entries_of
from eduvl.corpus.formats.compressed import DAMAGE
from eduvl.corpus.formats.detect import is_hidden
from eduvl.corpus.formats.members import MemberNames, unread
from eduvl.corpus.source import FREE_EXPANSION_BYTES, MAX_EXPANSION, Source, too_compressed

# RuntimeError stands for a password or an unknown method, ValueError for a garbled name or offset.
_DAMAGE = (*DAMAGE, zipfile.BadZipFile, RuntimeError, ValueError)


def read(source: Source, fields: Fields) -> Iterator[Entry]:
    with source.random_access(counted=True) as stream:
        try:
            archive = zipfile.ZipFile(stream)
        except _DAMAGE as error:
            raise BadData(
                f"cut or damaged file: the archive's index is unreadable ({error})"
            ) from None
        names = MemberNames(source.name)
        for member in archive.infolist():
            if not member.filename.endswith("/"):
                yield from _member(archive, member, names.add(member.filename), source, fields)


def _member(
    archive: zipfile.ZipFile, member: zipfile.ZipInfo, name: str, source: Source, fields: Fields
) -> Iterator[Entry]:
    if is_hidden(member.filename):
        yield unread(name, "hidden file")
        return
    if member.file_size > FREE_EXPANSION_BYTES + MAX_EXPANSION * member.compress_size:
        yield Entry(1, too_compressed(), 0, file=name)
        return
    try:
        stream = archive.open(member)
    except _DAMAGE as error:
        cause = "it has a password" if member.flag_bits & 1 else error
        yield Entry(1, BadData(f"unreadable member: {cause}"), 0, file=name)
        return
    with stream:
        yield from entries_of(Source(name, stream, source, _DAMAGE, expands=True), fields)
