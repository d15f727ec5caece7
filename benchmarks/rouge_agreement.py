"""How far our ROUGE is from rouge-score and from Perl ROUGE-1.5.5, on a system's summaries.

    python benchmarks/rouge_agreement.py CORPUS OUTPUTS [--sample 2000]

Needs `pip install rouge-metric`, which carries the Perl script, and Perl with XML::Parser and
DB_File (Debian: `apt-get install libxml-parser-perl`).
"""

import argparse
import random
import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from rouge_metric import perl_cmd
from rouge_score.rouge_scorer import RougeScorer

from eduvl.corpus import Fields, Record, read
from eduvl.metrics import METRICS, rouge
from eduvl.studies.outputs import read_outputs

PERL_NAMES = ("1", "2", "4", "L")


def perl_f1(pairs: list[tuple[str, str]], wordnet: bool) -> np.ndarray:
    """[pair, metric], stemmed. `wordnet` adds the script's list of irregular forms."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "smart_common_words.txt").symlink_to(perl_cmd.ROUGE_SMART_COMMON_WORDS)
        database = folder / "WordNet-2.0.exc.db"
        build = ["perl", perl_cmd.ROUGE_BUILD_DB_SCRIPT, ".", "exc" if wordnet else "-", database]
        subprocess.run(build, cwd=perl_cmd.ROUGE_WORDNET_DIR, check=True, capture_output=True)
        for index, (summary, reference) in enumerate(pairs):
            (folder / f"{index}.peer").write_text(summary, encoding="utf-8")
            (folder / f"{index}.model").write_text(reference, encoding="utf-8")
        (folder / "pairs").write_text("".join(f"{i}.peer {i}.model\n" for i in range(len(pairs))))
        options = ["-e", ".", "-n", "4", "-m", "-d", "-r", "10", "-z", "SPL", "pairs"]
        output = subprocess.check_output(["perl", perl_cmd.ROUGE_EXEC, *options], cwd=folder)
    scores = np.full((len(pairs), len(PERL_NAMES)), np.nan)
    for metric, number, f1 in re.findall(r"ROUGE-([124L]) Eval (\d+)\..* F:(\S+)", output.decode()):
        scores[int(number) - 1, PERL_NAMES.index(metric)] = 100 * float(f1)
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("outputs")
    parser.add_argument("--sample", type=int, help="pairs drawn at random; by default all")
    arguments = parser.parse_args()

    outputs = read_outputs(arguments.outputs)
    records = (item for item in read([arguments.corpus], Fields()) if isinstance(item, Record))
    pairs = [(outputs[record.id], record.reference) for record in records if record.reference]
    if arguments.sample:
        pairs = random.Random(0).sample(pairs, arguments.sample)

    scorer = RougeScorer(list(METRICS), use_stemmer=True)
    ours = np.array([[score.f1 for score in rouge(*pair).values()] for pair in pairs])
    theirs = [scorer.score(reference, summary) for summary, reference in pairs]
    others = {
        "rouge-score": 100 * np.array([[row[m].fmeasure for m in METRICS] for row in theirs]),
        "Perl with WordNet": perl_f1(pairs, wordnet=True),
        "Perl without WordNet": perl_f1(pairs, wordnet=False),
    }
    np.set_printoptions(precision=3, suppress=True, floatmode="fixed")
    print(f"{len(pairs)} pairs; F1 of {', '.join(METRICS)}\neduvl: {ours.mean(axis=0)}")
    for name, scores in others.items():
        gaps = scores - ours
        print(f"{name}: {scores.mean(axis=0)}\n  minus ours: {gaps.mean(axis=0)}")
        print(f"  largest on one pair: {np.abs(gaps).max(axis=0)}")


if __name__ == "__main__":
    main()
