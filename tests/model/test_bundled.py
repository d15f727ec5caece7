import json
from itertools import islice

import numpy as np
import pytest
import torch
from huggingface_hub import try_to_load_from_cache

import eduvl
from eduvl.corpus import Fields, read
from eduvl.discourse.segmenter import Segmenter, load_network
from eduvl.metrics import rouge
from eduvl.model.trainable import Model
from eduvl.runtime.folder import BUNDLED
from eduvl.runtime.torch_engine import TorchEngine
from eduvl.sample import ARTICLE, TRAIN
from eduvl.selection import lead
from eduvl.summarizer import Summarizer
from eduvl.summary import SummaryOptions
from eduvl.training.segmenter.scores import f1


def test_the_bundled_files_stay_under_35_mb():
    assert sum(file.stat().st_size for file in BUNDLED.glob("*/*")) < 35e6


def test_fast_beats_lead_3_on_real_articles(data_dir):
    corpus = data_dir / "cnndm" / "validation" / "cased-sample.jsonl.gz"
    records = list(islice(read([str(corpus)], Fields()), 150))
    texts = [record.text for record in records]
    margins = [
        rouge(outcome.summary.summary, record.reference)["rouge1"].f1
        - rouge(lead(outcome.document), record.reference)["rouge1"].f1
        for outcome, record in zip(
            eduvl.load().run(texts, texts, SummaryOptions()), records, strict=True
        )
    ]
    assert np.mean(margins) > 1


def test_accurate_ranks_clauses_much_as_fast_does(need):
    weights = try_to_load_from_cache("facebook/bart-large-cnn", "model.safetensors")
    need(isinstance(weights, str), "facebook/bart-large-cnn has not been downloaded")
    accurate, fast = (
        eduvl.load(name).run([ARTICLE.read_text()], ["0"], SummaryOptions())[0]
        for name in ("accurate", "fast")
    )
    assert accurate.summary.status == "ok"
    assert np.corrcoef(accurate.scores, fast.scores)[0, 1] == pytest.approx(1, abs=0.5)


def test_the_gpu_path_agrees_with_the_graphs_when_the_cpu_runs_it_in_bf16(monkeypatch):
    monkeypatch.setattr(
        "eduvl.runtime.torch_engine.autocast", lambda _: torch.autocast("cpu", torch.bfloat16)
    )
    texts = [json.loads(line)["text"] for line in TRAIN.read_text().splitlines()[:4]]
    graphs = eduvl.load(device="cpu")
    documents = graphs.segmenter.segment(texts)
    batched = Segmenter(TorchEngine(load_network()), "").segment(texts)
    assert f1((a.edu_starts, b.edu_starts) for a, b in zip(batched, documents, strict=True)) > 98
    appraisals = Summarizer.from_model(Model.load("fast")).appraise(documents)
    for one, other in zip(appraisals, graphs.appraise(documents), strict=True):
        assert one.scores == pytest.approx(other.scores, abs=0.05)
