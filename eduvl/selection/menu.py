"""What the search may add to a summary: groups of EDUs, their lengths, and what excludes what."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from eduvl.document import Flags, Floats, Ints, Unit
from eduvl.model.scoring import Appraisal, Pieces
from eduvl.model.word_features import ngram_keys
from eduvl.selection.clauses import closures
from eduvl.selection.cohesion import Cohesion
from eduvl.selection.prose import Prose
from eduvl.selection.references import References
from eduvl.selection.standing import Standing, standing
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
    start: int  # its first word, counted in the article
    moves: list[set[int]]  # sets of EDUs: the first is the shortest, and the last has them all
    standing: Standing = Standing.STATEMENT


@dataclass(frozen=True)
class Menu:
    pieces: Pieces  # [U]
    moves: Flags  # [M, U]
    lengths: Floats  # [U, 2]: characters and words
    clashes: Floats  # [U, U]: 1 where two pieces repeat each other
    cohesion: Cohesion | None  # raw style has none


class Menus:
    """One article's menus, for any number of budgets."""

    def __init__(self, prose: Prose, appraisal: Appraisal, style: Style, unit: Unit) -> None:
        self.prose, self.appraisal, self.style, self.unit = prose, appraisal, style, unit
        self._choices: dict[int, Choice] = {}
        self._references = References(prose)
        words = prose.document.words
        spaces = prose.spaces.copy()
        spaces[prose.document.sentence_starts] = True
        sizes = np.stack([words.end - words.start + spaces, spaces], axis=1)
        self._totals = np.concatenate([[[0, 0]], sizes.cumsum(axis=0)]).astype(np.float32)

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
        choices.sort(key=lambda choice: choice.start)
        columns = [(at, edu) for at, each in enumerate(choices) for edu in sorted(each.moves[-1])]
        column = {edu: index for index, (_, edu) in enumerate(columns)}
        groups = [move for choice in choices for move in choice.moves]
        moves = np.zeros((len(groups), len(columns)), dtype=bool)
        for row, move in zip(moves, groups, strict=True):
            row[[column[edu] for edu in move]] = True
        owners, edus = np.array(columns).T
        pieces = self._pieces(edus, np.array([choice.start for choice in choices])[owners])
        lengths = self._totals[pieces.ends] - self._totals[pieces.starts]
        cohesion = Cohesion(self._references, pieces) if self.style == "readable" else None
        return Menu(pieces, moves, lengths, self._clashes(pieces), cohesion)

    def _pieces(self, edus: Ints, starts: Ints | int) -> Pieces:
        edges = self.prose.edu_edges
        return Pieces(edus, np.maximum(edges[edus], starts), edges[edus + 1])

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
        _, starts, ends = self._pieces(np.array(list(choice.moves[0])), choice.start)
        return bool(budget.admits_lengths((self._totals[ends] - self._totals[starts]).sum(axis=0)))

    def _choice(self, index: int) -> Choice:
        if index not in self._choices:
            self._choices[index] = self._make_choice(index)
        return self._choices[index]

    def _make_choice(self, index: int) -> Choice:
        prose, document = self.prose, self.prose.document
        if self._by_edu:
            return Choice(document.sentence_of_edu[index], document.edu_starts[index], [{index}])
        if self.style == "raw":
            return Choice(index, document.sentence_starts[index], [set(prose.edus_of(index))])
        line = self._references.line(index)
        sentence, start = line.sentence, line.start
        rank, moves = standing(prose, sentence, start), [sentence.edus_from(start)]
        if self.unit == "edu" and rank == Standing.STATEMENT:
            moves = closures(document, sentence, start)
        return Choice(index, sentence.offset + start, moves, rank)

    @cached_property
    def _ngrams(self) -> list[int]:
        """Per word, the n-gram that ends at it, or 0 if that would reach out of its EDU."""
        stems, size = self.prose.document.words.stem, BLOCKED_WORDS[self.style]
        seen = np.append(0, np.cumsum(stems != 0))
        edges = self.prose.edu_edges
        inside = seen[1:] - np.repeat(seen[edges[:-1]], np.diff(edges))
        return (ngram_keys(stems, size) * (inside >= size)).tolist()

    def _clashes(self, pieces: Pieces) -> Floats:
        """Trigram blocking between sentences. Equal sentences clash however short they are."""
        document = self.prose.document
        sentences = document.sentence_of_edu[pieces.edus]
        identities = np.add.reduceat(document.words.stem, document.sentence_starts)[sentences]
        holders = defaultdict(list)
        for column, (start, end) in enumerate(
            zip(pieces.starts.tolist(), pieces.ends.tolist(), strict=True)
        ):
            for key in filter(None, self._ngrams[start:end]):
                holders[key].append(column)
        clashes = identities[:, None] == identities
        for columns in {tuple(columns) for columns in holders.values() if len(columns) > 1}:
            for column in columns:
                clashes[column, columns] = True
        return (clashes & (sentences[:, None] != sentences)).astype(np.float32)
