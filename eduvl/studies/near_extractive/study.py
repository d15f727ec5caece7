"""Counts the classes, measures the edits, and writes each class as a corpus."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import partial
from statistics import pstdev
from typing import Any

from dateutil import parser

from eduvl.corpus import Record
from eduvl.errors import UsageError
from eduvl.studies.articles import Corpus
from eduvl.studies.findings import Findings, Table, json_lines, mean, shares
from eduvl.studies.near_extractive.matching import CLASSES, Edit
from eduvl.studies.near_extractive.mining import ABSTRACTIVE, Instance, Mined, Miner
from eduvl.studies.plots import Panel
from eduvl.studies.tokens import CONTENT_TAGS, UNITS, UNIVERSAL_TAGS

log = logging.getLogger(__name__)

SPLITS = ("all", "train", "validation", "test", "undated")
MOST_EDITS = 15


@dataclass(frozen=True)
class Settings:
    per_sentence: bool = False
    filters: bool = True
    max_repeats: int = 5
    title_field: str | None = None
    date_field: str | None = None
    validation_from: date = date(2005, 1, 1)
    test_from: date = date(2006, 1, 1)

    def __post_init__(self) -> None:
        if self.validation_from > self.test_from:
            raise UsageError("--validation-from must not be later than --test-from")

    def split(self, record: Record) -> str:
        if self.date_field is None:
            return "all"
        day = _day(record.keep[self.date_field])
        if day is None:
            return "undated"
        if day < self.validation_from:
            return "train"
        return "validation" if day < self.test_from else "test"


def study_near_extractive(corpus: Corpus, settings: Settings) -> Findings:
    kept = tuple(name for name in (settings.title_field, settings.date_field) if name)
    corpus = replace(corpus, fields=replace(corpus.fields, keep=kept))
    results = corpus.map(partial(Miner, settings.per_sentence, settings.title_field))
    filtered: Counter[str] = Counter()
    instances: dict[str, list[Instance]] = {kind: [] for kind in (*CLASSES, ABSTRACTIVE)}
    corpora = defaultdict(list)
    for record, passed in _filter(results.rows, settings, filtered):
        for kind, members in instances.items():
            found = [instance for instance in passed if instance.kind == kind]
            members += found
            if found and record and kind != ABSTRACTIVE:
                summary = "\n".join(instance.text for instance in found)
                row = {"id": record.id, "text": record.text, "summary": summary}
                corpora[f"{kind}/{settings.split(record)}.jsonl"].append(row)
    if filtered.total() > sum(map(len, instances.values())):
        log.warning("the filters removed most summaries; --no-filters keeps them")

    data = corpus.describe(results, **vars(settings))
    data["filtered"] = dict(filtered.most_common())
    data["classes"] = {kind: _describe(members) for kind, members in instances.items()}
    data["corpora"] = {name: len(rows) for name, rows in sorted(corpora.items())}
    files = {name: json_lines(rows) for name, rows in corpora.items()}
    what = "summary sentences" if settings.per_sentence else "summaries"
    stale = [f"{kind}/{split}.jsonl" for kind in CLASSES for split in SPLITS]
    plots = _figures(data["classes"])
    return Findings("near-extractive", data, _tables(data, what), plots, files, stale)


def _filter(
    articles: Sequence[Mined], settings: Settings, filtered: Counter[str]
) -> Iterator[tuple[Record | None, list[Instance]]]:
    uses = Counter(part for article in articles for part in article.templates.items())
    for article in articles:
        repeated = [part for part in article.templates.items() if uses[part] > settings.max_repeats]
        template = f"repeated {repeated[0][0]}" if repeated else None
        passed = []
        for instance in article.instances:
            if settings.filters and (reason := instance.fault or template):
                filtered[reason] += 1
            else:
                passed.append(instance)
        yield article.record, passed


def _day(value: object) -> date | None:
    """`None` unless the value names a year, so that today's date never fills in for one."""
    try:
        day = parser.parse(str(value), default=datetime(1, 1, 1), ignoretz=True).date()
    except (ValueError, OverflowError):
        return None
    return day if day.year > 1 else None


def _describe(instances: list[Instance]) -> dict[str, Any]:
    lengths = [len(instance.text) for instance in instances]
    described: dict[str, Any] = {
        "count": len(instances),
        "characters": {"mean": mean(lengths), "deviation": pstdev(lengths) if lengths else None},
    }
    for unit in UNITS:
        if edits := [each for instance in instances for each in instance.edits.get(unit, ())]:
            described[unit] = _describe_edits(edits, len(instances))
    return described


def _describe_edits(edits: list[Edit], instances: int) -> dict[str, Any]:
    described: dict[str, Any] = {"units": len(edits)}
    for change, lists in zip(Edit._fields, zip(*edits, strict=True), strict=True):
        tags = Counter(tag for each in lists for tag in each)
        described[change] = {
            "per_unit": tags.total() / len(edits),
            "per_instance": tags.total() / instances,
            "content_words_per_unit": sum(tags[tag] for tag in CONTENT_TAGS) / len(edits),
            "per_unit_by_tag": {tag: tags[tag] / len(edits) for tag in UNIVERSAL_TAGS},
            "percent_of_units": shares(map(len, lists), 0, MOST_EDITS),
        }
    return described


def _edited(classes: dict[str, Any]) -> dict[str, Any]:
    return {kind: classes[kind] for kind in CLASSES[1:] if classes[kind]["count"]}


def _tables(data: dict[str, Any], what: str) -> list[Table]:
    classes = data["classes"]
    total = max(sum(each["count"] for each in classes.values()), 1)
    counts = [
        [kind, each["count"], 100 * each["count"] / total, *each["characters"].values()]
        for kind, each in classes.items()
    ]
    counts += [[f"filtered: {why}", n, None, None, None] for why, n in data["filtered"].items()]
    edits = [
        [
            f"{kind} {unit}",
            each[unit]["units"],
            each[unit]["deleted"]["per_unit"],
            each[unit]["added"]["per_unit"],
            each[unit]["deleted"]["content_words_per_unit"],
        ]
        for kind, each in _edited(classes).items()
        for unit in UNITS
    ]
    return [
        Table(f"Classes of {what}", ["", "count", "%", "characters", "deviation"], counts),
        Table(
            "Tokens per aligned unit (Table 3)",
            ["", "units", "deleted", "added", "content words deleted"],
            edits,
        ),
    ]


def _figures(classes: dict[str, Any]) -> dict[str, list[Panel]]:
    sizes, tags = [], []
    for kind, each in _edited(classes).items():
        percent = {
            f"{unit}, {change}": list(each[unit][change]["percent_of_units"].values())[1:]
            for unit in UNITS
            for change in Edit._fields
        }
        ticks = list(each["edu"]["deleted"]["percent_of_units"])[1:]
        sizes.append(Panel(kind, "tokens", "% of units", ticks, percent, lines=True))
        deleted = {str(u): list(each[u]["deleted"]["per_unit_by_tag"].values()) for u in UNITS}
        tags.append(Panel(kind, "", "tokens deleted per unit", list(UNIVERSAL_TAGS), deleted))
    return {"edits": sizes, "deleted-tags": tags} if sizes else {}
