"""Compares the settings that a folder was written under with those of the job that opens it."""

import json
from collections.abc import Mapping
from typing import Any

from eduvl.runtime.folder import model_name

EARLIER_MODELS = ("accurate@63f818a870d0",)
"""What earlier releases bundled. Their jobs and runs go on with the model of the same name."""


def changes(theirs: Mapping[str, Any], ours: Mapping[str, Any]) -> list[str]:
    """What the user has changed. What only an upgrade of eduvl has changed does not count."""
    return [
        f"{name} was {json.dumps(theirs.get(name))} and is now {json.dumps(ours.get(name))}"
        for name in {**theirs, **ours}
        if name != "segmenter" and _current(theirs.get(name)) != _current(ours.get(name))
    ]


def _current(value: Any) -> Any:
    return model_name(value.partition("@")[0]) if value in EARLIER_MODELS else value
