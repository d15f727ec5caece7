"""A model's own choice of k against the best fixed k and the best fixed number of words.

    python benchmarks/length_choice.py VALIDATION TEST [--model fast] [--articles 1000]

All three take the top of the same raw ranking. The fixed settings are chosen on VALIDATION.
"""

import argparse
import random

import numpy as np

import eduvl
from eduvl.corpus import Fields, Record, read
from eduvl.metrics import paired_bootstrap, rouge
from eduvl.summary import SummaryOptions

SIZES = range(2, 13)
WORD_BUDGETS = range(40, 91, 5)


def rouge1_by_policy(summarizer, corpus, articles):
    records = [each for each in read([corpus], Fields()) if isinstance(each, Record)]
    records = random.Random(0).sample(records, min(articles, len(records)))
    documents = summarizer.segmenter.segment([record.text for record in records])
    appraisals = summarizer.appraise(documents)

    def measure():
        outcomes = summarizer.select(documents, appraisals, SummaryOptions("raw"))
        texts = [outcome.summary.summary for outcome in outcomes]
        scores = [
            rouge(text, record.reference, ("rouge1",))["rouge1"].f1
            for text, record in zip(texts, records, strict=True)
        ]
        return scores, [len(text.split()) for text in texts]

    policies, rows = {"learned": np.array(measure()[0])}, []
    for k in SIZES:
        for appraisal in filter(None, appraisals):
            appraisal.sizes = range(k, k + 1)
        rows.append(measure())
    scores, words = np.array(rows).transpose(1, 0, 2)
    policies |= {f"k = {k}": row for k, row in zip(SIZES, scores, strict=True)}
    for budget in WORD_BUDGETS:
        nearest = abs(words - budget).argmin(axis=0)
        policies[f"words = {budget}"] = scores[nearest, np.arange(len(records))]
    return policies


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("validation")
    parser.add_argument("test")
    parser.add_argument("--model", default="fast")
    parser.add_argument("--articles", type=int, default=1000)
    options = parser.parse_args()
    summarizer = eduvl.load(options.model)
    validation = rouge1_by_policy(summarizer, options.validation, options.articles)
    test = rouge1_by_policy(summarizer, options.test, options.articles)
    print(f"learned: R-1 {test['learned'].mean():.2f}")
    for kind in ("k", "words"):
        best = max(
            (name for name in validation if name.startswith(kind)),
            key=lambda name: validation[name].mean(),
        )
        (gain,) = paired_bootstrap(test["learned"], test[best])
        print(
            f"{best}: R-1 {test[best].mean():.2f}; "
            f"learned gains {gain.mean:.2f} ({gain.low:.2f} to {gain.high:.2f})"
        )


if __name__ == "__main__":
    main()
