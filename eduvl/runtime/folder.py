"""A model is one folder: `config.json`, `model.safetensors`, a tokenizer and a model card."""

import hashlib
import json
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from eduvl import storage
from eduvl.errors import UsageError
from eduvl.runtime.cache import cache_folder, digest

FORMAT_VERSION = 1
BUNDLED = Path(__file__).parents[1] / "bundled"
BUNDLED_MODELS = ("fast", "accurate")

CONFIG, WEIGHTS, CARD = "config.json", "model.safetensors", "README.md"
TOKENIZER, ENCODER_CONFIG = "tokenizer.json", "encoder.json"
_CONTENT = (CONFIG, WEIGHTS, TOKENIZER, ENCODER_CONFIG)
FILES = (*_CONTENT, CARD)


@dataclass(frozen=True)
class ModelFolder:
    path: Path
    kind: str  # which scorer reads it
    settings: dict[str, Any]
    hash: str

    @property
    def name(self) -> str:
        return f"{self.settings['name']}@{self.hash}"


def open_folder(location: str) -> ModelFolder:
    """A bundled model's name, a path or an `s3://` URI."""
    if location in BUNDLED_MODELS:
        path = BUNDLED / location
    else:
        path = _download(location) if storage.is_s3(location) else Path(location).expanduser()
    for name in (CONFIG, WEIGHTS):
        if not (path / name).is_file():
            raise UsageError(
                f"{location} is not a model: it has no {name}. Give fast, accurate, or a folder "
                "that `eduvl train` wrote"
            )
    try:
        settings = json.loads((path / CONFIG).read_bytes())
        version, kind, _ = settings.pop("format_version"), settings.pop("kind"), settings["name"]
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise UsageError(f"{location} is not an eduvl model: bad {CONFIG} ({error!r})") from error
    if version != FORMAT_VERSION:
        raise UsageError(
            f"{location} has model format {version}, and this release reads {FORMAT_VERSION}. "
            "Upgrade eduvl"
        )
    files = [path / name for name in _CONTENT if (path / name).is_file()]
    return ModelFolder(path, kind, settings, digest(files))


def model_name(location: str) -> str:
    """The model's name and content hash, without loading it."""
    return open_folder(location).name


def write_config(folder: Path, kind: str, settings: Mapping[str, Any]) -> None:
    config = {"format_version": FORMAT_VERSION, "kind": kind, **settings}
    (folder / CONFIG).write_text(json.dumps(config, indent=2) + "\n", encoding="utf-8")


def _download(location: str) -> Path:
    """A cached copy of the model's own files; its checkpoints stay where they are."""
    found = {name: storage.stat(storage.join(location, name)) for name in _CONTENT}
    files = {name: file for name, file in found.items() if file is not None}
    path = cache_folder() / f"copy-{hashlib.sha256(repr(files).encode()).hexdigest()[:16]}"
    with FileLock(f"{path}.lock"):
        if not path.exists():
            with tempfile.TemporaryDirectory(dir=cache_folder()) as scratch:
                draft = Path(scratch, "draft")
                draft.mkdir()
                for name, file in files.items():
                    storage.upload_file(file, draft / name)
                draft.replace(path)
    return path
