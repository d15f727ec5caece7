"""The content of report.json."""

import json
from collections import Counter
from dataclasses import asdict
from typing import Any

from eduvl import storage
from eduvl.errors import UsageError
from eduvl.report.drift import drift, rates
from eduvl.report.sketches import Distribution, Mean, Repeats
from eduvl.report.statistics import MEASURES, OTHER_GROUP, Group, Statistics
from eduvl.report.totals import Totals

FORMAT_VERSION = 1
LISTED_GROUPS = 200
UNREAD_GROUP = "(rejected while reading)"

Report = dict[str, Any]


def build_report(
    totals: Totals,
    statistics: Statistics,
    settings: dict[str, Any],
    max_reject_rate: float,
    compare_to: str | None = None,
    earlier: Report | None = None,
) -> Report:
    """`earlier` is the report found at `compare_to`, if there was one."""
    report: Report = {
        "format_version": FORMAT_VERSION,
        "alerts": [],
        "counts": totals.counts,
        "statuses": _by_count(statistics.statuses),
        "reasons": _by_count(totals.reasons),
        "files": {
            "count": totals.files,
            "without_records": [asdict(file) for file in totals.files_without_records],
        },
        "rouge": _rouge(statistics, settings),
        "distributions": {
            name: _distribution(statistics.measures[name], measure.edges)
            for name, measure in MEASURES.items()
        },
        "duplicates": {"texts": _repeats(statistics.texts), "ids": _repeats(statistics.ids)},
        "breakdown": _breakdown(statistics.groups, settings.get("report_by"), totals.read),
        "drift": None,
        "timings": _timings(totals),
        "settings": settings | {"max_reject_rate": max_reject_rate},
        "samples": [sample.model_dump(exclude={"rank"}) for sample in statistics.samples],
    }
    if compare_to is not None:
        rows = drift(report, earlier) if earlier else []
        report["drift"] = {"compared_to": compare_to, "found": bool(earlier), "measures": rows}
    report["alerts"] = _alerts(report, totals)
    return report


def load_report(location: str) -> Report | None:
    """The report in a job's folder, or the one that `location` names; `None` if there is none."""
    inside = storage.join(location, "report.json")
    found = storage.read_latest(location) or storage.read_latest(inside)
    if found is None:
        return None
    try:
        report = json.loads(found.content)
    except ValueError:
        report = None
    if not (isinstance(report, dict) and "distributions" in report):
        raise UsageError(f"{found.info.location} is not the report.json of a summarizing job")
    if (version := report.get("format_version")) != FORMAT_VERSION:
        raise UsageError(
            f"{found.info.location} has report format {version}; this eduvl reads {FORMAT_VERSION}"
        )
    return report


def _alerts(report: Report, totals: Totals) -> list[str]:
    alerts = totals.alerts(report["settings"]["max_reject_rate"])
    shares = rates(report)
    if shares["fallback"].share + shares["no_fit"].share > 0.5:
        alerts.append("Most rows have the status fallback or no_fit.")
    if repeated := report["duplicates"]["ids"]["count"]:
        alerts.append(f"Rows with the id of an earlier row: {repeated:,}.")
    if compared := report["drift"]:
        if not compared["found"]:
            alerts.append(f"There is no report to compare with at {compared['compared_to']}.")
        alerts += [
            f"{row['title']} went from {row['before']:,} to {row['now']:,}."
            for row in compared["measures"]
            if row["drifted"]
        ]
    return alerts


def _rouge(statistics: Statistics, settings: dict[str, Any]) -> dict[str, Any] | None:
    if not statistics.rouge and not statistics.unscorable:
        return None
    from eduvl.metrics import signature

    scores: dict[str, Any] = {}
    for key, mean in sorted(statistics.rouge.items()):
        system, metric, name = key.split("/")
        score = scores.setdefault(system, {}).setdefault(metric, {})
        score[name] = _rounded(mean)
        if name == "f1":
            interval = mean.interval()
            score["interval"] = interval and [round(end, 4) for end in interval]
    scored = statistics.rouge.get("model/rouge1/f1", Mean()).count
    shown = {name: settings[name] for name in ("model", "style", "unit", "max_words")}
    return scores | {
        "scored": scored,
        "empty_reference": statistics.unscorable,
        "no_reference": statistics.statuses.total() - scored - statistics.unscorable,
        "signature": signature(
            interval="student-95", **shown, max_chars=max(settings["max_chars"], default=None)
        ),
    }


def _distribution(values: Distribution, edges: tuple[int, ...]) -> dict[str, Any]:
    return {
        "count": values.mean.count,
        "mean": _rounded(values.mean, 2),
        "p10": values.quantile(0.1),
        "median": values.quantile(0.5),
        "p90": values.quantile(0.9),
        "edges": list(edges),
        "histogram": values.histogram(edges),
    }


def _repeats(repeats: Repeats) -> dict[str, Any]:
    count, exact = repeats.estimate()
    return {"count": count, "exact": exact}


def _breakdown(groups: dict[str, Group], field: str | None, read: int) -> dict[str, Any] | None:
    if field is None:
        return None
    names = sorted(groups, key=lambda n: (n == OTHER_GROUP, -groups[n].statuses.total(), n))
    listed = {name: groups[name] for name in names[:LISTED_GROUPS]}
    for name in names[LISTED_GROUPS:]:
        listed.setdefault(OTHER_GROUP, Group()).merge(groups[name])
    if unread := read - sum(group.statuses.total() for group in groups.values()):
        listed[UNREAD_GROUP] = Group(statuses=Counter(rejected=unread))
    rows = [
        {
            "value": name,
            "records": group.statuses.total(),
            "statuses": _by_count(group.statuses),
            "article_words": _rounded(group.means.get("article_words"), 2),
            "summary_words": _rounded(group.means.get("summary_words"), 2),
            "rouge1": _rounded(group.means.get("model")),
            "lead3_rouge1": _rounded(group.means.get("lead3")),
        }
        for name, group in listed.items()
    ]
    return {"field": field, "groups": rows}


def _timings(totals: Totals) -> dict[str, Any]:
    def speed(seconds: float) -> dict[str, float | None]:
        rate = round(totals.read / seconds, 1) if seconds else None
        return {"seconds": round(seconds, 3), "records_per_second": rate}

    return speed(totals.wall_seconds) | {
        "attempts": totals.attempts,
        "shards": totals.shards,
        "stages": {stage: speed(seconds) for stage, seconds in totals.seconds.items()},
    }


def _rounded(mean: Mean | None, digits: int = 4) -> float | None:
    return None if mean is None or mean.value is None else round(mean.value, digits)


def _by_count(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))
