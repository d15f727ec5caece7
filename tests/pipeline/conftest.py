import gzip
import io
import json
import random
import runpy
import subprocess
import sys
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from eduvl import storage
from eduvl.pipeline.job import run_job
from eduvl.pipeline.runner import LocalRunner
from eduvl.pipeline.stage import Job

SCRIPT = Path(__file__).with_name("echo_job.py")
Echo = runpy.run_path(str(SCRIPT))["Echo"]


class Place:
    """An input folder and a job's folder, on a disk or on S3."""

    def __init__(self, root):
        self.input, self.out = f"{root}/dump", f"{root}/out"
        self.drivers = []

    def put(self, name, lines):
        text = "".join(f"{line if isinstance(line, str) else json.dumps(line)}\n" for line in lines)
        content = gzip.compress(text.encode()) if name.endswith(".gz") else text.encode()
        storage.write_bytes(f"{self.input}/{name}", content)

    def put_articles(self, name, count, extra=lambda number: {}):
        """In a small input, thirty articles fill a shard. Returns their ids."""
        ids = [f"{name}-{number:04d}" for number in range(count)]
        text = random.Random(0).randbytes
        self.put(
            name, ({"id": id, "text": text(2000).hex(), **extra(n)} for n, id in enumerate(ids))
        )
        return ids

    def job(self, flavour="plain", **options):
        return Job(Echo(flavour), (self.input,), self.out, **options)

    def run(self, runner=None, **options):
        return run_job(self.job(**options), runner or LocalRunner())

    def spawn(self, where, pause):
        command = [sys.executable, SCRIPT, self.input, self.out, where, str(pause)]
        self.drivers.append(subprocess.Popen(command))
        return self.drivers[-1]

    def wait_for(self, condition, timeout=240):
        deadline = time.monotonic() + timeout
        while not condition():
            assert self.drivers[-1].poll() is None, "the job ended first"
            assert time.monotonic() < deadline
            time.sleep(0.05)

    def files(self, below=""):
        found = storage.walk(f"{self.out}/{below}".rstrip("/"))
        return {storage.relative(file.location, self.out): file for file in found}

    def shards(self):
        return {name: file for name, file in self.files("rows").items() if "/part-" in name}

    def table(self):
        contents = [storage.read_bytes(file) for file in self.shards().values()]
        return pa.concat_tables(pq.read_table(io.BytesIO(content)) for content in contents)

    def ids(self):
        return self.table()["id"].to_pylist()

    def lines(self, below):
        contents = map(storage.read_bytes, self.files(below).values())
        return [json.loads(line) for content in contents for line in content.splitlines()]

    def report(self):
        return json.loads(storage.read_bytes(f"{self.out}/report.json"))


def _place(root):
    place = Place(root)
    yield place
    for driver in place.drivers:
        driver.kill()
        driver.wait()


@pytest.fixture
def disk(tmp_path):
    yield from _place(tmp_path)


@pytest.fixture
def bucket(s3):
    yield from _place(s3)


@pytest.fixture(params=["disk", "bucket"])
def place(request):
    return request.getfixturevalue(request.param)
