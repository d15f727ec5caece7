import math

import numpy as np
import pytest
import torch

from eduvl.model.examples import Example
from eduvl.model.losses import (
    binary_cross_entropy,
    oracle_margin,
    ranked_candidates,
    ranking_margin,
)

SIMILARITIES = torch.tensor([[0.5, 0.7, 0.495]])
ALL = torch.ones(1, 3)


def test_bce_is_summed_over_real_units():
    logits = torch.tensor([[0.0, math.log(3), 9.0]])  # 1/2, 3/4, and padding
    loss = binary_cross_entropy(logits, torch.tensor([[1, 0, 0]]), torch.tensor([[1, 1, 0]]))
    assert loss.item() == pytest.approx(math.log(2) + math.log(4))


def test_only_candidates_above_the_oracle_cost():
    loss = oracle_margin(SIMILARITIES, torch.tensor([0.6]), ALL, gamma=0.0)
    assert loss.item() == pytest.approx(0.1 / 3)


def test_the_margin_grows_with_the_distance_in_rank():
    # Distance 1: (0.7 - 0.5 + 0.01) and 0, averaged. Distance 2: 0.495 - 0.5 + 0.02.
    assert ranking_margin(SIMILARITIES, ALL, 0.01).item() == pytest.approx(0.21 / 2 + 0.015)


def test_missing_candidates_cost_nothing():
    valid = torch.tensor([[1, 1, 0]])
    assert ranking_margin(SIMILARITIES, valid, 0.01).item() == pytest.approx(0.21)


def test_candidates_cover_every_k_and_are_ranked_by_rouge():
    example = Example(
        {}, {}, ["the mill closed", "on monday", "rain fell"], "the mill closed on monday"
    )
    ranked = ranked_candidates(example, np.array([3.0, 2.0, 1.0]), range(1, 4))
    assert [each.tolist() for each in ranked] == [[0, 1], [0, 1, 2], [0]]
