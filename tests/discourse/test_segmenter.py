import json
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eduvl.discourse import is_english, load_segmenter, rejection_reason
from eduvl.discourse.segmenter import BLOCK_WORDS, MAX_SENTENCE_WORDS, Segmenter, load_network
from eduvl.discourse.spelling import respell
from eduvl.discourse.words import scan
from eduvl.document import MAX_CHARS, Link, Segmented
from eduvl.runtime.torch_engine import TorchEngine
from eduvl.sample import ARTICLE, TRAIN
from eduvl.training.segmenter.gum import read_split
from eduvl.training.segmenter.scores import f1, score

CASES = Path(__file__).parents[1] / "cases" / "sentences.jsonl"
SAMPLE = [json.loads(line)["text"] for line in TRAIN.read_text().splitlines()]


def segment(article):
    return load_segmenter().segment([article])[0]


@pytest.mark.parametrize(
    "case", [*map(json.loads, CASES.read_text().splitlines())], ids=lambda case: case["id"]
)
def test_sentences_in_news(case):
    assert segment(case["text"]).texts("sentence") == case["sentences"]


def test_clauses_and_their_links():
    document = segment("The mill will close in May if talks with its lenders fail, the owner said.")
    assert document.texts("edu") == [
        "The mill will close in May",
        "if talks with its lenders fail,",
        "the owner said.",
    ]
    assert document.links.tolist() == [Link.ROOT, Link.CONDITION, Link.ATTRIBUTION]
    assert document.heads.tolist() == [-1, 0, 0]


@given(st.text(st.characters() | st.sampled_from(list(" .,\n\"'(Aa"))))
def test_units_partition_any_text(text):
    document = segment("a " + text)
    for spans in (document.sentences, document.edus):
        assert all(start < end for start, end in spans)
        assert all(one[1] <= other[0] for one, other in pairwise(spans))
        kept = "".join(document.text[start:end] for start, end in spans)
        assert [*filter(str.isalnum, kept)] == [*filter(str.isalnum, document.text)]
    assert set(document.sentence_starts) <= set(document.edu_starts)
    linked = document.heads >= 0
    owner = document.sentence_of_edu
    assert (owner[document.heads[linked]] == owner[linked]).all()
    assert set(owner[~linked]) == set(owner)


def test_tokenized_and_natural_text_give_the_same_words():
    natural, tokenized = (
        "“it wasn’t the mayor’s $5,” he said.",
        "`` it was n't the mayor 's $ 5 , '' he said .",
    )
    assert scan(natural).key.tolist() == scan(tokenized).key.tolist()
    spelled = {respell(text, scan(text))[0] for text in (natural, tokenized)}
    assert spelled == {"\"it wasn't the mayor's $5,\" he said."}


def test_given_cuts_are_kept():
    text = "The mill will close if talks fail. Unions meet on Friday."
    edus = [(0, 8), (9, 34), (35, 57)]
    assert segment(Segmented(text, edus=edus)).edus == edus
    assert segment(Segmented(text, sentences=[(0, 57)])).sentences == [(0, 57)]


def test_a_long_article_is_cut_as_its_parts_are():
    article = ARTICLE.read_text()
    copies = 2 * BLOCK_WORDS // len(scan(article).key)
    whole = segment("\n".join([article] * copies))
    assert whole.texts("sentence") == segment(article).texts("sentence") * copies


def test_text_that_is_no_prose_is_still_cut():
    document = segment("7, " * 2_000)
    assert np.diff(document.sentence_starts, append=4_000).max() <= MAX_SENTENCE_WORDS


def test_int8_graph_agrees_with_the_batched_plain_network():
    plain = Segmenter(TorchEngine(load_network()), "").segment(SAMPLE)
    pairs = zip(load_segmenter().segment(SAMPLE), plain, strict=True)
    assert f1((one.edu_starts, other.edu_starts) for one, other in pairs) > 99


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "empty"), (" \n", "empty"), ("?!…", "punctuation"), ("a" * (MAX_CHARS + 1), "limit")],
    ids=["empty", "blank", "marks", "long"],
)
def test_unusable_text_has_a_reason(text, cause):
    assert cause in rejection_reason(text)


@pytest.mark.parametrize(
    ("text", "english"),
    [
        ("Der Bundestag hat das Gesetz beschlossen. Es tritt im Mai in Kraft.", False),
        ("Le gouvernement a présenté une loi sur les retraites.", False),
        ("Правительство приняло новый закон.", False),
        ("政府今天通过了新的法律。", False),
        ("Louis van Gaal and Angel di Maria met in Los Angeles on Monday.", True),
        ("STORM CLOSES PORTS", True),
    ],
)
def test_language(text, english):
    assert is_english(segment(text)) == english


def test_scores_on_gum_dev(gum):
    scores = score(load_segmenter(), read_split(gum, "dev"))
    assert scores["edu_f1"] >= 92
    assert scores["link_accuracy"] >= 70


def test_training_leaves_out_restricted_genres(gum):
    assert len(read_split(gum, "train")) == 117
