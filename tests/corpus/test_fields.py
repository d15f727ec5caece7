import io
import json
import subprocess
import sys
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from eduvl import UsageError, sample
from eduvl.corpus import Fields, check_fields, read
from eduvl.document import MAX_CHARS, Segmented


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def parquet(rows):
    stream = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(rows), stream)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("row", "fields"),
    [
        ({"article": "T", "highlights": "R", "id": "7"}, {}),
        ({"document": "T", "summary": "R", "id": "7"}, {}),
        ({"ups": 3, "documents": "T", "tldr": "R", "title": "x"}, {}),
        ({"text": "T", "headline": "R", "title": "x"}, {"reference": "headline"}),
        ({"Main Text": "T", "ABSTRACT": "R"}, {}),
        ({"text": "x", "a": {"B": "T"}, "summary": ["R"]}, {"text": "A.b"}),
        ({"a.b": "T", "c": [{"d": "R"}]}, {"text": "a.b", "reference": "c.0.d"}),
        ({"text": "T", "content": {"type": "x"}, "summary": "R"}, {}),
    ],
)
def test_text_and_reference_are_found(load, row, fields):
    for name, content in (("a.jsonl", lines(row)), ("a.parquet", parquet([row]))):
        (record,) = load(name, content, **fields)
        assert (record.text, record.reference) == ("T", "R")


@pytest.mark.parametrize(
    ("row", "fields", "message"),
    [
        ({"text": "a", "Body": "b", "url": "c"}, {}, "'text' or 'Body'.*--text-field.*Body, url"),
        ({"text": "a", "summary": "b", "abstract": "c"}, {}, "--reference-field"),
        ({"story": {"words": "a"}}, {}, "--text-field.*seen: story.words"),
        ({"text": "a", "url": "c"}, {"text": "txet"}, "'txet'.*seen: text, url"),
        ({"text": "a", "url": "c"}, {"keep": ["ulr"]}, "--keep names 'ulr'.*seen: text, url"),
        ({"text": "a"}, {"id": "key"}, "--id-field names 'key'"),
    ],
)
def test_unclear_fields_stop_the_work_with_advice(load, row, fields, message):
    for name, content in (("a.jsonl", lines(row, row)), ("a.parquet", parquet([row]))):
        with pytest.raises(UsageError, match=message):
            load(name, content, **fields)
        with pytest.raises(UsageError, match=message):
            check_fields([name], Fields(**fields))


def test_one_odd_record_is_only_a_reject(load, outline):
    rows = [{"title": "x"}, {"text": "A"}, {"text": None}, {"text": 5}, {"text": "B", "tag": "t"}]
    rows.append({"id": "big", "text": "x" * (MAX_CHARS + 1)})
    items = load("a.jsonl", lines(*rows), keep=["tag"])
    assert outline(items) == [
        (1, "no text field"),
        "A",
        (3, "empty text"),
        (4, "the text is not a string"),
        "B",
        (6, "too long"),
    ]
    assert [items[1].keep, items[4].keep, items[5].id] == [{"tag": None}, {"tag": "t"}, "big"]


def test_ids_and_kept_values_are_unchanged(load):
    values = ["007", 2**70 + 1, 0, None, 1.5]
    records = load("a.jsonl", lines(*({"id": v, "text": "T"} for v in values)), keep=["id"])
    assert [record.id for record in records] == ["007", str(2**70 + 1), "0", "a.jsonl:4", "1.5"]
    assert [record.keep["id"] for record in records] == values

    rows = [{"ID": 2**62 + 1, "text": "T", "day": date(2020, 1, 2)}, {"text": "T"}]
    first, second = load("a.parquet", parquet(rows), keep=["day"])
    assert (first.id, first.keep) == (str(2**62 + 1), {"day": date(2020, 1, 2)})
    assert (second.id, second.keep) == ("a.parquet:2", {"day": None})


def test_an_empty_reference_differs_from_none(load):
    records = load("a.jsonl", lines({"text": "T", "summary": None}, {"text": "T"}))
    assert [record.reference for record in records] == ["", None]


def test_text_that_we_put_together_is_marked_as_extracted(load):
    texts = [["One.", "Two."], "<p>One &amp; <b>all</b>.</p><p>Two.</p>", "Use <p> for this."]
    records = load("a.jsonl", lines(*({"text": text} for text in texts)))
    assert [(record.text, record.extracted) for record in records] == [
        ("One.\n\nTwo.", True),
        ("One & all.\n\nTwo.", True),
        ("Use <p> for this.", False),
    ]


def test_segmented_input(load, outline):
    text, edus = "He left because it rained. OK.", [(0, 7), (8, 26), (27, 30)]
    rows = [
        {"text": ["He left", " because it rained. ", "", "OK."]},
        {"text": [["He left", "because it rained."], ["OK."]]},
        {"text": text, "sentences": [[0, 26], [27, 30]]},
        {"text": text, "edus": [[0, 7], [5, 99]]},
        {"text": text},
    ]
    items = load("a.jsonl", lines(*rows), segmented=True)
    assert [item.article for item in items[:3]] == [
        Segmented(text, None, edus),
        Segmented(text, [(0, 26), (27, 30)], edus),
        Segmented(text, [(0, 26), (27, 30)], None),
    ]
    assert outline(items[3:]) == [(4, "bad segments"), (5, "no segments")]
    assert load("a.jsonl", lines(rows[2]))[0].article == text


def test_the_sample_has_references():
    records = list(read([sample.TRAIN, sample.VALIDATION]))
    assert len({record.id for record in records}) == 32
    assert all(2 <= len(record.reference.splitlines()) <= 4 for record in records)


def test_a_piped_text_imports_no_other_format():
    script = (
        "import sys; from eduvl.corpus import read; (record,) = read('-');"
        "heavy = {'boto3', 'pyarrow', 'lxml', 'trafilatura', 'feedparser'} & set(sys.modules);"
        "print(record.id, record.text, heavy)"
    )
    output = subprocess.check_output([sys.executable, "-c", script], input=b"Hello.")
    assert output.strip() == b"stdin Hello. set()"


@pytest.mark.parametrize(
    "markup",
    [
        "<!-- wp:paragraph -->\n<p>One.</p>\n<!-- /wp:paragraph -->",
        '<img src="a.jpg"><p>One.</p>',
        '<p>One.</p>\n<script async src="widgets.js"></script>\n',
    ],
)
def test_a_body_as_publishing_systems_export_it_is_stripped_of_markup(load, markup):
    (record,) = load("a.jsonl", lines({"text": markup}))
    assert (record.text, record.extracted) == ("One.", True)


def test_ids_that_pandas_stores_as_a_range_come_through(load):
    index = {"kind": "range", "name": "id", "start": 100, "stop": 104, "step": 2}
    table = pa.table(
        {"text": ["A", "B"]}, metadata={"pandas": json.dumps({"index_columns": [index]})}
    )
    stream = io.BytesIO()
    pq.write_table(table, stream, row_group_size=1)
    assert [record.id for record in load("a.parquet", stream.getvalue())] == ["100", "102"]
