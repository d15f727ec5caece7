"""Whether a run differs from an earlier one by more than chance, and by enough to matter."""

import math
from itertools import accumulate
from typing import Any, NamedTuple

from eduvl.report.statistics import MEASURES

VOLUME_FACTOR = 2
MIN_RATE_CHANGE = 0.02
MIN_DISTANCE = 0.1
MIN_ROUGE_CHANGE = 1.0
# About one false alarm in a thousand comparisons.
_NORMAL_CRITICAL = 3.29
_KOLMOGOROV_CRITICAL = 1.95


class Rate(NamedTuple):
    title: str
    hits: int
    total: int

    @property
    def share(self) -> float:
        return self.hits / self.total if self.total else 0.0


def rates(report: dict[str, Any]) -> dict[str, Rate]:
    counts, statuses = report["counts"], report["statuses"]
    duplicates = report["duplicates"]["texts"]["count"]
    return {
        "rejected": Rate("Rejected, %", counts["rejected"], counts["read"]),
        "fallback": Rate("Fallback, %", statuses.get("fallback", 0), counts["written"]),
        "no_fit": Rate("No fit, %", statuses.get("no_fit", 0), counts["written"]),
        "duplicates": Rate("Duplicate texts, %", duplicates, counts["written"]),
    }


def drift(report: dict[str, Any], earlier: dict[str, Any]) -> list[dict[str, Any]]:
    read, read_before = report["counts"]["read"], earlier["counts"]["read"]
    moved = max(read, read_before) > VOLUME_FACTOR * min(read, read_before)
    rows = [_row("read", "Records read", read_before, read, moved)]

    for (name, now), before in zip(rates(report).items(), rates(earlier).values(), strict=True):
        moved = _rate_moved(before, now)
        rows.append(_row(name, now.title, 100 * before.share, 100 * now.share, moved))

    for name, measure in MEASURES.items():
        old, new = earlier["distributions"][name], report["distributions"][name]
        if old["count"] and new["count"]:
            moved = _distribution_moved(old["histogram"], new["histogram"])
            row = _row(name, f"{measure.title} (mean)", old["mean"], new["mean"], moved)
            rows.append(row | {"histogram_before": old["histogram"]})

    if all(run["rouge"] and run["rouge"]["scored"] > 1 for run in (earlier, report)):
        old, new = (run["rouge"]["model"]["rouge1"] for run in (earlier, report))
        apart = old["interval"][1] < new["interval"][0] or new["interval"][1] < old["interval"][0]
        moved = apart and abs(new["f1"] - old["f1"]) >= MIN_ROUGE_CHANGE
        rows.append(_row("rouge1", "ROUGE-1", old["f1"], new["f1"], moved))
    return rows


def _row(name: str, title: str, before: float, now: float, drifted: bool) -> dict[str, Any]:
    values = {"before": round(before, 1), "now": round(now, 1)}
    return {"name": name, "title": title, **values, "drifted": drifted}


def _rate_moved(before: Rate, now: Rate) -> bool:
    """The two-proportion z-test."""
    if not before.total or not now.total:
        return False
    pooled = (before.hits + now.hits) / (before.total + now.total)
    error = math.sqrt(pooled * (1 - pooled) * (1 / before.total + 1 / now.total))
    return abs(now.share - before.share) > max(MIN_RATE_CHANGE, _NORMAL_CRITICAL * error)


def _distribution_moved(before: list[int], now: list[int]) -> bool:
    """The two-sample Kolmogorov-Smirnov test, on the bins."""
    m, n = sum(before), sum(now)
    pairs = zip(accumulate(before), accumulate(now), strict=True)
    distance = max(abs(old / m - new / n) for old, new in pairs)
    return distance > max(MIN_DISTANCE, _KOLMOGOROV_CRITICAL * math.sqrt(1 / m + 1 / n))
