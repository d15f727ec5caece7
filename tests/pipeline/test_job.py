import datetime
import gzip
import io
import json
import os
import random
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eduvl import storage
from eduvl.corpus import Fields, Record, find_files
from eduvl.errors import EduvlError, UsageError
from eduvl.pipeline import tables
from eduvl.pipeline.dates import expand_dates
from eduvl.pipeline.job import estimate_job
from eduvl.pipeline.ledger import Ledger
from eduvl.pipeline.plan import extend_plan
from eduvl.pipeline.runner import LocalRunner
from eduvl.pipeline.shards import cut


def test_every_record_is_a_row_or_a_reject(place):
    ids = place.put_articles("a.jsonl", 70)
    place.put("b.jsonl", ["{broken", "", {"id": "007", "text": "Fine."}, {"text": "refuse"}])
    place.put("empty.txt", [])
    totals = place.run()
    assert totals.counts == {"read": 73, "written": 71, "rejected": 2}
    assert place.ids() == [*ids, "007"]
    assert len(place.shards()) == 3
    rejects = place.lines("rejected")
    assert [(row["file"], row["position"]) for row in rejects] == [
        (f"{place.input}/b.jsonl", 1),
        (f"{place.input}/b.jsonl", 4),
    ]
    assert (rejects[1]["reason"], totals.reasons["refused"]) == ("refused: as asked", 1)
    assert [file.file for file in totals.files_without_records] == [f"{place.input}/empty.txt"]
    files = place.files()
    assert files["_SUCCESS"].modified == max(file.modified for file in files.values())


def test_a_rerun_changes_nothing_and_picks_up_new_files(place):
    ids = place.put_articles("b.jsonl", 40)
    place.run()
    before, shards = place.files(), place.shards()
    place.run()
    assert place.files() == before
    ids += place.put_articles("a.jsonl.gz", 40)
    assert place.run().counts["written"] == place.report()["written"] == 80
    assert place.ids() == ids
    assert place.shards().items() >= shards.items()


def test_a_deleted_shard_is_made_again(disk):
    ids = disk.put_articles("a.jsonl.gz", 100)
    disk.run()
    report, shards = disk.report(), disk.shards()
    storage.delete(shards.pop("rows/part-000000-00001.parquet").location)
    disk.run()
    assert (disk.ids(), disk.report()) == (ids, report)
    assert disk.shards().items() >= shards.items()


@pytest.mark.parametrize("size", [1000, 20_000])
def test_finished_shards_keep_their_records_when_lengths_come_out_otherwise(
    disk, monkeypatch, size
):
    ids = disk.put_articles("a.jsonl", 200)
    disk.run()
    shards = disk.shards()
    for index in (1, 2, 3, 6):
        storage.delete(shards.pop(f"rows/part-000000-{index:05d}.parquet").location)
        storage.delete(f"{disk.out}/_job/shards/part-000000-{index:05d}.json")
    monkeypatch.setattr(Record, "size", size)
    disk.run()
    assert disk.ids() == ids
    assert disk.shards().items() >= shards.items()


def test_other_settings_and_changed_inputs_are_refused(place):
    place.put_articles("a.jsonl", 3)
    place.put_articles("b.jsonl", 3)
    place.run()
    before = place.files()
    with pytest.raises(UsageError, match='flavour was "plain" and is now "sour"'):
        place.run(flavour="sour")
    with pytest.raises(UsageError, match='id_field was null and is now "text"'):
        place.run(fields=Fields(id="text"))
    storage.delete(f"{place.input}/b.jsonl")
    with pytest.raises(UsageError, match=r"b\.jsonl, which is no longer in the input"):
        place.run()
    place.put_articles("a.jsonl", 4)
    with pytest.raises(UsageError, match=r"a\.jsonl has changed"):
        place.run()
    assert place.files() == before


def test_overwrite_removes_only_our_files(place):
    place.put_articles("a.jsonl", 70, lambda number: {"text": "refuse"} if number == 0 else {})
    place.run()
    theirs = ["notes.txt", "rows/part-of-mine.parquet", "rejected/mine.jsonl"]
    for name in theirs:
        storage.write_bytes(f"{place.out}/{name}", b"mine")
    place.put_articles("a.jsonl", 2)
    place.run(flavour="sour", format="jsonl", overwrite=True)
    visible = {name for name in place.files() if not name.startswith("_job/")}
    assert visible == {*theirs, "rows/part-000000-00000.jsonl", "report.json", "_SUCCESS"}
    assert place.run(flavour="sour", format="jsonl").counts["read"] == 2


def test_overwrite_keeps_the_old_results_if_no_worker_starts(disk, monkeypatch):
    disk.put_articles("a.jsonl", 3)
    disk.run()
    before = disk.files()

    def start(*_):
        raise EduvlError("the model is damaged")

    monkeypatch.setattr(type(disk.job().stage), "start", start)
    with pytest.raises(EduvlError, match="damaged"):
        disk.run(overwrite=True)
    assert disk.files() == before


