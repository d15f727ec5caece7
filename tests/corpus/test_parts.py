import csv
import gzip
import io
import json
import random
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from eduvl import UsageError, storage
from eduvl.corpus import Fields, InputFile, Part, find_files, parts, plan, read, read_part

FIELDS = Fields()


def texts(count):
    rng = random.Random(0)
    return [f'"{number}",\n{rng.randbytes(rng.randrange(1500)).hex()}' for number in range(count)]


@pytest.fixture
def dump(warc):
    rows = [{"text": text} for text in texts(150)]
    lines = [json.dumps(row) for row in rows]
    lines[70:70] = ["", "{bad"]
    table, columns, archive = io.StringIO(), io.BytesIO(), io.BytesIO()
    csv.writer(table).writerows([["n", "text"], *enumerate(texts(150))])
    pq.write_table(pa.Table.from_pylist(rows), columns, row_group_size=100)
    with zipfile.ZipFile(archive, "w") as members:
        for number, text in enumerate(texts(150)):
            members.writestr(f"{number}.txt", text)
    return {
        "a.jsonl": "\r\n".join(lines).encode("utf-8-sig"),
        "wide.jsonl": "\n".join(lines).encode("utf-16"),
        "cut.jsonl.gz": gzip.compress("\n".join(lines).encode())[:-2000],
        "a.json": json.dumps(rows).encode(),
        "a.csv": table.getvalue().encode(),
        "a.parquet": columns.getvalue(),
        "a.zip": archive.getvalue(),
        "a.wet": b"".join(
            warc("conversion", text.encode(), "text/plain", number)
            for number, text in enumerate(texts(150))
        ),
    }


def read_by_parts(planned, on_empty=None):
    sent = [Part.from_dict(json.loads(json.dumps(part.to_dict()))) for part in planned]
    assert sent == planned
    return [list(read_part(part, FIELDS, on_empty)) for part in sent]


@pytest.mark.parametrize("part_bytes", [20_000, 55_555])
def test_any_large_file_is_split_and_the_parts_add_up_to_it(
    tmp_path, dump, part_bytes, monkeypatch
):
    monkeypatch.setattr(parts, "_SAMPLE_BYTES", 70_000)
    for name, data in dump.items():
        (tmp_path / name).write_bytes(data)
        whole = list(read(tmp_path / name))
        planned = list(plan(find_files(tmp_path / name), FIELDS, part_bytes))
        pieces = read_by_parts(planned)
        assert [item for piece in pieces for item in piece] == whole, name
        assert len({item.id for item in whole}) == len(whole) > 140
        assert len({part.name for part in planned}) == len(planned) > 1
        assert max(map(len, pieces)) < 0.7 * len(whole), name


def test_parts_on_s3(s3, dump):
    for name, data in {**dump, "empty.txt": b""}.items():
        storage.write_bytes(f"{s3}/in/{name}", data)
    planned = list(plan(find_files(f"{s3}/in"), FIELDS, 100_000))
    assert planned == list(plan(find_files(f"{s3}/in/"), FIELDS, 100_000))
    empty = []
    pieces = read_by_parts(planned, empty.append)
    assert [item for piece in pieces for item in piece] == list(read(f"{s3}/in/*"))
    assert [file.file for file in empty] == [f"{s3}/in/empty.txt"]
    storage.write_bytes(f"{s3}/in/a.csv", b"text\nNew.")
    with pytest.raises(storage.StorageError, match=r"a\.csv has changed"):
        read_by_parts(planned)


def test_tiny_files_are_grouped_lazily_and_unopened():
    files = (InputFile(f"{number}.txt", f"/none/{number}.txt", 10, "1") for number in range(10**9))
    assert 500 < len(next(plan(files, FIELDS)).files) < 1200


def test_a_part_is_read_from_any_working_directory(tmp_path, monkeypatch):
    storage.write_bytes(tmp_path / "in/a.txt", b"A")
    monkeypatch.chdir(tmp_path)
    (part,) = plan(find_files("in"), FIELDS)
    monkeypatch.chdir("/")
    assert [record.id for record in read_part(part, FIELDS)] == ["in/a.txt"]


def test_a_job_refuses_standard_input():
    with pytest.raises(UsageError, match="standard input"):
        list(plan(find_files("-"), FIELDS))
