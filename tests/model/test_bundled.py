from itertools import islice

import numpy as np
import pytest
from huggingface_hub import try_to_load_from_cache

import eduvl
from eduvl.corpus import Fields, read
from eduvl.metrics import rouge
from eduvl.runtime.folder import BUNDLED
from eduvl.sample import ARTICLE
from eduvl.selection import lead
from eduvl.summary import SummaryOptions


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
