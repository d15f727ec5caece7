"""Summarizing on one core, from raw text, beside plain fp32 encoders.

    python benchmarks/speed.py CORPUS [--articles 300] [--large]

Run it on a quiet machine. It pins itself, and the commands that it starts, to one core. Ours and
the baseline take turns, so that a change in the machine's speed falls on both.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
from transformers import AutoModel

import eduvl
from eduvl.corpus import Fields, Record, read
from eduvl.model.config import ModelConfig
from eduvl.model.inputs import read as read_inputs
from eduvl.model.trainable import Model
from eduvl.runtime.engine import OnnxEngine
from eduvl.sample import ARTICLE

TURNS = 5
SHORT_TOKENS = 600
COMMAND = [sys.executable, "-m", "eduvl"]


def seconds(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def command(*arguments):
    """Seconds from start to exit, and peak memory in MB."""
    start = time.perf_counter()
    # A small process in between, because a child starts with its parent's peak memory.
    measure = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    peak = subprocess.check_output([sys.executable, "-c", measure, *COMMAND, *map(str, arguments)])
    return time.perf_counter() - start, int(peak) / 1024


def seconds_outside_networks(summarizer, texts):
    """A second run, in which each network gives its first run's outputs at once."""
    run, outputs = OnnxEngine.__call__, []

    def recorded(engine, items):
        outputs.append(run(engine, items))
        return outputs[-1]

    with patch.object(OnnxEngine, "__call__", recorded):
        summarizer.summarize(texts)
    with patch.object(OnnxEngine, "__call__", side_effect=outputs):
        return seconds(summarizer.summarize, texts)


def fast(texts, scratch):
    baseline = AutoModel.from_pretrained("distilbert/distilroberta-base").eval()
    tokens = torch.randint(5, 50_000, (1, 512))
    summarizer = eduvl.load("fast", device="cpu")
    summarizer.summarize([ARTICLE.read_text()])
    baseline(tokens)
    summarizer.seconds = dict.fromkeys(summarizer.seconds, 0.0)
    ours = theirs = 0.0
    for turn in range(TURNS):
        ours += seconds(summarizer.summarize, texts[turn::TURNS])
        theirs += seconds(lambda: [baseline(tokens) for _ in range(4)])
    rate, plain = len(texts) / ours, 4 * TURNS / theirs
    print(f"distilroberta-base, fp32, 512 tokens, forward pass: {plain:.2f} articles/s")
    print(f"fast, Python API: {rate:.1f} articles/s, {rate / plain:.1f}x")
    for stage, spent in summarizer.seconds.items():
        print(f"  {stage}: {1000 * spent / len(texts):.1f} ms an article")
    words = sum(len(document.tags) for document in summarizer.segmenter.segment(texts))
    print(f"segmenter: {words / summarizer.seconds['segment']:,.0f} tokens/s")
    outside = seconds_outside_networks(summarizer, texts) / len(texts)
    print(f"outside the networks, which a GPU cannot take over: {1000 * outside:.1f} ms an article")

    corpus = scratch / "articles.jsonl"
    corpus.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    start_up = min(command("summarize", ARTICLE)[0] for _ in range(3))
    spent, memory = command("summarize", corpus, "--json")
    rate = len(texts) / spent
    print(
        f"fast, command, with start-up: {rate:.1f} articles/s, {rate / plain:.1f}x, {memory:.0f} MB"
    )
    print(f"eduvl summarize article.txt: {start_up:.2f} s")
    print(f"eduvl --help: {min(command('--help')[0] for _ in range(3)):.2f} s")
    for size in (100_000, 1_000_000):
        (scratch / "long.txt").write_text("\n".join(texts * (1 + size // 100_000))[:size])
        spent, memory = command("summarize", scratch / "long.txt")
        print(f"one article of {size:,} characters: {spent:.1f} s, {memory:.0f} MB")


def large(name, model, texts):
    """The whole of our path against the encoder's forward pass on the same tokens."""
    summarizer = eduvl.load(name, device="cpu")
    summarizer.summarize([ARTICLE.read_text()])
    rows = []
    for text, document in zip(texts, summarizer.segmenter.segment(texts), strict=True):
        tokens = read_inputs(model.config, model.tokenizer, document).arrays["tokens"]
        plain = seconds(model.network.encoder.network, torch.from_numpy(tokens)[None])
        rows.append([len(tokens), plain, seconds(summarizer.summarize, [text])])
    table = np.array(rows)
    short = table[:, 0] < SHORT_TOKENS
    for label, part in (("all", table), ("short", table[short]), ("long", table[~short])):
        if len(part):
            tokens, plain, ours = part.mean(axis=0)
            print(
                f"{model.config.name}, {label}, {len(part)} articles of {tokens:.0f} tokens: "
                f"{1 / ours:.2f} articles/s; fp32 encoder {1 / plain:.2f}; {plain / ours:.2f}x"
            )


@torch.inference_mode()
def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--articles", type=int, default=300)
    parser.add_argument("--large", action="store_true", help="time accurate and the paper's model")
    options = parser.parse_args()
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    torch.set_num_threads(1)
    records = (each for each in read([options.corpus], Fields()) if isinstance(each, Record))
    texts = [record.text for record in islice(records, options.articles)]
    with tempfile.TemporaryDirectory() as scratch:
        if not options.large:
            return fast(texts, Path(scratch))
        large("accurate", Model.load("accurate"), texts)
        paper = Model.create(ModelConfig())
        paper.save(Path(scratch), card="")
        return large(scratch, paper, texts)


if __name__ == "__main__":
    main()
