"""The summarizer of Li, Thadani and Stent (2016, section 5): six features and a greedy search."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from eduvl.document import Document, Flags, Floats, Ints, Unit
from eduvl.errors import UsageError
from eduvl.model.scoring import Appraisal, Candidates, Pieces, count_units
from eduvl.runtime.folder import WEIGHTS, ModelFolder, write_config

KIND = "perceptron"
FEATURES = (
    "position",
    "position_in_paragraph",
    "paragraph_position",
    "centroid_cosine",
    "adjacent_unit",
    "adjacent_sentence",
)

Doubles = NDArray[np.float64]


class Layout(NamedTuple):
    """Where an article's units stand, and which stems they use."""

    positions: Doubles  # [units, 3]: the first three features, each from 0 up to 1
    sentences: Ints  # per unit
    stems: Ints  # the distinct ones, sorted
    uses: Ints  # [3, pairs]: a unit, the index of a stem, and how often the one has the other

    @classmethod
    def of(cls, document: Document, unit: Unit) -> Self:
        starts, words = document.unit_starts(unit), document.words
        index = np.arange(len(starts))
        breaks = [start for start, _ in document.paragraphs]
        paragraph = np.searchsorted(breaks, words.start[starts], side="right") - 1
        ranks = np.stack([index, index - np.searchsorted(paragraph, paragraph), paragraph], axis=1)
        # Shares, because on a skewed scale such as 1 / rank the perceptron learns to shun the lead.
        sizes = np.broadcast_arrays(len(index), np.bincount(paragraph)[paragraph], len(breaks))
        content = np.flatnonzero(words.stem)
        stems, stem = np.unique(words.stem[content], return_inverse=True)
        owner = np.searchsorted(starts, content, side="right") - 1
        pairs, counts = np.unique(owner * len(stems) + stem, return_counts=True)
        uses = np.stack([*np.divmod(pairs, max(len(stems), 1)), counts])
        sentences = document.sentence_of_edu if unit == "edu" else index
        return cls(ranks / np.stack(sizes, axis=1), sentences, stems, uses)


class Idf(NamedTuple):
    stems: Ints  # sorted
    values: Doubles  # one more than stems: the last is for those never seen

    @classmethod
    def of(cls, layouts: Sequence[Layout]) -> Self:
        stems, counts = np.unique(np.concatenate([x.stems for x in layouts]), return_counts=True)
        return cls(stems, np.log((len(layouts) + 2) / (np.append(counts, 0) + 1)))

    def __call__(self, stems: Ints) -> Doubles:
        places = np.searchsorted(self.stems, stems).clip(max=len(self.stems) - 1)
        return self.values[np.where(self.stems[places] == stems, places, -1)]


class Features:
    def __init__(self, layout: Layout, idf: Idf) -> None:
        self._layout = layout
        self._unit, self._stem, counts = layout.uses
        self._weight = counts * idf(layout.stems)[self._stem]
        centroid = np.bincount(self._stem, self._weight)
        self._dots = self._per_unit(centroid[self._stem] / np.linalg.norm(centroid))
        self._squares = self._per_unit(self._weight)

    def __call__(self, chosen: Sequence[int]) -> Doubles:
        """[units, FEATURES] for adding each unit to the units chosen so far, in their order."""
        sentences = self._layout.sentences
        inside = np.zeros(len(sentences))
        inside[list(chosen)] = 1
        summary = np.bincount(self._stem, self._weight * inside[self._unit])
        squares = summary @ summary + 2 * self._per_unit(summary[self._stem]) + self._squares
        cosine = (self._dots @ inside + self._dots) / np.sqrt(squares).clip(1e-12)
        adjacent = np.zeros((len(sentences), 2))
        if chosen:
            adjacent[:, 0] = abs(np.arange(len(sentences)) - chosen[-1]) == 1
            adjacent[:, 1] = abs(sentences - sentences[chosen[-1]]) == 1
        return np.column_stack([self._layout.positions, cosine, adjacent])

    def _per_unit(self, factors: Doubles) -> Doubles:
        sums = np.bincount(self._unit, self._weight * factors, len(self._layout.sentences))
        return sums.astype(np.float64)


