"""The GPU path beside plain transformers, without Ray.

    python benchmarks/gpu.py CORPUS [--articles 4000] [--processes 12]

The corpus needs references. The paper's model gets random weights, so nothing is downloaded.
"""

import argparse
import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, islice

import torch
from tokenizers import Tokenizer
from torch.nn import functional

import eduvl
from eduvl.corpus import Fields, Record, read
from eduvl.metrics import greedy_oracle
from eduvl.model.config import ModelConfig
from eduvl.model.examples import make_example
from eduvl.model.losses import Objective, ranked_candidates
from eduvl.model.network.edu_vl import EduVL
from eduvl.model.network.encoder import blank_encoder
from eduvl.runtime.engine import pad
from eduvl.runtime.folder import BUNDLED, TOKENIZER
from eduvl.runtime.torch_engine import autocast, tensors

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
ROBERTA_BASE = {"model_type": "roberta", "vocab_size": 50_265, "max_position_embeddings": 770}


def summarize(texts, barrier):
    summarizer = eduvl.load("fast", threads=1)
    summarizer.summarize(texts[:200])
    barrier.wait()
    start = time.time()
    summarizer.summarize(texts)
    return start, time.time()


def fast(texts, processes):
    """Each process summarizes the texts once, and all share the GPU."""
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, ProcessPoolExecutor(processes, context) as pool:
        barriers = [manager.Barrier(processes)] * processes
        starts, ends = zip(*pool.map(summarize, [texts] * processes, barriers), strict=True)
    rate = processes * len(texts) / (max(ends) - min(starts))
    print(f"fast, raw text to summary, {processes} processes: {rate:.0f} articles/s", flush=True)


def looped(network, examples):
    """The same losses the plain way: one pass of the document block for each candidate."""
    batch = tensors(pad([example.inputs for example in examples]), DEVICE)
    logits, units = network(**batch)
    block, total = network.head.similarity.block, 0

    def encode(states):
        return block(states[None], torch.ones(1, len(states), dtype=bool, device=DEVICE))[0, 0]

    for example, own, states in zip(examples, logits, units, strict=True):
        labels = torch.from_numpy(example.targets["labels"]).to(DEVICE)
        own, states = own[: len(labels)].float(), states[: len(labels)]
        ranked = ranked_candidates(example, own.detach().cpu().numpy(), network.config.sizes)
        article = encode(states)
        picks = [labels.nonzero()[:, 0], *(sorted(each.tolist()) for each in ranked)]
        cosines = [
            functional.cosine_similarity(article, encode(states[p]), dim=0) for p in picks if len(p)
        ]
        margins = (torch.stack(cosines[1:]) - torch.stack(cosines[:-1]) + 0.01).relu().mean()
        total += (
            functional.binary_cross_entropy_with_logits(own, labels, reduction="sum")
            + 100 * margins
        )
    return total


def rate(network, loss, examples, size, training):
    optimizer = torch.optim.AdamW(network.train(training).parameters(), 1e-5, fused=True)
    batches = [examples[start : start + size] for start in range(0, len(examples) - size + 1, size)]
    for index, batch in enumerate(batches):
        if index == 2:
            start = time.perf_counter()
        with torch.set_grad_enabled(training), autocast(DEVICE):
            value = loss(batch)
        if training:
            value.backward()
            optimizer.step()
            optimizer.zero_grad()
        value.item()
    return size * (len(batches) - 2) / (time.perf_counter() - start)


def paper(records, batch_size):
    config = ModelConfig()
    network = EduVL(config, blank_encoder(config, ROBERTA_BASE)).to(DEVICE)
    tokenizer = Tokenizer.from_file(str(BUNDLED / "accurate" / TOKENIZER))  # RoBERTa's too
    documents = eduvl.load("fast").segmenter.segment([record.text for record in records])
    examples = [
        make_example(
            config, tokenizer, d, r.reference, greedy_oracle(d.texts("edu"), r.reference, 8)
        )
        for d, r in zip(documents, records, strict=True)
    ]
    objective = Objective(network)
    for name, training in (("forward pass and candidates", False), ("training", True)):
        ours = rate(network, lambda batch: objective(batch)["loss"], examples, batch_size, training)
        plain = rate(network, lambda batch: looped(network, batch), examples, batch_size, training)
        print(
            f"paper's model, {name}: {ours:.0f} articles/s; looped {plain:.0f}; {ours / plain:.1f}x"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--articles", type=int, default=2000)
    parser.add_argument("--processes", type=int, default=os.cpu_count())
    parser.add_argument("--batch-size", type=int, default=32)
    options = parser.parse_args()
    records = (each for each in read([options.corpus], Fields()) if isinstance(each, Record))
    records = list(islice(records, options.articles))
    print("device:", torch.cuda.get_device_name() if DEVICE.type == "cuda" else "cpu")
    for processes in sorted({1, options.processes}):
        fast([record.text for record in records], processes)
    paper(list(islice(cycle(records), 10 * options.batch_size)), options.batch_size)


if __name__ == "__main__":
    main()
