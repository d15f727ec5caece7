"""ROUGE, the greedy oracle and the bootstrap. Every score runs from 0 to 100."""

from eduvl.metrics.bootstrap import Interval, bootstrap, paired_bootstrap
from eduvl.metrics.scores import METRICS, Score, is_scorable, rouge, signature
from eduvl.metrics.units import UnitRouge, greedy_oracle

__all__ = [
    "METRICS",
    "Interval",
    "Score",
    "UnitRouge",
    "bootstrap",
    "greedy_oracle",
    "is_scorable",
    "paired_bootstrap",
    "rouge",
    "signature",
]
