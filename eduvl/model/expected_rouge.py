"""The `words` head's view of an article: the ROUGE that a summary can expect.

The head gives the chance that the reference uses each word and word pair, and the reference's
length. Summing those chances over a summary, with repeats clipped as ROUGE clips them, gives
its expected F1. That one number chooses the length, and guides the search under links and budgets.
"""

from collections.abc import Sequence

import numpy as np
from numba import njit

from eduvl.document import Document, Flags, Floats, Ints
from eduvl.model.config import ModelConfig
from eduvl.model.inputs import Reading
from eduvl.model.scoring import Pieces
from eduvl.model.units import UnitAppraisal, sigmoid

# Chosen on CNN/DM validation articles. The scale also favours the shorter of two equal summaries.
PAIR_WEIGHT = 0.8
LENGTH_SCALE = 0.85


class ExpectedRouge(UnitAppraisal):
    beam = 8
    stops_at_peak = True

    def __init__(
        self, config: ModelConfig, document: Document, reading: Reading, outputs: list[np.ndarray]
    ) -> None:
        logits, usage, log_length = outputs
        super().__init__(config, document, reading, logits)
        content = document.words.stem[reading.words] != 0
        chances = sigmoid(usage[: len(content)][content])
        self._stems, self._pairs = reading.stems[content], reading.pairs[content]
        self._stem_chances = _means(self._stems, chances[:, :-1])
        self._pair_chances = _means(self._pairs, chances[:, -1:])[:, 0]
        self._words = reading.words[content]
        self._length = LENGTH_SCALE * float(np.exp(np.clip(log_length[0], 0, 8)))

    def worth(self, pieces: Pieces, trials: Flags, path: Sequence[int]) -> Floats:
        stems, pairs, words = _expected_matches(
            np.searchsorted(self._words, pieces.starts),
            np.searchsorted(self._words, pieces.ends),
            trials,
            self._stems,
            self._pairs,
            self._stem_chances,
            self._pair_chances,
        )
        return 2 * (stems + PAIR_WEIGHT * pairs) / (words + self._length)


@njit(cache=True, nogil=True)
def _means(groups: Ints, values: Floats) -> Floats:
    size = groups.max() + 1 if len(groups) else 0
    sums, counts = np.zeros((size, values.shape[1]), np.float32), np.zeros((size, 1), np.float32)
    for row, group in enumerate(groups):
        counts[group, 0] += 1
        for column in range(values.shape[1]):
            sums[group, column] += values[row, column]
    return (sums / np.maximum(counts, 1)).astype(np.float32)


@njit(cache=True, nogil=True)
def _expected_matches(
    starts: Ints,
    ends: Ints,
    trials: Flags,
    stems: Ints,
    pairs: Ints,
    stem_chances: Floats,
    pair_chances: Floats,
) -> Floats:
    """[3, trials]: expected matching words, expected matching pairs, and words."""
    totals = np.zeros((3, len(trials)), np.float32)
    uses = np.zeros(len(stem_chances), np.int32)
    last_trial = np.full(len(pair_chances), -1, np.int32)
    for trial in range(len(trials)):
        uses[:] = 0
        previous = -2
        for column in range(len(starts)):
            if not trials[trial, column]:
                continue
            for word in range(starts[column], ends[column]):
                stem, pair = stems[word], pairs[word]
                if uses[stem] < stem_chances.shape[1]:
                    totals[0, trial] += stem_chances[stem, uses[stem]]
                uses[stem] += 1
                if previous == word - 1 and last_trial[pair] != trial:
                    totals[1, trial] += pair_chances[pair]
                    last_trial[pair] = trial
                previous = word
            totals[2, trial] += ends[column] - starts[column]
    return totals
