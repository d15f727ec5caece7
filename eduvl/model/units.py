"""A network's probabilities for its own units, seen EDU by EDU."""

from collections.abc import Sequence

import numpy as np

from eduvl.document import Document, Flags, Floats, Ints
from eduvl.model.config import ModelConfig
from eduvl.model.inputs import Reading
from eduvl.model.scoring import Pieces, count_units


def sigmoid(logits: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


class UnitAppraisal:
    """The paper's ranking: a summary is worth the probabilities of its units."""

    ranks = True
    beam = 1
    stops_at_peak = False

    def __init__(
        self, config: ModelConfig, document: Document, reading: Reading, logits: Floats
    ) -> None:
        edus = np.arange(len(document.edu_starts))
        own_unit = edus if config.unit == "edu" else document.sentence_of_edu
        rows = np.full(own_unit[-1] + 1, -1)
        rows[reading.units] = np.arange(len(reading.units))
        self._rows = rows[own_unit]
        self.probabilities = sigmoid(logits[: len(reading.units)])
        self.read = self._rows >= 0
        self.scores = self.probabilities[self._rows] * self.read
        self.sizes = config.sizes
        self._units = own_unit

    def members(self, edus: Ints, trials: Flags) -> Flags:
        """[trials, units read]: the units of which a trial has any part."""
        members = np.zeros((len(trials), len(self.probabilities)), dtype=bool)
        trial, column = np.nonzero(trials & self.read[edus])
        members[trial, self._rows[edus[column]]] = True
        return members

    def size(self, edus: Ints, trials: Flags) -> Ints:
        return count_units(self._units[edus], trials)

    def worth(self, pieces: Pieces, trials: Flags, path: Sequence[int]) -> Floats:
        # A small toll on each unit leaves top-k as it is, but stops a weak clause from being
        # worth adding just because it comes with a strong one.
        toll = np.sort(self.probabilities)[-self.sizes.stop :][0] / 2
        return self.members(pieces.edus, trials) @ (self.probabilities - toll)
