"""`--local` on a GPU. Each run has a process of its own, in which Ray cannot be imported."""

import json
import subprocess
import sys

import pytest
import torch

import eduvl
from eduvl import sample

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

SCRIPT = "import sys; sys.modules['ray'] = None; from eduvl.cli.app import main; main(sys.argv[1:])"
STEPS = 20


def start(out, *options):
    settings = "--local", "--device", "cuda", "--max-steps", STEPS, "--batch-size", 8, "--json"
    arguments = map(str, ["train", "--out", out, *settings, *options])
    return subprocess.Popen([sys.executable, "-c", SCRIPT, *arguments], stdout=subprocess.PIPE)


@pytest.mark.parametrize("head", ["words", "markers"])
def test_deepspeed_in_bf16_follows_plain_fp32(tiny_encoder, curve, tmp_path, head):
    new = "--encoder", tiny_encoder, "--no-dropout", "--head-rate", 1e-3, "--encoder-rate", 1e-3
    model = ("--from", "fast") if head == "words" else new
    runs = {"plain": start(tmp_path / "plain", *model, "--precision", "fp32")}
    for stage in "0123":
        runs[stage] = start(tmp_path / stage, *model, "--precision", "bf16", "--zero-stage", stage)
    outputs = {name: run.communicate()[0] for name, run in runs.items()}
    assert {name: run.returncode for name, run in runs.items()} == dict.fromkeys(runs, 0)

    for name, output in outputs.items():
        assert json.loads(output)["steps"] == STEPS
        losses = curve(tmp_path / name)
        assert losses == pytest.approx(curve(tmp_path / "plain"), rel=0.1)
        assert sum(list(losses.values())[-3:]) < sum(list(losses.values())[:3])
    (summary,) = eduvl.load(tmp_path / "3", device="cuda").summarize([sample.ARTICLE.read_text()])
    assert summary.summary
