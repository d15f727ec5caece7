"""`training.json`: the settings that a run's folder is tied to, and at the end its results."""

import json
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from eduvl import storage
from eduvl.errors import UsageError
from eduvl.pipeline.settings import changes
from eduvl.runtime.folder import CARD, CONFIG, ENCODER_CONFIG, TOKENIZER, WEIGHTS
from eduvl.training.checkpoints import LATEST, Checkpoints
from eduvl.training.folder import RunFolder
from eduvl.training.monitor import EVENTS
from eduvl.training.results import Results

RECORD = "training.json"
_MODEL_FILES = (CONFIG, WEIGHTS, TOKENIZER, ENCODER_CONFIG, CARD)
_ADVICE = "use --overwrite to start over, or choose another --out"


class RunRecord(BaseModel):
    format_version: Literal[1] = 1
    settings: dict[str, Any]
    results: Results | None = None

    def write(self, folder: RunFolder) -> None:
        folder.write(RECORD, self.model_dump_json(indent=2).encode() + b"\n")


def resumable(folder: RunFolder, settings: dict[str, Any], overwrite: bool) -> RunRecord | None:
    """The record of this very run, or `None` if it starts afresh. Refuses to lose other work."""
    content = folder.read(RECORD)
    if content is None:
        for name in (name for name in (*_MODEL_FILES, LATEST) if storage.stat(folder.at(name))):
            raise UsageError(
                f"{folder.at(name)} is in the way, and no training run in this folder wrote it; "
                "move it, or choose another --out"
            )
        return None
    try:
        record = RunRecord.model_validate_json(content)
    except ValidationError:
        raise UsageError(
            f"{folder.at(RECORD)} is damaged, or not from this version of eduvl; "
            "choose another --out"
        ) from None
    theirs, ours = record.settings, json.loads(json.dumps(settings))
    if overwrite or (theirs != ours and not record.results and folder.read(LATEST) is None):
        return None
    if changed := changes(theirs, ours):
        raise UsageError(
            f"{folder.location} holds a run with other settings: {', '.join(changed)}; {_ADVICE}"
        )
    return record


def start_afresh(folder: RunFolder, settings: dict[str, Any]) -> RunRecord:
    """Removes an earlier run's files and no others. Its checkpoint goes before its settings do."""
    Checkpoints(folder).clear()
    record = RunRecord(settings=settings)
    if folder.read(RECORD) is not None:
        folder.delete(EVENTS, "events.out.tfevents.*")
    record.write(folder)
    for name in _MODEL_FILES:
        storage.delete(folder.at(name))
    return record
