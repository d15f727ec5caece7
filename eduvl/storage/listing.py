"""What a path, a folder or a glob stands for."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from os import fspath

from eduvl.storage.base import WILDCARD, FileInfo, Location, join, relative
from eduvl.storage.files import stat, walk


def list_files(location: Location) -> Iterator[FileInfo]:
    """The file, the files below the folder, or what the glob matches, lazily, in a fixed order.

    `*` stays within a folder, `**` crosses folders, and a matching folder gives all its files.
    A name that exists is never taken for a glob.
    """
    location = fspath(location)
    if info := stat(location):
        yield info
        return
    found = False
    for info in walk(location):
        found = True
        yield info
    if not found and WILDCARD.search(location):
        yield from _glob(location)


def _glob(pattern: str) -> Iterator[FileInfo]:
    literal = WILDCARD.split(pattern, maxsplit=1)[0]
    folder, slash, _ = literal.rpartition("/")
    steps = pattern[len(folder + slash) :].rstrip("/").split("/")
    root = folder or slash or "."
    for info in walk(root, steps[0]):
        name = relative(info.location, root)
        if _matches(name.split("/"), steps):
            yield info._replace(location=join(root, name) if slash else name)


def _matches(names: list[str], steps: list[str]) -> bool:
    if not steps:
        return True
    if steps[0] == "**":
        return any(_matches(names[skip:], steps[1:]) for skip in range(len(names)))
    return bool(names) and fnmatchcase(names[0], steps[0]) and _matches(names[1:], steps[1:])
