import pytest

from eduvl.corpus import Fields, read


@pytest.fixture
def load(tmp_path, monkeypatch):
    """`load(name, content, **fields)` saves a file and reads it. Ids show just the name."""
    monkeypatch.chdir(tmp_path)

    def load(name, content, **fields):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read(name, Fields(**fields)))

    return load


@pytest.fixture
def outline():
    """Records as their texts, rejects as their position and cause."""

    def outline(items):
        return [
            getattr(item, "text", None) or (item.position, item.reason.partition(":")[0])
            for item in items
        ]

    return outline


@pytest.fixture
def warc():
    """`warc(kind, block, headers...)` is one WARC record."""

    def warc(kind, block, content_type="application/http; msgtype=response", number=1):
        head = (
            f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Record-ID: <urn:test:{number}>\r\n"
            f"WARC-Target-URI: http://news.example/{number}\r\nContent-Type: {content_type}\r\n"
            f"Content-Length: {len(block)}\r\n\r\n"
        )
        return head.encode() + block + b"\r\n\r\n"

    return warc
