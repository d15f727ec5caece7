"""From prepared shards to a run's training articles and validation articles."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from eduvl.discourse import segmenter_hash
from eduvl.document import Ints
from eduvl.errors import UsageError
from eduvl.training import prepared
from eduvl.training.prepared import Labelling
from eduvl.training.recipe import Recipe
from eduvl.training.shard import Shard
from eduvl.training.validation import Validation

log = logging.getLogger(__name__)

VALIDATION_SHARE = 0.1
"""Of a corpus that comes with no validation set, up to the recipe's size."""

SAMPLED_ORACLES = 2_000
K_PERCENTILES = {"markers": (25, 90), "words": (1, 99)}
"""Of the oracles' sizes, by head. `words` predicts a summary's length, and needs only bounds."""


@dataclass(frozen=True)
class Split:
    training: list[Shard]
    validation: Validation
    split_off: bool  # whether the validation articles came out of the training corpus
    overlap: int  # training articles dropped for being validation articles too

    @property
    def sizes(self) -> list[int]:
        return [len(shard.rows) for shard in self.training]


def split(training: Sequence[str], validation: Sequence[str], recipe: Recipe) -> Split:
    """Articles are told apart, and drawn, by their text: no copy of one is on both sides."""
    digests = _digests(training)
    source = _digests(validation) if validation else digests
    distinct = np.unique(np.concatenate(list(source.values())))
    size = len(distinct) if validation else max(1, round(VALIDATION_SHARE * len(distinct)))
    random = np.random.default_rng(recipe.seed)
    drawn = random.permutation(distinct)[: min(size, recipe.validation_size)]
    held_out = distinct if validation else drawn

    shards = [Shard(file, np.flatnonzero(~np.isin(own, held_out))) for file, own in digests.items()]
    shards = [shard for shard in shards if len(shard.rows)]
    if not shards:
        raise UsageError(
            "no article is left to train on: every one is a validation article too"
            if validation
            else "training needs two different articles or more, since one is kept for validation"
        )
    dropped = sum(map(len, digests.values())) - sum(len(shard.rows) for shard in shards)
    overlap = dropped if validation else dropped - len(drawn)
    return Split(shards, _validation(source, drawn), not validation, overlap)


def k_range(shards: Sequence[Shard], labelling: Labelling, head: str) -> tuple[int, int]:
    """Candidate lengths around those of the oracles."""
    mixed = np.random.default_rng(0).permutation(len(shards))
    articles = chain.from_iterable(prepared.labelled(shards[i].read(), labelling) for i in mixed)
    sizes = [len(oracle) for *_, oracle in islice(articles, SAMPLED_ORACLES) if oracle]
    if not sizes:
        raise UsageError("no reference shares a word with its article; check --reference-field")
    low, high = np.percentile(sizes, K_PERCENTILES[head], method="nearest").tolist()
    return low, max(high, low + 2)


def _digests(files: Sequence[str]) -> dict[str, Ints]:
    tables = {file: prepared.read_shard(file, ["digest"]) for file in files}
    for other in {prepared.segmenter_of(each) for each in tables.values()} - {segmenter_hash()}:
        log.warning(
            "the corpus was prepared by the segmenter %s, and its cuts are used as they are; "
            "summaries will be cut by %s",
            other,
            segmenter_hash(),
        )
    return {file: table["digest"].to_numpy() for file, table in tables.items()}


def _validation(source: dict[str, Ints], drawn: Ints) -> Validation:
    rows: dict[int, prepared.Row] = {}
    for file, digests in source.items():
        if len(wanted := np.flatnonzero(np.isin(digests, drawn))):
            rows |= {row["digest"]: row for row in Shard(file, wanted).read().to_pylist()}
    documents = [prepared.document_of(row) for row in rows.values()]
    return Validation(documents, [row["reference"] for row in rows.values()])
