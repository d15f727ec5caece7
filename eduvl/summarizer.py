"""The public API: segments, scores and selects."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from eduvl.discourse import Segmenter, is_english, load_segmenter, rejection_reason
from eduvl.document import Article, Document, Floats, Segmented, Unit
from eduvl.errors import UsageError
from eduvl.model import perceptron
from eduvl.model.config import KIND
from eduvl.model.neural import NeuralScorer
from eduvl.model.scoring import Appraisal, Scorer
from eduvl.runtime.device import resolve_device
from eduvl.runtime.folder import open_folder
from eduvl.selection import Budget, Extract, leading_extract, select
from eduvl.summary import BudgetSummary, Status, Style, Summary, SummaryOptions

if TYPE_CHECKING:
    from eduvl.model.trainable import Model

BATCH_CHARS = 2_000_000
"""How much text is in flight at once, which bounds memory however many articles are given."""

CPU_GROUP = 16
"""Articles scored and selected together on a CPU, where more would cost memory and save no time."""

_SAMPLE = "The graph is traced on this text, which has several clauses. Any other would do."


@dataclass(frozen=True)
class Outcome:
    """A summary with the working behind it."""

    summary: Summary
    document: Document | None = None
    scores: Floats | None = None  # per unit, from 0 to 1
    unit: Unit = "edu"
    selected: list[int] = field(default_factory=list)  # indices of units


class Summarizer:
    def __init__(self, name: str, scorer: Scorer, device: str, threads: int | None = None) -> None:
        self.name, self.scorer = name, scorer
        self.device, self.threads = device, threads
        self.seconds = {"segment": 0.0, "score": 0.0, "select": 0.0}

    @classmethod
    def load(cls, location: str, device: str = "auto", threads: int | None = None) -> Self:
        folder, device = open_folder(location), resolve_device(device)
        segmenter = load_segmenter(device, threads)
        if folder.kind == perceptron.KIND:
            return cls(folder.name, perceptron.Perceptron.from_folder(folder), device, threads)
        if folder.kind != KIND:
            raise UsageError(f"{location} is a {folder.kind!r} model, which this release lacks")
        scorer = NeuralScorer.from_folder(folder, device, threads, segmenter.segment([_SAMPLE])[0])
        return cls(folder.name, scorer, device, threads)

    @classmethod
    def from_model(cls, model: "Model") -> Self:
        """Runs the PyTorch network as it is: during training, and as the plain path in tests."""
        device = str(next(model.network.parameters()).device)
        return cls(model.config.name, NeuralScorer.from_model(model), device)

    @property
    def segmenter(self) -> Segmenter:
        return load_segmenter(self.device, self.threads)

    def summarize(
        self,
        texts: Sequence[Article],
        *,
        ids: Sequence[str] | None = None,
        style: Style = "readable",
        unit: Unit | None = None,
        max_chars: int | Sequence[int] | None = None,
        max_words: int | None = None,
    ) -> list[Summary]:
        """One Summary for each text, in order. A text that cannot be used is `rejected`."""
        if isinstance(texts, str | bytes):
            raise UsageError("summarize takes a list of texts: write summarize([text])")
        texts = list(texts)
        names = [str(each) for each in (range(len(texts)) if ids is None else ids)]
        if len(names) != len(texts):
            raise UsageError(f"there are {len(texts)} texts but {len(names)} ids")
        budgets = max_chars if isinstance(max_chars, Sequence) else [max_chars]
        chars = tuple(each for each in budgets if each is not None)
        outcomes = self.stream(texts, names, SummaryOptions(style, unit, chars, max_words))
        return [outcome.summary for outcome in outcomes]

    def run(
        self, articles: Sequence[Article], ids: Sequence[str], options: SummaryOptions
    ) -> list[Outcome]:
        return list(self.stream(articles, ids, options))

    def stream(
        self, articles: Sequence[Article], ids: Sequence[str], options: SummaryOptions
    ) -> Iterator[Outcome]:
        """Like `run`, but lets go of each batch before it begins the next."""
        start, size = 0, 0
        for end, article in enumerate(articles, 1):
            size += 0 if _reason(article) else len(_text(article))
            if size >= BATCH_CHARS or end == len(articles):
                batch = articles[start:end]
                for outcome, id in zip(self._batch(batch, options), ids[start:end], strict=True):
                    yield replace(outcome, summary=replace(outcome.summary, id=id))
                start, size = end, 0

    def summarize_documents(
        self, documents: Sequence[Document], options: SummaryOptions
    ) -> list[Outcome]:
        size = CPU_GROUP if self.device == "cpu" else max(len(documents), 1)
        groups = (documents[start : start + size] for start in range(0, len(documents), size))
        return [
            outcome
            for group in groups
            for outcome in self.select(group, self.appraise(group), options)
        ]

    def appraise(self, documents: Sequence[Document]) -> list[Appraisal | None]:
        """The one model pass, which any number of `select` calls can use. `None`: not English."""
        with self._timed("score"):
            english = [is_english(document) for document in documents]
            scored = [each for each, wanted in zip(documents, english, strict=True) if wanted]
            appraisals = iter(self.scorer.appraise(scored))
            return [next(appraisals) if wanted else None for wanted in english]

    def select(
        self,
        documents: Sequence[Document],
        appraisals: Sequence[Appraisal | None],
        options: SummaryOptions,
    ) -> list[Outcome]:
        unit = options.unit or self.scorer.unit
        budgets = [Budget(chars, options.max_words) for chars in options.max_chars or [None]]
        pairs = list(zip(documents, appraisals, strict=True))
        scored = [document for document, appraisal in pairs if appraisal]
        with self._timed("select"):
            views = [appraisal for appraisal in appraisals if appraisal]
            chosen = iter(select(self.scorer, scored, views, options.style, unit, budgets))
            return [
                self._outcome(
                    document,
                    appraisal,
                    next(chosen) if appraisal else [leading_extract(document, b) for b in budgets],
                    unit,
                    options.max_chars,
                )
                for document, appraisal in pairs
            ]

    def _batch(self, articles: Sequence[Article], options: SummaryOptions) -> list[Outcome]:
        """Syndicated copies of one text are summarized once."""
        reasons = [_reason(article) for article in articles]
        keys = [each if isinstance(each, str) else index for index, each in enumerate(articles)]
        distinct = {
            key: each
            for key, each, reason in zip(keys, articles, reasons, strict=True)
            if not reason
        }
        with self._timed("segment"):
            documents = self.segmenter.segment(list(distinct.values()))
        outcomes = dict(zip(distinct, self.summarize_documents(documents, options), strict=True))
        return [
            Outcome(Summary("", "", [], "rejected", self.name, reason=reason))
            if reason
            else outcomes[key]
            for key, reason in zip(keys, reasons, strict=True)
        ]

    def _outcome(
        self,
        document: Document,
        appraisal: Appraisal | None,
        extracts: list[Extract],
        unit: Unit,
        max_chars: Sequence[int],
    ) -> Outcome:
        largest, by_budget = extracts[-1], None
        if len(max_chars) > 1:
            by_budget = [
                BudgetSummary(chars, each.text, each.spans)
                for chars, each in zip(max_chars, extracts, strict=True)
            ]
        status: Status = "no_fit" if not largest.spans else "ok" if appraisal else "fallback"
        summary = Summary("", largest.text, largest.spans, status, self.name, by_budget)
        scores, selected = appraisal.scores if appraisal else None, largest.edus
        if unit == "sentence":
            firsts = np.searchsorted(document.edu_starts, document.sentence_starts)
            scores = None if scores is None else np.maximum.reduceat(scores, firsts)
            selected = np.unique(document.sentence_of_edu[selected]).tolist()
        return Outcome(summary, document, scores, unit, selected)

    @contextmanager
    def _timed(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[stage] += time.perf_counter() - start


def _text(article: Article) -> str:
    return article.text if isinstance(article, Segmented) else article


def _reason(article: Article) -> str | None:
    text = _text(article)
    if not isinstance(text, str):
        return f"the text is {type(text).__name__}, not a string"
    return rejection_reason(text)
