import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from eduvl.corpus.formats import json_lines, json_scanner

ROWS = [{"id": "1", "text": "Café “one”."}, {"id": "2", "text": 'Two, ] } " \\'}]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)


def pairs(records):
    return [{"id": record.id, "text": record.text} for record in records]


@pytest.mark.parametrize("name", ["a.json", "a.JSONL", "a"])
@pytest.mark.parametrize(
    "content",
    [
        LINES,
        LINES.replace("\n", "\r\n\r\n"),
        LINES.replace("\n", "\r"),
        LINES.replace("\n", ""),
        *(LINES.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252")),
        json.dumps(ROWS),
        json.dumps(ROWS, indent=2).encode("utf-16"),
        "[\n" + LINES.replace("\n", ",\n") + "]",
        "".join(json.dumps(row, indent=2) for row in ROWS),
        json.dumps({"tags": [{"name": "x"}], "response": {"docs": ROWS}}),
        "".join(json.dumps({"page": 1, "articles": [row]}) + "\n" for row in ROWS),
    ],
    ids=lambda _: "",
)
def test_layouts_and_encodings_give_the_same_records(load, name, content):
    assert pairs(load(name, content)) == ROWS


@pytest.mark.parametrize(
    "value",
    [
        {name: {str(index): row[name] for index, row in enumerate(ROWS)} for name in ROWS[0]},
        {name: [row[name] for row in ROWS] for name in ROWS[0]},
        {"columns": ["id", "text"], "index": [0, 1], "data": [list(r.values()) for r in ROWS]},
        {row["id"]: {"text": row["text"]} for row in ROWS},
    ],
)
def test_tables_by_column_or_by_key(load, value):
    assert pairs(load("a.json", json.dumps(value))) == ROWS


@pytest.mark.parametrize("field", ["_source.words", "hits.hits._source.words"])
def test_a_nested_field_in_a_reply(load, field):
    reply = {"hits": {"hits": [{"_id": "a", "_source": {"words": "T"}}]}}
    assert pairs(load("a.json", json.dumps(reply), text=field)) == [{"id": "a", "text": "T"}]


def test_a_reply_without_results_has_no_records(load):
    assert load("a.json", '{"status": "ok", "articles": []}') == []


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(st.lists(st.text(st.sampled_from('\ud800\0\u2028\x85\r\n"\\[]{},é😀 ')), min_size=1))
def test_any_text_survives(load, texts):
    rows = [{"id": "1", "text": "x" + text} for text in texts]
    assert pairs(load("a.json", json.dumps(rows))) == rows
    encoded = (json.dumps(row, ensure_ascii="\ud800" in row["text"]) for row in rows)
    assert pairs(load("a.jsonl", "\n".join(encoded))) == rows


def test_a_bad_line_costs_only_itself(load, outline, monkeypatch):
    monkeypatch.setattr(json_lines, "MAX_RECORD_BYTES", 10_000)
    lines = [
        b'{"text": "cut',
        b'{"text": "A"}',
        b"",
        b"[1]",
        b"\x81\xff",
        b"[" * 5000,
        b"x" * 10**5,
    ]
    assert outline(load("a.jsonl", b"\n".join([*lines, b'{"text": "B", "n": NaN}']))) == [
        (1, "invalid JSON"),
        "A",
        (4, "not a JSON object"),
        (5, "unknown encoding"),
        (6, "invalid JSON"),
        (7, "too large"),
        "B",
    ]


def test_a_bad_element_costs_only_itself(load, outline):
    content = '[{"text": "A"}, {"text": oops}, null, {"text": "B"}, {"text": "cu'
    expected = ["A", (2, "invalid JSON"), (3, "not a JSON object"), "B", (5, "cut or damaged file")]
    assert outline(load("a.json", content)) == expected
    assert outline(load("a.json", '{"reply": {"articles": ' + content)) == expected


def test_comments_and_wrappers_cost_no_record(load, outline):
    content = '// one, two\n[{"text": "A"},\n# three\n{"text": "B"}] show({"text": "C"})'
    assert [item for item in outline(load("a.json", content)) if isinstance(item, str)] == [*"ABC"]


def test_an_error_page_is_not_taken_for_the_dump(load):
    (reject,) = load("a.jsonl", "<html><body><p>Access to this file is denied.</p></body></html>")
    assert "did a download fail?" in reject.reason


def test_a_reply_too_large_to_hold_is_streamed(load, monkeypatch):
    monkeypatch.setattr(json_scanner, "MAX_RECORD_BYTES", 100_000)
    rows = [{"id": str(number), "text": '\\"' * 333} for number in range(500)]
    reply = {"count": 500, "reply": {"docs": rows, "links": [{"next": None}]}, "more": ROWS}
    assert pairs(load("a.json", json.dumps(reply))) == rows + ROWS
