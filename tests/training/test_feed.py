from itertools import islice
from types import SimpleNamespace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from eduvl.errors import UsageError
from eduvl.training.feed import Feed, Shards, order
from eduvl.training.recipe import Execution, Recipe
from eduvl.training.team import Team

SIZES = st.lists(st.integers(1, 9), min_size=1, max_size=70)


@given(SIZES, st.integers(0, 99), st.integers(0, 900))
def test_each_epoch_has_every_article_once_and_any_position_can_be_resumed(sizes, seed, skip):
    total = sum(sizes)
    keys = list(islice(order(sizes, seed), 2 * total + skip))
    every = [(shard, row) for shard, size in enumerate(sizes) for row in range(size)]
    assert sorted(keys[:total]) == sorted(keys[total : 2 * total]) == every
    assert list(islice(order(sizes, seed, skip), 2 * total)) == keys[skip:]


@given(SIZES, st.integers(1, 12), st.integers(1, 5), st.integers(2, 7), st.integers(0, 20))
def test_any_workers_make_equally_many_passes_over_the_same_batch(
    sizes, batch_size, micro, workers, done
):
    shards = Shards(sizes, lambda shard: [(shard, row) for row in range(sizes[shard])])
    model = SimpleNamespace(config=SimpleNamespace(frozen=False))
    settings = Recipe(batch_size=batch_size), Execution(micro_batch_size=micro)

    def passes(rank, size):
        feed = Feed(shards, model, *settings, Team(torch.device("cpu"), rank, size))
        return next(feed.batches(done))

    alone, shared = passes(0, 1), [passes(rank, workers) for rank in range(workers)]
    assert len({len(own) for own in shared}) == 1
    assert all(each.examples for own in shared for each in own)
    assert sorted(each for own in shared for each in own if each.weight) == sorted(alone)
    assert sum(each.weight * len(each.examples) for each in alone) == pytest.approx(1)


def test_the_rate_warms_up_and_then_falls_or_stays():
    def factors(**settings):
        return [Recipe(**settings).rate_factor(step, 6) for step in range(1, 7)]

    assert factors(warmup=1 / 3) == [0.5, 1, 1, 0.75, 0.5, 0.25]
    assert factors(warmup=1 / 3, schedule="constant") == [0.5, 1, 1, 1, 1, 1]
    assert factors(warmup=1)[-1] == factors(warmup=0)[0] == 1


@pytest.mark.parametrize(
    "settings",
    [{"epochs": 0}, {"head_rate": float("nan")}, {"warmup": 500}, {"precision": "fp8"}],
)
def test_impossible_settings_are_named(settings):
    with pytest.raises(UsageError, match=next(iter(settings))):
        Recipe(**settings)
