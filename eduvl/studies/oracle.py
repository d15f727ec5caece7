"""Sentence oracles against EDU oracles (EDU-VL, section 3)."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from eduvl.corpus import Record
from eduvl.discourse import load_segmenter
from eduvl.document import Document
from eduvl.metrics import UnitRouge, greedy_oracle, paired_bootstrap
from eduvl.studies.articles import Corpus
from eduvl.studies.extracts import (
    HEADLINE,
    LABELS,
    MEASURES,
    Baseline,
    Scores,
    averages,
    extract,
)
from eduvl.studies.findings import Findings, Table
from eduvl.studies.plots import Panel
from eduvl.studies.tokens import count_words

SYSTEMS = ("lead3", "sentence", "pruned", "edu")
STATISTICS = ("words", "edus", "sentences", "edus_per_sentence", "reference_words")


class _Article(NamedTuple):
    scores: Scores  # by SYSTEMS
    words: list[int]  # by SYSTEMS
    statistics: list[float]


def prune(scorer: UnitRouge, edus: Sequence[int]) -> list[int]:
    """Theorem 1's construction: drop each EDU whose loss costs no R-1, R-2 or R-L match."""
    kept = list(edus)
    recall = scorer.scores([kept])[0, :, 1]
    for edu in edus:
        rest = [other for other in kept if other != edu]
        if (scorer.scores([rest])[0, :, 1] >= recall).all():
            kept = rest
    return kept


class _Stage:
    def __init__(self, sentences: int, edus: int, device: str, threads: int | None) -> None:
        self.max_sentences, self.max_edus = sentences, edus
        self.segmenter = load_segmenter(device, threads)

    def __call__(self, records: Sequence[Record]) -> list[_Article]:
        documents = self.segmenter.segment([record.article for record in records])
        return list(map(self._article, documents, [record.reference or "" for record in records]))

    def _article(self, document: Document, reference: str) -> _Article:
        sentences = greedy_oracle(document.texts("sentence"), reference, self.max_sentences)
        scorer = UnitRouge(document.texts("edu"), reference, document.sentence_of_edu)
        their_edus = np.flatnonzero(np.isin(document.sentence_of_edu, sentences)).tolist()
        extracts = [
            Baseline.parse("lead3")(document, reference),
            extract(document, "sentence", sentences),
            extract(document, "edu", prune(scorer, their_edus)),
            extract(document, "edu", scorer.oracle(self.max_edus)),
        ]
        edus, count = len(document.edus), len(document.sentences)
        return _Article(
            np.stack([each.score(reference) for each in extracts]),
            [count_words(each.text) for each in extracts],
            [count_words(document.text), edus, count, edus / count, count_words(reference)],
        )


def study_oracle(corpus: Corpus, max_sentences: int, max_edus: int) -> Findings:
    results = corpus.map(partial(_Stage, max_sentences, max_edus))
    scores, words, statistics = map(np.array, zip(*results.rows, strict=True))
    data = corpus.describe(results, max_sentences=max_sentences, max_edus=max_edus)
    for index, name in enumerate(SYSTEMS):
        data[name] = averages(scores[:, index], corpus.seed)
    data["summary_words"] = dict(zip(SYSTEMS, words.mean(axis=0).tolist(), strict=True))
    edu, sentence = (scores[:, SYSTEMS.index(name), :, 2] for name in ("edu", "sentence"))
    margins = paired_bootstrap(edu, sentence, seed=corpus.seed)
    data["edu_margin"] = {m: each._asdict() for m, each in zip(MEASURES, margins, strict=True)}
    worse = edu[:, :2].sum(axis=1) < sentence[:, :2].sum(axis=1) - 1e-9
    data["edu_worse_percent"] = 100 * float(worse.mean())
    data["statistics"] = dict(zip(STATISTICS, statistics.mean(axis=0).tolist(), strict=True))
    return Findings("oracle", data, _tables(data), {"oracle": _figure_1(data)})


def _tables(data: dict[str, Any]) -> list[Table]:
    f1 = [
        [name, *(data[name][m]["f1"] for m in MEASURES), data["summary_words"][name]]
        for name in SYSTEMS
    ]
    f1.append(["edu - sentence", *(data["edu_margin"][m]["mean"] for m in MEASURES), None])
    kinds = [(unit, kind) for unit in ("sentence", "edu") for kind in ("recall", "precision")]
    breakdown = [
        [label, *(data[unit][measure][kind] for unit, kind in kinds)]
        for label, measure in zip(LABELS, MEASURES, strict=True)
    ]
    statistics = [[name.replace("_", " "), value] for name, value in data["statistics"].items()]
    return [
        Table("F1 of Lead-3 and the oracles (Table 2)", ["", *LABELS, "words"], f1),
        Table("Recall and precision (Table 9)", ["", *map(" ".join, kinds)], breakdown),
        Table("The corpus (Table 10)", ["", "mean"], statistics),
    ]


def _figure_1(data: dict[str, Any]) -> list[Panel]:
    return [
        Panel(
            kind.capitalize(),
            "",
            "ROUGE",
            [LABELS[index] for index in HEADLINE],
            {
                f"{unit} oracle": [data[unit][MEASURES[index]][kind] for index in HEADLINE]
                for unit in ("sentence", "edu")
            },
        )
        for kind in ("recall", "precision", "f1")
    ]
