"""Oracle labelling and ROUGE beside their baselines, on one core.

    python benchmarks/metrics.py CORPUS [--articles 2000]

The corpus needs references. Articles are segmented before the clock starts, and each is seen once,
so the table of stems warms up as it does in a real job. Tokenizing is timed on both sides.
"""

import argparse
import random
import re
import time
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from rouge_score.rouge_scorer import RougeScorer

from eduvl.corpus import Fields, Record, read
from eduvl.discourse import load_segmenter, rejection_reason
from eduvl.metrics import UnitRouge, greedy_oracle, rouge

MAX_UNITS = 8
METRICS = ("rouge1", "rouge2", "rougeLsum")


def set_based_oracle(units: Sequence[str], reference: str, max_units: int) -> list[int]:
    """The usual labeller: unstemmed sets of n-grams, joined afresh for every trial."""

    def grams(text: str) -> tuple[set, set]:
        words = re.sub(r"[^a-z0-9 ]", "", text.lower().replace("\n", " ")).split()
        return set(words), set(pairwise(words))

    def f1(found: set, wanted: set) -> float:
        hits = len(found & wanted)
        precision, recall = hits / max(len(found), 1), hits / max(len(wanted), 1)
        return 2 * precision * recall / (precision + recall + 1e-8)

    wanted = grams(reference)
    unit_grams = [grams(unit) for unit in units]
    chosen: list[int] = []
    best = 0.0
    for _ in range(max_units):
        winner = None
        for index in range(len(units)):
            if index in chosen:
                continue
            trial = [unit_grams[unit] for unit in (*chosen, index)]
            value = sum(f1(set().union(*(unit[n] for unit in trial)), wanted[n]) for n in (0, 1))
            if value > best:
                winner, best = index, value
        if winner is None:
            break
        chosen.append(winner)
    return sorted(chosen)


def rate(function: Callable, cases: list[tuple]) -> tuple[float, list]:
    function(*cases[0])
    start = time.process_time()
    results = [function(*case) for case in cases[1:]]
    return len(results) / (time.process_time() - start), results


def report(name: str, ours: float, baseline: float, target: int) -> None:
    print(f"{name}: {ours:,.0f}/s against {baseline:,.0f}/s, {ours / baseline:.1f}x ({target}x)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--articles", type=int, default=2000)
    arguments = parser.parse_args()

    usable = [
        record
        for record in read([arguments.corpus], Fields())
        if isinstance(record, Record) and record.reference and not rejection_reason(record.text)
    ]
    records = random.Random(0).sample(usable, min(arguments.articles, len(usable)))
    documents = load_segmenter(threads=1).segment([record.article for record in records])
    pairs = list(zip(documents, (record.reference for record in records), strict=True))
    print(f"{len(pairs)} articles; the target is in brackets")

    cases = [(document.texts("edu"), reference, MAX_UNITS) for document, reference in pairs]
    (ours, labels), (theirs, set_labels) = rate(greedy_oracle, cases), rate(set_based_oracle, cases)
    report("EDU oracle", ours, theirs, 20)
    for name, oracles in {"ours": labels, "set-based": set_labels}.items():
        f1 = [
            UnitRouge(units, reference).scores([oracle])[0, :, 2]
            for (units, reference, _), oracle in zip(cases[1:], oracles, strict=True)
        ]
        print(f"  R-1, R-2 and R-L by EDU of the oracles, {name}: {np.mean(f1, axis=0).round(2)}")

    cases = [
        ("\n".join(document.texts("sentence")[:3]), reference) for document, reference in pairs
    ]
    scorer = RougeScorer(list(METRICS), use_stemmer=True)
    ours, found = rate(lambda summary, reference: rouge(summary, reference, METRICS), cases)
    theirs, expected = rate(lambda summary, reference: scorer.score(reference, summary), cases)
    report("ROUGE-1/2/Lsum", ours, theirs, 50)
    gap = max(
        abs(a - 100 * b)
        for mine, other in zip(found, expected, strict=True)
        for metric in METRICS
        for a, b in zip(mine[metric], other[metric], strict=True)
    )
    print(f"largest difference from rouge-score: {gap}")


if __name__ == "__main__":
    main()
