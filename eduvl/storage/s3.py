"""S3 and compatible servers, set up by the usual AWS variables, files and roles."""

import io
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import IO, Any

import boto3
from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import (
    BotoCoreError,
    ClientError,
    EndpointConnectionError,
    IncompleteReadError,
    NoCredentialsError,
    ReadTimeoutError,
    ResponseStreamingError,
    SSLError,
)

from eduvl.storage.base import WILDCARD, FileInfo, NotFound, StorageError, changed, join, relative

ATTEMPTS = 6
_FIRST_REQUEST = 1 << 18
_LARGEST_REQUEST = 1 << 23
_ADVICE = {
    NoCredentialsError: "no credentials found; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
    EndpointConnectionError: "no connection to the server; check AWS_ENDPOINT_URL and the network",
}


@lru_cache(maxsize=4)
def _connect(process: int, settings: tuple[tuple[str, str], ...]) -> Any:
    """The arguments only key the cache: a client survives neither a fork nor new settings."""
    attempts = int(os.environ.get("AWS_MAX_ATTEMPTS", ATTEMPTS))
    retries = {"mode": "standard", "total_max_attempts": attempts}
    return boto3.Session().client("s3", config=Config(retries=retries, connect_timeout=10))


def _client() -> Any:
    settings = sorted(item for item in os.environ.items() if item[0].startswith("AWS_"))
    return _connect(os.getpid(), tuple(settings))


def _address(location: str) -> dict[str, str]:
    bucket, _, key = location.removeprefix("s3://").partition("/")
    return {"Bucket": bucket, "Key": key}


class _Denied(StorageError):
    pass


class _ConditionFailed(StorageError):
    pass


@contextmanager
def _errors(action: str, location: str) -> Iterator[None]:
    """Passes on an error's code alone, since its text may quote a key, a header or a URL."""
    failure = f"cannot {action} {location}"
    try:
        yield
    except ClientError as error:
        code = error.response["Error"].get("Code")
        if code in ("404", "NoSuchKey"):
            raise NotFound(f"{failure}: no such file") from None
        if code in ("412", "PreconditionFailed", "ConditionalRequestConflict"):
            raise _ConditionFailed(*changed(location).args) from None
        if code in ("403", "AccessDenied"):
            raise _Denied(f"{failure}: access denied") from None
        raise StorageError(f"{failure}: {code}") from None
    except (BotoCoreError, Boto3Error) as error:
        cause = _ADVICE.get(type(error), type(error).__name__)
        raise StorageError(f"{failure}: {cause}") from None


def _head(location: str) -> FileInfo:
    with _errors("read", location):
        head = _client().head_object(**_address(location))
    return FileInfo(location, head["ContentLength"], head["ETag"], head["LastModified"].timestamp())


def stat(location: str) -> FileInfo | None:
    """Asks by listing: a role that may list only some prefixes gets 403 for a missing key."""
    bucket, key = _address(location).values()
    if not key or key.endswith("/"):
        return None
    try:
        with _errors("read", location):
            page = _client().list_objects_v2(Bucket=bucket, Prefix=key, Delimiter="/", MaxKeys=2)
    except _Denied:  # a role that may read this file, but list nothing
        return _head(location)
    return next((info for info in _files(bucket, page) if info.location == location), None)


def _files(bucket: str, page: dict[str, Any]) -> Iterator[FileInfo]:
    for item in page.get("Contents", ()):
        if not item["Key"].endswith("/"):  # the marker that consoles write for a folder
            location = f"s3://{bucket}/{item['Key']}"
            yield FileInfo(location, item["Size"], item["ETag"], item["LastModified"].timestamp())


def walk(folder: str, first: str) -> Iterator[FileInfo]:
    bucket, key = _address(join(folder, WILDCARD.split(first)[0])).values()
    with _errors("list", folder):
        for page in _client().get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=key):
            for info in _files(bucket, page):
                if fnmatchcase(relative(info.location, folder).partition("/")[0], first):
                    yield info


class _Object(io.RawIOBase):
    """One version of an object, read by ranges that grow while the reading is sequential.

    No connection stays open between reads, so a slow consumer cannot make it time out.
    """

    def __init__(self, info: FileInfo) -> None:
        self._info = info
        self._position = 0
        self._block = b""
        self._block_start = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._info.size)[whence]
        if position < 0:
            raise OSError("seek before the start of the file")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._info.size:
            return 0
        offset = self._position - self._block_start
        if not 0 <= offset < len(self._block):
            ahead = min(2 * offset, _LARGEST_REQUEST) if offset == len(self._block) else 0
            self._block = self._fetch(max(len(buffer), ahead, _FIRST_REQUEST))
            self._block_start, offset = self._position, 0
        data = memoryview(self._block)[offset : offset + len(buffer)]
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def _fetch(self, length: int, attempt: int = 1) -> bytes:
        location = self._info.location
        last = min(self._position + length, self._info.size) - 1
        with _errors("read", location):
            reply = _client().get_object(
                **_address(location),
                Range=f"bytes={self._position}-{last}",
                IfMatch=self._info.version,
            )
            try:
                return reply["Body"].read()
            except (IncompleteReadError, ReadTimeoutError, ResponseStreamingError, SSLError):
                # boto3 retries a request, but not a body that breaks off.
                if attempt == ATTEMPTS:
                    raise
        time.sleep(0.1 * 2**attempt)
        return self._fetch(length, attempt + 1)


def open_raw(location: str, expected: FileInfo | None) -> io.RawIOBase:
    return _Object(expected or _head(location))


def write(location: str, content: IO[bytes]) -> None:
    with _errors("write", location):
        _client().upload_fileobj(content, **_address(location))


def write_if(location: str, data: bytes, version: str | None) -> str | None:
    condition = {"IfNoneMatch": "*"} if version is None else {"IfMatch": version}
    try:
        with _errors("write", location):
            return _client().put_object(**_address(location), Body=data, **condition)["ETag"]
    except (_ConditionFailed, NotFound):
        return None


def delete(location: str) -> None:
    with _errors("delete", location):
        _client().delete_object(**_address(location))
