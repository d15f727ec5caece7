"""EDUs against sentences under character budgets (Li, Thadani and Stent 2016, section 5)."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from eduvl.corpus import Record
from eduvl.discourse import load_segmenter, segmenter_hash
from eduvl.document import Document, Unit
from eduvl.errors import UsageError
from eduvl.metrics import paired_bootstrap, rouge
from eduvl.model.perceptron import FEATURES, Layout, Perceptron, train
from eduvl.runtime.folder import CARD, model_name
from eduvl.studies.articles import Corpus, stable_hash
from eduvl.studies.extracts import LABELS, MEASURES, Extract, Scores, extract
from eduvl.studies.findings import Findings, Table
from eduvl.studies.near_extractive.matching import align
from eduvl.studies.near_extractive.mining import segment_references
from eduvl.studies.plots import Panel
from eduvl.studies.tokens import UNITS, letters, unit_tokens
from eduvl.summarizer import Summarizer
from eduvl.summary import Style, SummaryOptions

HELD_OUT = 5
"""Without a training corpus, one article in so many is for testing."""

SHORT_UNIT_CHARS = 15
RECALLS = MEASURES[:3]


@dataclass(frozen=True)
class Settings:
    budgets: tuple[int, ...] = (100, 150, 200, 250, 300)
    models: Sequence[str] = ()
    style: Style = "raw"
    epochs: int = 5


class _Example(NamedTuple):
    identity: int
    units: dict[Unit, tuple[Layout, list[int]]]


def aligned_units(document: Document, reference: Sequence[Document], unit: Unit) -> list[int]:
    """The article's unit that is most like each unit of the reference, without repeats."""
    sources = unit_tokens(document, unit)
    found = (align(tokens, sources) for line in reference for tokens in unit_tokens(line, unit))
    return list(dict.fromkeys(index for index in found if index is not None))


def leading_units(document: Document, unit: Unit, budget: int) -> Extract:
    """The first units, up to the one that would exceed the budget."""
    fitting = extract(document, unit, [])
    for size in range(1, len(document.spans(unit)) + 1):
        longer = extract(document, unit, range(size))
        if len(longer.text) > budget:
            break
        fitting = longer
    return fitting


class _Labeller:
    def __init__(self, holds_out: bool, seed: int, device: str, threads: int | None) -> None:
        self.holds_out, self.seed = holds_out, seed
        self.segmenter = load_segmenter(device, threads)

    def __call__(self, records: Sequence[Record]) -> list[_Example]:
        if self.holds_out:
            records = [r for r in records if stable_hash(f"{self.seed} {_identity(r)}") % HELD_OUT]
        documents = self.segmenter.segment([record.article for record in records])
        references = segment_references(self.segmenter, records)
        return [
            _Example(
                _identity(record),
                {u: (Layout.of(document, u), aligned_units(document, reference, u)) for u in UNITS},
            )
            for record, document, reference in zip(records, documents, references, strict=True)
        ]


class _Tester:
    """Gives [system, unit, budget, measure] recalls for each article that was not trained on."""

    def __init__(
        self,
        perceptrons: list[Perceptron],
        trained_on: set[int],
        settings: Settings,
        device: str,
        threads: int | None,
    ) -> None:
        self.trained_on, self.settings = trained_on, settings
        self.segmenter = load_segmenter(device, threads)
        # With no limit on its size to speak of, a perceptron fills each budget, as in the paper.
        size = max(settings.budgets) // SHORT_UNIT_CHARS + 1
        self.perceptrons = [Summarizer(p.name, replace(p, size=size), device) for p in perceptrons]
        self.models = [Summarizer.load(model, device, threads) for model in settings.models]

    def __call__(self, records: Sequence[Record]) -> list[Scores]:
        records = [record for record in records if _identity(record) not in self.trained_on]
        documents = self.segmenter.segment([record.article for record in records])
        budgets = self.settings.budgets
        columns = [
            [
                [leading_units(document, unit, each).text for each in budgets]
                for document in documents
            ]
            for unit in UNITS
        ]
        for summarizer in self.perceptrons:
            columns += self._summaries(summarizer, documents, "raw", [summarizer.scorer.unit])
        for summarizer in self.models:
            columns += self._summaries(summarizer, documents, self.settings.style, UNITS)
        shape = (-1, len(UNITS), len(budgets), len(RECALLS))
        return [
            np.reshape([_recalls(text, record) for texts in own for text in texts], shape)
            for record, *own in zip(records, *columns, strict=True)
        ]

    def _summaries(
        self, summarizer: Summarizer, documents: list[Document], style: Style, units: Sequence[Unit]
    ) -> list[list[list[str]]]:
        """[unit, article, budget]"""
        appraisals = summarizer.appraise(documents)
        options = [SummaryOptions(style, unit, self.settings.budgets) for unit in units]
        return [
            [
                [b.summary for b in outcome.summary.by_budget or ()] or [outcome.summary.summary]
                for outcome in summarizer.select(documents, appraisals, own)
            ]
            for own in options
        ]


