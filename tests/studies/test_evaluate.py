import gzip
import json
from itertools import islice

import numpy as np
import pytest
from rouge_score.rouge_scorer import RougeScorer

import eduvl as api
from eduvl import storage
from eduvl.corpus import read
from eduvl.discourse import load_segmenter
from eduvl.document import Segmented
from eduvl.metrics import METRICS
from eduvl.model.neural import NeuralScorer
from eduvl.sample import SAMPLE, TRAIN
from eduvl.studies.extracts import extract

TEXT = "Rain fell. Shops shut. Buses stopped. The mayor resigned."
ARTICLES = [
    {"id": "007", "text": TEXT, "summary": "Rain fell."},
    {"id": "b", "text": TEXT, "summary": "The mayor resigned."},
]


@pytest.fixture
def corpus(jsonl):
    return jsonl("corpus.jsonl", ARTICLES)


def test_baselines_and_a_system_by_hand(findings, jsonl, corpus, tmp_path):
    outputs = jsonl(
        "theirs.jsonl", [{"id": "b", "summary": ""}, {"id": "007", "summary": "Rains."}]
    )
    options = [
        "--system",
        outputs,
        "--baseline",
        "lead1,oracle-sentence",
        "--out",
        tmp_path / "out",
    ]
    systems = findings("evaluate", corpus, *options)["systems"]
    f1 = {name: each["rouge1"]["f1"] for name, each in systems.items()}
    assert f1 == pytest.approx(
        {"lead3": 25, "lead1": 50, "oracle-sentence": 100, "theirs": 100 / 3}
    )
    assert systems["theirs"]["rouge1"]["precision"] == 50
    assert systems["theirs"]["rouge1"]["recall"] == 25
    margin = systems["oracle-sentence"]["margins"]["lead3"]["rouge1"]
    assert (margin["mean"], margin["low"], margin["high"]) == (75, 50, 100)

    first, _ = map(
        json.loads, (tmp_path / "out/evaluation-articles.jsonl").read_text().splitlines()
    )
    assert (first["id"], first["systems"]["lead3"]["rouge1"]["f1"]) == ("007", 50)
    assert (tmp_path / "out/evaluation.png").read_bytes().startswith(b"\x89PNG")


def test_one_edu_a_line_can_raise_rouge_l():
    text = "When rain fell, shops shut."
    (document,) = load_segmenter().segment([Segmented(text, [(0, 27)], [(0, 15), (16, 27)])])
    whole = extract(document, "sentence", [0])
    assert whole == extract(document, "edu", [1, 0]) == (text, "When rain fell,\nshops shut.", "ok")
    assert whole.score("Shops shut when rain fell.")[3:, 2].tolist() == [60, 100]


def test_a_text_file_gives_one_summary_a_line(findings, eduvl, corpus, tmp_path):
    lines = tmp_path / "test.hypo"
    lines.write_bytes(b"Rain fell.\r\nresigned <q> the mayor\r\n")
    system = findings("evaluate", corpus, "--system", f"mine={lines}")["systems"]["mine"]
    assert system["rougeLsum"]["f1"] == 100
    lines.write_text("Rain fell.\n")
    assert "1 lines for 2 articles" in eduvl("evaluate", corpus, "--system", lines)[2]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([{"id": "007", "summary": "A"}], "no summary for the article with the id 'b'"),
        ([{"id": "b", "summary": "A"}, {"id": "b", "summary": "B"}], "two different summaries"),
        ([{"id": "b", "prediction": "A"}], "--system-field"),
    ],
)
def test_outputs_that_do_not_match_the_corpus_are_refused(eduvl, jsonl, corpus, rows, message):
    status, out, err = eduvl("evaluate", corpus, "--system", jsonl("theirs.jsonl", rows))
    assert (status, out) == (2, "")
    assert message in err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--baseline", "best"], "leadN"),
        (["--against", "old"], "none of the systems"),
        (["--model", "fast", "--model", "fast"], "two systems"),
        (["--model", "fast", "--model", "new", "--fail-if-worse"], "needs --against"),
        (["--style", "nice"], "style must be"),
    ],
)
def test_wrong_usage(eduvl, corpus, options, message):
    status, _, err = eduvl("evaluate", corpus, *options)
    assert status == 2
    assert message in err


