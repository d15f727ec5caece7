"""One compressed file, from S3 to S3, on two nodes, while things are killed."""

import os
import signal

import pytest

from eduvl.cluster import resources
from eduvl.cluster.data import RayRunner
from eduvl.errors import UsageError


def test_nothing_is_lost_or_doubled_when_a_worker_a_node_and_the_driver_die(on_ray, bucket):
    ids = bucket.put_articles("night.jsonl.gz", 4000)
    node = on_ray.second.all_processes["raylet"][0].process.pid

    def workers():
        rows = bucket.table().to_pylist() if bucket.shards() else []
        return {row["pid"]: row["raylet"] for row in rows}

    def wait_for_more_shards(count):
        enough = len(bucket.shards()) + count
        bucket.wait_for(lambda: len(bucket.shards()) >= enough)

    driver = bucket.spawn("ray", pause=1.5)
    bucket.wait_for(lambda: len(set(workers().values())) == 2)  # one file feeds both nodes

    os.kill(next(pid for pid, raylet in workers().items() if raylet != node), signal.SIGKILL)
    wait_for_more_shards(3)
    on_ray.kill_second()
    try:
        wait_for_more_shards(6)
    finally:
        on_ray.replace_second()
    driver.kill()
    driver.wait()

    before = bucket.shards()
    assert "_SUCCESS" not in bucket.files()
    assert len(bucket.ids()) < len(ids)
    assert bucket.spawn("ray", pause=0).wait(240) == 0
    assert bucket.ids() == ids
    assert bucket.shards().items() >= before.items()
    assert "_SUCCESS" in bucket.files()


def test_a_job_finishes_by_itself_after_losing_a_node(on_ray, disk):
    ids = disk.put_articles("night.jsonl", 1200)
    driver = disk.spawn("ray", pause=0.8)
    disk.wait_for(lambda: disk.shards() and len(disk.table()["raylet"].unique()) == 2)
    on_ray.kill_second()
    try:
        assert driver.wait(240) == 0
    finally:
        on_ray.replace_second()
    assert disk.ids() == ids
    assert disk.report()["read"] == 1200


def test_missing_resources_are_named_before_anything_is_removed(on_ray, disk, monkeypatch):
    monkeypatch.setattr(resources, "AUTOSCALER_PATIENCE", 1)
    disk.put_articles("night.jsonl", 10)
    disk.run()
    before = disk.files()
    with pytest.raises(UsageError, match="needs 1 x 1 CPU and 1 GPU, but Ray has 4 CPU and 0 GPU"):
        disk.run(RayRunner("cuda"), overwrite=True)
    assert disk.files() == before


def test_several_workers_share_a_gpu_and_several_readers_a_table(on_ray, disk):
    ids = [f"{number:04d}" for number in range(1500)]
    disk.put("night.csv", ["id,text", *(f'{id},"{"x" * 4000}\nThe end."' for id in ids)])
    with on_ray.logical_gpu():
        disk.run(RayRunner(gpu_memory=4))
    assert disk.ids() == ids
    assert [len(disk.table()[name].unique()) for name in ("raylet", "pid")] == [1, 2]
    assert len({name.split("-")[1] for name in disk.shards()}) > 1
