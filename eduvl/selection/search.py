"""Grows summaries move by move: in the order of the units' scores, or by beam search."""

import numpy as np

from eduvl.document import Flags
from eduvl.model.scoring import Appraisal, Candidates
from eduvl.selection.menu import Budget, Menu


def top_k(appraisal: Appraisal, menu: Menu) -> list[Candidates]:
    """The paper's candidates: the best unit, the best two, and so on, skipping blocked ones."""
    state = np.zeros(len(menu.edus), dtype=bool)
    trials: list[Flags] = []
    scores = menu.moves @ appraisal.scores[menu.edus] / menu.moves.sum(axis=1)
    for move in menu.moves[np.argsort(-scores, kind="stable")]:
        if len(trials) < appraisal.sizes[-1] and not menu.clashes[move][:, state].any():
            state = state | move
            trials.append(state)
    worth = appraisal.worth(menu.edus, np.array(trials), [])
    return [
        Candidates(menu.edus, *step)
        for step in zip(np.array(trials)[:, None], worth[:, None], strict=True)
    ]


def grow(appraisal: Appraisal, menu: Menu, budget: Budget) -> list[Candidates]:
    """The best trials after each step, best first. There are none if no move fits.

    A pronoun is left unresolved only if the summary would otherwise be empty.
    """
    return _grow(appraisal, menu, budget, menu.needy) or _grow(
        appraisal, menu, budget, np.zeros_like(menu.needy)
    )


def _grow(appraisal: Appraisal, menu: Menu, budget: Budget, needy: Flags) -> list[Candidates]:
    states = np.zeros((1, len(menu.edus)), dtype=bool)
    steps: list[Candidates] = []
    path: list[int] = []
    while True:
        trials = _allowed(states, menu, budget, needy)
        if steps:
            trials = trials[appraisal.size(menu.edus, trials) < appraisal.sizes.stop]
        if len(trials) == 0:
            return steps
        worth = appraisal.worth(menu.edus, trials, path)
        best = _best_distinct(trials, np.argsort(-worth, kind="stable"), appraisal.beam)
        if steps and appraisal.stops_at_peak and worth[best[0]] <= steps[-1].worth[0]:
            reached = appraisal.size(menu.edus, states[:1])[0]
            if budget != Budget() or reached >= appraisal.sizes.start:
                return steps
        states = trials[best]
        path += [edu for edu in menu.edus[states[0]].tolist() if edu not in path]
        steps.append(Candidates(menu.edus, states, worth[best]))


def _allowed(states: Flags, menu: Menu, budget: Budget, needy: Flags) -> Flags:
    """Each state with each move that adds to it, fits, repeats nothing and leaves nothing open."""
    adds = (menu.moves > states[:, None]).any(axis=2)
    trials = (states[:, None] | menu.moves)[adds]
    counts = trials.astype(np.float32)
    faults = counts @ menu.clashes > 0
    if needy.any():
        faults |= needy & (counts @ menu.resolves == 0)
    allowed = ~(faults & trials).any(axis=1)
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
    edus = steps[0].edus
    trials = np.stack([step.trials[0] for step in steps])
    worth = np.array([step.worth[0] for step in steps])
    sizes = appraisal.size(edus, trials)
    misses = abs(sizes - sizes.clip(appraisal.sizes.start, appraisal.sizes[-1]))
    order = np.argsort(-worth, kind="stable")
    order = order[misses[order] == misses.min()]
    rows = order[np.unique(sizes[order], return_index=True)[1]][: len(appraisal.sizes)]
    return Candidates(edus, trials[rows], worth[rows])
