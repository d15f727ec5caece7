import ipaddress
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import mean

import pyarrow.parquet as pq
import pytest
from rouge_score.rouge_scorer import RougeScorer

from eduvl import storage
from eduvl.sample import SAMPLE, TRAIN

ROOT = Path(__file__).parents[2]
ARTICLES = [json.loads(line) for line in SAMPLE.read_text().splitlines()]


def rows_of(out):
    rows = pq.read_table(out / "summaries").to_pylist()
    return [{name: value for name, value in row.items() if value is not None} for row in rows]


def report_of(out):
    return json.loads(storage.read_bytes(f"{out}/report.json"))


def test_the_job_writes_what_print_mode_prints(eduvl, jsonl, tmp_path):
    odd = {"id": "\ud800", "text": "The \udc00 mayor resigned\0 today.", "summary": "\ud800 mayor"}
    page = {"id": "page", "text": "<p>The river rose by two metres overnight.</p>"}
    dump = jsonl(*ARTICLES, odd, page, {"text": "?"})
    options = ["--max-chars", "120,300", "--keep", "summary", "--max-reject-rate", 0]
    *printed, rejected = eduvl("summarize", dump, "--json", *options).rows
    assert printed[-1]["text"] == "The river rose by two metres overnight."

    run = eduvl("summarize", dump, "--out", tmp_path / "a", "--local", *options)
    assert (run.status, run.out) == (3, "")
    assert rows_of(tmp_path / "a") == [
        {name: value for name, value in row.items() if value is not None} for row in printed
    ]
    assert (tmp_path / "a/_SUCCESS").exists()
    [reject] = map(json.loads, next((tmp_path / "a/rejected").iterdir()).read_text().splitlines())
    assert (reject["position"], reject["reason"]) == (len(printed) + 1, rejected["reason"])

    eduvl("summarize", dump, "--out", tmp_path / "b", "--local", "--format", "jsonl", *options)
    shards = sorted((tmp_path / "b/summaries").iterdir())
    assert [json.loads(x) for shard in shards for x in shard.read_text().splitlines()] == printed


def test_a_job_of_an_earlier_bundled_model_goes_on(eduvl, earlier_fast, tmp_path):
    dump, out = tmp_path / "dump", tmp_path / "out"
    dump.mkdir()
    shutil.copy(SAMPLE, dump / "a.jsonl")
    command = ["summarize", dump, "--out", out, "--local"]
    eduvl(*command)
    manifest, first = out / "_job/job.json", rows_of(out)
    stored = manifest.read_text()

    manifest.write_text(stored.replace(first[0]["model"], "fast@0123456789ab"))
    assert "model was" in eduvl(*command).err
    manifest.write_text(stored.replace(first[0]["model"], earlier_fast))
    (out / "report.html").write_text("The earlier release's report.")
    assert eduvl(*command).status == 0
    assert (out / "report.html").read_text() == "The earlier release's report."

    shutil.copy(TRAIN, dump / "b.jsonl")
    assert "earlier release" in eduvl(*command).err
    assert rows_of(out)[: len(first)] == first
    assert report_of(out)["counts"]["written"] == len(rows_of(out)) > len(first)


def test_the_report_agrees_with_the_rows(eduvl, jsonl, tmp_path):
    dump = jsonl(*(article | {"desk": n % 2} for n, article in enumerate(ARTICLES)))
    command = ["summarize", dump, "--out", tmp_path / "a", "--local", "--report-by", "desk"]
    assert eduvl(*command).status == 0
    rows, report = rows_of(tmp_path / "a"), report_of(tmp_path / "a")
    assert "desk" not in rows[0]
    assert report["counts"] == {"read": len(rows), "written": len(rows), "rejected": 0}
    scorer = RougeScorer(["rouge1", "rouge2", "rougeLsum"], use_stemmer=True)
    scores = [scorer.score(a["summary"], r["summary"]) for a, r in zip(ARTICLES, rows, strict=True)]
    for metric in scorer.rouge_types:
        expected = 100 * mean(score[metric].fmeasure for score in scores)
        assert report["rouge"]["model"][metric]["f1"] == pytest.approx(expected, abs=1e-3)
    assert [group["value"] for group in report["breakdown"]["groups"]] == ["0", "1"]
    assert report["timings"]["stages"].keys() >= {"read", "segment", "score", "select", "write"}
    assert (report["alerts"], report["drift"]) == ([], None)

    def stamps():
        return {file: file.stat().st_mtime_ns for file in tmp_path.rglob("*.*")}

    before = stamps()
    assert eduvl(*command).status == 0
    assert stamps() == before
    refused = eduvl(*command, "--max-words", 20)
    assert (refused.status, stamps()) == (2, before)
    assert "max_words was null and is now 20" in refused.err

    eduvl(
        "summarize",
        dump,
        "--out",
        tmp_path / "b",
        "--local",
        "--max-words",
        15,
        "--compare-to",
        tmp_path / "a",
    )
    assert any("Words in a summary" in alert for alert in report_of(tmp_path / "b")["alerts"])


