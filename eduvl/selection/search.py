"""Grows summaries move by move: in the order of the units' scores, or by beam search."""

import numpy as np

from eduvl.document import Flags
from eduvl.model.scoring import Appraisal, Candidates
from eduvl.selection.cohesion import Cohesion
from eduvl.selection.menu import Budget, Menu


def top_k(appraisal: Appraisal, menu: Menu) -> list[Candidates]:
    """The paper's candidates: the best unit, the best two, and so on, skipping blocked ones."""
    edus = menu.pieces.edus
    state = np.zeros(len(edus), dtype=bool)
    trials: list[Flags] = []
    scores = menu.moves @ appraisal.scores[edus] / menu.moves.sum(axis=1)
    for move in menu.moves[np.argsort(-scores, kind="stable")]:
        if len(trials) < appraisal.sizes[-1] and not menu.clashes[move][:, state].any():
            state = state | move
            trials.append(state)
    worth = appraisal.worth(menu.pieces, np.array(trials), [])
    return [
        Candidates(menu.pieces, *step)
        for step in zip(np.array(trials)[:, None], worth[:, None], strict=True)
    ]


def grow(appraisal: Appraisal, menu: Menu, budget: Budget) -> list[Candidates]:
    """The best trials after each step, best first. There are none if no move fits.

    A reference is left open only if the summary would otherwise be empty, and then in one line.
    """
    steps = _grow(appraisal, menu, budget, menu.cohesion)
    return steps or _grow(appraisal, menu, budget, None)[:1]


def _grow(
    appraisal: Appraisal, menu: Menu, budget: Budget, cohesion: Cohesion | None
) -> list[Candidates]:
    edus = menu.pieces.edus
    states = np.zeros((1, len(edus)), dtype=bool)
    steps: list[Candidates] = []
    path: list[int] = []
    while True:
        trials = _allowed(states, menu, budget)
        if cohesion:
            trials = trials[cohesion.resolved(trials)]
        if steps:
            trials = trials[appraisal.size(edus, trials) < appraisal.sizes.stop]
        if len(trials) == 0:
            return steps
        worth = appraisal.worth(menu.pieces, trials, path)
        if cohesion:
            worth = worth - cohesion.cost(trials)
        best = _best_distinct(trials, np.argsort(-worth, kind="stable"), appraisal.beam)
        if steps and appraisal.stops_at_peak and worth[best[0]] <= steps[-1].worth[0]:
            reached = appraisal.size(edus, states[:1])[0]
            if budget != Budget() or reached >= appraisal.sizes.start:
                return steps
        states = trials[best]
        path += [edu for edu in edus[states[0]].tolist() if edu not in path]
        steps.append(Candidates(menu.pieces, states, worth[best]))


def _allowed(states: Flags, menu: Menu, budget: Budget) -> Flags:
    """Each state with each move that adds to it, fits and repeats nothing."""
    adds = (menu.moves > states[:, None]).any(axis=2)
    trials = (states[:, None] | menu.moves)[adds]
    counts = trials.astype(np.float32)
    allowed = ~((counts @ menu.clashes > 0) & trials).any(axis=1)
    if budget != Budget():
        allowed &= budget.admits_lengths(counts @ menu.lengths)
    return trials[allowed]


def _best_distinct(trials: Flags, order: np.ndarray, count: int) -> list[int]:
    best: dict[bytes, int] = {}
    for index in order.tolist():
        best.setdefault(trials[index].tobytes(), index)
        if len(best) == count:
            break
    return list(best.values())


def by_length(appraisal: Appraisal, steps: list[Candidates]) -> Candidates:
    """The best trial of each size in the model's range, or else the nearest one."""
    pieces = steps[0].pieces
    trials = np.stack([step.trials[0] for step in steps])
    worth = np.array([step.worth[0] for step in steps])
    sizes = appraisal.size(pieces.edus, trials)
    misses = abs(sizes - sizes.clip(appraisal.sizes.start, appraisal.sizes[-1]))
    order = np.argsort(-worth, kind="stable")
    order = order[misses[order] == misses.min()]
    rows = order[np.unique(sizes[order], return_index=True)[1]][: len(appraisal.sizes)]
    return Candidates(pieces, trials[rows], worth[rows])
