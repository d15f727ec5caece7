import bz2
import gzip
import io
import json
import lzma
import random
import tarfile
import zipfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from eduvl import UsageError, storage
from eduvl.corpus import EmptyFile, Record, Reject, read, source
from eduvl.corpus.formats.compressed import zstd

TEXTS = [random.Random(seed).randbytes(150).hex() for seed in range(12)]
LINES = "".join(json.dumps({"text": text}) + "\n" for text in TEXTS).encode()
CSV = "".join(f"{line}\n" for line in ["text", *TEXTS]).encode()
MEMBERS = {f"{number}.txt": text.encode() for number, text in enumerate(TEXTS)}


def zipped(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return stream.getvalue()


def tarred(members):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w") as archive:
        for name, data in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return stream.getvalue()


def parquet():
    stream = io.BytesIO()
    pq.write_table(pa.table({"text": TEXTS}), stream, row_group_size=4, write_statistics=False)
    return stream.getvalue()


FILES = {
    "a.jsonl.gz": gzip.compress(LINES[:999], mtime=0) + gzip.compress(LINES[999:], mtime=0),
    "a.jsonl.zst": zstd.compress(LINES[:999]) + zstd.compress(LINES[999:]),
    "a.csv.gz": gzip.compress(CSV, mtime=0),
    "a.csv.bz2": bz2.compress(CSV),
    "a.json.xz": lzma.compress(json.dumps([{"text": text} for text in TEXTS]).encode()),
    "a.parquet": parquet(),
    "a.zip": zipped(MEMBERS),
    "a.tar": tarred(MEMBERS)[: 1024 * len(MEMBERS) + 512],
    "a.tgz": gzip.compress(tarred(MEMBERS), mtime=0),
    "nested.tar": tarred({"a.zip": zipped({"a.parquet": parquet()})}),
}


@pytest.mark.parametrize("name", FILES)
def test_containers(load, outline, name):
    assert outline(load(name, FILES[name])) == TEXTS


@pytest.mark.parametrize("name", [*list(FILES)[:-1], "a.wet.gz", "a.wet"])
def test_a_cut_anywhere_is_reported_and_gives_no_partial_text(load, name, warc):
    wet = b"".join(warc("conversion", text.encode(), "text/plain") for text in TEXTS)
    data = {**FILES, "a.wet": wet, "a.wet.gz": gzip.compress(wet)}[name]
    for length in range(20, len(data) - 4, 131):
        items = load(name, data[:length])
        texts = [item.text for item in items if isinstance(item, Record)]
        assert texts == TEXTS[: len(texts)], length
        assert len(items) == len(texts) + 1, length
    if name.endswith(("gz", "tar", "wet")):
        assert len(texts) >= len(TEXTS) - 1


@pytest.mark.parametrize("name", FILES)
def test_garbled_bytes_never_raise(load, name):
    rng = random.Random(0)
    for _ in range(25):
        data = bytearray(FILES[name])
        data[rng.randrange(8, len(data))] ^= 0xFF
        try:
            assert load(name, bytes(data))
        except UsageError as error:  # the damage hit the column's name
            assert "text field" in str(error)


def test_every_file_of_a_mixed_folder_is_accounted_for(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    members = {"a.txt": b"A", "__MACOSX/._a.txt": b"\0\5", "bad.gz": FILES["a.csv.gz"][:15]}
    files = {
        "1/news.txt": b"One",
        "2/news.txt": b"Two",
        "3.zip": zipped(members),
        "4.png": b"\x89PNG\r\n\x1a\n" + bytes(range(256)),
        "5.docx": zipped({"word/document.xml": b"<w/>"}),
        "6.csv": b"id,text\n",
        "7.txt": b" \n",
        "8.warc.gz": b"<html><body><p>This file was not found on the server.</p></body></html>",
        ".DS_Store": b"\0\1",
        "SHA256SUMS": b"9f86d081  3.zip",
        "_committed_42": b'{"added": ["6.csv"]}',
    }
    for name, data in files.items():
        storage.write_bytes(f"in/{name}", data)
    empty = []
    items = list(read(["in", "in/1/news.txt"], on_empty=empty.append))
    assert [(type(item), item.id) for item in items] == [
        (Record, "in/1/news.txt"),
        (Record, "in/2/news.txt"),
        (Record, "in/3.zip/a.txt"),
        (Reject, "in/3.zip/bad.gz:1"),
        (Reject, "in/4.png"),
        (Reject, "in/5.docx"),
        (Reject, "in/8.warc.gz"),
    ]
    assert empty == [
        EmptyFile("in/.DS_Store", "hidden file"),
        EmptyFile("in/3.zip/__MACOSX/._a.txt", "hidden file"),
        EmptyFile("in/6.csv", "no records"),
        EmptyFile("in/7.txt", "no records"),
        EmptyFile("in/SHA256SUMS", "hidden file"),
        EmptyFile("in/_committed_42", "hidden file"),
    ]
    with pytest.raises(UsageError, match="no input: 'out'"):
        list(read(["in", "out"]))


def test_expansion_is_limited(load, outline, monkeypatch):
    monkeypatch.setattr(source, "FREE_EXPANSION_BYTES", 1 << 20)
    bomb = zstd.compress(b" " * (20 << 20))
    limit = (1, "past the decompression limit")
    assert outline(load("a.txt.zst", bomb)) == [limit]
    assert outline(load("a.zip", zipped({"a.zst": bomb, "b.txt": b"B"}))) == [limit, "B"]
    assert outline(load("a.jsonl.gz", gzip.compress(b"\n" * 100_000))) == [limit]
    nested = b"A"
    for _ in range(source.MAX_NESTING + 1):
        nested = gzip.compress(nested)
    assert outline(load("a.gz", nested)) == [limit]


@pytest.mark.parametrize("name", [*FILES, "a.warc"])
def test_a_failing_disk_is_not_counted_as_bad_data(tmp_path, monkeypatch, warc, name):
    path = tmp_path / name
    path.write_bytes(FILES.get(name) or warc("conversion", b"x" * 9000, "text/plain"))

    class Failing(io.BytesIO):
        def read1(self, size=-1):
            if self.tell() > 1500:
                raise storage.StorageError("input/output error")
            return super().read1(min(size, 100))

        def read(self, size=-1):
            raise storage.StorageError("input/output error")

    monkeypatch.setattr(source, "CHUNK", 600)
    monkeypatch.setattr(
        storage, "open_read", lambda file: Failing(Path(file.location).read_bytes())
    )
    items = []
    with pytest.raises(storage.StorageError):
        items.extend(read(path))
    assert all(isinstance(item, Record) for item in items)
