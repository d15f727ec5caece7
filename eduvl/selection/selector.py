"""The one selection routine: from scored articles to the text of their summaries."""

from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from eduvl.document import Document, Flags, Span, Unit
from eduvl.model.scoring import Appraisal, Candidates, Pieces, Scorer
from eduvl.selection.menu import Budget, Menus
from eduvl.selection.prose import Prose
from eduvl.selection.search import by_length, grow, top_k
from eduvl.selection.writing import write_raw, write_readable
from eduvl.summary import Style

LEAD_SENTENCES = 3


class Extract(NamedTuple):
    """Empty where nothing fits."""

    text: str
    spans: list[Span]
    edus: list[int]


def select(
    scorer: Scorer,
    documents: Sequence[Document],
    appraisals: Sequence[Appraisal],
    style: Style,
    unit: Unit,
    budgets: Sequence[Budget],
) -> list[list[Extract]]:
    """For each article and budget: the model's own choice if it fits, else the best that does."""
    menus = [
        Menus(Prose(document), appraisal, style, unit)
        for document, appraisal in zip(documents, appraisals, strict=True)
    ]
    candidates = [by_length(each.appraisal, _search(each, Budget())) for each in menus]
    extracts = []
    for own, offered, row in zip(
        menus, candidates, scorer.choose(appraisals, candidates), strict=True
    ):
        free = _write(own, offered.pieces, offered.trials[row])
        extracts.append(
            [free if each.admits(free.text) else _within(own, each) for each in budgets]
        )
    return extracts


def _search(menus: Menus, budget: Budget) -> list[Candidates]:
    menu = menus.menu(budget)
    if menu and menus.style == "raw" and menus.appraisal.ranks and budget == Budget():
        return top_k(menus.appraisal, menu)
    return grow(menus.appraisal, menu, budget) if menu else []


def _within(menus: Menus, budget: Budget) -> Extract:
    """The search estimates lengths; only the written text can confirm them."""
    if steps := _search(menus, budget):
        trials = np.concatenate([step.trials for step in steps])
        for row in np.argsort(-np.concatenate([step.worth for step in steps]), kind="stable"):
            extract = _write(menus, steps[0].pieces, trials[row])
            if budget.admits(extract.text):
                return extract
    return Extract("", [], [])


def _write(menus: Menus, pieces: Pieces, trial: Flags) -> Extract:
    prose, lines, spans = menus.prose, [], []
    write = write_raw if menus.style == "raw" else write_readable
    edus, starts, ends = (field[trial].tolist() for field in pieces)
    runs = zip(prose.document.sentence_of_edu[edus].tolist(), starts, ends, strict=True)
    for index, own in groupby(runs, itemgetter(0)):
        line, parts = write(prose, prose.sentence(index), [run[1:] for run in own])
        lines.append(line)
        spans += parts
    return Extract("\n".join(lines), spans, sorted(set(edus)))


def leading_extract(document: Document, budget: Budget, sentences: int = LEAD_SENTENCES) -> Extract:
    """As many of the first sentences as fit, unchanged but for white space."""
    spans = document.sentences[:sentences]
    lines = [" ".join(document.text[start:end].split()) for start, end in spans]
    while lines and not budget.admits("\n".join(lines)):
        lines.pop()
    edus = np.flatnonzero(document.sentence_of_edu < len(lines)).tolist()
    return Extract("\n".join(lines), spans[: len(lines)], edus)


def lead(document: Document, sentences: int = LEAD_SENTENCES) -> str:
    """The Lead-k baseline, one sentence a line."""
    return leading_extract(document, Budget(), sentences).text
