"""Which clauses of a sentence may be left out without making it broken or untrue.

A clause goes only if the segmenter is sure that it is optional and the wording agrees. Every
other EDU stays with the EDU that it depends on, so doubt keeps the whole sentence.
"""

from eduvl.discourse.lexicon import Kind
from eduvl.document import Document, Link, Tag
from eduvl.selection.meaning import may_qualify
from eduvl.selection.prose import FINITE, Clause, Sentence, word_set

MIN_CONFIDENCE = 0.7
MAX_CLAUSES = 16
MIN_WORDS = 6
"""A shorter rest, such as "Staff were shocked", has lost its point."""

_ADDS = word_set("after when while as because and")
_AWAITS_CLAUSE = word_set(
    "come comes came coming happened happens occurred began begins started emerged ended "
    "followed just shortly soon even long immediately right moments seconds minutes hours days "
    "weeks months years moment hour day week month year is was are were be been it"
)
_PRONOUNS = word_set("he she it they his her its their")
_SETS_SCENE = word_set("was were had")
_VERBS = {*FINITE, Tag.VERB, Tag.AUX}
_OPTIONAL = {Link.ELABORATION.value, Link.ADJUNCT.value, Link.COORDINATION.value}
_BINDING = {Link.CONDITION.value, Link.RESTRICTION.value, Link.CONTRAST.value}


def closures(document: Document, sentence: Sentence, start: int) -> list[set[int]]:
    """The smallest true and complete statement, then that with each optional clause and what
    it needs, then the whole. `start` is where the sentence's own words begin."""
    first, count = sentence.edus.start, len(sentence.edus)
    whole = sentence.edus_from(start)
    if count > MAX_CLAUSES:
        return [whole]
    heads = [head - first if head >= 0 else -1 for head in document.heads[sentence.edus].tolist()]
    links = document.links[sentence.edus].tolist()
    sure = (document.confidence[sentence.edus] >= MIN_CONFIDENCE).tolist()
    above: list[list[int]] = []
    for edu in range(count):
        above.append([edu])
        while heads[above[edu][-1]] >= 0:
            above[edu].append(heads[above[edu][-1]])

    optional = set()
    for edu in range(count):
        bound = links[edu] != Link.ELABORATION and any(links[up] in _BINDING for up in above[edu])
        if links[edu] in _OPTIONAL and sure[edu] and not bound:
            below = [other for other in range(count) if edu in above[other]]
            low, high = max(start, sentence.cuts[below[0]]), sentence.cuts[below[-1] + 1]
            clause = Clause(low, high, links[edu], links[below[0] : below[-1] + 1])
            if (
                low < high
                and len(clause.links) == len(below)
                and _leaves_sentence_whole(sentence, start, clause, links)
                and not may_qualify(sentence, start, clause)
            ):
                optional.add(edu)

    def statement(kept: set[int]) -> set[int]:
        return {edu for edu in whole if optional.intersection(above[edu - first]) <= kept}

    core = statement(set())
    spans = [sentence.cuts[edu - first : edu - first + 2] for edu in core]
    words = sum(
        form[0].isalnum() for low, high in spans for form in sentence.forms[max(low, start) : high]
    )
    if (
        not optional
        or any(_is_cut_short(sentence, *span) for span in spans)
        or words < MIN_WORDS
        or not any(sentence.has_finite_verb(*span) for span in spans)
    ):
        return [whole]
    return [core, *(statement(set(above[edu])) for edu in sorted(optional)), whole]


def _leaves_sentence_whole(
    sentence: Sentence, start: int, clause: Clause, links: list[int]
) -> bool:
    """Whether the rest is grammatical. `links` are those of all the sentence's EDUs."""
    low, high, size = clause.low, clause.high, len(sentence.forms)
    if "?" in sentence.forms[-2:] or _cuts_enclosure(sentence, low, high):
        return False
    if sentence.is_kind(low, Kind.OPENER):
        closes = any(sentence.is_kind(at, Kind.CLOSER) for at in range(max(low, high - 3), high))
        return low > start and closes
    if low == start:
        if high == size or sentence.lower[high] in _PRONOUNS:
            return False
        has_subject = sentence.tags[high] not in (*FINITE, Tag.CCONJ)
        return clause.link == Link.ADJUNCT and sentence.forms[high - 1] == "," and has_subject
    ends_clause = high == size or links[sentence.cuts.index(high)] == Link.ATTRIBUTION
    if sentence.forms[low - 1] == ":" or not (ends_clause or sentence.pauses_before(high)):
        return False
    if _parts_dashes(sentence, start, low, high):
        return False
    opener = sentence.lower[low]
    if clause.link == Link.COORDINATION and not (
        opener == "and" and ends_clause and _is_second(sentence, start, links, low)
    ):
        return False
    return (sentence.pauses_before(low) or sentence.is_dash(low)) or (
        ends_clause
        and opener in _ADDS
        and sentence.lower[low - 1] not in _AWAITS_CLAUSE
        and not _completes(sentence, start, low, high)
        and sentence.tags[low - 1] not in (Tag.ADP, Tag.DET, Tag.CCONJ, Tag.SCONJ, Tag.PART)
        and (opener != "and" or sentence.tags[low - 1] not in (Tag.VERB, Tag.FINITE_VERB))
    )


def _is_cut_short(sentence: Sentence, low: int, high: int) -> bool:
    """A clause such as "as Bayern" has its verb in an EDU that only looks optional."""
    opens = sentence.tags[low] == Tag.SCONJ or sentence.lower[low] in _ADDS
    return opens and high < len(sentence.tags) and _VERBS.isdisjoint(sentence.tags[low:high])


def _completes(sentence: Sentence, start: int, low: int, high: int) -> bool:
    """As in "went in as favourites", "as bad as it was", or "was asleep when the roof fell in"."""
    before = sentence.lower[start:low]
    if sentence.lower[low] == "as":
        return "as" in before or not sentence.has_finite_verb(low, high)
    return sentence.lower[low] == "when" and not _SETS_SCENE.isdisjoint(before)


def _is_second(sentence: Sentence, start: int, links: list[int], low: int) -> bool:
    """Cutting the last of three coordinated clauses would leave a list without its "and"."""
    top = sentence.cuts.index(low)
    listed = any(
        cut > start
        and sentence.forms[cut - 1] == ","
        and sentence.has_finite_verb(start, cut)
        and (link == Link.ROOT or sentence.tags[cut] in FINITE)
        for cut, link in zip(sentence.cuts[:top], links, strict=False)
    )
    finite = sentence.has_finite_verb(*sentence.cuts[top : top + 2])
    return finite and not listed and Link.COORDINATION not in links[:top]


def _parts_dashes(sentence: Sentence, start: int, low: int, high: int) -> bool:
    """Whether the cut would take one dash of a pair and leave the other."""
    dashes = [at for at in range(start, len(sentence.forms)) if sentence.is_dash(at)]
    return 0 < sum(low - 1 <= at < high for at in dashes) < len(dashes)


def _cuts_enclosure(sentence: Sentence, low: int, high: int) -> bool:
    """Nothing is cut from inside a quotation or brackets, or across their marks."""
    return any(
        each.first < high and each.last >= low and not (low <= each.first and each.last < high)
        for each in sentence.enclosures
    )
