"""Scores the summaries that a user would get from the model as it now is."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from eduvl.document import Document
from eduvl.metrics import rouge
from eduvl.model.config import ModelConfig
from eduvl.model.trainable import Model
from eduvl.selection import lead
from eduvl.summarizer import Summarizer
from eduvl.summary import Style, SummaryOptions
from eduvl.training.team import Team

METRICS = ("rouge1", "rouge2", "rougeLsum")

Scores = NDArray[np.float64]
"""F1 by article and metric."""


class Goal(StrEnum):
    """What picks the best step."""

    ROUGE_2 = "R-2"  # the paper's
    MEAN = "mean ROUGE"  # R-2 alone is mostly noise on short, abstractive references

    @classmethod
    def for_model(cls, config: ModelConfig) -> "Goal":
        return cls.ROUGE_2 if config.head == "markers" else cls.MEAN

    def of(self, means: Sequence[float]) -> float:
        return means[1] if self == Goal.ROUGE_2 else sum(means) / len(means)


class Validation(NamedTuple):
    documents: Sequence[Document]
    references: Sequence[str]

    def score(self, model: Model, style: Style, team: Team) -> Scores:
        """The workers share the articles. Every worker must call it, and gets all the scores."""
        own = slice(team.rank, None, team.size)
        scores = np.zeros((len(self.documents), len(METRICS)))
        if documents := self.documents[own]:
            summarizer = Summarizer.from_model(model)
            outcomes = summarizer.summarize_documents(documents, SummaryOptions(style))
            scores[own] = _f1([each.summary.summary for each in outcomes], self.references[own])
        return team.total(torch.from_numpy(scores)).numpy()

    def score_lead(self) -> Scores:
        return _f1([lead(document) for document in self.documents], self.references)


def _f1(summaries: Sequence[str], references: Sequence[str]) -> Scores:
    scored = (rouge(*pair, METRICS) for pair in zip(summaries, references, strict=True))
    return np.array([[each[name].f1 if each else 0.0 for name in METRICS] for each in scored])
