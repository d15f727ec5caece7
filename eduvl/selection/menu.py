"""What the search may add to a summary: groups of EDUs, their lengths, and what excludes what."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from eduvl.document import Flags, Floats, Ints, Unit
from eduvl.model.scoring import Appraisal
from eduvl.model.word_features import ngram_keys
from eduvl.selection.clauses import closures
from eduvl.selection.pronouns import antecedent, subject_stems
from eduvl.selection.prose import Prose
from eduvl.selection.standing import Standing, opening, standing
from eduvl.summary import Style

MIN_SHORTLIST = 12
MAX_SHORTLIST_EDUS = 250
# Whole statements often share a three-word name, so readable style blocks longer repeats only.
BLOCKED_WORDS = {"raw": 3, "readable": 5}


class Budget(NamedTuple):
    chars: int | None = None
    words: int | None = None

    def admits(self, text: str) -> bool:
        return len(text) <= (self.chars or len(text)) and len(text.split()) <= (
            self.words or len(text)
        )

    def admits_lengths(self, lengths: Floats) -> Flags:
        """For [..., 2] characters and words, which count a space before the first word too."""
        limits = (self.chars or np.inf) + 1, self.words or np.inf
        return np.asarray((lengths <= limits).all(axis=-1))


class Choice(NamedTuple):
    """The ways in which one sentence, or in raw style one unit, can enter a summary."""

    sentence: int
    moves: list[set[int]]
    standing: Standing = Standing.STATEMENT


@dataclass(frozen=True)
class Menu:
    edus: Ints  # [U]
    moves: Flags  # [M, U]
    lengths: Floats  # [U, 2]: characters and words
    clashes: Floats  # [U, U]: 1 where two EDUs repeat each other
    needy: Flags  # [U]: its sentence opens with a pronoun
    resolves: Floats  # [U, U]: 1 where the first EDU tells whom the second refers to


class Menus:
    """One article's menus, for any number of budgets."""

    def __init__(self, prose: Prose, appraisal: Appraisal, style: Style, unit: Unit) -> None:
        self.prose, self.appraisal, self.style, self.unit = prose, appraisal, style, unit
        self._choices: dict[int, Choice] = {}
        self._openings: dict[int, int] = {}
        words = prose.document.words
        spaces = prose.spaces.copy()
        spaces[prose.document.sentence_starts] = True
        sizes = np.stack([words.end - words.start + spaces, spaces], axis=1)
        self._totals = np.concatenate([[[0, 0]], sizes.cumsum(axis=0)])
        self._lengths = np.diff(self._totals[prose.edu_edges], axis=0).astype(np.float32)

    def opening(self, sentence: int) -> int:
        return self._openings.get(sentence, 0)

    def menu(self, budget: Budget) -> Menu | None:
        """The best few choices that fit, or `None` if there are none."""
        wanted = max(MIN_SHORTLIST, self.appraisal.sizes.stop) * (3 if self._by_edu else 1)
        fitting = (choice for choice in self._ranked() if self._fits(choice, budget))
        choices, size = [], 0
        for choice in islice(fitting, wanted):
            choices.append(choice)
            size += len(choice.moves[-1])
            if size > MAX_SHORTLIST_EDUS:
                break
        if not choices:
            return None
        edus = np.array(sorted({edu for choice in choices for edu in choice.moves[-1]}))
        column = {edu: index for index, edu in enumerate(edus.tolist())}
        groups = [move for choice in choices for move in choice.moves]
        moves = np.zeros((len(groups), len(edus)), dtype=bool)
        for row, move in zip(moves, groups, strict=True):
            row[[column[edu] for edu in move]] = True
        return Menu(edus, moves, self._lengths[edus], self._clashes(edus), *self._references(edus))

    @property
    def _by_edu(self) -> bool:
        return self.style == "raw" and self.unit == "edu"

    @cached_property
    def _order(self) -> list[int]:
        """The EDUs that the model read, best first; or their sentences."""
        order = np.argsort(-self.appraisal.scores, kind="stable")
        order = order[self.appraisal.read[order]]
        if not self._by_edu:
            order = self.prose.document.sentence_of_edu[order]
        return list(dict.fromkeys(order.tolist()))

    @cached_property
    def _best_standing(self) -> Standing:
        best = Standing.FURNITURE
        for index in self._order:
            best = min(best, self._choice(index).standing)
            if best == Standing.STATEMENT:
                break
        return best

    def _ranked(self) -> Iterator[Choice]:
        choices = map(self._choice, self._order)
        return (choice for choice in choices if choice.standing == self._best_standing)

    def _fits(self, choice: Choice, budget: Budget) -> bool:
        if budget == Budget():
            return True
        return bool(budget.admits_lengths(self._lengths[list(choice.moves[0])].sum(axis=0)))

    def _choice(self, index: int) -> Choice:
        if index not in self._choices:
            self._choices[index] = self._make_choice(index)
        return self._choices[index]

    def _make_choice(self, index: int) -> Choice:
        prose = self.prose
        if self._by_edu:
            return Choice(int(prose.document.sentence_of_edu[index]), [{index}])
        whole = [set(prose.edus_of(index))]
        if self.style == "raw":
            return Choice(index, whole)
        sentence = prose.sentence(index)
        start = self._openings[index] = opening(prose, sentence)
        if start:
            edges = sentence.offset + np.maximum(sentence.cuts, start)
            self._lengths[sentence.edus] = np.diff(self._totals[edges], axis=0)
        rank = standing(prose, sentence, start)
        if self.unit == "sentence" or rank != Standing.STATEMENT:
            return Choice(index, whole, rank)
        return Choice(index, closures(prose.document, sentence, start))

    @cached_property
    def _ngrams(self) -> list[int]:
        """Per word, the n-gram that ends at it, or 0 if that would reach out of its EDU."""
        stems, size = self.prose.document.words.stem, BLOCKED_WORDS[self.style]
        seen = np.append(0, np.cumsum(stems != 0))
        edges = self.prose.edu_edges
        inside = seen[1:] - np.repeat(seen[edges[:-1]], np.diff(edges))
        return (ngram_keys(stems, size) * (inside >= size)).tolist()

    def _clashes(self, edus: Ints) -> Floats:
        """Trigram blocking between sentences. Equal sentences clash however short they are."""
        document, edges = self.prose.document, self.prose.edu_edges
        sentences = document.sentence_of_edu[edus]
        identities = np.add.reduceat(document.words.stem, document.sentence_starts)[sentences]
        holders = defaultdict(list)
        for column, (start, end) in enumerate(
            zip(edges[edus].tolist(), edges[edus + 1].tolist(), strict=True)
        ):
            for key in filter(None, self._ngrams[start:end]):
                holders[key].append(column)
        clashes = identities[:, None] == identities
        for columns in {tuple(columns) for columns in holders.values() if len(columns) > 1}:
            for column in columns:
                clashes[column, columns] = True
        return (clashes & (sentences[:, None] != sentences)).astype(np.float32)

    def _references(self, edus: Ints) -> tuple[Flags, Floats]:
        needy, resolves = np.zeros(len(edus), bool), np.zeros((len(edus), len(edus)), np.float32)
        if self.style == "raw":
            return needy, resolves
        prose, owners = self.prose, self.prose.document.sentence_of_edu[edus]
        sentences = [prose.sentence(index) for index in dict.fromkeys(owners.tolist())]
        for place, sentence in enumerate(sentences):
            name = antecedent(prose, sentence, self.opening(sentence.index))
            if name is None:
                continue
            own = owners == sentence.index
            needy |= own
            for earlier in sentences[:place]:
                adjacent = earlier.index == sentence.index - 1
                if adjacent or (
                    name and name & subject_stems(prose, earlier, self.opening(earlier.index))
                ):
                    resolves[np.ix_(owners == earlier.index, own)] = 1
        return needy, resolves
