"""Seeded percentile bootstrap over articles."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

RESAMPLES = 1000


class Interval(NamedTuple):
    """A plain mean, its 95% interval, and the two-sided p-value of its being 0."""

    mean: float
    low: float
    high: float
    p_value: float


def bootstrap(values: ArrayLike, *, resamples: int = RESAMPLES, seed: int = 0) -> list[Interval]:
    """One interval per column of `values` [articles, columns], all from the same resamples."""
    table = np.asarray(values, dtype=np.float64)
    if len(table) == 0:
        raise ValueError("the bootstrap needs at least one article")
    table = table.reshape(len(table), -1)
    means = _resampled_means(table, resamples, seed)
    low, high = np.percentile(means, [2.5, 97.5], axis=0)
    tail = np.minimum((means <= 0).sum(axis=0), (means >= 0).sum(axis=0))
    p_value = np.minimum(1.0, 2 * (tail + 1) / (resamples + 1))
    columns = np.stack([table.mean(axis=0), low, high, p_value], axis=1)
    return [Interval(*column) for column in columns.tolist()]


def paired_bootstrap(
    system: ArrayLike, baseline: ArrayLike, *, resamples: int = RESAMPLES, seed: int = 0
) -> list[Interval]:
    """The margin of `system` over `baseline`, which hold scores of the same articles in order."""
    ours, theirs = np.asarray(system, np.float64), np.asarray(baseline, np.float64)
    if ours.shape != theirs.shape:
        raise ValueError(f"paired scores differ in shape: {ours.shape} and {theirs.shape}")
    return bootstrap(ours - theirs, resamples=resamples, seed=seed)


def _resampled_means(table: NDArray[np.float64], resamples: int, seed: int) -> NDArray[np.float64]:
    size = len(table)
    generator = np.random.default_rng(seed)
    draws = (generator.integers(size, size=size) for _ in range(resamples))
    return np.stack([np.bincount(draw, minlength=size) @ table for draw in draws]) / size
