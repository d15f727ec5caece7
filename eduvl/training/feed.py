"""Which articles each step trains on, and which worker takes each of them.

A step's batch depends on the seed and the step's number alone. So any number of workers sees the
same batches, a resumed run goes on where it stopped, and every worker makes the same number of
passes however uneven the shards are.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import count, islice
from typing import NamedTuple

import numpy as np
import psutil

from eduvl.model.examples import Example, with_states
from eduvl.model.trainable import Model
from eduvl.training.recipe import Execution, Recipe
from eduvl.training.team import Team

MIXED_SHARDS = 32
"""Articles are shuffled across this many shards at a time, which bounds a worker's memory."""

CPU_MICRO_BATCH = 2
STATE_MEMORY_SHARE = 0.5

Key = tuple[int, int]
"""A shard and a row of it."""


@dataclass(frozen=True)
class Shards:
    sizes: Sequence[int]
    load: Callable[[int], Sequence[Example]]

    @classmethod
    def of(cls, examples: Sequence[Example]) -> "Shards":
        return cls([len(examples)], lambda _: examples)


class Pass(NamedTuple):
    """A micro-batch."""

    examples: Sequence[Example]
    weight: float  # of each example in the step's mean; 0 where it only keeps the workers in step
    seed: int  # for its dropout


def order(sizes: Sequence[int], seed: int, skip: int = 0) -> Iterator[Key]:
    """Every article once an epoch, without end, from position `skip`."""
    first, skip = divmod(skip, sum(sizes))
    for epoch in count(first):
        random = np.random.default_rng([seed, epoch])
        groups = math.ceil(len(sizes) / MIXED_SHARDS)
        for shards in np.array_split(random.permutation(len(sizes)), groups):
            keys = [(shard, row) for shard in shards.tolist() for row in range(sizes[shard])]
            yield from (keys[index] for index in random.permutation(len(keys))[skip:].tolist())
            skip = max(0, skip - len(keys))


class Feed:
    def __init__(
        self, shards: Shards, model: Model, recipe: Recipe, execution: Execution, team: Team
    ) -> None:
        self._sizes, self._recipe, self._team = shards.sizes, recipe, team
        self._load = lru_cache(2 * MIXED_SHARDS)(shards.load)
        self._states = _States(model, team) if model.config.frozen else None
        on_cpu = team.device.type == "cpu"
        usual = CPU_MICRO_BATCH if on_cpu else math.ceil(recipe.batch_size / team.size)
        self._micro = execution.micro_batch_size or usual
        self.passes = math.ceil(math.ceil(recipe.batch_size / self._micro) / team.size)

    def batches(self, done: int) -> Iterator[list[Pass]]:
        """This worker's passes for each step after the first `done`."""
        size, seed = self._recipe.batch_size, self._recipe.seed
        keys = order(self._sizes, seed, done * size)
        stride = self._micro * self._team.size
        starts = range(self._team.rank * self._micro, self.passes * stride, stride)
        for step in count(done):
            batch = list(islice(keys, size))
            yield [
                Pass(
                    self._examples(batch[start : start + self._micro] or batch[:1]),
                    1 / size if start < size else 0.0,
                    hash((seed, step, start)) % 2**32,
                )
                for start in starts
            ]

    def _examples(self, keys: list[Key]) -> list[Example]:
        examples = [self._load(shard)[row] for shard, row in keys]
        return self._states.attach(keys, examples) if self._states else examples


class _States:
    """Keeps a frozen encoder's states while they fit in memory; the rest are computed each time."""

    def __init__(self, model: Model, team: Team) -> None:
        self._model = model
        self._kept: dict[Key, Example] = {}
        self._room = STATE_MEMORY_SHARE * psutil.virtual_memory().available / team.size

    def attach(self, keys: list[Key], examples: list[Example]) -> list[Example]:
        ready = {key: self._kept.get(key, each) for key, each in zip(keys, examples, strict=True)}
        missing = {key: each for key, each in ready.items() if "states" not in each.inputs}
        if missing:
            computed = with_states(self._model, list(missing.values()))
            for key, example in zip(missing, computed, strict=True):
                ready[key] = example
                if self._room > 0:
                    self._room -= example.inputs["states"].nbytes
                    self._kept[key] = example
        return [ready[key] for key in keys]
