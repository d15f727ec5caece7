"""Pyramids in DUC's .pyr format: reference summaries and the concepts marked in them."""

import re
from itertools import pairwise
from typing import NamedTuple
from xml.etree.ElementTree import Element

from eduvl.document import Span
from eduvl.errors import UsageError

# For files that name no pattern: a rule of dashes, or a name between two rules.
_HEADING = r"(?m)^-{3,} *\n(?:.{1,40}\n-{3,} *\n)?"


class Contributor(NamedTuple):
    concept: int  # the SCU's index in its pyramid
    weight: int  # how many summaries express the SCU
    summary: int
    parts: list[Span]  # offsets into that summary


class Pyramid(NamedTuple):
    name: str
    summaries: list[str]
    contributors: list[Contributor]
    misplaced: int  # contributors whose offsets lie outside one summary or miss their labels


def read_pyramid(name: str, root: Element) -> Pyramid:
    pyramid = next(root.iter("pyramid"), None)
    if pyramid is None:
        raise UsageError(f"{name} has no <pyramid>")
    text = "\n".join(line.text or "" for line in pyramid.iterfind("text/line"))
    spans = _summary_spans(name, text, pyramid.findtext("startDocumentRegEx") or _HEADING)
    contributors, misplaced = [], 0
    for concept, scu in enumerate(pyramid.iterfind("scu")):
        found = [_locate(name, element, text, spans) for element in scu.iterfind("contributor")]
        placed = [place for place in found if place is not None]
        weight = len({summary for summary, _ in placed})
        contributors += [Contributor(concept, weight, *place) for place in placed]
        misplaced += len(found) - len(placed)
    return Pyramid(name, [text[start:end] for start, end in spans], contributors, misplaced)


def _summary_spans(name: str, text: str, pattern: str) -> list[Span]:
    try:
        headings = [match.span() for match in re.finditer(pattern, text) if match.group()]
    except re.error as error:
        raise UsageError(f"{name}: startDocumentRegEx is no regular expression: {error}") from error
    if not headings:
        raise UsageError(f"{name}: no summary starts with a match of {pattern!r}")
    return [(this[1], then[0]) for this, then in pairwise([*headings, (len(text), len(text))])]


def _locate(
    name: str, contributor: Element, text: str, spans: list[Span]
) -> tuple[int, list[Span]] | None:
    parts = []
    for part in contributor.iterfind("part"):
        try:
            start, end = int(part.attrib["start"]), int(part.attrib["end"])
        except (KeyError, ValueError) as error:
            raise UsageError(f"{name}: a <part> needs whole numbers as start and end") from error
        if "".join(text[start:end].split()) != "".join(part.get("label", "").split()):
            return None
        parts.append((start, end))
    for index, (first, last) in enumerate(spans):
        if parts and all(first <= start < end <= last for start, end in parts):
            return index, sorted((start - first, end - first) for start, end in parts)
    return None
