"""Runs a network on arrays: as an int8 ONNX graph on the CPU, in PyTorch elsewhere."""

import os
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import numpy as np
from filelock import FileLock

from eduvl.runtime.cache import cache_folder, digest

if TYPE_CHECKING:
    from torch import nn

# Read when ONNX Runtime is imported. Its own switch, `disable_telemetry_events`, still phones home.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

Arrays = dict[str, np.ndarray]

# A cached graph is stale once the code that it was traced from changes.
_TRACED_SOURCES = (
    "runtime/export.py",
    "runtime/fused_attention.py",
    "discourse/network.py",
    "model/network/*.py",
)


class Engine(Protocol):
    def __call__(self, items: Sequence[Arrays]) -> list[list[np.ndarray]]:
        """Each item's outputs. They may run on past the item's own length, into padding."""


def pad(items: Sequence[Mapping[str, np.ndarray]]) -> Arrays:
    """Stack the items' arrays, filling the first axis of shorter ones with zeros."""
    batch = {}
    for name, first in items[0].items():
        longest = max(len(item[name]) for item in items)
        batch[name] = np.zeros((len(items), longest, *first.shape[1:]), dtype=first.dtype)
        for row, item in zip(batch[name], items, strict=True):
            row[: len(item[name])] = item[name]
    return batch


def length_sorted_batches(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Indices in batches whose padded size is within `budget`, longest first."""
    order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    start = 0
    while start < len(order):
        size = max(1, budget // max(1, lengths[order[start]]))
        yield order[start : start + size]
        start += size


class OnnxEngine:
    """One item at a time, which wastes nothing on a CPU and makes batch-mates irrelevant.

    The graph is traced on first use and cached under `key`; later runs never import PyTorch.
    """

    def __init__(
        self, key: str, build: Callable[[], "nn.Module"], example: Arrays, threads: int | None
    ) -> None:
        import onnxruntime

        package = Path(__file__).parents[1]
        code = digest(file for pattern in _TRACED_SOURCES for file in package.glob(pattern))
        path = cache_folder() / f"{key}-{code}" / "graph.onnx"
        if not path.exists():
            _compile(build, example, path)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or default_threads()
        options.log_severity_level = 3
        options.enable_mem_pattern = False  # Every article has another shape.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        onnxruntime.disable_telemetry_events()
        self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        self._inputs = [node.name for node in self._session.get_inputs()]

    def __call__(self, items: Sequence[Arrays]) -> list[list[np.ndarray]]:
        feeds = ({name: item[name][None] for name in self._inputs} for item in items)
        return [[output[0] for output in self._session.run(None, feed)] for feed in feeds]


def default_threads() -> int:
    """The cores that this process may use, up to the point where one article stops scaling."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return int(asked) if asked.isdigit() and int(asked) else min(allowed or 1, 8)


def _compile(build: Callable[[], "nn.Module"], example: Arrays, path: Path) -> None:
    from eduvl.runtime.export import export

    with FileLock(f"{path.parent}.lock"):
        if path.exists():
            return
        with tempfile.TemporaryDirectory(dir=cache_folder()) as scratch:
            draft = Path(scratch, "draft", path.name)
            draft.parent.mkdir()
            export(build(), pad([example]), draft)
            draft.parent.replace(path.parent)
