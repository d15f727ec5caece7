"""How workers are sized for GPUs. No GPU is needed, and none is used."""

import math

import pytest
import ray

from eduvl.cluster.resources import capacity, gpu_share
from eduvl.corpus import Fields
from eduvl.pipeline.summarize import Reporting, summarize_job
from eduvl.summary import SummaryOptions


def node(cores, gpus=0, kind="unheard-of"):
    resources = {"CPU": cores, "GPU": gpus, f"accelerator_type:{kind}": 1}
    return {"Alive": True, "Resources": {name: n for name, n in resources.items() if n}}


def memory_of(model):
    job = summarize_job(["in"], "out", Fields(), model, SummaryOptions(), Reporting(0))
    return job.stage.gpu_memory


@pytest.mark.parametrize(
    ("nodes", "model", "workers", "to_a_gpu", "room"),
    [
        ([node(16, 1, "H100")], "fast", None, 16, 16),
        ([node(16, 1, "H100")], "accurate", None, 7, 7),
        ([node(0), node(64), node(8, 1, "L4"), node(48, 4, "L4")], "fast", None, 5, 25),
        ([node(24, 8, "A100")], "fast", None, 3, 24),
        ([node(16, 1, "H100"), node(4, 1, "T4")], "fast", None, 3, 6),
        ([node(16, 1)], "accurate", None, 1, 1),
        ([node(2, 4, "H100")], "fast", None, 1, 2),
        ([node(64, 4, "H100")], "fast", 6, 2, 8),
        ([node(16, 2, "H100")], None, None, 1, 2),
    ],
)
def test_a_gpu_gets_the_workers_that_cores_and_memory_allow(
    monkeypatch, nodes, model, workers, to_a_gpu, room
):
    monkeypatch.setattr(ray, "nodes", lambda: [*nodes, node(1, 1) | {"Alive": False}])
    share = gpu_share(memory_of(model) if model else math.inf, workers)
    assert to_a_gpu * share <= 1 < (to_a_gpu + 1) * share
    assert capacity({"CPU": 1, "GPU": share}) == room
