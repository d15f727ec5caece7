"""A summary in both line layouts, the baselines that make one, and its scores."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eduvl.document import Document, Span, Unit
from eduvl.errors import UsageError
from eduvl.metrics import METRICS, Score, bootstrap, greedy_oracle, rouge
from eduvl.selection import lead

MEASURES = (*METRICS, "rougeLsum_edu")
LABELS = ("R-1", "R-2", "R-4", "R-L", "R-L by EDU")
HEADLINE = (0, 1, 3)  # and R-L among MEASURES

ORACLE_SIZES: dict[Unit, int] = {"sentence": 5, "edu": 8}
"""Table 8 of EDU-VL, for every corpus but Multi-News."""

Scores = NDArray[np.float64]
"""[..., MEASURES, (precision, recall, F1)]"""


class Extract(NamedTuple):
    text: str  # one sentence a line
    by_edu: str  # one EDU a line, as the EDU-VL paper scores it
    status: str = "ok"

    def score(self, reference: str | None) -> Scores:
        plain, by_edu = rouge(self.text, reference), rouge(self.by_edu, reference, ("rougeLsum",))
        if plain is None or by_edu is None:
            raise ValueError("a reference without words cannot be scored")
        return np.array([*plain.values(), *by_edu.values()])


class Baseline(NamedTuple):
    name: str
    oracle: Unit | None  # None for the leading sentences
    size: int

    @classmethod
    def parse(cls, name: str) -> "Baseline":
        if match := re.fullmatch(r"lead-?([1-9]\d*)", name):
            return cls(f"lead{match[1]}", None, int(match[1]))
        if match := re.fullmatch(r"oracle-(edu|sentence)(?::([1-9]\d*))?", name):
            unit: Unit = "edu" if match[1] == "edu" else "sentence"
            return cls(name, unit, int(match[2] or ORACLE_SIZES[unit]))
        raise UsageError(
            f"a baseline is leadN, oracle-edu[:N] or oracle-sentence[:N], not {name!r}"
        )

    def __call__(self, document: Document, reference: str) -> Extract:
        if self.oracle is None:
            spans = document.sentences[: self.size]
            return Extract(lead(document, self.size), edu_lines(document, spans))
        chosen = greedy_oracle(document.texts(self.oracle), reference, self.size)
        return extract(document, self.oracle, chosen)


def extract(document: Document, unit: Unit, chosen: Sequence[int]) -> Extract:
    """Those units as they stand, in document order."""
    sentence = document.sentence_of_edu.__getitem__ if unit == "edu" else None
    spans = document.spans(unit)
    lines = [
        _one_line(" ".join(document.text[slice(*spans[index])] for index in group))
        for _, group in groupby(sorted(chosen), sentence)
    ]
    return Extract("\n".join(lines), edu_lines(document, [spans[i] for i in sorted(chosen)]))


def edu_lines(document: Document, spans: Sequence[Span]) -> str:
    starts = [start for start, _ in document.edus]
    lines: dict[int, list[str]] = {}
    for start, end in spans:
        for edu in range(max(bisect_right(starts, start) - 1, 0), bisect_right(starts, end - 1)):
            first, last = document.edus[edu]
            lines.setdefault(edu, []).append(document.text[max(first, start) : min(last, end)])
    return "\n".join(_one_line(" ".join(pieces)) for pieces in lines.values())


def averages(scores: Scores, seed: int) -> dict[str, Any]:
    """Means over articles by measure; `low` and `high` are the 95% interval of the F1."""
    means, intervals = scores.mean(axis=0).tolist(), bootstrap(scores[:, :, 2], seed=seed)
    return {
        name: {**Score(*mean)._asdict(), "low": interval.low, "high": interval.high}
        for name, mean, interval in zip(MEASURES, means, intervals, strict=True)
    }


def _one_line(text: str) -> str:
    return " ".join(text.split())
