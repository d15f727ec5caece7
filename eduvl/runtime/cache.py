"""A folder for what can be made again: compiled graphs and copies of remote models."""

import hashlib
import os
import tempfile
from collections.abc import Iterable
from functools import cache
from pathlib import Path


@cache
def cache_folder() -> Path:
    """Under `XDG_CACHE_HOME` or `~/.cache`; a temporary folder where those are read-only."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "eduvl"
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    if not os.access(existing, os.W_OK):
        return Path(tempfile.mkdtemp(prefix="eduvl-"))
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def digest(files: Iterable[Path]) -> str:
    """A short hash of the files' contents."""
    total = hashlib.sha256()
    for file in sorted(files):
        with file.open("rb") as stream:
            total.update(hashlib.file_digest(stream, "sha256").digest())
    return total.hexdigest()[:12]
