"""Faults that a real server cannot be made to show, played by a small one on loopback."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from eduvl import storage

DATA = b"0123456789" * 100


@pytest.fixture
def replies(monkeypatch):
    """What the server does with each GET in turn: a status to fail with, or "cut" or "whole"."""
    replies = []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self, status=200, length=len(DATA)):  # noqa: B008
            self.send_response(status)
            self.send_header("Content-Length", str(length))
            self.send_header("ETag", '"1"')
            self.send_header("Last-Modified", self.date_time_string())
            self.end_headers()

        def do_GET(self):
            reply = replies.pop(0)
            if isinstance(reply, int):
                self.do_HEAD(reply, 0)
            else:
                self.do_HEAD(206)
                self.wfile.write(DATA[:10] if reply == "cut" else DATA)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield replies
        server.shutdown()


def test_a_busy_server_and_a_broken_connection_are_retried(replies):
    replies += [503, "cut", "whole"]
    assert storage.read_bytes("s3://bucket/key") == DATA
    assert not replies


def test_a_refusal_is_a_storage_error(replies):
    replies += [403]
    with pytest.raises(storage.StorageError, match="cannot read s3://bucket/key: access denied"):
        storage.read_bytes("s3://bucket/key")


def test_a_file_is_found_without_the_right_to_list(replies):
    replies += [403]
    assert [file.size for file in storage.list_files("s3://bucket/key")] == [len(DATA)]
