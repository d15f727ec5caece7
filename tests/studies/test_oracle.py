import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

from eduvl.corpus import Fields
from eduvl.metrics import UnitRouge, greedy_oracle
from eduvl.studies.articles import Corpus
from eduvl.studies.oracle import prune, study_oracle

SCORER = RougeScorer(["rouge1", "rouge2", "rougeLsum"], use_stemmer=True)
edu = st.lists(st.sampled_from("abcdefghijkl"), min_size=1, max_size=4).map(" ".join)
sentences = st.lists(st.lists(edu, min_size=1, max_size=3), min_size=1, max_size=5)


@given(sentences, st.lists(edu, min_size=1, max_size=2).map("\n".join))
def test_theorem_1_some_edus_score_at_least_as_high_as_the_sentence_oracle(document, reference):
    edus = [(line, text) for line, sentence in enumerate(document) for text in sentence]
    oracle = greedy_oracle([" ".join(sentence) for sentence in document], reference)
    same_content = [index for index, (line, _) in enumerate(edus) if line in oracle]
    lines, texts = zip(*edus, strict=True)
    subset = prune(UnitRouge(texts, reference, lines), same_content)

    def score(chosen):
        text = "\n".join(" ".join(texts[i] for i in chosen if lines[i] == line) for line in oracle)
        return np.array(list(SCORER.score(reference, text).values()))

    assert set(subset) <= set(same_content)
    assert (score(subset) >= score(same_content) - 1e-12).all()


def test_pruning_keeps_an_edu_that_a_bigram_needs():
    assert prune(UnitRouge(["b", "x y", "a", "b"], "a b"), [0, 1, 2, 3]) == [2, 3]


def test_the_study_by_hand(tmp_path):
    text = "Rain fell. Shops shut. Buses stopped. The mayor resigned, aides said."
    record = {
        "text": text,
        "summary": "The mayor resigned.",
        "sentences": [[0, 10], [11, 22], [23, 37], [38, 69]],
        "edus": [[0, 10], [11, 22], [23, 37], [38, 57], [58, 69]],
    }
    (tmp_path / "a.jsonl").write_text(json.dumps(record))
    corpus = Corpus([str(tmp_path)], Fields(segmented=True))
    data = study_oracle(corpus, 5, 8).data
    assert data["lead3"]["rouge1"]["f1"] == 0
    assert data["sentence"]["rouge1"] == pytest.approx(
        {"precision": 60, "recall": 100, "f1": 75, "low": 75, "high": 75}
    )
    assert data["sentence"]["rouge2"]["f1"] == pytest.approx(200 / 3)
    assert data["edu"]["rouge2"]["f1"] == data["pruned"]["rouge2"]["f1"] == 100
    assert data["edu_margin"]["rouge1"]["mean"] == pytest.approx(25)
    assert list(data["statistics"].values()) == [11, 5, 4, 1.25, 3]


@pytest.mark.parametrize("name", ["cnndm/validation/cased-sample", "xsum/train", "reddit/all"])
def test_on_real_articles_edus_gain_in_precision(data_dir, name):
    data = study_oracle(Corpus([f"{data_dir}/{name}.jsonl.gz"], sample=40), 5, 8).data
    f1 = [data[system]["rouge1"]["f1"] for system in ("lead3", "sentence", "pruned", "edu")]
    assert f1 == sorted(f1)
    assert data["edu"]["rouge1"]["precision"] > data["sentence"]["rouge1"]["precision"] + 5
