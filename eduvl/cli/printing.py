"""Print mode of `summarize` and `segment`. Standard output carries results only."""

from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING, TypeVar

import eduvl
from eduvl.cli.terminal import printable, say
from eduvl.corpus import Record, Reject
from eduvl.pipeline.rows import with_input
from eduvl.pipeline.stream import Stream
from eduvl.report.encoding import to_json
from eduvl.summary import Summary, SummaryOptions

if TYPE_CHECKING:
    from eduvl.document import Document
    from eduvl.summarizer import Outcome

T = TypeVar("T")


def print_summaries(
    stream: Stream,
    keep: tuple[str, ...],
    model: str,
    device: str,
    options: SummaryOptions,
    as_json: bool,
    explained: bool,
) -> None:
    summarizer = eduvl.load(model, device)

    def work(records: list[Record]) -> "list[Outcome | str]":
        articles, ids = [record.article for record in records], [record.id for record in records]
        outcomes = summarizer.run(articles, ids, options)
        return [
            one if one.summary.status != "rejected" else str(one.summary.reason) for one in outcomes
        ]

    results = stream.map(work)
    if as_json:
        for result in results:
            if isinstance(result, Reject):
                rejected = Summary(
                    result.id, "", [], "rejected", summarizer.name, reason=result.reason
                )
                print(to_json(rejected.to_dict()))
            else:
                print(to_json(with_input(result[1].summary.to_dict(), result[0], keep)))
    elif explained:
        from eduvl.cli.explain import explain

        _print_each(results, explain)
    else:
        _print_each(results, lambda outcome: _print_summary(outcome.summary))


def _print_summary(summary: Summary) -> None:
    for budget in summary.by_budget or ():
        print(f"[{budget.max_chars} characters]\n{printable(budget.summary)}")
    if summary.summary and not summary.by_budget:
        print(printable(summary.summary))
    if summary.status == "no_fit":
        say(f"{summary.id}: nothing complete fits the budget")
    elif summary.status == "fallback":
        say(f"{summary.id}: not English, so these are the leading sentences")


def print_segments(stream: Stream, keep: tuple[str, ...], device: str, as_json: bool) -> None:
    from eduvl.discourse import load_segmenter, rejection_reason
    from eduvl.runtime.device import resolve_device

    segmenter = load_segmenter(resolve_device(device))

    def work(records: list[Record]) -> "list[Document | str]":
        reasons = [rejection_reason(record.text) for record in records]
        sound = [record.article for record, why in zip(records, reasons, strict=True) if not why]
        documents = iter(segmenter.segment(sound))
        return [reason or next(documents) for reason in reasons]

    if not as_json:
        _print_each(stream.map(work), _print_sentences)
        return
    for result in stream.map(work):
        if isinstance(result, Reject):
            row = {"id": result.id, "sentences": [], "edus": [], "status": "rejected"}
            print(to_json(row | {"reason": result.reason}))
        else:
            record, document = result
            own = {"id": record.id, "sentences": document.sentences, "edus": document.edus}
            print(to_json(with_input(own, record, keep)))


def _print_sentences(document: "Document") -> None:
    sentences: list[list[str]] = [[] for _ in document.sentence_starts]
    for sentence, edu in zip(document.sentence_of_edu, document.texts("edu"), strict=True):
        sentences[sentence].append(" ".join(edu.split()))
    print(printable("\n".join(" | ".join(edus) for edus in sentences)))


def _print_each(results: Iterator[tuple[Record, T] | Reject], show: Callable[[T], None]) -> None:
    """Like `head`: with several records, each comes under its id."""
    first = list(islice(results, 2))
    for result in chain(first, results):
        if isinstance(result, Reject):
            say(f"rejected {result.file}:{result.position}: {result.reason}")
        elif len(first) == 1:
            show(result[1])
        else:
            print(f"==> {printable(' '.join(result[0].id.split()))} <==")
            show(result[1])
            print()
