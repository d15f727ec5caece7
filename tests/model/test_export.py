import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from torch import nn

from eduvl.runtime.engine import OnnxEngine
from eduvl.runtime.export import Int8Linear, WideInt8Linear, export

WIDTH = 512
RUN_GRAPH = """
import eduvl.runtime.engine, numpy, onnxruntime, sys
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
session, x = onnxruntime.InferenceSession("graph.onnx", options), numpy.load("x.npy")
sys.stdout.buffer.write(b"".join(session.run(None, {"x": x[:, :n]})[0].tobytes() for n in (1, 70)))
"""


class Projection(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(WIDTH, WIDTH)

    def forward(self, x):
        return (self.linear(x),)


@pytest.mark.parametrize("by_pairs", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_no_two_neighbouring_products_overflow_16_bits(by_pairs, seed):
    torch.manual_seed(seed)
    weight = torch.randn(64, 32) ** (1 + 2 * (seed % 2))
    weight[0], weight[1], weight[2] = 1, -1, 0
    layer = Int8Linear(weight, torch.zeros(64), by_pairs)
    levels = layer.weight.long()
    for same_sign in (levels.clamp_min(0), -levels.clamp_max(0)):
        assert 255 * (same_sign[1:] + same_sign[:-1]).max() < 2**15
    assert ((levels * layer.scale - weight.T).abs() <= 0.501 * layer.scale).all()


@pytest.mark.parametrize("example_tokens", [1, 24])
def test_loud_channels_and_tokens_do_not_drown_the_rest(tmp_path, monkeypatch, example_tokens):
    monkeypatch.setattr("eduvl.runtime.engine.cache_folder", lambda: tmp_path)
    torch.manual_seed(0)
    network, x = Projection(), torch.randn(200, WIDTH)
    x[:, :3] += 100
    x[-1] *= 20
    engine = OnnxEngine("wide", lambda: network, {"x": x[:example_tokens].numpy()}, threads=1)
    ((graph,),) = engine([{"x": x[24:].numpy()}])
    plain = network(x[24:])[0].detach().numpy()
    assert np.std((graph - plain)[:-1]) < 0.03 * plain[:-1].std(axis=0).mean()


def test_a_processor_without_vnni_gets_the_same_result(need, tmp_path):
    """Valgrind's processor has AVX2 at most."""
    need(shutil.which("valgrind"), "valgrind is not on PATH")
    torch.manual_seed(0)
    network = Projection()
    nn.init.normal_(network.linear.weight)
    export(network, {"x": torch.randn(1, 400, WIDTH).numpy()}, tmp_path / "graph.onnx")
    np.save(tmp_path / "x.npy", torch.randn(1, 70, WIDTH).sign().numpy())
    native, emulated = (
        np.frombuffer(
            subprocess.check_output([*under, sys.executable, "-c", RUN_GRAPH], cwd=tmp_path), "f4"
        )
        for under in ([], ["valgrind", "-q", "--tool=none"])
    )
    assert len(native) == 71 * WIDTH
    assert emulated == pytest.approx(native, abs=1e-3)


def test_outlying_weights_do_not_drown_the_rest():
    torch.manual_seed(0)
    weight, x = torch.randn(WIDTH, WIDTH), torch.randn(200, WIDTH)
    weight[:, 0] *= 100
    x[24:, 0] = 0
    plain = x[24:] @ weight.T
    rounded = WideInt8Linear(weight, torch.zeros(WIDTH), x[:24])(x[24:])
    assert (rounded - plain).std() < 0.1 * plain.std()