def test_a_dry_run_writes_nothing(eduvl, tmp_path):
    run = eduvl("summarize", SAMPLE, "--out", tmp_path / "out", "--local", "--dry-run")
    assert run.status == 0
    assert re.search(rf"about {len(ARTICLES)}\b.*Estimated time: \d+ s", run.out)
    assert not list(tmp_path.iterdir())


def test_real_pages_give_summaries_from_their_bodies(eduvl, data_dir, tmp_path):
    folder = data_dir / "dumps/html"
    assert eduvl("summarize", folder / "*.html*", "--out", tmp_path, "--local").status == 0
    truth = json.loads((folder / "ground-truth.json").read_text())
    rows = rows_of(tmp_path)
    assert len(rows) == 30
    for row in rows:
        body = set(re.findall(r"\w+", truth[Path(row["id"]).name]["articleBody"]))
        words = [
            w for start, end in row["spans"] for w in re.findall(r"\w+", row["text"][start:end])
        ]
        assert mean(word in body for word in words) > 0.9, row["id"]


def submit(cluster, *arguments):
    ray = Path(sys.executable).with_name("ray")
    command = [ray, "job", "submit", "--address", cluster.job_server, *arguments]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=400)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


def test_submitted_in_the_checkout_from_s3_to_s3(ray_cluster, data_dir, s3):
    storage.upload_file(data_dir / "cnndm/test/cased.jsonl.gz", f"{s3}/dump/night.jsonl.gz")
    job = ["jobs/summarize.py", f"{s3}/dump", "--out", f"{s3}/out", "--workers", "2"]
    log = submit(ray_cluster, "--", sys.executable, *job)
    report = report_of(f"{s3}/out")
    assert report["counts"] == {"read": 406, "written": 406, "rejected": 0}
    assert report["rouge"]["lead3"]["rouge1"]["f1"] == pytest.approx(39.4, abs=1)
    written = b"".join(map(storage.read_bytes, storage.walk(f"{s3}/out"))).decode("latin-1")
    for secret in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "RAY_AUTH_TOKEN"):
        assert os.environ[secret] not in log + written


def test_submitted_with_a_working_dir_and_no_arguments(ray_cluster):
    log = submit(ray_cluster, "--working-dir", ".", "--", sys.executable, "jobs/summarize.py")
    assert f"{len(ARTICLES)} written, 0 rejected" in log
    assert re.search(r"results are in \S+/_ray_pkg_\w+/runs/summarize", log)


def test_ray_started_by_the_job_stays_on_loopback_and_out_of_the_home_folder(tmp_path, need):
    """In a network namespace with only loopback, so that a failure reaches nobody."""
    need(all(map(shutil.which, ("strace", "unshare", "ip"))), "strace, unshare or ip is missing")
    isolate = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]
    need(subprocess.run([*isolate, "true"]).returncode == 0, "no right to make a network namespace")
    home, trace = tmp_path / "home", tmp_path / "trace"
    home.mkdir()
    bare = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("RAY_", "AWS_", "HF_"))
    }
    bare.setdefault("XDG_CACHE_HOME", str(Path.home() / ".cache"))
    strace = [
        "strace",
        "-f",
        "--seccomp-bpf",
        "-qq",
        "-o",
        trace,
        "-e",
        "trace=connect,bind,sendto,sendmsg,sendmmsg",
    ]
    job = [sys.executable, ROOT / "jobs/summarize.py", TRAIN, "--out", "out", "--workers", "1"]
    done = subprocess.run(
        [*isolate, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *strace, *job],
        cwd=tmp_path,
        env=bare | {"HOME": str(home)},
        capture_output=True,
        text=True,
        timeout=400,
    )
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    assert "logging.cc" not in done.stderr
    assert (tmp_path / "out/_SUCCESS").exists()
    assert not list(home.iterdir())
    found = re.findall(r'(?:inet_addr\(|AF_INET6, )"([^"]+)"', trace.read_text())
    addresses = {ipaddress.ip_address(text.removeprefix("::ffff:")) for text in found}
    assert addresses
    assert all(address.is_loopback for address in addresses), addresses
