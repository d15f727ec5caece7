"""How the concepts of a pyramid lie over EDUs and sentences."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from eduvl.discourse import Segmenter, rejection_reason
from eduvl.document import Document, Segmented, Span, Unit
from eduvl.studies.concepts.pyramids import Contributor, Pyramid
from eduvl.studies.concepts.trees import Tree
from eduvl.studies.findings import mean
from eduvl.studies.tokens import UNITS, letters, unit_tokens


class Overlap(NamedTuple):
    weight: int
    parts: int
    edus: int  # that share a word with the contributor
    uncovered: int  # its words outside the EDU that has most of them
    marcu: float | None  # the mean score of those EDUs, if the summary has a tree


class Coverage(NamedTuple):
    overlaps: list[Overlap]
    concepts_per_unit: dict[Unit, list[int]]
    trees: list[str]  # the names of those that were used


def cover(pyramid: Pyramid, trees: Mapping[str, Tree], segmenter: Segmenter) -> Coverage:
    """`trees` go by the `letters` of their text. A summary that has one takes its EDUs from it."""
    coverage = Coverage([], {unit: [] for unit in UNITS}, [])
    for index, text in enumerate(pyramid.summaries):
        if rejection_reason(text):
            continue
        tree = trees.get(letters(text))
        leaves = _place(tree, text) if tree else {}
        (document,) = segmenter.segment([Segmented(text, edus=list(leaves) or None)])
        contributors = [each for each in pyramid.contributors if each.summary == index]
        words = {unit: _words_by_unit(document, unit, contributors) for unit in UNITS}
        for unit in UNITS:
            concepts: list[set[int]] = [set() for _ in document.spans(unit)]
            for contributor, counts in zip(contributors, words[unit], strict=True):
                for member in counts:
                    concepts[member].add(contributor.concept)
            coverage.concepts_per_unit[unit] += map(len, concepts)
        for contributor, counts in zip(contributors, words["edu"], strict=True):
            if counts:
                coverage.overlaps.append(_overlap(contributor, counts, leaves, text))
        if tree:
            coverage.trees.append(tree.name)
    return coverage


def _overlap(
    contributor: Contributor, counts: Counter[int], leaves: dict[Span, float], text: str
) -> Overlap:
    scores = [
        score
        for (first, last), score in leaves.items()
        if any(
            letters(text[max(first, start) : min(last, end)]) for start, end in contributor.parts
        )
    ]
    uncovered = counts.total() - max(counts.values())
    return Overlap(contributor.weight, len(contributor.parts), len(counts), uncovered, mean(scores))


def _words_by_unit(
    document: Document, unit: Unit, contributors: Sequence[Contributor]
) -> list[Counter[int]]:
    """For each contributor, how many of its words each unit has."""
    tokens = [
        (index, each) for index, own in enumerate(unit_tokens(document, unit)) for each in own
    ]
    return [
        Counter(
            index
            for index, token in tokens
            if any(start < token.end and token.start < end for start, end in contributor.parts)
        )
        for contributor in contributors
    ]


def _place(tree: Tree, text: str) -> dict[Span, float]:
    """The score of each EDU by its offsets in `text`, which a parser may have tokenized."""
    positions = [index for index, char in enumerate(text) for _ in letters(char)]
    leaves = [(len(letters(edu)), score) for edu, score in zip(tree.edus, tree.scores, strict=True)]
    sizes, scores = zip(*(leaf for leaf in leaves if leaf[0]), strict=True)
    starts = [positions[count] for count in accumulate(sizes[:-1])]
    return dict(zip(pairwise([0, *starts, len(text)]), scores, strict=True))
