import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from eduvl import storage
from eduvl.errors import EduvlError, UsageError
from eduvl.pipeline import claim
from eduvl.pipeline.claim import Claim


@pytest.fixture
def location(place):
    return f"{place.out}/_job/claim.json"


def elsewhere(location, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(socket, "gethostname", lambda: "far-away")
        return Claim(location)


def test_a_second_job_is_refused_while_the_first_runs(place):
    place.put_articles("a.jsonl", 3000)
    driver = place.spawn("local", pause=1)
    place.wait_for(lambda: "_job/plan.jsonl.gz" in place.files())
    with pytest.raises(UsageError, match=f"another job is running.*process {driver.pid}"):
        place.run(overwrite=True)
    assert driver.poll() is None


def test_a_live_job_on_another_host_is_refused(location, monkeypatch):
    monkeypatch.setattr(claim, "HEARTBEAT", 0.2)
    with elsewhere(location, monkeypatch), pytest.raises(UsageError, match="far-away"):
        Claim(location).__enter__()
    assert storage.stat(location) is None


def test_a_silent_job_on_another_host_is_taken_over_and_then_stops(location, monkeypatch):
    assert claim.LEASE + 2 * claim.HEARTBEAT < 60
    monkeypatch.setattr(claim, "HEARTBEAT", 0.1)
    monkeypatch.setattr(claim, "LEASE", 0.5)
    with monkeypatch.context() as patch:
        patch.setattr(Claim, "_beat", lambda self: None)
        stalled = elsewhere(location, monkeypatch).__enter__()
    began = time.monotonic()
    with Claim(location) as successor:
        assert time.monotonic() - began >= 0.5
        with pytest.raises(EduvlError, match="another job has taken over"):
            stalled.check()
        stalled.__exit__()
        successor.check()
        assert json.loads(storage.read_bytes(location))["host"] == socket.gethostname()


def test_of_several_jobs_after_a_dead_one_only_one_wins(location):
    dead = claim._Holder.this_process().model_copy(update={"started": -5.0})
    storage.write_bytes(location, dead.model_dump_json().encode())

    def attempt(_):
        try:
            return Claim(location).__enter__()
        except UsageError:
            return None

    with ThreadPoolExecutor(6) as pool:
        [winner] = filter(None, pool.map(attempt, range(6)))
    winner.__exit__()
