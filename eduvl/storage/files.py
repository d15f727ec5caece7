"""Reading and writing, wherever the file is."""

import io
from collections.abc import Iterator
from importlib import import_module
from os import fspath
from pathlib import PurePosixPath
from types import ModuleType

from eduvl.storage.base import (
    FileInfo,
    Location,
    NotFound,
    Snapshot,
    StorageError,
    is_s3,
    join,
    relative,
)


def _backend(location: Location) -> ModuleType:
    # Imported on demand, so that local work never waits for boto3.
    return import_module("eduvl.storage.s3" if is_s3(location) else "eduvl.storage.local")


def stat(location: Location) -> FileInfo | None:
    """`None` for a folder, or where there is nothing."""
    return _backend(location).stat(fspath(location))


def walk(folder: Location, first: str = "*") -> Iterator[FileInfo]:
    """Every file below a folder, hidden ones too, in a fixed order; none if it does not exist.

    `first` is a glob for the names directly in the folder; the others are not looked into.
    """
    return _backend(folder).walk(fspath(folder), first)


def open_read(file: Location | FileInfo) -> io.BufferedReader:
    """A seekable stream. Given a `FileInfo`, it fails unless the file is still that version."""
    expected = file if isinstance(file, FileInfo) else None
    location = file.location if isinstance(file, FileInfo) else fspath(file)
    return io.BufferedReader(_backend(location).open_raw(location, expected), 1 << 16)


def read_bytes(file: Location | FileInfo) -> bytes:
    with open_read(file) as stream:
        return stream.read()


def read_latest(location: Location) -> Snapshot | None:
    """One whole version of a file that another process may replace or remove, or `None`."""
    info = stat(location)
    while info:
        try:
            return Snapshot(info, read_bytes(info))
        except StorageError:  # of any kind: to some roles, a removed file is "access denied"
            tried, info = info, stat(location)
            if info == tried:
                raise
    return None


def read_range(file: Location | FileInfo, start: int, stop: int) -> bytes:
    with open_read(file) as stream:
        stream.seek(start)
        return stream.read(stop - start)


def write_bytes(location: Location, data: bytes) -> None:
    """The file appears whole or not at all. Missing folders are made."""
    _backend(location).write(fspath(location), io.BytesIO(data))


def upload_file(source: Location | FileInfo, target: Location) -> None:
    """Like `write_bytes`, but streamed from another file."""
    with open_read(source) as stream:
        _backend(target).write(fspath(target), stream)


def create(location: Location, data: bytes) -> str | None:
    """Write only if there is no such file. Returns the new version, or `None` if there was one."""
    return _backend(location).write_if(fspath(location), data, None)


def replace(location: Location, data: bytes, version: str) -> str | None:
    """Write only over that version. Returns the new version, or `None` if it was another.

    On S3 a version is a hash of the content, so each write must differ from the last.
    """
    return _backend(location).write_if(fspath(location), data, version)


def delete(location: Location) -> None:
    """Remove one file, if it is there."""
    _backend(location).delete(fspath(location))


def upload_folder(source: Location, target: Location) -> None:
    """Copy a folder file by file. Either side may be local or on S3."""
    files = list(walk(source))
    if not files:
        raise NotFound(f"{fspath(source)} is not a folder with files in it")
    for file in files:
        name = relative(file.location, source)
        if ".." in PurePosixPath(name).parts:
            raise StorageError(f"{file.location} would be written outside {fspath(target)}")
        upload_file(file.location, join(target, name))


download_folder = upload_folder
