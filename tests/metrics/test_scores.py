import subprocess
import sys

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

from eduvl.metrics import (
    METRICS,
    UnitRouge,
    bootstrap,
    greedy_oracle,
    paired_bootstrap,
    rouge,
    signature,
)
from eduvl.metrics.scores import needs_unicode

REFERENCE_SCORER = RougeScorer(list(METRICS), use_stemmer=True)
WORDS = "the a cat cats Cat's dying die ran running run 3.5 İt \u212aing king café , - \0 \ud800"
word = st.sampled_from(WORDS.split()) | st.text("abeinsgy", min_size=1, max_size=7)
line = st.lists(word, max_size=8).map(" ".join)
text = st.lists(line, min_size=1, max_size=4).map("\n".join)
units = st.lists(line, max_size=7)
seeded = settings(max_examples=300, deadline=None, derandomize=True)


def expected(summary, reference, metrics):
    scores = REFERENCE_SCORER.score(reference, summary)
    return 100 * np.array([scores[metric] for metric in metrics], dtype=float)


@seeded
@given(text | st.text(), text)
def test_rouge_equals_rouge_score(summary, reference):
    reference += " word"
    assume(not needs_unicode(reference))
    scores = rouge(summary, reference)
    assert np.array_equal([scores[m] for m in METRICS], expected(summary, reference, METRICS))


def test_rouge_by_hand():
    scores = rouge("The cats sat down.", "the cat sat\non the mat")
    assert scores["rouge1"] == pytest.approx((75, 50, 60))
    assert scores["rouge2"] == pytest.approx((200 / 3, 40, 50))
    assert scores["rouge4"] == (0, 0, 0)
    assert scores["rougeLsum"] == pytest.approx((75, 50, 60))


@pytest.mark.parametrize("reference", ["Правительство объявило меры в 2020 году", "今天天气很好"])
def test_other_scripts_are_scored_on_unicode_words(reference):
    assert rouge(reference, reference)["rouge2"].f1 == 100
    assert 0 <= rouge("2020", reference)["rouge1"].f1 < 50
    assert greedy_oracle(["другое", reference, "2020"], reference) == [1]


@pytest.mark.parametrize("reference", [None, "", " \n", "... —"])
def test_a_reference_without_words_is_not_scored(reference):
    assert rouge("A summary.", reference) is None
    assert greedy_oracle(["A summary."], reference or "") == []


@seeded
@given(units, text, st.data())
def test_candidate_scores_equal_rouge_score(units, reference, data):
    assume(not needs_unicode(reference))
    lines = sorted(data.draw(st.integers(0, 3)) for _ in units)
    subsets = st.lists(st.sampled_from(range(len(units))), unique=True) if units else st.just([])
    candidates = data.draw(st.lists(subsets, max_size=3))
    scores = UnitRouge(units, reference, lines).scores(candidates)
    for candidate, found in zip(candidates, scores, strict=True):
        summary = "\n".join(
            " ".join(units[i] for i in sorted(candidate) if lines[i] == line) for line in range(4)
        )
        assert found == pytest.approx(
            expected(summary, reference, ["rouge1", "rouge2", "rougeLsum"])
        )


@seeded
@given(units, text, st.integers(0, 7))
def test_oracle_equals_a_plain_search_on_rouge(units, reference, limit):
    reference += " word"
    chosen, best = [], 0.0
    for _ in range(limit):
        winner = None
        for unit in sorted(set(range(len(units))) - set(chosen)):
            scores = rouge("\n".join(units[i] for i in sorted([*chosen, unit])), reference)
            value = scores["rouge1"].f1 + scores["rouge2"].f1
            if value > best + 1e-9:
                winner, best = unit, value
        if winner is not None:
            chosen.append(winner)
    assert greedy_oracle(units, reference, limit) == sorted(chosen)


def test_oracle_takes_the_best_unit_of_a_round_not_the_first_that_helps():
    units = ["the dog", "the cats sat", "on a mat", "far away"]
    assert greedy_oracle(units, "the cat sat on a mat", 1) == [1]
    assert greedy_oracle(units, "the cat sat on a mat") == [1, 2]


def test_mean_f1_by_hand():
    scorer = UnitRouge(["the cats", "sat down", "far away"], "the cat sat\non the mat")
    assert scorer.mean_f1([[1, 0], [2], []]) == pytest.approx([(60 + 50 + 60) / 3, 0, 0])
    with pytest.raises(IndexError):
        scorer.mean_f1([[3]])


def test_bootstrap_is_seeded_and_near_the_normal_interval():
    values = np.random.default_rng(1).normal(40, 10, 400)
    (interval,) = bootstrap(values)
    assert interval.mean == pytest.approx(values.mean())
    assert interval.high - interval.low == pytest.approx(2 * 1.96 * values.std() / 20, rel=0.1)
    assert bootstrap(values) == [interval] != bootstrap(values, seed=1)


def test_pairing_finds_a_margin_far_smaller_than_the_spread():
    baseline = np.random.default_rng(1).normal(40, 10, (50, 2))
    better, same = paired_bootstrap(baseline + np.array([0.5, 0]), baseline)
    assert better == pytest.approx((0.5, 0.5, 0.5, 2 / 1001))
    assert same == (0, 0, 0, 1)


def test_signature_holds_the_callers_settings():
    assert signature(seed=3, lines="edu", sample=None).endswith(
        "|lines:edu|empty-reference:left-out|seed:3"
    )


def test_import_is_light():
    code = "import sys, eduvl.metrics; print({'nltk', 'scipy', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
