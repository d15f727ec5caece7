import gc
import json
import weakref

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eduvl import UsageError
from eduvl.document import MAX_CHARS
from eduvl.model.first_pass import MAX_WORDS
from eduvl.model.trainable import Model
from eduvl.sample import ARTICLE, TRAIN
from eduvl.summarizer import Summarizer
from eduvl.summary import SummaryOptions

SAMPLE = [json.loads(line)["text"] for line in TRAIN.read_text().splitlines()]
PIECES = [
    "The mayor",
    "said",
    "resigned",
    ", which was old,",
    " if it rains",
    ".",
    "“",
    "”",
    '"',
    "'",
    "(",
    ")",
    " ",
    "\n",
    " -- ",
    "``",
    "ß",
    "ǆ",
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(st.characters(), max_size=4), max_size=40).map(
    " ".join
)


def letters(text):
    return "".join(filter(str.isalnum, text)).casefold()


@given(
    TEXTS | st.text(), st.sampled_from(["readable", "raw"]), st.integers(1, 120), st.integers(1, 20)
)
def test_spans_slice_back_and_budgets_hold(fast, text, style, chars, words):
    (result,) = fast.summarize([text], style=style, max_chars=[chars, 10_000], max_words=words)
    if result.status == "rejected":
        assert not letters(text)
        return
    for each in result.by_budget:
        assert len(each.summary) <= each.max_chars
        assert len(each.summary.split()) <= words
        edges = [edge for span in each.spans for edge in span]
        assert edges == sorted(edges)
        assert letters("".join(text[a:b] for a, b in each.spans)) == letters(each.summary)


@pytest.mark.parametrize("text", ["Hello", "It rained.", "Storm closes ports"])
def test_a_very_short_text_is_its_own_summary(fast, text):
    assert fast.summarize([text])[0].summary == text


@pytest.mark.parametrize(
    "form", [str.upper, str.lower, lambda text: text.replace(".", "").replace(",", "")]
)
def test_any_form_of_an_article_gives_a_summary_in_that_form(fast, form):
    text = form(ARTICLE.read_text())
    (result,) = fast.summarize([text])
    assert result.status == "ok"
    assert 15 < len(result.summary.split()) < 120
    assert set(result.summary.replace(".", " ").split()[1:4]) <= set(text.replace(".", " ").split())


def test_bad_texts_cost_only_themselves(fast):
    odd = "The parser read </s> and [SEP] \ud800 as text\0 on\u2028Monday 😀."
    results = fast.summarize(
        ["", None, odd, "x" * (MAX_CHARS + 1), SAMPLE[0]], ids=["007", *"abcd"]
    )
    assert [each.status for each in results] == ["rejected", "rejected", "ok", "rejected", "ok"]
    assert results[0].id == "007"
    assert "</s> and [SEP]" in results[2].summary


@pytest.mark.parametrize("style", ["readable", "raw"])
@pytest.mark.parametrize("sentence", ["The ferry sank off Lorne on Monday.", "Prices rose."])
def test_a_repeated_sentence_comes_once(fast, style, sentence):
    assert fast.summarize([f"{sentence} " * 300], style=style)[0].summary == sentence


@pytest.mark.parametrize("run", [".", "7", "(", "()", '" ', "word "])
def test_long_runs_are_survived(fast, run):
    (result,) = fast.summarize(["The ferry sank on Monday. " + run * 20_000])
    assert result.summary.startswith("The ferry sank on Monday.")


def test_the_end_of_a_long_feature_can_be_selected(fast):
    fact = "Halden Steel will close its Brayport mill and cut 900 jobs, the company said on Monday."
    text = "The morning was quiet. Nothing much had changed.\n" * 1_000 + fact
    assert "Halden Steel will close" in fast.summarize([text])[0].summary


def test_the_model_reads_from_all_over_a_long_article(fast):
    (outcome,) = fast.run(["\n".join(SAMPLE)], ["0"], SummaryOptions())
    assert len(outcome.document.tags) > MAX_WORDS
    assert all(outcome.scores[start:][:40].any() for start in range(0, len(outcome.scores), 100))


def test_other_languages_get_their_leading_sentences(fast):
    sentences = [
        "Der Rat hat das Gesetz beschlossen.",
        "Es gilt ab Mai.",
        "Die Stadt ist dafür.",
        "Mehr nicht.",
    ]
    (result,) = fast.summarize([" ".join(sentences)])
    assert (result.status, result.summary.splitlines()) == ("fallback", sentences[:3])


def test_nothing_fits(fast):
    (result,) = fast.summarize(SAMPLE[:1], max_chars=5)
    assert (result.status, result.summary, result.spans) == ("no_fit", "", [])


def test_several_budgets_equal_separate_calls(fast):
    (together,) = fast.summarize(SAMPLE[:1], max_chars=[300, 100, 200])
    apart = [fast.summarize(SAMPLE[:1], max_chars=chars)[0].summary for chars in (100, 200, 300)]
    assert [each.summary for each in together.by_budget] == apart
    assert together.summary == apart[-1]


def test_sentence_units_are_whole_sentences(fast):
    for outcome in fast.run(SAMPLE, SAMPLE, SummaryOptions("raw", "sentence")):
        assert set(outcome.summary.spans) <= set(outcome.document.sentences)


def test_a_summary_does_not_depend_on_its_batch(fast):
    alone = [fast.summarize([text])[0].summary for text in SAMPLE]
    assert [each.summary for each in fast.summarize(SAMPLE)] == alone


def test_a_stream_holds_one_batch_at_a_time(fast, monkeypatch):
    whole = fast.summarize(SAMPLE[:4], ids=SAMPLE[:4])
    monkeypatch.setattr("eduvl.summarizer.BATCH_CHARS", 1)
    summaries, documents = [], weakref.WeakValueDictionary()
    for outcome in fast.stream(SAMPLE[:4], SAMPLE[:4], SummaryOptions()):
        summaries.append(outcome.summary)
        documents[len(summaries)] = outcome.document
        gc.collect()
        assert list(documents) == [len(summaries)]
    assert summaries == whole


def test_int8_graph_agrees_with_the_batched_plain_network(fast):
    documents = fast.segmenter.segment(SAMPLE)
    plain = Summarizer.from_model(Model.load("fast")).appraise(documents)
    for one, other in zip(fast.appraise(documents), plain, strict=True):
        assert one.scores == pytest.approx(other.scores, abs=0.04)


@pytest.mark.parametrize(
    "options", [{"max_chars": 0}, {"max_words": 1.5}, {"style": "short"}, {"ids": []}]
)
def test_wrong_options_are_refused(fast, options):
    with pytest.raises(UsageError):
        fast.summarize(["Text."], **options)
