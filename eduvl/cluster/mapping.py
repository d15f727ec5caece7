"""An ordered map over batches on Ray Data, for work whose results go back to the driver."""

from collections.abc import Iterator, Sequence
from typing import Any

from eduvl.cluster.data import Make, RayRunner, Read

_BATCHES_PER_SOURCE = 25
_BATCH_BYTES = 1 << 20


def ray_map(
    device: str,
    workers: int | None,
    sources: Sequence[Any],
    read: Read,
    make: Make,
    *,
    local_files: bool,
) -> Iterator[Any]:
    """Tasks `read` batches from the sources, and each actor applies one `make(device, threads)`."""
    if not sources:
        return
    runner = RayRunner(device, workers)
    with runner.reserve():
        yield from runner.map(
            sources,
            read,
            make,
            batches=_BATCHES_PER_SOURCE * len(sources),
            batch_bytes=_BATCH_BYTES,
            local_files=local_files,
            ordered=True,
        )