def test_a_pipe_is_refused_before_it_is_read(disk):
    os.mkfifo(disk.input)
    with pytest.raises(UsageError, match="a pipe"):
        disk.run()


def test_a_strangers_report_is_never_replaced(disk):
    disk.put_articles("a.jsonl", 1)
    storage.write_bytes(f"{disk.out}/report.json", b"mine")
    with pytest.raises(UsageError, match=r"report\.json is in the way"):
        disk.run(overwrite=True)
    assert list(disk.files()) == ["report.json"]


def test_a_newer_format_is_refused(disk):
    disk.put_articles("a.jsonl", 1)
    storage.write_bytes(f"{disk.out}/_job/job.json", b'{"format_version": 99}')
    with pytest.raises(UsageError, match="job format 99"):
        disk.run()


def test_a_job_of_format_1_is_resumed_by_its_own_plan(disk):
    """That format read a table in one part, where a new plan has several."""
    ids = [f"{number:04d}" for number in range(900)]
    disk.put("a.csv", ["id,text", *(f"{id},{'x' * 4000}" for id in ids)])
    [file] = find_files(disk.input)
    assert len(extend_plan([], [file], Fields())) > 1
    fields = dict.fromkeys(("text_field", "id_field", "reference_field"))
    settings = {"keep": [], "segmented": False, "flavour": "plain", "format": "jsonl"} | fields
    part = {"files": [file], "text_bytes": file.size, "unit": "files"}
    name = "rows/part-000000-00000.jsonl"
    stored = {
        "_job/job.json": {
            **{"format_version": 1, "folder": "rows", "reports": ["report.json"]},
            "settings": settings,
        },
        "_job/plan.jsonl.gz": {
            "shard_bytes": 131072,
            "part": part | {"start": 0, "stop": None, "line": 1},
        },
        "_job/shards/part-000000-00000.json": {
            **{"part": 0, "index": 0, "first": 0, "last": False, "read": 30, "text_bytes": 135000},
            **{"written": 30, "rejected": 0, "reasons": {}, "empty_files": [], "files": [name]},
            **{"columns": None, "seconds": {"read": 0.1}, "attempt": 1.0, "elapsed": 0.2},
            "statistics": {"chars": 120000},
        },
    }
    for path, values in stored.items():
        line = f"{json.dumps(values)}\n".encode()
        storage.write_bytes(f"{disk.out}/{path}", gzip.compress(line) if ".gz" in path else line)
    storage.write_bytes(f"{disk.out}/{name}", tables.json_lines([{"id": id} for id in ids[:30]]))
    before = disk.shards()

    ids += disk.put_articles("b.jsonl", 3)
    assert disk.run(format="jsonl").counts == {"read": 903, "written": 903, "rejected": 0}
    assert [row["id"] for row in disk.lines("rows")] == ids
    assert disk.shards().items() >= before.items()


@pytest.mark.parametrize("outs", [["/monday", "/tuesday"], [""]])
def test_results_inside_the_input_are_not_read(place, outs):
    ids = place.put_articles("a.jsonl", 3)
    place.put("b.jsonl", ["{broken"])
    for out in outs * 2:
        place.out = place.input + out
        totals = place.run()
        assert (totals.files, totals.read, place.ids()) == (2, 4, ids)


def test_results_are_not_read_through_a_glob_or_a_link(disk, tmp_path):
    disk.put_articles("a.jsonl", 3)
    (tmp_path / "link").symlink_to(disk.input)
    disk.input, disk.out = f"{tmp_path}/link/**/*.jsonl", f"{disk.input}/out"
    assert [disk.run(format="jsonl").read for _ in range(2)] == [3, 3]


def test_a_lost_record_fails_the_job(disk):
    disk.put("a.jsonl", [{"text": "Fine."}, {"text": "lose"}])
    with pytest.raises(EduvlError, match="read 2, wrote 1 and rejected 0"):
        disk.run()
    assert "_SUCCESS" not in disk.files()


def test_a_storage_failure_fails_the_job_and_is_not_bad_data(place):
    place.put_articles("a.jsonl", 1)
    place.put_articles("b.jsonl", 1)

    class Vanishing(LocalRunner):
        def run(self, job, tasks):
            storage.delete(f"{place.input}/b.jsonl")
            return super().run(job, tasks)

    with pytest.raises(storage.StorageError, match=r"b\.jsonl"):
        place.run(Vanishing())
    assert all(name.startswith("_job/") for name in place.files())


def test_preflight_names_the_fault(disk, s3):
    disk.put("a.jsonl", [{"story": "Fine."}])
    with pytest.raises(UsageError, match=r"--text-field.*story"):
        disk.run()
    disk.out = f"{disk.input}/a.jsonl/below"
    with pytest.raises(UsageError, match="is a file"):
        disk.run(fields=Fields(text="story"))
    disk.out = "s3://not_a_bucket/out"
    with pytest.raises(storage.StorageError, match="not_a_bucket"):
        disk.run(fields=Fields(text="story"))


