"""The systems of an evaluation, and the stage that scores all of them on an article."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import numpy as np

from eduvl.corpus import Record
from eduvl.discourse import load_segmenter, rejection_reason
from eduvl.document import Document
from eduvl.errors import UsageError
from eduvl.studies.extracts import Baseline, Extract, Scores, edu_lines
from eduvl.summarizer import Summarizer
from eduvl.summary import SummaryOptions

LEAD3 = Baseline.parse("lead3")


@dataclass(frozen=True)
class Systems:
    """Each model runs in every variant. Lead-3 is always among the baselines."""

    models: Sequence[str] = ()
    variants: Sequence[SummaryOptions] = (SummaryOptions(),)
    outputs: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # name, id: summary
    baselines: Sequence[Baseline] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "baselines", list(dict.fromkeys([LEAD3, *self.baselines])))
        if repeated := [name for name in self.names if self.names.count(name) > 1]:
            raise UsageError(f"two systems are called {repeated[0]!r}")

    @property
    def names(self) -> list[str]:
        models = [name for model in self.models for name in self.names_of(model)]
        return [*(baseline.name for baseline in self.baselines), *models, *self.outputs]

    def names_of(self, model: str) -> list[str]:
        """The model, followed by each setting in which the variants differ."""
        settings = [
            (each.style, each.unit, *(each.max_chars or [None]), each.max_words)
            for each in self.variants
        ]
        varied = [len(set(column)) > 1 for column in zip(*settings, strict=True)]
        return [
            " ".join(
                [model, *(str(v) for v, shown in zip(row, varied, strict=True) if v and shown)]
            )
            for row in settings
        ]


class Scored(NamedTuple):
    id: str
    scores: Scores  # by Systems.names, as are the summaries and statuses
    summaries: list[str]
    statuses: list[str]


class Scorer:
    def __init__(self, systems: Systems, device: str, threads: int | None) -> None:
        self.systems = systems
        self.summarizers = [Summarizer.load(model, device, threads) for model in systems.models]
        self.segmenter = load_segmenter(device, threads)

    def __call__(self, records: Sequence[Record]) -> list[Scored]:
        documents = self.segmenter.segment([record.article for record in records])
        from_files = [self._from_file(name, records) for name in self.systems.outputs]
        columns = [
            [baseline(d, r.reference or "") for d, r in zip(documents, records, strict=True)]
            for baseline in self.systems.baselines
        ]
        for summarizer in self.summarizers:
            columns += self._from_model(summarizer, documents)
        return [
            Scored(
                record.id,
                np.stack([each.score(record.reference) for each in extracts]),
                [each.text for each in extracts],
                [each.status for each in extracts],
            )
            for record, *extracts in zip(records, *columns, *from_files, strict=True)
        ]

    def _from_model(self, summarizer: Summarizer, documents: list[Document]) -> list[list[Extract]]:
        appraisals = summarizer.appraise(documents)
        columns = []
        for options in self.systems.variants:
            summaries = (each.summary for each in summarizer.select(documents, appraisals, options))
            columns.append(
                [
                    Extract(each.summary, edu_lines(document, each.spans), each.status)
                    for document, each in zip(documents, summaries, strict=True)
                ]
            )
        return columns

    def _from_file(self, name: str, records: Sequence[Record]) -> list[Extract]:
        """Lines stay as the file has them; the segmenter cuts them further for R-L by EDU."""
        outputs = self.systems.outputs[name]
        if missing := [record.id for record in records if record.id not in outputs]:
            raise UsageError(f"{name} has no summary for the article with the id {missing[0]!r}")
        texts = [outputs[record.id] for record in records]
        lines = [
            [each for each in text.split("\n") if not rejection_reason(each)] for text in texts
        ]
        documents = iter(self.segmenter.segment([line for own in lines for line in own]))
        return [
            Extract(text, "\n".join(edu_lines(d, d.edus) for d in islice(documents, len(own))))
            for text, own in zip(texts, lines, strict=True)
        ]
