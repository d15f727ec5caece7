"""Real DeepSpeed on two CPU workers of the shared cluster, with the real S3 server."""

import gzip
import json
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import psutil
import pytest

from eduvl import storage
from eduvl.training.checkpoints import Checkpoints
from eduvl.training.folder import RunFolder

CHECKOUT = Path(__file__).parents[2]
STEPS = 60


@contextmanager
def running(*arguments):
    driver = subprocess.Popen([sys.executable, CHECKOUT / "jobs/train.py", *map(str, arguments)])
    try:
        yield driver
    finally:
        driver.kill()
        driver.wait()


def wait_for_step(driver, out, step):
    deadline = time.monotonic() + 600
    while (reached := Checkpoints(RunFolder(out)).progress().step) < step:
        assert driver.poll() is None, "the job ended first"
        assert time.monotonic() < deadline
        time.sleep(0.3)
    return reached


def train_workers():
    """Those of this test's own cluster."""
    children = psutil.Process().children(recursive=True)
    return [each for each in children if each.name().startswith("ray::RayTrainW")]


def test_from_s3_to_s3_while_a_worker_and_then_the_driver_are_killed(
    on_ray, s3, data_dir, eduvl, write_corpus, tiny_model, curve, tmp_path
):
    with gzip.open(data_dir / "cnndm/train/cnn-cased.jsonl.gz", "rt", encoding="utf-8") as lines:
        write_corpus(f"{s3}/raw/news.jsonl", map(json.loads, islice(lines, 75)))
    assert eduvl("prepare", f"{s3}/raw", "--out", f"{s3}/ready", "--workers", 2).status == 0
    assert len({file.size for file in storage.walk(f"{s3}/ready/prepared")}) > 1  # uneven shards

    # Five articles are three passes, so one of two workers has a pass with nothing to learn from.
    recipe = "--train", f"{s3}/ready", "--from", tiny_model, "--batch-size", 5, "--dropout"
    recipe += "--max-steps", STEPS, "--validate-every", STEPS // 2, "--device", "cpu"
    out = f"{s3}/model"
    on_cluster = *recipe, "--out", out, "--checkpoint-every", 4
    with running(*on_cluster, "--workers", 2, "--zero-stage", 3) as driver:
        reached = wait_for_step(driver, out, 4)
        workers = train_workers()
        assert len(workers) == 2
        workers[-1].kill()
        wait_for_step(driver, out, reached + 8)
    assert storage.stat(f"{out}/config.json") is None
    assert eduvl("train", *on_cluster, "--workers", 1, "--zero-stage", 2).status == 0

    assert eduvl("train", *recipe, "--out", tmp_path / "unbroken", "--local").status == 0
    assert list(curve(out)) == list(range(1, STEPS + 1))
    assert curve(out) == pytest.approx(curve(tmp_path / "unbroken"), rel=2e-3)

    night = "--model", out, "--out", f"{s3}/night", "--workers", 1
    assert eduvl("summarize", f"{s3}/raw", *night).status == 0
    report = json.loads(storage.read_bytes(f"{s3}/night/report.json"))
    assert report["counts"] == {"read": 75, "written": 75, "rejected": 0}


def submit(cluster, *arguments):
    ray = Path(sys.executable).with_name("ray")
    command = [ray, "job", "submit", "--address", cluster.job_server, *map(str, arguments)]
    return subprocess.run(command, cwd=CHECKOUT, stdout=subprocess.PIPE, text=True, check=True)


def test_the_jobs_run_with_no_arguments_from_an_uploaded_checkout(ray_cluster):
    both = f"{sys.executable} jobs/prepare.py && {sys.executable} jobs/train.py"
    printed = submit(ray_cluster, "--working-dir", ".", "--", "sh", "-c", both).stdout
    assert "24 written" in printed
    assert "| starting model |" in printed
