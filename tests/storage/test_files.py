from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from eduvl import UsageError, storage


@pytest.fixture(params=["local", "s3"])
def root(request, tmp_path):
    return request.getfixturevalue("s3") + "/root" if request.param == "s3" else f"{tmp_path}/root"


def test_what_was_written_is_read_back_whole_and_by_range(root):
    data = bytes(range(256)) * 5000
    storage.write_bytes(f"{root}/a b/é+.bin", data)
    info = storage.stat(f"{root}/a b/é+.bin")
    assert info.size == len(data)
    assert list(storage.walk(root)) == [info]
    assert storage.read_bytes(info) == storage.read_bytes(info.location) == data
    assert storage.read_range(info, 300_000, 900_001) == data[300_000:900_001]
    assert storage.read_range(info, len(data) - 3, len(data) + 10) == data[-3:]


def test_missing_files_and_folders(root):
    storage.write_bytes(f"{root}/folder/empty", b"")
    assert storage.read_bytes(f"{root}/folder/empty") == b""
    assert storage.stat(f"{root}/folder") is None
    assert storage.stat(f"{root}/folder/emp") is None
    storage.delete(f"{root}/folder/empty")
    storage.delete(f"{root}/folder/empty")
    assert list(storage.walk(root)) == list(storage.walk(f"{root}/other")) == []
    with pytest.raises(storage.NotFound, match="folder/empty"):
        storage.read_bytes(f"{root}/folder/empty")


def test_folders_and_globs(root):
    names = ["a.txt", "b.csv", "day[1].txt", "day1/c.txt", "day1/deep/d.txt", "day10/e.txt"]
    for name in names:
        storage.write_bytes(f"{root}/{name}", b"x")

    def listed(pattern):
        files = storage.list_files(f"{root}/{pattern}")
        return sorted(storage.relative(file.location, root) for file in files)

    assert listed("") == sorted(names)
    assert listed("day1") == listed("day1/") == listed("day?") == names[3:5]
    assert listed("*.txt") == ["a.txt", "day[1].txt"]
    assert listed("day[1].txt") == ["day[1].txt"]
    assert listed("day*/*.txt") == ["day1/c.txt", "day10/e.txt"]
    assert listed("**/*.txt") == sorted(set(names) - {"b.csv"})
    assert listed("*.xml") == []


def test_a_changed_file_is_not_read_as_the_one_listed(root):
    storage.write_bytes(f"{root}/a", b"old")
    info = storage.stat(f"{root}/a")
    storage.write_bytes(f"{root}/a", b"new")
    with pytest.raises(storage.StorageError, match="has changed"):
        storage.read_bytes(info)


def test_the_latest_version_is_read_while_a_rival_replaces_or_removes_it(root, before_opening):
    file = f"{root}/state"
    storage.write_bytes(file, b"first")
    writes = (partial(storage.write_bytes, file, content) for content in (b"2nd", b"the third"))
    before_opening("state", *writes)
    assert storage.read_latest(file) == (storage.stat(file), b"the third")
    before_opening("state", partial(storage.delete, file))
    assert storage.read_latest(file) is None


def test_a_failure_to_read_an_unchanged_file_is_not_taken_for_a_rival(root, before_opening):
    def refuse():
        raise storage.StorageError("access denied")

    storage.write_bytes(f"{root}/state", b"first")
    before_opening("state", refuse)
    with pytest.raises(storage.StorageError, match="access denied"):
        storage.read_latest(f"{root}/state")


def test_one_of_many_rivals_wins_a_conditional_write(root):
    claim = f"{root}/claim"
    contents = [b"rival %d" % number for number in range(8)]
    with ThreadPoolExecutor(8) as pool:
        (first,) = filter(None, pool.map(lambda data: storage.create(claim, data), contents))
        assert storage.stat(claim).version == first
        versions = list(pool.map(lambda data: storage.replace(claim, data + b"!", first), contents))
    (second,) = filter(None, versions)
    assert storage.read_bytes(claim) == contents[versions.index(second)] + b"!"
    storage.delete(claim)
    assert storage.replace(claim, b"late", second) is None
    assert list(storage.walk(root)) == []


def test_a_folder_goes_up_and_comes_down(root, tmp_path):
    storage.write_bytes(tmp_path / "source/sub/weights", b"123")
    storage.upload_folder(tmp_path / "source", root)
    storage.download_folder(root, tmp_path / "copy")
    assert (tmp_path / "copy/sub/weights").read_bytes() == b"123"


def test_links_are_followed_but_not_in_circles(tmp_path):
    storage.write_bytes(tmp_path / "elsewhere/a", b"x")
    (tmp_path / "in").mkdir()
    (tmp_path / "in/linked").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "in/self").symlink_to(tmp_path / "in")
    assert [file.location for file in storage.walk(tmp_path / "in")] == [f"{tmp_path}/in/linked/a"]


def test_refusals_name_the_cause_and_no_credential(s3, monkeypatch):
    with pytest.raises(storage.StorageError, match="NoSuchBucket"):
        list(storage.walk(s3 + "-missing"))
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong-secret")
    with pytest.raises(storage.StorageError, match="SignatureDoesNotMatch") as failure:
        storage.write_bytes(f"{s3}/a", b"x")
    assert "secret" not in str(failure.value)
    assert "eduvl-test-key" not in str(failure.value)


@pytest.mark.parametrize("uri", ["s3://me:hunter2@bucket/key", "ftp://me:hunter2@127.0.0.1/key"])
def test_a_password_in_a_uri_is_refused_and_not_repeated(uri):
    with pytest.raises(UsageError) as failure:
        storage.stat(uri)
    assert "hunter2" not in str(failure.value)
