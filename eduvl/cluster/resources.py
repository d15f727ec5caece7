"""Checking that the cluster has, or can get, what a job needs. Ray itself would wait forever."""

import logging
import math
import time

import ray
from ray.autoscaler.v2.sdk import get_cluster_status
from ray.util.placement_group import placement_group, remove_placement_group

from eduvl.errors import UsageError

log = logging.getLogger(__name__)

AUTOSCALER_PATIENCE = 30.0
"""Seconds to wait while no node is on its way."""

# Ray tells a GPU's type but not its memory. These are GiB on the smallest card of each type.
_GPU_MEMORY = {"T4": 15, "V100": 15, "L4": 22, "A10G": 22, "A100": 39, "L40S": 44, "H100": 79}
_GPU_MEMORY |= {"H20": 95, "RTX-PRO-6000": 95, "H200": 139, "B200": 178}
_OTHER_GPU_MEMORY = 8


def uses_gpus(device: str) -> bool:
    """Whether `--device` means GPU workers here: `auto` does if the cluster has any now."""
    if device not in ("auto", "cpu", "cuda"):
        raise UsageError(f"on Ray, --device is auto, cpu or cuda, not {device!r}")
    return device == "cuda" or (device == "auto" and ray.cluster_resources().get("GPU", 0) > 0)


def gpu_share(memory: float, workers: int | None) -> float:
    """The fraction of a GPU for a worker that needs a core, and `memory` GiB of the GPU.

    One core cannot keep a GPU busy, so each gets as many workers as any live GPU node has room for.
    """
    nodes = [node for node in _live_nodes() if node.get("GPU") and node.get("CPU")]
    limits = []
    for node in nodes:
        known = (size for name, size in _GPU_MEMORY.items() if f"accelerator_type:{name}" in node)
        limits += [node["CPU"] / node["GPU"], next(known, _OTHER_GPU_MEMORY) / memory]
    if workers:  # or Ray would put them all on the first GPU
        limits.append(math.ceil(workers / sum(node["GPU"] for node in nodes)))
    return 10_000 // max(1, int(min(limits))) / 10_000  # Ray counts in ten-thousandths


def capacity(worker: dict[str, float]) -> int:
    """How many workers of this shape, like `{"CPU": 1, "GPU": 1}`, the live nodes hold."""
    return sum(
        int(min(node.get(name, 0) / amount for name, amount in worker.items()))
        for node in _live_nodes()
    )


def memory_per_core() -> float:
    """On the live node that has the least."""
    nodes = [node for node in _live_nodes() if node.get("CPU")]
    return min(node.get("memory", 0) / max(1, node["CPU"]) for node in nodes)


def require(worker: dict[str, float], count: int = 1, *, can_grow: bool = True) -> None:
    """Return once the cluster holds `count` such workers, or say what is missing.

    A cluster that `can_grow` is asked for nodes, and waited for while it is starting some.
    """
    if capacity(worker) >= count or (can_grow and _grow(worker, count)):
        return
    shape = " and ".join(f"{amount:g} {name}" for name, amount in worker.items())
    total = ray.cluster_resources()
    raise UsageError(
        f"the job needs {count} x {shape}, but Ray has {total.get('CPU', 0):g} CPU and "
        f"{total.get('GPU', 0):g} GPU in all, and no autoscaler is adding nodes; "
        "add nodes, or change --workers or --device"
    )


def _live_nodes() -> list[dict[str, float]]:
    return [node["Resources"] for node in ray.nodes() if node["Alive"]]


def _grow(worker: dict[str, float], count: int) -> bool:
    log.info("The cluster is too small for the job; waiting for it to add nodes.")
    # Unlike `request_resources`, this demand ends with the driver, however that ends.
    demand = placement_group([worker] * count)
    try:
        deadline = time.monotonic() + AUTOSCALER_PATIENCE
        while capacity(worker) < count:
            status = get_cluster_status(ray.get_runtime_context().gcs_address)
            if status.pending_launches or status.pending_nodes:
                deadline = time.monotonic() + AUTOSCALER_PATIENCE
            if time.monotonic() > deadline:
                return False
            time.sleep(1)
        return True
    finally:
        remove_placement_group(demand)
