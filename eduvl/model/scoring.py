"""What selection asks of a model."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from eduvl.document import Document, Flags, Floats, Ints, Unit


class Appraisal(Protocol):
    """A model's view of one article.

    A trial summary is a row of flags over `edus`, a rising list of some of the article's EDUs.
    """

    scores: Floats  # per EDU, from 0 to 1
    read: Flags  # per EDU: the model saw it, so it may be selected
    sizes: range  # how many of the model's own units a summary without a budget has
    ranks: bool  # the top k units by score are the model's own raw summary
    beam: int  # how many trials the search keeps at each step
    stops_at_peak: bool  # the search ends once worth stops rising, not only at the largest size

    def size(self, edus: Ints, trials: Flags) -> Ints:
        """How many of the model's own units each trial has."""

    def worth(self, edus: Ints, trials: Flags, path: Sequence[int]) -> Floats:
        """How good each trial is. `path` has the EDUs of the best one so far, as they came."""


class Candidates(NamedTuple):
    """Summaries of rising length, of which the model chooses one."""

    edus: Ints
    trials: Flags
    worth: Floats


class Scorer(Protocol):
    unit: Unit

    def appraise(self, documents: Sequence[Document]) -> Sequence[Appraisal]: ...

    def choose(
        self, appraisals: Sequence[Appraisal], candidates: Sequence[Candidates]
    ) -> Sequence[int]:
        """For each article, the row of its best candidate."""
