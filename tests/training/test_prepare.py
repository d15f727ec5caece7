import json
from dataclasses import fields

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eduvl import sample
from eduvl.discourse import load_segmenter, rejection_reason, segmenter_hash
from eduvl.document import Document
from eduvl.errors import UsageError
from eduvl.metrics import greedy_oracle
from eduvl.training import data, prepared
from eduvl.training.prepared import Labelling
from eduvl.training.recipe import Recipe


def stored(documents, labelling=Labelling()):  # noqa: B008
    rows = [prepared.row_of("id", document, "a reference", []) for document in documents]
    return pa.Table.from_pylist(rows, prepared.schema(labelling, segmenter_hash()))


def shards(folder):
    return sorted(map(str, folder.glob("prepared/*.parquet")))


@pytest.fixture
def prepare(eduvl, write_corpus, tmp_path):
    def run(name, rows, *options):
        corpus = write_corpus(tmp_path / f"{name}.jsonl", rows)
        assert eduvl("prepare", corpus, "--out", tmp_path / name, "--local", *options).status == 0
        return shards(tmp_path / name)

    return run


@given(st.text(max_size=60).filter(lambda text: not rejection_reason(text)))
def test_a_row_gives_back_its_document(text):
    (document,) = load_segmenter().segment([text + sample.ARTICLE.read_text()[:400] + text])
    again = prepared.document_of(stored([document]).to_pylist()[0])
    for field in fields(Document):
        np.testing.assert_array_equal(getattr(again, field.name), getattr(document, field.name))


def test_a_row_whose_words_were_cut_otherwise_still_opens():
    row = {
        "text": "Talks resumed today, he said.",
        "word_starts": [0, 6, 9, 14, 19, 21, 24, 28],  # "re" and "sumed"
        "tags": [7, 18, 18, 7, 12, 10, 18, 12],
        "sentences": [[0, 29]],
        "edus": [[0, 5], [6, 9], [9, 20], [21, 29]],
        "heads": [-1, 2, 0, 2],
        "links": [0, 1, 1, 2],
        "confidence": [0, 0, 0, 0.5],
    }
    document = prepared.document_of(row)
    assert document.texts("edu") == ["Talks", "resumed today,", "he said."]
    assert document.tags.tolist() == [7, 18, 7, 12, 10, 18, 12]
    assert document.heads.tolist() == [-1, -1, 1]


@pytest.mark.parametrize("unit", ["edu", "sentence"])
def test_it_writes_the_declared_schema_and_the_greedy_oracle(prepare, articles, tmp_path, unit):
    rows = [each | {"desk": "news"} for each in articles]
    (file,) = prepare("out", rows, "--unit", unit, "--oracle-size", 3, "--keep", "desk")
    table = pq.read_table(file)
    assert table.schema.types[:-1] == prepared.schema(Labelling(), "").types
    assert prepared.segmenter_of(table) == segmenter_hash()
    assert prepared.labelling_of(file) == Labelling(unit, 3)
    for row, article in zip(table.to_pylist(), articles, strict=True):
        assert (row["id"], row["text"], row["desk"]) == (article["id"], article["text"], "news")
        units = [row["text"][start:end] for start, end in row[f"{unit}s"]]
        assert row["oracle"] == greedy_oracle(units, article["summary"], 3)
    for document, reference, oracle in prepared.labelled(table, Labelling("edu", 5)):
        assert oracle == greedy_oracle(document.texts("edu"), reference, 5)
    assert 1 < json.loads((tmp_path / "out/report.json").read_text())["means"]["oracle"] <= 3


def test_records_that_cannot_be_labelled_are_rejected(eduvl, write_corpus, articles, tmp_path):
    bad = [{"text": "Words.", "summary": ""}, {"text": "?!", "summary": "Words."}]
    odd = {"text": "A lone \ud83d surrogate. It stays in place.", "summary": "It stays."}
    corpus = write_corpus(tmp_path / "in.jsonl", [articles[0], *bad, odd])
    assert eduvl("prepare", corpus, "--out", tmp_path / "out", "--local").status == 3
    report = json.loads((tmp_path / "out/report.json").read_text())
    assert report["counts"] == {"read": 4, "written": 2, "rejected": 2}
    assert report["reasons"]["no reference summary"] == 1


def test_a_corpus_with_no_references_is_refused_at_once(eduvl, write_corpus, tmp_path):
    corpus = write_corpus(tmp_path / "in.jsonl", [{"text": "Words.", "gist": "Words."}])
    ran = eduvl("prepare", corpus, "--out", tmp_path / "out", "--local")
    assert ran.status == 2
    assert "--reference-field" in ran.err
    assert not (tmp_path / "out").exists()


def test_another_segmenter_is_accepted_and_another_format_is_not(prepare, articles):
    (file,) = prepare("out", articles)
    table = pq.read_table(file)

    def split_with(metadata):
        pq.write_table(table.replace_schema_metadata(table.schema.metadata | metadata), file)
        return data.split([file], [], Recipe())

    assert split_with({b"eduvl.segmenter": b"0123456789ab"}).sizes == [22]
    with pytest.raises(UsageError, match="prepared format 2"):
        split_with({b"eduvl.prepared": b"2"})


def test_no_copy_of_a_validation_article_is_trained_on(prepare, articles):
    copies = [each | {"id": "copy", "text": " " + each["text"].lower()} for each in articles]
    training = prepare("train", articles + copies)

    def words(texts):
        return {text.lower().strip() for text in texts}

    for validation, size, overlap in (([], 2, 2), (prepare("held", articles[:5]), 3, 10)):
        split = data.split(training, validation, Recipe(validation_size=3))
        trained = words(text for each in split.training for text in each.read()["text"].to_pylist())
        assert len(split.validation.documents) == size
        assert split.overlap == overlap
        assert trained.isdisjoint(words(each.text for each in split.validation.documents))
    with pytest.raises(UsageError, match="no article is left"):
        data.split(training, training, Recipe())


def test_the_k_range_follows_the_oracles(prepare, articles):
    def k_range(name, rows):
        split = data.split(prepare(name, rows), [], Recipe())
        return data.k_range(split.training, Labelling(), "markers")

    short = k_range("short", [each | {"summary": each["text"][:25]} for each in articles])
    long = k_range("long", [each | {"summary": each["text"][:800]} for each in articles])
    assert short[0] == 1
    assert short[1] < long[0] < long[1]
