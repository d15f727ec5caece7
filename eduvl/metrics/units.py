"""ROUGE of sets of a document's units: candidates and the greedy oracle."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eduvl.metrics.scores import UNICODE_WORDS, needs_unicode


class UnitRouge:
    """A document's units and its reference, tokenized once.

    A set of units gets the score that `rouge` gives to their texts joined in document order.
    Each unit is a line for R-L, unless `lines` gives each unit's line (`Document.sentence_of_edu`).
    Against a reference with no words every score is 0 and the oracle is empty.
    """

    def __init__(
        self, units: Sequence[str], reference: str, lines: ArrayLike | None = None
    ) -> None:
        # Imported here because Numba takes half a second, which plain ROUGE need not pay.
        from eduvl.metrics import kernels, stems

        reference_lines = reference.split("\n")
        texts = [*reference_lines, *units]
        if needs_unicode(reference):
            texts = _number_unicode_words(texts)
        hashes, bounds = stems.hash_stems(texts)
        self._kernels = kernels
        self._reference_bounds = bounds[: len(reference_lines) + 1]
        self._bounds = bounds[len(reference_lines) :]
        self._tokens = kernels.number_by_reference(hashes, self._bounds[0])
        self._lines = np.arange(len(units)) if lines is None else np.asarray(lines, np.int64)
        if self._lines.shape != (len(units),):
            raise ValueError(f"{len(units)} units need as many lines, not {self._lines.shape}")

    def oracle(self, max_units: int | None = None) -> list[int]:
        """Add the unit that most raises R-1 + R-2 F1 until none does. Indices in rising order."""
        limit = len(self._lines) if max_units is None else max_units
        return self._kernels.greedy(self._tokens, self._bounds, limit).tolist()

    def scores(self, candidates: Sequence[Sequence[int]]) -> NDArray[np.float64]:
        """[candidate, (R-1, R-2, R-L), (precision, recall, F1)] for sets of unit indices."""
        ordered = [sorted(set(candidate)) for candidate in candidates]
        members = np.fromiter(chain.from_iterable(ordered), np.int64)
        if len(members) and not 0 <= members.min() <= members.max() < len(self._lines):
            raise IndexError(f"a candidate names a unit outside 0..{len(self._lines) - 1}")
        edges = np.cumsum([0, *map(len, ordered)])
        return self._kernels.score_sets(
            self._tokens, self._reference_bounds, self._bounds, self._lines, members, edges
        )

    def mean_f1(self, candidates: Sequence[Sequence[int]]) -> NDArray[np.float64]:
        """The mean of R-1, R-2 and R-L F1, by which candidates are ranked."""
        return self.scores(candidates)[:, :, 2].mean(axis=1)


def greedy_oracle(units: Sequence[str], reference: str, max_units: int | None = None) -> list[int]:
    """Indices, in rising order, of the units that `UnitRouge.oracle` chooses."""
    return UnitRouge(units, reference).oracle(max_units)


def _number_unicode_words(texts: list[str]) -> list[str]:
    """Write each word as a number, which the ASCII tokenizer and the stemmer leave alone."""
    numbers: dict[str, str] = {}
    return [
        " ".join(numbers.setdefault(word, str(len(numbers))) for word in words)
        for words in map(UNICODE_WORDS.tokenize, texts)
    ]
