import csv
import gzip
import io
import json
import random
import zipfile
from itertools import pairwise

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from eduvl import UsageError, storage
from eduvl.corpus import Fields, InputFile, Part, find_files, parts, plan, read, read_part, source
from eduvl.corpus.convert import convert
from eduvl.corpus.formats import json_scanner, table

FIELDS = Fields()


def texts(count):
    rng = random.Random(0)
    return [f'"{number}",\n{rng.randbytes(rng.randrange(1500)).hex()}' for number in range(count)]


@pytest.fixture
def dump(warc):
    rows = [{"text": text} for text in texts(150)]
    lines = [json.dumps(row) for row in rows]
    lines[70:70] = ["", "{bad"]
    sheet, columns, archive = io.StringIO(), io.BytesIO(), io.BytesIO()
    csv.writer(sheet).writerows([["n", "text"], *enumerate(texts(150))])
    pq.write_table(pa.Table.from_pylist(rows), columns, row_group_size=100)
    with zipfile.ZipFile(archive, "w") as members:
        for number, text in enumerate(texts(150)):
            members.writestr(f"{number}.txt", text)
    return {
        "a.jsonl": "\r\n".join(lines).encode("utf-8-sig"),
        "wide.jsonl": "\n".join(lines).encode("utf-16"),
        "cut.jsonl.gz": gzip.compress("\n".join(lines).encode())[:-2000],
        "a.json": json.dumps(rows).encode(),
        "a.csv": sheet.getvalue().encode(),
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
        assert max(map(len, pieces)) < 0.7 * len(whole), name


def cut_everywhere(path, content, part_bytes):
    """Asserts that the parts give what one pass gives. Limits are small, so that they are met."""
    path.write_bytes(content.encode("utf-8", "surrogateescape"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(source, "CHUNK", 64)
        for module in (table, json_scanner):
            patch.setattr(module, "MAX_RECORD_BYTES", 300)
        (file,) = find_files(path)
        whole = [convert(entry, FIELDS).item for entry in file.entries(FIELDS)]
        planned, pieces = list(plan([file], FIELDS, part_bytes)), []
        for part in planned:
            pieces += read_part(part, FIELDS, pieces.append)
    assert pieces == whole
    return planned


MANY = settings(max_examples=200, suppress_health_check=list(HealthCheck))
SOUND_ROWS = ["1,One.", '2,"Twö, ""2""."', '3,"a\nb\r\nc\rd"', '4,5" tall', '5, "x,\ny"', "", ","]
BAD_ROWS = [
    '6,"open',
    '7,"No," he said.',
    '"',
    "8,too,wide",
    "id,text",
    "9,\udc81",
    "9," + "x" * 400,
]


@MANY
@given(
    st.sampled_from(["id,text", "\ufeffid,text", "Title\n\nid,text", "id, text", "text", "a,b"]),
    st.sampled_from(",\t|"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.randoms(use_true_random=True),
    st.integers(1, 1500),
)
def test_a_table_may_be_cut_anywhere(tmp_path, header, delimiter, ending, rng, part_bytes):
    kinds = rng.sample(SOUND_ROWS, 4) * 8 + rng.sample(BAD_ROWS, 2)
    content = ending.join([header, *rng.choices(kinds, k=300)]).replace(",", delimiter)
    cut_everywhere(tmp_path / "a.csv", content[: rng.randrange(1000, 3000)], part_bytes)


SOUND_VALUES = ['{"text": "Twö ]}\\"."}', '{\n"id": 7,\n"text": "a", "tags": [{"b": []}]\n}', '"a"']
ODD_VALUES = [
    '{"articles": [{"text": "a"}, {"text": "b"}]}',
    '{"articles": []}',
    '{"id": [1, 2], "text": ["a", "b"]}',
    '{"text": "\udc81"}',
    '{"text": oops}',
    '{"text": "open}',
    '{"text": "' + "x" * 310 + '"}',
    *("null", "// note\n", "]", "[", "{}"),
]


@MANY
@given(
    st.sampled_from(
        ["[@]", "\ufeff[@]\n[@]", '{\n"a": {"docs": [@], "n": 1}, "more": [@]}', "{\n}@"]
    ),
    st.sampled_from([",", ",\r\n  ", ""]),
    st.randoms(use_true_random=True),
    st.integers(1, 3000),
)
def test_json_may_be_cut_anywhere(tmp_path, layout, comma, rng, part_bytes):
    kinds = SOUND_VALUES * 8 + rng.sample(ODD_VALUES, 2)
    content = layout.replace("@", comma.join(rng.choices(kinds, k=120)))
    cut_everywhere(tmp_path / "a.json", content[: rng.randrange(1000, 9000)], part_bytes)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'id,text\n1,"No," he said.\n' + '2,"Two\nlines."\n' * 500),
        ("a.json", "[{oops}" + ', {"text": "One."}' * 500 + "]"),
        ("a.json", '{"articles": [' + '{"text": "One."}, ' * 500 + "]}"),
    ],
    ids=["table", "array", "reply"],
)
def test_each_part_begins_at_its_own_bytes_even_after_a_bad_record(tmp_path, name, content):
    offsets = [part.offset for part in cut_everywhere(tmp_path / name, content, 1000)]
    assert all(0 < later - earlier < 1200 for earlier, later in pairwise([*offsets, len(content)]))


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.csv"])
def test_a_file_that_is_not_worth_a_scan_is_cut_by_its_start_alone(tmp_path, dump, name):
    (tmp_path / name).write_bytes(dump[name])
    planned = list(plan(find_files(tmp_path), FIELDS, 50_000, scan_above=len(dump[name])))
    assert {part.unit for part in planned} == {"entries"}
    assert [item for piece in read_by_parts(planned) for item in piece] == list(read(tmp_path))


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
