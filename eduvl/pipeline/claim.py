"""One job at a time in a folder. The claim of a job that died is taken over."""

import logging
import os
import socket
import threading
import time
import uuid
from pathlib import Path
from typing import Self

import psutil
from pydantic import BaseModel, ValidationError

from eduvl import storage
from eduvl.errors import EduvlError, UsageError

log = logging.getLogger(__name__)

HEARTBEAT = 5.0
LEASE = 40.0
"""A claim that has not changed for this many seconds is dead. No two clocks are compared."""


class _Holder(BaseModel):
    host: str
    namespace: int  # containers may share a host name, yet not see each other's processes
    pid: int
    started: float
    token: str
    beat: int = 0

    @classmethod
    def this_process(cls) -> Self:
        namespace = Path("/proc/self/ns/pid")
        return cls(
            host=socket.gethostname(),
            namespace=namespace.stat().st_ino if namespace.exists() else 0,
            pid=os.getpid(),
            started=_started(psutil.Process()),
            token=uuid.uuid4().hex,
        )

    def is_running_here(self) -> bool:
        try:
            process = psutil.Process(self.pid)
            same = abs(_started(process) - self.started) < 1
            return same and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False


def _started(process: psutil.Process) -> float:
    """Seconds since boot, which setting the clock does not change."""
    return process.create_time() - psutil.boot_time()


class Claim:
    """Holds the file at `location` for a block, renewing it in the background."""

    def __init__(self, location: str) -> None:
        self._location = location
        self._me = _Holder.this_process()
        self._version: str | None = None
        self._renewed = 0.0
        self._lock = threading.Lock()
        self._leaving = threading.Event()
        self._heart = threading.Thread(target=self._beat, daemon=True)

    def __enter__(self) -> Self:
        while not self._write(self._abandoned_version()):
            time.sleep(0.1)
        self._heart.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._leaving.set()
        self._heart.join()
        try:
            if self._renew():
                storage.delete(self._location)
        except storage.StorageError as failure:
            log.warning("The claim stays until the next job takes it over: %s", failure)

    def check(self) -> None:
        """Call before a write: fails if this job stalled for so long that another took over."""
        stale = time.monotonic() - self._renewed > 2 * HEARTBEAT
        if self._version is None or (stale and not self._renew()):
            raise EduvlError(f"another job has taken over {self._location}; this one stops")

    def _abandoned_version(self) -> str | None:
        """The version of a dead job's claim, or `None` if there is no claim."""
        version, holder = self._read()
        if holder is None:
            return version
        if (holder.host, holder.namespace) == (self._me.host, self._me.namespace):
            alive = holder.is_running_here()
        else:
            log.info("A job on %s claimed this folder; checking that it still runs.", holder.host)
            deadline = time.monotonic() + LEASE
            while (now := self._read()[0]) == version and time.monotonic() < deadline:
                time.sleep(HEARTBEAT / 5)
            if now is None:
                return None
            alive = now != version
        if alive:
            raise UsageError(
                f"another job is running on this folder (process {holder.pid} on {holder.host} "
                f"holds {self._location}); wait for it, or choose another --out"
            )
        log.info("Taking over from a job that died (process %d on %s).", holder.pid, holder.host)
        return version

    def _read(self) -> tuple[str | None, _Holder | None]:
        found = storage.read_latest(self._location)
        if found is None:
            return None, None
        try:
            return found.info.version, _Holder.model_validate_json(found.content)
        except ValidationError:  # no running job leaves a claim that cannot be read
            return found.info.version, None

    def _write(self, over: str | None) -> bool:
        self._me.beat += 1
        content = self._me.model_dump_json().encode()
        began = time.monotonic()
        if over is None:
            version = storage.create(self._location, content)
        else:
            version = storage.replace(self._location, content, over)
        if version is None:
            # A write whose answer was lost is sent again, and then fails on its own first try.
            found, holder = self._read()
            version = found if holder and holder.token == self._me.token else None
        self._version, self._renewed = version, began
        return version is not None

    def _renew(self) -> bool:
        with self._lock:
            return self._version is not None and self._write(self._version)

    def _beat(self) -> None:
        while not self._leaving.wait(HEARTBEAT):
            try:
                self._renew()
            except storage.StorageError as failure:
                log.warning("Could not renew the claim; trying again: %s", failure)