def test_a_dry_run_estimates_and_leaves_nothing(disk):
    disk.put_articles("a.jsonl", 1500)
    estimate = estimate_job(disk.job(), LocalRunner())
    assert (estimate.files, estimate.workers) == (1, 1)
    assert estimate.records == pytest.approx(1500, rel=0.05)
    assert [path.name for path in Path(disk.out).parent.iterdir()] == ["dump"]


def test_progress_through_a_compressed_file_follows_its_records(disk):
    unused = random.Random(1).randbytes
    disk.put_articles("a.jsonl.gz", 600, lambda number: {"html": unused(4000).hex()})
    [task] = extend_plan([], find_files(disk.input), Fields())
    markers = [shard.marker for shard in cut(task, Fields())]
    half = markers[: len(markers) // 2]
    share_left = Ledger([task], half).bytes_left() / task.text_bytes
    assert share_left == pytest.approx(1 - sum(marker.read for marker in half) / 600, abs=0.05)


def test_kill_9_at_any_moment(place):
    ids = place.put_articles("a.jsonl.gz", 1500)
    draw, seen = random.Random(0), {}
    for _ in range(3):
        driver = place.spawn("local", pause=0.03)
        place.wait_for(lambda: len(place.shards()) > len(seen))  # noqa: B023
        time.sleep(draw.uniform(0, 0.05))
        driver.kill()
        driver.wait()
        assert place.shards().items() >= seen.items()
        assert "_SUCCESS" not in place.files()
        seen = place.shards()
    place.run()
    resumed = place.report()
    assert place.ids() == ids
    assert place.shards().items() >= seen.items()
    place.run(overwrite=True)
    assert place.report() == resumed


def test_what_a_killed_write_left_is_removed(disk):
    disk.put_articles("a.jsonl", 1)
    storage.write_bytes(f"{disk.out}/rows/.eduvl-{'0' * 32}.tmp", b"PAR1 half a shard")
    disk.run()
    assert list(disk.files("rows")) == ["rows/part-000000-00000.parquet"]


def test_kept_columns_have_one_type_in_all_shards(disk):
    def extra(number):
        late = number >= 60
        return {
            "views": number if late else None,
            "score": 0.5 if late else 1,
            "code": "A7" if late else 7,
            "source": {"name": "BBC"} if late else {"id": 1},
            "title": "lone \ud800",
        }

    disk.put_articles("a.jsonl", 70, extra)
    fields = Fields(keep=tuple(extra(0)))
    disk.run(fields=fields)
    rows = pq.read_table(f"{disk.out}/rows", columns=list(fields.keep)).to_pylist()
    assert [list(row.values()) for row in (rows[0], rows[-1])] == [
        [None, 1, "7", {"id": 1, "name": None}, "lone \ufffd"],
        [69, 0.5, "A7", {"id": None, "name": "BBC"}, "lone \ufffd"],
    ]
    before = disk.files()
    disk.run(fields=fields)
    assert disk.files() == before


@pytest.mark.parametrize("format", ["parquet", "jsonl"])
def test_odd_values_do_not_break_a_shard(disk, format):
    deep = json.loads("[" * 400 + "]" * 400)
    rows = [{"id": "a\udc00", "text": "x", "note": {}}, {"id": "\ud800", "text": "x", "note": deep}]
    disk.put("a.jsonl", rows)
    disk.run(fields=Fields(keep=("note",)), format=format)
    [row] = disk.table().to_pylist() if format == "parquet" else disk.lines("rows")
    assert row["id"] == "a\ufffd"
    assert [reject["id"] for reject in disk.lines("rejected")] == ["\ufffd"]


VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(st.characters(exclude_categories=()), max_size=3)
    | st.binary(max_size=3)
    | st.dates()
    | st.datetimes(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=3,
)


@given(st.lists(st.lists(VALUES, min_size=1, max_size=3), min_size=2, max_size=2))
def test_any_two_shards_can_be_read_as_one_table(shards):
    first, second = (
        tables.table_of(
            [{"id": "", "kept": value} for value in values], pa.schema({"id": "string"})
        )
        for values in shards
    )
    columns = tables.common_schema(first.schema.remove(0), second.schema.remove(0))
    contents = [tables.retyped(tables.parquet(table), columns) for table in (first, second)]
    joined = pa.concat_tables(pq.read_table(io.BytesIO(content)) for content in contents)
    nulls = [value is None for values in shards for value in values]
    assert joined["kept"].is_null().to_pylist() == nulls


def test_dated_locations(monkeypatch):
    assert expand_dates("{today}") <= str(datetime.datetime.now(datetime.UTC).date())
    monkeypatch.setenv("EDUVL_TODAY", "2024-03-01")
    assert expand_dates("s3://n/{yesterday:%Y/%m/%d}/{today}/{yesterday-1}/{a,b}") == (
        "s3://n/2024/02/29/2024-03-01/2024-02-28/{a,b}"
    )
    monkeypatch.setenv("EDUVL_TODAY", "Friday")
    with pytest.raises(UsageError, match="EDUVL_TODAY"):
        expand_dates("{today}")
