"""Compiled n-gram and LCS counting.

`tokens` holds the reference and then the units, each token as the position of its first use in the
reference, or -1. Unit `u` is `tokens[bounds[u]:bounds[u + 1]]`, so the reference ends at
`bounds[0]`. Bigrams are numbered in the same way.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from eduvl.document import Flags, Ints

_TIE = 1e-12


@njit(cache=True, inline="always")
def _slot(table: Ints, key: int) -> int:
    slot = (key * -7046029254386353131 >> 32) & (len(table) - 1)
    while table[slot, 1] >= 0 and table[slot, 0] != key:
        slot = (slot + 1) & (len(table) - 1)
    return slot


@njit(cache=True)
def _first_positions(keys: Ints) -> Ints:
    """An open-addressed table of (key, first position) rows."""
    size = 16
    while size < 8 * len(keys):
        size *= 2
    table = np.full((size, 2), -1, np.int64)
    for position in range(len(keys) - 1, -1, -1):
        slot = _slot(table, keys[position])
        table[slot, 0], table[slot, 1] = keys[position], position
    return table


@njit(cache=True)
def number_by_reference(hashes: Ints, length: int) -> Ints:
    table = _first_positions(hashes[:length])
    tokens = np.empty_like(hashes)
    for position, key in enumerate(hashes):
        tokens[position] = table[_slot(table, key), 1]
    return tokens


@njit(cache=True, inline="always")
def _bigram(table: Ints, first: int, second: int) -> int:
    if first < 0 or second < 0:
        return -1
    return table[_slot(table, first << 32 | second), 1]


@njit(cache=True)
def _count_reference(reference: Ints) -> tuple[Ints, Ints, Ints]:
    """The table of its bigrams, and the counts of its unigrams and bigrams."""
    table = _first_positions(reference[:-1] << 32 | reference[1:])
    unigrams, bigrams = np.zeros_like(reference), np.zeros_like(reference)
    for position, token in enumerate(reference):
        unigrams[token] += 1
        if position:
            bigrams[_bigram(table, reference[position - 1], token)] += 1
    return table, unigrams, bigrams


@njit(cache=True, inline="always")
def _take(left: Ints, gram: int) -> int:
    """Use a gram up; 1 if the reference still had one to match."""
    if gram < 0:
        return 0
    left[gram] -= 1
    return 1 if left[gram] >= 0 else 0


@njit(cache=True, inline="always")
def _give(left: Ints, gram: int) -> int:
    """Undo `_take`; 1 if that loses a match."""
    if gram < 0:
        return 0
    left[gram] += 1
    return 1 if left[gram] > 0 else 0


@njit(cache=True)
def _matches(tokens: Ints, bounds: Ints, table: Ints) -> tuple[Ints, Ints]:
    """The (unigram, bigram ending there) rows of each unit that the reference has, and bounds."""
    rows = np.empty((len(tokens) + 1, 2), np.int64)
    edges = np.zeros_like(bounds)
    count = 0
    for unit in range(len(bounds) - 1):
        previous = -1
        for position in range(bounds[unit], bounds[unit + 1]):
            token = tokens[position]
            rows[count, 0], rows[count, 1] = token, _bigram(table, previous, token)
            count += 1 if token >= 0 else 0
            previous = token
        edges[unit + 1] = count
    return rows, edges


@njit(cache=True)
def greedy(tokens: Ints, bounds: Ints, limit: int) -> Ints:
    wanted, units = bounds[0], len(bounds) - 1
    table, unigrams, bigrams = _count_reference(tokens[:wanted])
    rows, edges = _matches(tokens, bounds, table)
    chosen = np.zeros(units, np.bool_)
    # The tokens that would stand on either side of each unit in the summary so far.
    before, after = np.full(units, -1, np.int64), np.full(units, -1, np.int64)
    hits1 = hits2 = length = 0
    best = 0.0
    for _ in range(limit):
        winner = gain1 = gain2 = -1
        for unit in range(units):
            if chosen[unit] or edges[unit] == edges[unit + 1]:
                continue
            bridge = _bigram(table, before[unit], after[unit])
            opening = _bigram(table, before[unit], tokens[bounds[unit]])
            closing = _bigram(table, tokens[bounds[unit + 1] - 1], after[unit])
            more1 = 0
            more2 = -_give(bigrams, bridge) + _take(bigrams, opening) + _take(bigrams, closing)
            for row in range(edges[unit], edges[unit + 1]):
                more1 += _take(unigrams, rows[row, 0])
                more2 += _take(bigrams, rows[row, 1])
            for row in range(edges[unit], edges[unit + 1]):
                _give(unigrams, rows[row, 0])
                _give(bigrams, rows[row, 1])
            _give(bigrams, opening)
            _give(bigrams, closing)
            _take(bigrams, bridge)
            total = wanted + length + bounds[unit + 1] - bounds[unit]
            value = (hits1 + more1) / total + (hits2 + more2) / max(total - 2, 1)
            if value > best + _TIE:
                best, winner, gain1, gain2 = value, unit, more1, more2
        if winner < 0:
            break
        first, last = tokens[bounds[winner]], tokens[bounds[winner + 1] - 1]
        _give(bigrams, _bigram(table, before[winner], after[winner]))
        _take(bigrams, _bigram(table, before[winner], first))
        _take(bigrams, _bigram(table, last, after[winner]))
        for row in range(edges[winner], edges[winner + 1]):
            _take(unigrams, rows[row, 0])
            _take(bigrams, rows[row, 1])
        hits1, hits2 = hits1 + gain1, hits2 + gain2
        length += bounds[winner + 1] - bounds[winner]
        chosen[winner] = True
        _spread(before[winner + 1 :], chosen[winner + 1 :], last)
        _spread(after[:winner][::-1], chosen[:winner][::-1], first)
    return np.flatnonzero(chosen)


@njit(cache=True)
def _spread(neighbours: Ints, chosen: Flags, token: int) -> None:
    for unit in range(len(chosen)):
        if chosen[unit]:
            break
        neighbours[unit] = token


@njit(cache=True)
def _mark_lcs(reference: Ints, line: Ints, marks: Flags) -> None:
    """Mark in `reference` the longest common subsequence that rouge-score reads out."""
    lengths = np.zeros((len(reference) + 1, len(line) + 1), np.int32)
    for i in range(len(reference)):
        for j in range(len(line)):
            if reference[i] == line[j]:
                lengths[i + 1, j + 1] = lengths[i, j] + 1
            else:
                lengths[i + 1, j + 1] = max(lengths[i, j + 1], lengths[i + 1, j])
    i, j = len(reference), len(line)
    while i and j:
        if reference[i - 1] == line[j - 1]:
            marks[i - 1] = True
            i, j = i - 1, j - 1
        elif lengths[i, j - 1] > lengths[i - 1, j]:
            j -= 1
        else:
            i -= 1


@njit(cache=True)
def score_sets(
    tokens: Ints, reference_bounds: Ints, bounds: Ints, lines: Ints, members: Ints, edges: Ints
) -> NDArray[np.float64]:
    """Candidate `c` is `members[edges[c]:edges[c + 1]]`, in rising order."""
    wanted = bounds[0]
    table, unigrams, bigrams = _count_reference(tokens[:wanted])
    scores = np.zeros((len(edges) - 1, 3, 3))
    summary = np.empty_like(tokens)
    for candidate in range(len(edges) - 1):
        left1, left2 = unigrams.copy(), bigrams.copy()
        marks = np.zeros(wanted, np.bool_)
        hits1 = hits2 = hits_lcs = length = line_start = 0
        for member in range(edges[candidate], edges[candidate + 1]):
            unit = members[member]
            for token in tokens[bounds[unit] : bounds[unit + 1]]:
                hits1 += _take(left1, token)
                if length:
                    hits2 += _take(left2, _bigram(table, summary[length - 1], token))
                summary[length] = token
                length += 1
            if member + 1 < edges[candidate + 1] and lines[members[member + 1]] == lines[unit]:
                continue
            for sentence in range(len(reference_bounds) - 1):
                start, end = reference_bounds[sentence], reference_bounds[sentence + 1]
                _mark_lcs(tokens[start:end], summary[line_start:length], marks[start:end])
            line_start = length
        in_summary = unigrams - left1
        for position in np.flatnonzero(marks):
            hits_lcs += _take(in_summary, tokens[position])
        for metric, (hits, shorter) in enumerate(((hits1, 0), (hits2, 1), (hits_lcs, 0))):
            if hits:
                scores[candidate, metric, 0] = 100 * hits / (length - shorter)
                scores[candidate, metric, 1] = 100 * hits / (wanted - shorter)
                scores[candidate, metric, 2] = 200 * hits / (length + wanted - 2 * shorter)
    return scores
