"""The training objective (Equations 5 to 9, and Algorithm 1)."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from eduvl.metrics import UnitRouge
from eduvl.model.examples import Example
from eduvl.model.network.edu_vl import EduVL
from eduvl.runtime.engine import pad
from eduvl.runtime.torch_engine import tensors

USAGE_WEIGHT = 0.25
LENGTH_WEIGHT = 10.0


def binary_cross_entropy(logits: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    """Equation 6."""
    each = functional.binary_cross_entropy_with_logits(
        logits.float(), labels.float(), reduction="none"
    )
    return (each * weights).sum()


def oracle_margin(similarities: Tensor, oracle: Tensor, valid: Tensor, gamma: float) -> Tensor:
    """Equation 8, averaged over an article's candidates [B, C] and summed over articles."""
    excess = (similarities - oracle.unsqueeze(1) + gamma).relu() * valid
    return (excess.sum(1) / valid.sum(1).clamp_min(1)).sum()


def ranking_margin(similarities: Tensor, valid: Tensor, gamma: float) -> Tensor:
    """Equation 9 for candidates in falling order of ROUGE, averaged within each distance j - i.

    The authors' code averages where the paper prints sums, and their rho of 100 goes with that.
    """
    total = similarities.sum() * 0
    for distance in range(1, similarities.shape[1]):
        better, worse = similarities[:, :-distance], similarities[:, distance:]
        pairs = valid[:, distance:]
        excess = (worse - better + distance * gamma).relu() * pairs
        total = total + (excess.sum(1) / pairs.sum(1).clamp_min(1)).sum()
    return total


def ranked_candidates(example: Example, logits: np.ndarray, sizes: range) -> list[np.ndarray]:
    """The top k units for each k, best ROUGE first (lines 3 to 6 of Algorithm 1)."""
    order = np.argsort(-logits[: len(example.units)], kind="stable")
    candidates = [order[:k] for k in sorted({min(k, len(order)) for k in sizes})]
    rouge = UnitRouge(example.units, example.reference).mean_f1([c.tolist() for c in candidates])
    return [candidates[index] for index in np.argsort(-rouge, kind="stable")]


class Objective(nn.Module):
    def __init__(
        self, network: EduVL, rho: float = 100.0, gamma1: float = 0.0, gamma2: float = 0.01
    ) -> None:
        super().__init__()
        self.network = network
        self.rho, self.gamma1, self.gamma2 = rho, gamma1, gamma2

    def forward(self, examples: Sequence[Example]) -> dict[str, Tensor]:
        """Named losses, each summed over the examples. `loss` is the total."""
        device = self.network.head.classifier.weight.device
        targets = tensors(pad([example.targets for example in examples]), device)
        logits, *outputs = self.network(**tensors(pad([each.inputs for each in examples]), device))
        bce = binary_cross_entropy(logits, targets["labels"], targets["unit_mask"])
        if self.network.config.head == "markers":
            first, second = self._margins(examples, logits, outputs[0], targets)
            total = bce + self.rho * (first + second)
            return {"loss": total, "bce": bce, "oracle_margin": first, "ranking_margin": second}
        usage = binary_cross_entropy(
            outputs[0], targets["usage"], targets["word_weights"][..., None]
        )
        length = (outputs[1].float() - targets["log_length"]).square().sum()
        total = bce + USAGE_WEIGHT * usage + LENGTH_WEIGHT * length
        return {"loss": total, "bce": bce, "usage": usage, "length": length}

    def _margins(
        self, examples: Sequence[Example], logits: Tensor, units: Tensor, targets: dict[str, Tensor]
    ) -> tuple[Tensor, Tensor]:
        sizes = self.network.config.sizes
        members = np.zeros((*logits.shape, len(sizes)), dtype=np.int64)
        for own, example, row in zip(
            members, examples, logits.detach().float().cpu().numpy(), strict=True
        ):
            for column, candidate in enumerate(ranked_candidates(example, row, sizes)):
                own[candidate, column] = 1
        oracle = targets["labels"].long().unsqueeze(-1)
        columns = torch.cat([oracle, torch.from_numpy(members).to(oracle.device)], -1)
        similarity = self.network.get_submodule("head.similarity")
        (cosines,) = similarity(units, targets["unit_mask"], columns)
        filled = columns.amax(1)
        valid, has_oracle = filled[:, 1:], filled[:, :1]
        return (
            oracle_margin(cosines[:, 1:], cosines[:, 0], valid * has_oracle, self.gamma1),
            ranking_margin(cosines[:, 1:], valid, self.gamma2),
        )
