"""The ROUGE that a model's int8 graph loses against the same model in plain fp32 PyTorch.

python benchmarks/cpu_loss.py MODEL CORPUS [--articles 500]
"""

import argparse
import random

import eduvl
from eduvl.corpus import Fields, Record, read
from eduvl.metrics import paired_bootstrap, rouge
from eduvl.model.trainable import Model
from eduvl.summarizer import Summarizer
from eduvl.summary import SummaryOptions


def rouge1_by_style(summarizer, documents, records):
    appraisals = summarizer.appraise(documents)
    return {
        style: [
            rouge(outcome.summary.summary, record.reference, ("rouge1",))["rouge1"].f1
            for outcome, record in zip(
                summarizer.select(documents, appraisals, SummaryOptions(style)),
                records,
                strict=True,
            )
        ]
        for style in ("raw", "readable")
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("corpus")
    parser.add_argument("--articles", type=int, default=500)
    options = parser.parse_args()
    records = [each for each in read([options.corpus], Fields()) if isinstance(each, Record)]
    records = random.Random(0).sample(records, len(records))[: options.articles]
    tuned = eduvl.load(options.model, device="cpu")
    documents = tuned.segmenter.segment([record.text for record in records])
    ours = rouge1_by_style(tuned, documents, records)
    plain = rouge1_by_style(Summarizer.from_model(Model.load(options.model)), documents, records)
    for style, scores in plain.items():
        (change,) = paired_bootstrap(ours[style], scores)
        print(
            f"{style}: R-1 {sum(scores) / len(scores):.2f} in fp32; the CPU path "
            f"{change.mean:+.2f} ({change.low:+.2f} to {change.high:+.2f})"
        )


if __name__ == "__main__":
    main()
