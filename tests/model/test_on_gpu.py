import json

import numpy as np
import pytest
import torch

import eduvl
from eduvl.sample import TRAIN
from eduvl.training.segmenter.scores import f1

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="PyTorch sees no GPU")

TEXTS = [json.loads(line)["text"] for line in TRAIN.read_text().splitlines()]


def test_the_gpu_agrees_with_the_cpu():
    gpu, cpu = eduvl.load(device="cuda"), eduvl.load(device="cpu")
    documents = cpu.segmenter.segment(TEXTS)
    pairs = zip(gpu.segmenter.segment(TEXTS), documents, strict=True)
    assert f1((one.edu_starts, other.edu_starts) for one, other in pairs) > 99
    for one, other in zip(gpu.appraise(documents), cpu.appraise(documents), strict=True):
        assert one.scores == pytest.approx(other.scores, abs=0.05)


def test_a_summary_hardly_depends_on_its_batch():
    gpu = eduvl.load(device="cuda")
    alone = [gpu.summarize([text])[0].summary for text in TEXTS]
    assert (
        np.sum([each.summary != own for each, own in zip(gpu.summarize(TEXTS), alone, strict=True)])
        <= 1
    )
