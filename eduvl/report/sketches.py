"""Summaries of a stream that have a bounded size and merge in any order to the same result."""

import hashlib
import heapq
import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from typing import Self

from pydantic import BaseModel, Field

EXACT_DISTINCT = 100_000
# Sums are kept as whole numbers of millionths: floats would depend on the order of addition.
_SCALE = 1_000_000


def fingerprint(text: str) -> int:
    digest = hashlib.blake2b(text.encode("utf-8", "surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest) >> 1


class Mean(BaseModel):
    count: int = 0
    total: int = 0
    squares: int = 0

    def add(self, value: float) -> None:
        scaled = round(value * _SCALE)
        self.count += 1
        self.total += scaled
        self.squares += scaled * scaled

    def merge(self, other: Self) -> None:
        self.count += other.count
        self.total += other.total
        self.squares += other.squares

    @property
    def value(self) -> float | None:
        return self.total / self.count / _SCALE if self.count else None

    def interval(self) -> tuple[float, float] | None:
        """Student's 95% interval of the mean."""
        from scipy.special import stdtrit

        if self.value is None or self.count < 2:
            return None
        spread = self.count * self.squares - self.total**2
        error = math.sqrt(spread / (self.count**2 * (self.count - 1))) / _SCALE
        half = float(stdtrit(self.count - 1, 0.975)) * error
        return self.value - half, self.value + half


class Distribution(BaseModel):
    """Values of 0 or more, counted after rounding down to a whole number of two leading digits."""

    mean: Mean = Field(default_factory=Mean)
    counts: Counter[int] = Field(default_factory=Counter)

    def add(self, value: float) -> None:
        self.mean.add(value)
        step = 10 ** max(0, len(str(int(value))) - 2)
        self.counts[int(value) // step * step] += 1

    def merge(self, other: Self) -> None:
        self.mean.merge(other.mean)
        self.counts.update(other.counts)

    def quantile(self, share: float) -> int | None:
        values = sorted(self.counts)
        running = accumulate(self.counts[value] for value in values)
        enough = share * self.mean.count
        return next((v for v, seen in zip(values, running, strict=True) if seen >= enough), None)

    def histogram(self, edges: Sequence[int]) -> list[int]:
        """Counts from each edge to the next; the last bin is open."""
        bins = [0] * len(edges)
        for value, count in self.counts.items():
            bins[bisect_right(edges, value) - 1] += count
        return bins


class Repeats(BaseModel):
    """How many items repeat an earlier one.

    Only the items with the lowest fingerprints are counted. Up to `EXACT_DISTINCT` different
    items that is all of them; beyond, it is a random sample that holds every copy of its members.
    """

    seen: int = 0
    counts: Counter[int] = Field(default_factory=Counter)

    def add(self, item: str) -> None:
        self.seen += 1
        self.counts[fingerprint(item)] += 1

    def merge(self, other: Self) -> None:
        self.seen += other.seen
        self.counts.update(other.counts)
        if len(self.counts) > 2 * EXACT_DISTINCT:
            self.counts = self._sample()

    def estimate(self) -> tuple[int, bool]:
        """The number of repeats, and whether it is exact."""
        sample = self._sample()
        copies = sample.total()
        repeats = round((copies - len(sample)) * self.seen / copies) if copies else 0
        return repeats, copies == self.seen

    def _sample(self) -> Counter[int]:
        lowest = heapq.nsmallest(EXACT_DISTINCT, self.counts)
        return Counter({key: self.counts[key] for key in lowest})
