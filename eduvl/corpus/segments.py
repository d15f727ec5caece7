"""Sentences and EDUs that come with the input."""

import json
from typing import Any

from eduvl.corpus.entries import BadData, Row
from eduvl.corpus.fields import ABSENT, WrongFields, lookup, seen
from eduvl.document import Segmented, Span


def from_list(pieces: list[Any]) -> Segmented:
    """A list of EDUs, or a list of sentences that are lists of EDUs, joined by spaces."""
    nested = all(isinstance(piece, list) for piece in pieces)
    units: list[str] = []
    sentences: list[Span] = []
    edus: list[Span] = []
    for sentence in pieces if nested else [pieces]:
        first = len(edus)
        for edu in sentence:
            if not isinstance(edu, str):
                raise BadData(f"bad segments: an EDU is {type(edu).__name__}, not a string")
            if edu := edu.strip():
                start = edus[-1][1] + 1 if edus else 0
                edus.append((start, start + len(edu)))
                units.append(edu)
        if len(edus) > first:
            sentences.append((edus[first][0], edus[-1][1]))
    return Segmented(" ".join(units), sentences if nested else None, edus)


def from_offsets(text: str, row: Row) -> Segmented:
    sentences, edus = (_spans(text, name, lookup(row, name)) for name in ("sentences", "edus"))
    if sentences is None and edus is None:
        raise WrongFields(
            "no segments: --segmented needs `sentences` or `edus` offsets, "
            f"or the text as a list of EDUs. {seen(row)}"
        )
    return Segmented(text, sentences, edus)


def _spans(text: str, name: str, pairs: Any) -> list[Span] | None:
    if pairs is ABSENT or not pairs:
        return None
    problem = BadData(
        f"bad segments: `{name}` must be [start, end) offsets into the text, in order"
    )
    try:
        # A CSV cell holds them as JSON.
        spans = [
            (start, end) for start, end in (json.loads(pairs) if isinstance(pairs, str) else pairs)
        ]
    except (TypeError, ValueError, RecursionError):
        raise problem from None
    previous = 0
    for start, end in spans:
        if not (type(start) is type(end) is int and previous <= start < end <= len(text)):
            raise problem
        previous = end
    return spans or None
