"""The local file system."""

import fcntl
import io
import os
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from stat import S_ISDIR
from typing import IO, Any

from eduvl.storage.base import FileInfo, NotFound, StorageError, changed, join


@contextmanager
def _errors(action: str, location: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        kind = NotFound if isinstance(error, FileNotFoundError) else StorageError
        raise kind(f"cannot {action} {location}: {error.strerror or error}") from error


def _info(location: str, status: os.stat_result) -> FileInfo:
    version = f"{status.st_mtime_ns}-{status.st_size}"
    return FileInfo(location, status.st_size, version, status.st_mtime)


def stat(location: str) -> FileInfo | None:
    with _errors("read", location):
        try:
            status = Path(location).stat()
        except (FileNotFoundError, NotADirectoryError):
            return None
    return None if S_ISDIR(status.st_mode) else _info(location, status)


def walk(folder: str, first: str = "*", above: frozenset[Path] = frozenset()) -> Iterator[FileInfo]:
    """`above` holds the folders being walked, so that a link back to one of them ends."""
    with _errors("list", folder):
        real = Path(folder).resolve()
        if real in above or not real.is_dir():
            return
        with os.scandir(real) as entries:
            # A slash after each folder's name gives the order that S3 lists in.
            names = sorted(
                entry.name + "/" * entry.is_dir()
                for entry in entries
                if fnmatchcase(entry.name, first)
            )
    for name in names:
        location = join(folder, name.rstrip("/"))
        if name.endswith("/"):
            yield from walk(location, above=above | {real})
        elif info := stat(location):
            yield info
        elif Path(location).is_symlink() and not name.startswith("."):  # editors lock with such
            raise NotFound(f"{location} is a link to a file that does not exist")


class _File(io.FileIO):
    def readinto(self, buffer: Any) -> int | None:
        with _errors("read", str(self.name)):
            return super().readinto(buffer)

    def readall(self) -> bytes:
        with _errors("read", str(self.name)):
            return super().readall()


def open_raw(location: str, expected: FileInfo | None) -> io.RawIOBase:
    with _errors("read", location):
        file = _File(location)
        if not file.seekable() or expected is None:
            return file
        if _info(location, os.fstat(file.fileno())).version != expected.version:
            file.close()
            raise changed(location)
        return file


@contextmanager
def _staged(location: str, content: IO[bytes]) -> Iterator[tuple[Path, str]]:
    """The content, safely on disk under a hidden name beside `location`, and its version."""
    folder = Path(location).parent
    staged = folder / f".eduvl-{uuid.uuid4().hex}.tmp"
    with _errors("write", location):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            with staged.open("wb") as file:
                shutil.copyfileobj(content, file)
                file.flush()
                # The kernel's own stamps are too coarse to tell two quick writes apart.
                os.utime(staged, ns=(time.time_ns(),) * 2)
                os.fsync(file.fileno())
            yield staged, _info(location, staged.stat()).version
        finally:
            staged.unlink(missing_ok=True)


def write(location: str, content: IO[bytes]) -> None:
    with _staged(location, content) as (staged, _):
        staged.replace(location)


def write_if(location: str, data: bytes, version: str | None) -> str | None:
    with _staged(location, io.BytesIO(data)) as (staged, new_version):
        try:
            if version is None:
                Path(location).hardlink_to(staged)
                return new_version
            with Path(location).open("r+b") as current:
                fcntl.flock(current, fcntl.LOCK_EX)
                info = stat(location)
                if info is None or info.version != version:
                    return None
                staged.replace(location)
                return new_version
        except (FileExistsError, FileNotFoundError):
            return None


def delete(location: str) -> None:
    with _errors("delete", location):
        Path(location).unlink(missing_ok=True)
