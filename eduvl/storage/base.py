"""Locations, and what the local and the S3 storage have in common."""

import re
from os import PathLike, fspath
from pathlib import Path
from typing import NamedTuple

from eduvl.errors import EduvlError, UsageError

Location = str | PathLike[str]

WILDCARD = re.compile(r"[*?[]")
_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*)://")


class StorageError(EduvlError):
    """The storage failed or refused. Not an `OSError`, which parsers raise for bad data."""


class NotFound(StorageError):
    """There is no such file."""


class FileInfo(NamedTuple):
    location: str
    size: int
    version: str  # changes whenever the file does
    modified: float  # seconds since the epoch, by the storage's clock


class Snapshot(NamedTuple):
    info: FileInfo
    content: bytes


def is_s3(location: Location) -> bool:
    """Raises `UsageError` for a URI of any other kind."""
    text = fspath(location)
    scheme = _SCHEME.match(text)
    if scheme is None:
        return False
    # The messages leave the location out: it may hold a password or a signature.
    if scheme[1] != "s3":
        raise UsageError(f"{scheme[0]} locations are not supported; give a path or an s3:// URI")
    if not re.fullmatch(r"[\w.-]+", text[scheme.end() :].partition("/")[0]):
        raise UsageError(
            "an S3 location is s3://BUCKET/KEY, with no credentials or port in it; set "
            "AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL for those"
        )
    return True


def absolute(location: Location) -> str:
    """The same place, spelled so that a process in another working directory finds it."""
    if is_s3(location):
        return fspath(location).rstrip("/")
    return str(Path(location).expanduser().resolve())


def join(location: Location, *names: str) -> str:
    return "/".join([fspath(location).rstrip("/"), *names])


def relative(location: Location, folder: Location) -> str:
    """The name below `folder` of a file that `walk(folder)` gave."""
    return fspath(location).removeprefix(join(folder, ""))


def changed(location: str) -> StorageError:
    return StorageError(f"{location} has changed since it was listed")
