"""The Ray job against plain processes on the same cores, and its memory as the input grows.

    python benchmarks/job.py speed CORPUS --articles 4000
    python benchmarks/job.py memory CORPUS --articles 10000 100000
    python benchmarks/job.py memory CORPUS --articles 3000 --largest-shards --join 8

The job's input is one .jsonl.gz, the kind that is hardest to share out. CORPUS is repeated as
needed, each copy with its own last line so that none is summarized as a duplicate.
"""

import argparse
import gzip
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import psutil
import pyarrow.parquet as pq

from eduvl import corpus
from eduvl.pipeline.job import run_job
from eduvl.pipeline.runner import LocalRunner
from eduvl.pipeline.summarize import Reporting, summarize_job
from eduvl.summary import SummaryOptions

WARM_UP = 0.2
"""Steady state runs from this share of the articles to the last shard."""

WITH_LARGEST_SHARDS = """
import runpy
from eduvl.pipeline import plan
plan.MIN_SHARD_BYTES = plan.MAX_SHARD_BYTES
runpy.run_module("eduvl", run_name="__main__")
"""


def write_dump(
    source: str, file: Path, count: int, first: int = 0, step: int = 1, join: int = 1
) -> Path:
    texts = cycle(item.text for item in corpus.read(source) if isinstance(item, corpus.Record))
    with gzip.open(file, "wt", compresslevel=1) as dump:
        joined = map("\n\n".join, zip(*[texts] * join, strict=True))
        for number, text in islice(enumerate(joined), first, count, step):
            print(json.dumps({"id": number, "text": f"{text}\nStory {number}."}), file=dump)
    return file


def start_ray_job(dump: Path, out: Path, model: str, largest_shards: bool = False) -> psutil.Popen:
    program = ["-c", WITH_LARGEST_SHARDS] if largest_shards else ["-m", "eduvl"]
    options = ["--out", out, "--model", model, "--device", "cpu"]
    return psutil.Popen([sys.executable, *program, "summarize", dump, *options])


def plain_job(dump: Path, out: Path, model: str) -> None:
    job = summarize_job(
        [str(dump)], str(out), corpus.Fields(), model, SummaryOptions(), Reporting(1)
    )
    run_job(job, LocalRunner("cpu", threads=1))


def steady_rate(folder: Path, articles: int) -> float:
    shards = sorted(
        (file.stat().st_mtime, pq.read_metadata(file).num_rows)
        for file in folder.rglob("part-*.parquet")
    )
    done = 0
    for index, (began, rows) in enumerate(shards[:-1]):
        done += rows
        if done >= WARM_UP * articles:
            return sum(rows for _, rows in shards[index + 1 :]) / (shards[-1][0] - began)
    raise SystemExit("too few shards finished to tell a steady state")


def speed(source: str, articles: int, model: str, scratch: Path) -> None:
    from eduvl.cluster.session import usable_cores

    cores = usable_cores()
    os.environ["OMP_NUM_THREADS"] = "1"  # as Ray sets it for its workers
    plain = [
        multiprocessing.get_context("spawn").Process(
            target=plain_job,
            args=(
                write_dump(source, scratch / f"{core}.jsonl.gz", articles, core, cores),
                scratch / "plain" / str(core),
                model,
            ),
        )
        for core in range(cores)
    ]
    dump = write_dump(source, scratch / "all.jsonl.gz", articles)

    began = time.perf_counter()
    for process in plain:
        process.start()
    for process in plain:
        process.join()
    between = time.perf_counter()
    if (
        any(process.exitcode for process in plain)
        or start_ray_job(dump, scratch / "ray", model).wait()
    ):
        raise SystemExit("a job failed")
    walls = {"plain": between - began, "ray": time.perf_counter() - between}

    rates = {name: steady_rate(scratch / name, articles) for name in walls}
    print(f"{articles:,} articles on {cores} cores")
    for name, rate in rates.items():
        print(f"  {name:5}  {rate:7.1f} articles/s steady  {walls[name]:7.1f} s in all")
    print(f"  Ray reaches {rates['ray'] / rates['plain']:.1%} of one process per core")


def object_store_pages(process: psutil.Process) -> int:
    """RSS counts the pages of Ray's one shared store in every process that has read them."""
    return sum(each.rss for each in process.memory_maps() if "plasma" in each.path)


def memory(
    source: str, articles: int, model: str, scratch: Path, join: int, largest_shards: bool
) -> None:
    dump = write_dump(source, scratch / "all.jsonl.gz", articles, join=join)
    job = start_ray_job(dump, scratch / "ray", model, largest_shards)
    peaks: Counter[str] = Counter()
    while job.poll() is None:
        now: Counter[str] = Counter()
        with suppress(psutil.NoSuchProcess):  # one ended during the sample; the next will do
            for process in (job, *job.children(recursive=True)):
                used = process.memory_full_info()
                now["all processes (PSS)"] += used.pss
                if process is job:
                    now["driver (RSS)"] = used.rss
                elif "StageActor" in " ".join(process.cmdline()):
                    own = used.rss - object_store_pages(process)
                    now |= {"largest worker (RSS)": used.rss, "without the object store": own}
        peaks |= now
        time.sleep(2)
    if job.returncode:
        raise subprocess.CalledProcessError(job.returncode, job.args)
    shown = ", ".join(f"{name} {size >> 20:,} MiB" for name, size in peaks.items())
    print(f"{articles:,} articles, peak: {shown}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("measure", choices=("speed", "memory"))
    parser.add_argument("corpus")
    parser.add_argument("--articles", type=int, nargs="+", help="one run for each size")
    parser.add_argument("--model", default="fast")
    parser.add_argument("--join", type=int, default=1, help="memory: make one article of this many")
    parser.add_argument(
        "--largest-shards", action="store_true", help="memory: cut as for the largest inputs"
    )
    given = parser.parse_args()
    peaks = partial(memory, join=given.join, largest_shards=given.largest_shards)
    measure, sizes = (speed, [4000]) if given.measure == "speed" else (peaks, [10_000, 100_000])
    for articles in given.articles or sizes:
        with tempfile.TemporaryDirectory() as scratch:
            measure(given.corpus, articles, given.model, Path(scratch))


if __name__ == "__main__":
    main()