@dataclass
class Perceptron:
    unit: Unit
    weights: Doubles  # by FEATURES
    idf: Idf
    size: int  # the most units in a summary
    segmenter: str = ""

    @property
    def name(self) -> str:
        return f"{KIND}-{self.unit}"

    @classmethod
    def from_folder(cls, folder: ModelFolder) -> Self:
        try:
            arrays, settings = load_file(folder.path / WEIGHTS), folder.settings
            weights = arrays["weights"].reshape(len(FEATURES))
            idf = Idf(arrays["stems"], arrays["idf"].reshape(len(arrays["stems"]) + 1))
            return cls(settings["unit"], weights, idf, int(settings["size"]), settings["segmenter"])
        except (SafetensorError, KeyError, ValueError) as error:
            raise UsageError(f"{folder.path} is a damaged perceptron: {error!r}") from error

    def save(self, folder: Path) -> None:
        arrays = {"weights": self.weights, "stems": self.idf.stems, "idf": self.idf.values}
        (folder / WEIGHTS).write_bytes(save(arrays))
        settings = ("name", "unit", "size", "segmenter")
        write_config(folder, KIND, {name: getattr(self, name) for name in settings})

    def appraise(self, documents: Sequence[Document]) -> Sequence[Appraisal]:
        return [_GreedyAppraisal(self, document) for document in documents]

    def choose(
        self, appraisals: Sequence[Appraisal], candidates: Sequence[Candidates]
    ) -> Sequence[int]:
        return [int(each.worth.argmax()) for each in candidates]


class _GreedyAppraisal:
    """Worth rises with every step, so the search goes on for as long as anything fits."""

    ranks = False
    beam = 1
    stops_at_peak = False

    def __init__(self, model: Perceptron, document: Document) -> None:
        edus = np.arange(len(document.edu_starts))
        self._owner = edus if model.unit == "edu" else document.sentence_of_edu
        self._features = Features(Layout.of(document, model.unit), model.idf)
        # Features lie between 0 and 1, so this scale keeps a score within 0.5 of 0.
        self._weights = model.weights / (2 * abs(model.weights).sum() + 1e-9)
        first = self._step([])
        self.scores = ((first - first.min()) / (np.ptp(first) or 1)).astype(np.float32)
        self.read = np.ones(len(edus), dtype=bool)
        self.sizes = range(model.size, model.size + 1)

    def size(self, edus: Ints, trials: Flags) -> Ints:
        return count_units(self._owner[edus], trials)

    def worth(self, pieces: Pieces, trials: Flags, path: Sequence[int]) -> Floats:
        """Where a move adds several EDUs at once, it has the mean of their scores."""
        added = trials & ~np.isin(pieces.edus, path)
        return len(path) + added @ self._step(path)[pieces.edus] / added.sum(axis=1).clip(1)

    def _step(self, path: Sequence[int]) -> Doubles:
        return (self._features(self._owner[list(path)].tolist()) @ self._weights)[self._owner]


def train(
    unit: Unit, examples: Sequence[tuple[Layout, list[int]]], epochs: int, seed: int
) -> Perceptron:
    """The averaged structured perceptron, on layouts and their right units in summary order."""
    idf = Idf.of([layout for layout, _ in examples])
    features = [Features(layout, idf) for layout, _ in examples]
    generator = np.random.default_rng(seed)
    weights, total = np.zeros(len(FEATURES)), np.zeros(len(FEATURES))
    for _ in range(epochs):
        for index in generator.permutation(len(examples)):
            weights += max_violation(features[index], examples[index][1], weights)
            total += weights
    size = round(float(np.mean([len(gold) for _, gold in examples])))
    return Perceptron(unit, total / (epochs * len(examples)), idf, size)


def max_violation(features: Features, gold: list[int], weights: Doubles) -> Doubles:
    """The update at the step where the greedy search's score leads the right units' by most."""
    found: list[int] = []
    difference = np.zeros(len(FEATURES))
    worst, update = 0.0, difference
    for step, right in enumerate(gold):
        offered = features(found)
        scores = offered @ weights
        scores[found] = -np.inf
        found.append(int(scores.argmax()))
        difference = difference + features(gold[:step])[right] - offered[found[-1]]
        violation = -difference @ weights
        if violation >= worst and set(found) != set(gold[: step + 1]):
            worst, update = violation, difference
    return update
