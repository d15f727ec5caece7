import json
from dataclasses import replace
from math import log, sqrt

import numpy as np
import pytest

import eduvl as api
from eduvl.discourse import load_segmenter
from eduvl.document import Segmented
from eduvl.model.perceptron import Features, Idf, Layout, Perceptron, max_violation, train
from eduvl.sample import ARTICLE, TRAIN, VALIDATION
from eduvl.studies.budgets import aligned_units, leading_units
from eduvl.summarizer import Summarizer

TEXT = "Rain fell, shops shut. Rain won.\nDogs ran."
ARTICLE_BY_HAND = Segmented(
    TEXT, [(0, 22), (23, 32), (33, 42)], [(0, 10), (11, 22), (23, 32), (33, 42)]
)


@pytest.fixture
def document():
    return load_segmenter().segment([ARTICLE_BY_HAND])[0]


@pytest.fixture
def layout(document):
    return Layout.of(document, "edu")


def test_features_by_hand(layout):
    features = Features(layout, Idf.of([layout]))
    # Every stem has the same IDF. The centroid has "rain" twice and six other stems once.
    assert features([]) == pytest.approx(
        np.array(
            [
                [0, 0, 0, 3 / sqrt(2 * 10), 0, 0],
                [1 / 4, 1 / 3, 0, 2 / sqrt(2 * 10), 0, 0],
                [2 / 4, 2 / 3, 0, 3 / sqrt(2 * 10), 0, 0],
                [3 / 4, 0, 1 / 2, 2 / sqrt(2 * 10), 0, 0],
            ]
        )
    )
    assert features([0])[1:, 3:] == pytest.approx(
        np.array([[5 / sqrt(4 * 10), 1, 0], [6 / sqrt(6 * 10), 0, 1], [5 / sqrt(4 * 10), 0, 0]])
    )


def test_idf_by_hand(layout):
    other = Layout.of(load_segmenter().segment(["Rain."])[0], "edu")
    idf = Idf.of([layout, other])
    assert sorted(idf(layout.stems)) == pytest.approx([log(4 / 3), *[log(4 / 2)] * 6])
    assert idf(np.array([5, 2**62 + 5])) == pytest.approx([log(4), log(4)])


def test_the_update_is_at_the_largest_violation(layout):
    features, by_position = Features(layout, Idf.of([layout])), np.array([-1, 0, 0, 0, 0, 0])
    # The search takes 0 and then 1. It leads 3, 0 by 3/4 after one step and by 1/2 after two.
    update = max_violation(features, [3, 0], by_position)
    assert update == pytest.approx([3 / 4, 0, 1 / 2, -1 / sqrt(20), 0, 0])
    # It leads 2, 3 by 1/2 and then by 1.
    assert max_violation(features, [2, 3], by_position)[0] == pytest.approx(1)
    assert not max_violation(features, [0, 1], by_position).any()


def test_weights_are_averaged_over_every_step(layout):
    # The first epoch takes 0 for 1, the second 2 for 1.
    first = np.array([1 / 4, 1 / 3, 0, -1 / sqrt(20), 0, 0])
    assert train("edu", [(layout, [1])], 1, 0).weights == pytest.approx(first)
    second = np.array([-1 / 4, -1 / 3, 0, -1 / sqrt(20), 0, 0])
    assert train("edu", [(layout, [1])], 2, 0).weights == pytest.approx(first + second / 2)


def test_selection_is_greedy_and_fills_the_budget(layout):
    # The cosine opens with "Rain fell"; each later step goes to a neighbouring sentence.
    model = Perceptron("edu", np.array([-0.01, 0, 0, 1, 0, 5]), Idf.of([layout]), size=4)
    summarizer = Summarizer("by hand", model, "cpu")
    (summary,) = summarizer.summarize([ARTICLE_BY_HAND], style="raw", max_chars=[9, 10, 20, 32])
    assert [each.summary for each in summary.by_budget] == [
        "Rain won.",
        "Rain fell,",
        "Rain fell,\nRain won.",
        "Rain fell, shops shut.\nRain won.",
    ]
    short = Summarizer("by hand", replace(model, size=2), "cpu")
    assert short.summarize([ARTICLE_BY_HAND], style="raw")[0].summary == "Rain fell,\nRain won."


def test_lead_stops_at_the_first_unit_that_does_not_fit(document):
    assert leading_units(document, "edu", 21).text == "Rain fell,"
    assert leading_units(document, "sentence", 21).text == ""
    assert leading_units(document, "sentence", 32).text == "Rain fell, shops shut.\nRain won."


def test_right_units_come_in_the_order_of_the_summary(document):
    reference = load_segmenter().segment(["Dogs ran away.", "Shops shut.", "Cats slept."])
    assert aligned_units(document, reference, "edu") == [3, 1]
    assert aligned_units(document, reference, "sentence") == [2, 0]


def test_a_trained_perceptron_is_a_model_folder(findings, eduvl, tmp_path):
    data = findings("study", "budgets", VALIDATION, TRAIN, "--train", TRAIN, "--out", tmp_path)
    assert data["counts"]["tested_on"] == len(VALIDATION.read_text().splitlines())
    assert list(data["systems"]) == ["lead", "perceptron", "fast"]
    recalls = [each["edu"]["rouge1"] for each in data["systems"]["perceptron"].values()]
    assert len(set(recalls)) == 5
    assert recalls == sorted(recalls)

    for unit in ("edu", "sentence"):
        folder = tmp_path / f"perceptron-{unit}"
        assert api.load(folder).scorer.weights.tolist() == list(data["weights"][unit].values())
        status, out, _ = eduvl(
            "summarize", ARTICLE, "--model", folder, "--max-chars", 200, "--json"
        )
        summary = json.loads(out)
        assert (status, summary["status"]) == (0, "ok")
        assert summary["model"].startswith(f"perceptron-{unit}@")
        assert len(summary["summary"]) <= 200

    (folder / "model.safetensors").write_bytes(b"cut")
    with pytest.raises(api.UsageError, match="damaged perceptron"):
        api.load(folder)


def test_no_article_is_both_trained_and_tested_on(findings, eduvl):
    counts = findings("study", "budgets", TRAIN, "--model", "none", "--max-chars", 150)["counts"]
    assert 0 < counts["tested_on"] == counts["used"] - counts["trained_on"] < counts["trained_on"]
    assert "none is left to test" in eduvl("study", "budgets", TRAIN, "--train", TRAIN)[2]
