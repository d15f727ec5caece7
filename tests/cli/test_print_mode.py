import json
import re
import subprocess
import sys

import pytest

import eduvl as api
from eduvl.sample import ARTICLE, SAMPLE

TEXT = ARTICLE.read_text()
ESCAPES = "The [bold]mayor[/bold] \x1b]0;title\x07 closed the \x9b31m bridge \ud800 on Monday."
COMMAND = [sys.executable, "-m", "eduvl"]


def imported(*arguments):
    log = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "eduvl", *arguments],
        capture_output=True,
        text=True,
        check=True,
    ).stderr
    return {line.rpartition("|")[2].strip() for line in log.splitlines()}


def test_commands_import_only_what_they_need(tmp_path):
    assert imported("--help").isdisjoint({"numpy", "pydantic", "rich", "pyarrow"})
    job = imported("summarize", ARTICLE, "--out", tmp_path, "--local", "--device", "cpu")
    assert "pyarrow" in job
    assert "ray" not in job
    printing = imported("summarize", ARTICLE, "--device", "cpu")
    assert printing.isdisjoint({"torch", "ray", "pyarrow", "boto3", "lxml"})


def test_one_article_prints_just_its_summary(eduvl):
    [expected] = api.load().summarize([TEXT], max_chars=300)
    assert eduvl("summarize", ARTICLE, "--max-chars", 300) == (0, expected.summary + "\n", "")


def test_json_is_in_input_order_with_rejects_in_place(eduvl, jsonl):
    dump = jsonl(
        {"id": "007", "text": TEXT, "status": "draft", "views": 3},
        "{broken",
        {"id": "dots", "text": "..."},
        {"id": "short", "text": "Rain fell."},
    )
    run = eduvl("summarize", dump, "--json", "--keep", "status,views", "--max-chars", "300,150")
    first, broken, dots, short = run.rows
    [expected] = api.load().summarize([TEXT], ids=["007"], max_chars=[150, 300])
    kept = {"input_status": "draft", "views": 3}
    assert first == json.loads(json.dumps(expected.to_dict())) | kept
    for row in (broken, dots):
        assert (row["status"], row["summary"], row["model"]) == ("rejected", "", first["model"])
    assert (dots["id"], short["summary"]) == ("dots", "Rain fell.")
    assert "punctuation" in dots["reason"]
    assert run.status == 3
    assert eduvl("summarize", dump, "--max-reject-rate", 0.5).status == 0


@pytest.mark.parametrize("command", [["summarize"], ["summarize", "--explain"], ["segment"]])
def test_text_is_never_markup_or_an_escape(eduvl, jsonl, command):
    dump = jsonl({"id": ESCAPES, "text": ESCAPES}, {"id": "b", "text": ""}, name="\x1b[2J.jsonl")
    run = eduvl(*command, dump)
    assert run.out.count("[bold]mayor") >= 2
    assert not re.search("[\x1b\x07\x9b\ud800]", run.out + run.err)
    assert ".jsonl:2: empty text" in run.err


def test_explain_shows_every_unit_and_marks_what_was_kept(eduvl, monkeypatch):
    monkeypatch.setenv("COLUMNS", "1000")
    [summary] = eduvl("summarize", ARTICLE, "--json").rows
    units = re.findall(
        r"^([+ ]) ([01]\.\d\d) [¶ ] (.+)$", eduvl("summarize", ARTICLE, "--explain").out, re.M
    )
    assert "".join(words for _, _, words in units).replace(" ", "") == "".join(TEXT.split())
    kept = " ".join(words for sign, _, words in units if sign == "+")
    spans = " ".join(TEXT[start:end] for start, end in summary["spans"])
    assert re.findall(r"\w+", kept) == re.findall(r"\w+", spans)
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert "\x1b[1;32m+ " in eduvl("summarize", ARTICLE, "--explain").out


def test_segment(eduvl, jsonl):
    text = "The bridge closed because the river rose. Nobody was hurt."
    dump = jsonl({"id": 1, "text": text}, {"id": 2, "text": "!!"})
    good, bad = eduvl("segment", dump, "--json").rows
    assert (good["id"], good["sentences"]) == ("1", [[0, 41], [42, 58]])
    assert {start for start, _ in good["edus"]} >= {0, 42}
    assert (bad["status"], bad["edus"]) == ("rejected", [])
    given = jsonl(
        {"text": text, "sentences": [[0, 41], [42, 58]], "edus": [[0, 10], [11, 41], [42, 58]]}
    )
    assert eduvl("segment", given, "--segmented").out == (
        "The bridge | closed because the river rose.\nNobody was hurt.\n"
    )


def test_standard_input_is_answered_as_it_comes_and_a_closed_pipe_is_quiet():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    line = json.dumps({"text": "Rain fell on the town.", "padding": "x" * 2000}).encode() + b"\n"
    with subprocess.Popen([*COMMAND, "summarize", "-", "--json"], **pipes) as process:
        process.stdin.write(line * 100)
        process.stdin.flush()
        rows = [json.loads(process.stdout.readline()) for _ in range(64)]
        process.stdout.close()
        process.stdin.close()
        assert process.stderr.read() == b""
    assert {row["summary"] for row in rows} == {"Rain fell on the town."}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere.txt"], "nowhere.txt"),
        ([SAMPLE, "--max-chars", "ten"], "--max-chars"),
        ([SAMPLE, "--max-chars", "0"], "above 0"),
        ([SAMPLE, "--style", "short"], "--style"),
        ([SAMPLE, "--model", "nowhere"], "not a model"),
        ([SAMPLE, "--text-field", "story"], "Fields seen: id, text, summary"),
        ([SAMPLE, "--dry-run"], "add --out"),
        ([SAMPLE, "--out", ""], "empty"),
        ([SAMPLE, "--out", "out", "--json"], "--format jsonl"),
        ([SAMPLE, "--out", "out", "--report-by", "desk"], "--report-by names 'desk'"),
        ([SAMPLE, "--out", "out", "--compare-to", SAMPLE], "not the report.json"),
        ([SAMPLE, "--out", "out", "--local", "--workers", "2"], "--local"),
        (["-", "--out", "out"], "standard input"),
    ],
)
def test_wrong_usage_is_named(eduvl, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    run = eduvl("summarize", *arguments)
    assert (run.status, run.out) == (2, "")
    assert message in run.err
    assert not list(tmp_path.iterdir())
