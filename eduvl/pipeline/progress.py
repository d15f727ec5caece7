"""A line on the log every few seconds, which reads the same in a terminal and in a job's log."""

import logging
import time

from eduvl.pipeline.ledger import Ledger

log = logging.getLogger(__name__)

INTERVAL = 10.0


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


class Progress:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._total = sum(task.text_bytes for task in ledger.plan)
        self._left_at_start = ledger.bytes_left()
        self._before = sum(marker.read for marker in ledger.markers())
        self._records = 0
        self._began = self._shown = time.monotonic()
        if self._before:
            log.info("Going on from %s records that are done.", f"{self._before:,}")

    def advance(self, records: int) -> None:
        self._records += records
        now = time.monotonic()
        if now - self._shown < INTERVAL:
            return
        self._shown = now
        left, elapsed = self._ledger.bytes_left(), now - self._began
        log.info(
            "%s records, about %.0f%%; %.0f a second, %s left",
            f"{self._before + self._records:,}",
            min(99, 100 * (1 - left / max(1, self._total))),
            self._records / elapsed,
            duration(elapsed * left / max(1, self._left_at_start - left)),
        )
