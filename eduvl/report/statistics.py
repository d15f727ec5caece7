"""What is remembered of each shard's summaries, and how shards add up."""

from collections import Counter
from typing import TYPE_CHECKING, NamedTuple, Self

from pydantic import BaseModel, Field

from eduvl.report.encoding import encodable
from eduvl.report.sketches import Distribution, Mean, Repeats, fingerprint

if TYPE_CHECKING:
    from eduvl.document import Span
    from eduvl.summary import Summary

METRICS = ("rouge1", "rouge2", "rougeLsum")
LEAD_SENTENCES = 3
SAMPLES = 6
MAX_GROUPS = 2_000
OTHER_GROUP = "(other)"
_PASSAGE_CHARS = 700


class Measure(NamedTuple):
    title: str
    edges: tuple[int, ...]


MEASURES = {
    "article_words": Measure(
        "Words in an article", (0, 50, 100, 200, 300, 400, 600, 800, 1000, 1500, 2000, 5000)
    ),
    "summary_words": Measure("Words in a summary", (*range(0, 110, 10), 150)),
    "summary_chars": Measure("Characters in a summary", (*range(0, 550, 50), 700)),
    "compression": Measure(
        "Summary length, % of the article", (0, 2, 4, 6, 8, 10, 15, 20, 30, 50, 75, 100)
    ),
    "position": Measure("Start of a selected unit, % into the article", tuple(range(0, 100, 10))),
    "lead_overlap": Measure("Summary taken from Lead-3, %", tuple(range(0, 101, 10))),
}


class Sample(BaseModel):
    rank: int
    id: str
    status: str
    summary: str
    passages: list[tuple[str, bool]]  # the article in order, and whether each passage was kept


class Group(BaseModel):
    statuses: Counter[str] = Field(default_factory=Counter)
    means: dict[str, Mean] = Field(default_factory=dict)

    def merge(self, other: Self) -> None:
        self.statuses.update(other.statuses)
        _merge_means(self.means, other.means)


class Statistics(BaseModel):
    statuses: Counter[str] = Field(default_factory=Counter)
    measures: dict[str, Distribution] = Field(
        default_factory=lambda: {name: Distribution() for name in MEASURES}
    )
    rouge: dict[str, Mean] = Field(default_factory=dict)  # by "system/metric/score"
    unscorable: int = 0
    texts: Repeats = Field(default_factory=Repeats)
    ids: Repeats = Field(default_factory=Repeats)
    groups: dict[str, Group] = Field(default_factory=dict)
    samples: list[Sample] = Field(default_factory=list)

    def add(
        self,
        summary: "Summary",
        text: str,
        lead: str,
        lead_end: int,
        unit_starts: list[int],
        reference: str | None = None,
        group: str | None = None,
    ) -> None:
        """Count one written row. `lead` is the article's Lead-3, which ends at `lead_end`."""
        self.statuses[summary.status] += 1
        self.texts.add(text)
        self.ids.add(summary.id)
        values = _measure(summary, text, lead_end)
        for name, value in values.items():
            self.measures[name].add(value)
        for start in unit_starts:
            self.measures["position"].add(100 * start / len(text))
        if reference is not None:
            values |= self._score(summary.summary, lead, reference)
        if group is not None:
            tally = self._group(group)
            tally.statuses[summary.status] += 1
            for name in values.keys() & {"article_words", "summary_words", "model", "lead3"}:
                tally.means.setdefault(name, Mean()).add(values[name])
        rank = fingerprint(text)
        if len(self.samples) < SAMPLES or rank <= self.samples[-1].rank:
            self._offer([_sample(rank, summary, text)])

    def add_rejected(self, group: str) -> None:
        self._group(group).statuses["rejected"] += 1

    def merge(self, other: Self) -> None:
        self.statuses.update(other.statuses)
        for name, distribution in other.measures.items():
            self.measures[name].merge(distribution)
        _merge_means(self.rouge, other.rouge)
        self.unscorable += other.unscorable
        self.texts.merge(other.texts)
        self.ids.merge(other.ids)
        for name, group in other.groups.items():
            self._group(name).merge(group)
        self._offer(other.samples)

    def _score(self, summary: str, lead: str, reference: str) -> dict[str, float]:
        """Add the article's scores, and return each system's ROUGE-1."""
        from eduvl.metrics import rouge

        ours = rouge(encodable(summary), encodable(reference), METRICS)
        theirs = rouge(encodable(lead), encodable(reference), METRICS)
        if ours is None or theirs is None:
            self.unscorable += 1
            return {}
        for metric in METRICS:
            scores = {f"margin/{metric}/f1": ours[metric].f1 - theirs[metric].f1}
            for system, score in (("model", ours[metric]), ("lead3", theirs[metric])):
                scores |= {f"{system}/{metric}/{k}": v for k, v in score._asdict().items()}
            for key, value in scores.items():
                self.rouge.setdefault(key, Mean()).add(value)
        return {"model": ours["rouge1"].f1, "lead3": theirs["rouge1"].f1}

    def _group(self, name: str) -> Group:
        if name not in self.groups and len(self.groups) >= MAX_GROUPS:
            name = OTHER_GROUP
        return self.groups.setdefault(name, Group())

    def _offer(self, samples: list[Sample]) -> None:
        """Keep the articles with the lowest fingerprints: a random draw that needs no seed."""
        ordered = sorted([*self.samples, *samples], key=lambda s: (s.rank, s.id), reverse=True)
        self.samples = list({sample.rank: sample for sample in ordered}.values())[::-1][:SAMPLES]


def _merge_means(ours: dict[str, Mean], theirs: dict[str, Mean]) -> None:
    for name, mean in theirs.items():
        ours.setdefault(name, Mean()).merge(mean)


def _measure(summary: "Summary", text: str, lead_end: int) -> dict[str, float]:
    values: dict[str, float] = {"article_words": len(text.split())}
    kept = sum(end - start for start, end in summary.spans)
    if kept:
        in_lead = sum(max(0, min(end, lead_end) - start) for start, end in summary.spans)
        values |= {
            "summary_words": len(summary.summary.split()),
            "summary_chars": len(summary.summary),
            "compression": 100 * kept / len(text),
            "lead_overlap": 100 * in_lead / kept,
        }
    return values


def _sample(rank: int, summary: "Summary", text: str) -> Sample:
    passages = [
        (_shortened(text[start:end]), kept) for start, end, kept in _cover(summary.spans, len(text))
    ]
    return Sample(
        rank=rank,
        id=_shortened(summary.id),
        status=summary.status,
        summary=_shortened(summary.summary, 4 * _PASSAGE_CHARS),
        passages=passages,
    )


def _cover(spans: "list[Span]", length: int) -> list[tuple[int, int, bool]]:
    """Passages from 0 to `length`, each with whether it is one of `spans`."""
    cuts = [0, *(offset for span in spans for offset in span), length]
    return [
        (cuts[i], cuts[i + 1], i % 2 == 1) for i in range(len(cuts) - 1) if cuts[i] < cuts[i + 1]
    ]


def _shortened(text: str, limit: int = _PASSAGE_CHARS) -> str:
    if len(text) > limit:
        text = f"{text[: limit // 2]} […] {text[-limit // 2 :]}"
    return encodable(text)
