"""A job whose stage only copies records, for testing the machinery around stages.

As a script it is a driver that can be killed: `echo_job.py INPUT OUT local|ray PAUSE`.
"""

import json
import os
import sys
import time
from dataclasses import dataclass

import pyarrow as pa

from eduvl.pipeline.job import run_job
from eduvl.pipeline.runner import LocalRunner
from eduvl.pipeline.stage import Job, Output


@dataclass(frozen=True)
class Echo:
    flavour: str = "plain"
    pause: float = 0.0
    folder = "rows"
    reports = ("report.json",)

    def settings(self):
        return {"flavour": self.flavour}

    def schema(self):
        return pa.schema({"id": pa.string(), "pid": pa.int64(), "raylet": pa.int64()})

    def start(self, device, threads):
        return self.work

    def work(self, records):
        time.sleep(self.pause)
        output = Output(statistics={"chars": sum(len(record.text) for record in records)})
        raylet = int(os.environ.get("RAY_RAYLET_PID", 0))
        for record in records:
            if record.text == "refuse":
                output.reject(record, "refused: as asked")
            elif record.text != "lose":
                output.rows.append(
                    {"id": record.id, "pid": os.getpid(), "raylet": raylet, **record.keep}
                )
        return output

    def report(self, totals, statistics):
        chars = [shard["chars"] for shard in statistics]
        return {"report.json": json.dumps(totals.counts | {"chars": chars}).encode()}


if __name__ == "__main__":
    source, out, where, pause = sys.argv[1:]
    runner = LocalRunner()
    if where == "ray":
        from eduvl.cluster.data import RayRunner

        runner = RayRunner(workers=3)  # more than one node holds
    run_job(Job(Echo(pause=float(pause)), (source,), out), runner)
