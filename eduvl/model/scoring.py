"""What selection asks of a model."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from eduvl.document import Document, Flags, Floats, Ints, Unit


class Pieces(NamedTuple):
    """EDUs as a summary would have them, which may be without their first words."""

    edus: Ints
    starts: Ints  # in the article's words
    ends: Ints


def count_units(units: Ints, trials: Flags) -> Ints:
    """How many different units each trial draws on, given each piece's unit."""
    firsts = np.flatnonzero(np.diff(units, prepend=-1))
    return np.logical_or.reduceat(trials, firsts, axis=1).sum(axis=1)


class Appraisal(Protocol):
    """A model's view of one article.

    A trial summary is a row of flags over some of the article's pieces.
    """

    scores: Floats  # per EDU, from 0 to 1
    read: Flags  # per EDU: the model saw it, so it may be selected
    sizes: range  # how many of the model's own units a summary without a budget has
    ranks: bool  # the top k units by score are the model's own raw summary
    beam: int  # how many trials the search keeps at each step
    stops_at_peak: bool  # the search ends once worth stops rising, not only at the largest size

    def size(self, edus: Ints, trials: Flags) -> Ints:
        """How many of the model's own units each trial has."""

    def worth(self, pieces: Pieces, trials: Flags, path: Sequence[int]) -> Floats:
        """How good each trial is. `path` has the EDUs of the best one so far, as they came."""


class Candidates(NamedTuple):
    """Summaries of rising length, of which the model chooses one."""

    pieces: Pieces
    trials: Flags
    worth: Floats


class Scorer(Protocol):
    unit: Unit

    def appraise(self, documents: Sequence[Document]) -> Sequence[Appraisal]: ...

    def choose(
        self, appraisals: Sequence[Appraisal], candidates: Sequence[Candidates]
    ) -> Sequence[int]:
        """For each article, the row of its best candidate."""