def study_budgets(test: Corpus, training: Corpus | None, settings: Settings) -> Findings:
    budgets = SummaryOptions(max_chars=settings.budgets).max_chars
    settings = replace(settings, budgets=budgets, models=list(dict.fromkeys(settings.models)))
    models = [model_name(model) for model in settings.models]
    labelled = (training or test).map(partial(_Labeller, training is None, test.seed))
    perceptrons = [_fit(unit, labelled.rows, settings.epochs, test.seed) for unit in UNITS]
    trained_on = {example.identity for example in labelled.rows}
    results = test.map(partial(_Tester, perceptrons, trained_on, settings))
    if not results.rows:
        raise UsageError("every article was trained on, so none is left to test; give others")
    data = test.describe(
        results,
        trained_on=f"{labelled.digest:012x}" if training else "split",
        epochs=settings.epochs,
        models=",".join(models) or None,
        style=settings.style,
    )
    data["counts"] |= {"trained_on": len(labelled.rows), "tested_on": len(results.rows)}
    data["weights"] = {
        p.unit: dict(zip(FEATURES, p.weights.tolist(), strict=True)) for p in perceptrons
    }
    recalls = np.stack(results.rows, axis=1)
    data["systems"] = {
        name: {str(b): _describe(own[:, :, index], test.seed) for index, b in enumerate(budgets)}
        for name, own in zip(["lead", "perceptron", *settings.models], recalls, strict=True)
    }
    files = {name: content for each in perceptrons for name, content in _files(each, data).items()}
    return Findings("budgets", data, _tables(data["systems"]), _plots(data["systems"]), files)


def _identity(record: Record) -> int:
    return stable_hash(letters(record.text))


def _recalls(summary: str, record: Record) -> list[float]:
    scores = rouge(summary, record.reference, RECALLS) or {}
    return [scores[measure].recall for measure in RECALLS]


def _fit(unit: Unit, examples: list[_Example], epochs: int, seed: int) -> Perceptron:
    usable = [example.units[unit] for example in examples if example.units[unit][1]]
    if not usable:
        raise UsageError("no training article shares a word with its summary; give more articles")
    return replace(train(unit, usable, epochs, seed), segmenter=segmenter_hash())


def _describe(recalls: Scores, seed: int) -> dict[str, Any]:
    """From [article, unit, measure]."""
    by_unit = dict(zip(UNITS, recalls.swapaxes(0, 1), strict=True))
    margins = paired_bootstrap(by_unit["edu"], by_unit["sentence"], seed=seed)
    return {
        **{u: dict(zip(RECALLS, by_unit[u].mean(axis=0).tolist(), strict=True)) for u in UNITS},
        "edu_margin": {m: each._asdict() for m, each in zip(RECALLS, margins, strict=True)},
    }


def _files(perceptron: Perceptron, data: dict[str, Any]) -> dict[str, bytes]:
    weights = "".join(f"| {n} | {w:.3f} |\n" for n, w in data["weights"][perceptron.unit].items())
    card = (
        f"# {perceptron.name}\n\nThe averaged structured perceptron of Li, Thadani and Stent "
        f"(2016), trained by `eduvl study budgets` on {data['counts']['trained_on']:,} articles. "
        f"Its scores are in `../budgets.json`.\n\n| Feature | Weight |\n|---|---|\n{weights}"
    )
    with tempfile.TemporaryDirectory() as folder:
        perceptron.save(Path(folder))
        Path(folder, CARD).write_text(card, encoding="utf-8")
        return {f"{perceptron.name}/{f.name}": f.read_bytes() for f in Path(folder).iterdir()}


def _tables(systems: dict[str, Any]) -> list[Table]:
    columns = [f"{label} {unit}" for label, unit in product(LABELS[: len(RECALLS)], UNITS)]
    rows = [
        [f"{name} {budget}", *(each[unit][measure] for measure, unit in product(RECALLS, UNITS))]
        for name, budgets in systems.items()
        for budget, each in budgets.items()
    ]
    return [Table("Recall by budget in characters (Tables 4 and 5)", ["", *columns], rows)]


def _plots(systems: dict[str, Any]) -> dict[str, list[Panel]]:
    panels = []
    for label, measure in zip(LABELS, RECALLS, strict=False):
        series = {
            f"{name}, {unit}": [each[unit][measure] for each in systems[name].values()]
            for name, unit in product(systems, UNITS)
        }
        panels.append(Panel(label, "characters", "recall", list(systems["lead"]), series, True))
    return {"budgets": panels}