def test_every_record_is_counted(eduvl, jsonl):
    unusable = [{"text": TEXT, "summary": ""}, {"text": "...", "summary": "A"}]
    status, out, err = eduvl("study", "oracle", jsonl("a.jsonl", ARTICLES + unusable), "--json")
    counts = {"read": 4, "used": 2, "rejected": 1, "no_reference": 1, "not_drawn": 0}
    assert (status, json.loads(out)["counts"]) == (3, counts)
    assert "record 4: the text has only punctuation" in err
    assert "--reference-field" in eduvl("study", "oracle", jsonl("b.jsonl", unusable))[2]


def test_a_sample_depends_on_the_seed_and_not_on_the_order(findings, jsonl):
    rows = [json.loads(line) for line in TRAIN.read_text().splitlines()]
    first, backwards, other = (
        findings("study", "oracle", corpus, "--sample", 5, "--seed", seed)
        for corpus, seed in [(TRAIN, 0), (jsonl("back.jsonl", rows[::-1]), 0), (TRAIN, 1)]
    )
    assert first["counts"]["not_drawn"] == len(rows) - 5
    assert first["signature"] == backwards["signature"]
    assert first["statistics"] == pytest.approx(backwards["statistics"])
    assert first["statistics"] != pytest.approx(other["statistics"])


def test_the_gate_fails_only_the_worse_system(eduvl, jsonl, corpus):
    good = jsonl("good.jsonl", ARTICLES)
    bad = jsonl("bad.jsonl", [{**row, "summary": "Snow."} for row in ARTICLES])
    gate = ["evaluate", corpus, "--system", good, "--system", bad, "--fail-if-worse", "--against"]
    assert eduvl(*gate, "bad")[0] == 0
    status, out, err = eduvl(*gate, "good")
    assert status == 1
    assert "bad is worse than good in rouge1" in err
    assert "-100.00 [-100.00, -100.00]" in out


def test_variants_share_one_model_pass_and_equal_the_api(findings, monkeypatch, tmp_path):
    appraised, appraise = [], NeuralScorer.appraise
    monkeypatch.setattr(
        NeuralScorer, "appraise", lambda self, each: appraised.extend(each) or appraise(self, each)
    )
    variants = ["--style", "raw,readable", "--unit", "edu,sentence", "--max-chars", "none,150"]
    data = findings("evaluate", SAMPLE, *variants, "--against", "fast raw edu", "--out", tmp_path)
    assert len(data["systems"]) == 1 + 8
    assert len(appraised) == data["counts"]["used"]
    assert list(data["systems"]["fast readable edu"]["margins"]) == ["lead3", "fast raw edu"]

    texts = [record.text for record in read([str(SAMPLE)])]
    expected = api.load("fast").summarize(texts, unit="sentence", max_chars=150)
    rows = map(json.loads, (tmp_path / "evaluation-articles.jsonl").read_text().splitlines())
    found = [row["systems"]["fast readable sentence 150"]["summary"] for row in rows]
    assert found == [each.summary for each in expected]


def test_ray_gives_what_one_process_gives(findings, eduvl, on_ray, s3, jsonl, corpus):
    storage.upload_file(TRAIN, f"{s3}/in/train.jsonl")
    local = findings("evaluate", f"{s3}/in", "--local", "--max-chars", 200)
    options = ["--workers", 2, "--max-chars", 200, "--out", f"{s3}/out"]
    assert findings("evaluate", f"{s3}/in", *options) == local
    assert json.loads(storage.read_bytes(f"{s3}/out/evaluation.json")) == local

    outputs = jsonl("theirs.jsonl", ARTICLES[:1])
    status, _, err = eduvl("evaluate", corpus, "--system", outputs, "--workers", 1)
    assert (status, "no summary for the article" in err) == (2, True)


def test_pointer_generator_scores_equal_rouge_score(findings, jsonl, data_dir):
    outputs = data_dir / "cnndm/outputs/pointer-gen-cov.jsonl.gz"
    with (
        gzip.open(data_dir / "cnndm/test/tokenized.jsonl.gz") as articles,
        gzip.open(outputs) as own,
    ):
        rows = [json.loads(line) for line in islice(articles, 100)]
        summaries = {row["id"]: row["summary"] for row in map(json.loads, own)}
    data = findings("evaluate", jsonl("test.jsonl", rows), "--system", outputs)
    scorer = RougeScorer(list(METRICS), use_stemmer=True)
    expected = [list(scorer.score(row["summary"], summaries[row["id"]]).values()) for row in rows]
    found = [list(data["systems"]["pointer-gen-cov"][metric].values())[:3] for metric in METRICS]
    assert found == pytest.approx(100 * np.mean(expected, axis=0))
