"""Which clauses of a sentence may be left out without making it broken or untrue.

A clause goes only if the segmenter is sure that it is optional and the wording agrees. Every
other EDU stays with the EDU that it depends on, so doubt keeps the whole sentence.
"""

from itertools import pairwise

from eduvl.discourse.lexicon import Kind
from eduvl.document import Document, Link, Tag
from eduvl.selection.prose import FINITE, Sentence, is_past, word_set

MIN_CONFIDENCE = 0.7
MAX_CLAUSES = 16
MIN_WORDS = 6
"""A shorter rest, such as "Staff were shocked", has lost its point."""

_NEGATIONS = word_set("not n no never none nobody nothing neither nor without cannot hardly")
_DOUBTS = word_set(
    "deny denies denied denying allege alleges alleging claim claims claimed claiming according "
    "false falsely wrongly untrue mistakenly hoax fake disputed disputes unconfirmed unverified "
    "retracted debunked"
)
# In an adverbial clause these doubt that clause alone.
_HEDGES = word_set("alleged allegedly reportedly supposedly purportedly apparently")
_LIMITS = word_set(
    "if unless until till except excepting excluding only provided providing assuming pending "
    "barring depending whether or but although though however yet despite otherwise instead "
    "subject contingent acquitted cleared overturned"
)
_SAYING = word_set(
    "say says said saying told tells report reports reported believe believes believed "
    "suggest suggests suggested fear fears warn warns warned insist insists insisted "
    "announce announces announced argue argues argued added writes wrote stated confirms "
    "confirmed reveals revealed testified heard explained estimates estimated predicts predicted "
    "admitted tweeted citing quoting"
)
_QUALIFIES = _NEGATIONS | _DOUBTS | _LIMITS
# Under these, a clause without a comma before it limits the statement.
_SCOPES = _QUALIFIES | word_set(
    "will would can could may might must should shall ll d first last most least more less best "
    "worst ever every all any few both between so such too enough same why how than"
)
_CONDITIONAL = word_set("when whenever once where wherever while after before as since")
_ADDS = word_set("after when while as because before and")
_AWAITS_CLAUSE = word_set(
    "come comes came coming happened happens occurred began begins started emerged ended "
    "followed just shortly soon even long immediately right moments seconds minutes hours days "
    "weeks months years moment hour day week month year is was are were be been it"
)
_PRONOUNS = word_set("he she it they his her its their")
_SETS_SCENE = word_set("was were had")
_RELATIVES = word_set("who whom whose which where")
_SUBJECTS = {Tag.DET, Tag.NOUN, Tag.PROPN, Tag.PRON, Tag.ADJ, Tag.NUM}
_SETS_OFF = Kind.PAUSE | Kind.DASH | Kind.HYPHEN
_QUOTES = Kind.DOUBLE_QUOTE | Kind.SINGLE_QUOTE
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
            if below[-1] - below[0] == len(below) - 1 and _can_go(
                sentence, start, below, links, edu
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
        or words < MIN_WORDS
        or not any(sentence.has_finite_verb(*span) for span in spans)
    ):
        return [whole]
    return [core, *(statement(set(above[edu])) for edu in sorted(optional)), whole]


def _can_go(sentence: Sentence, start: int, clause: list[int], links: list[int], top: int) -> bool:
    """Whether the wording allows the run of EDUs `clause`, headed by `top`, to be left out."""
    low, high, size = (
        max(start, sentence.cuts[clause[0]]),
        sentence.cuts[clause[-1] + 1],
        len(sentence.forms),
    )
    inside = sentence.lower[low:high]
    if not inside or _QUALIFIES.intersection(inside) or "?" in sentence.forms[-2:]:
        return False
    if _HEDGES.intersection(inside) and (links[top] != Link.ADJUNCT or len(inside) < 5):
        return False
    if _may_be_source(sentence, clause, links, inside) or _cuts_enclosure(sentence, low, high):
        return False
    if sentence.is_kind(low, Kind.OPENER):
        return low > start and any(
            sentence.is_kind(at, Kind.CLOSER) for at in range(max(low, high - 3), high)
        )
    rest = sentence.lower[start:low] + sentence.lower[high:]
    conditional = inside[0] in _CONDITIONAL and not _is_past(sentence, low, high)
    if conditional and not (
        low > start and inside[0] in ("where", "after") and _pause_before(sentence, low)
    ):
        return False
    if low == start:
        follows = sentence.lower[high] if high < size else ""
        leans = follows in _PRONOUNS or sentence.tags[high % size] in (*FINITE, Tag.CCONJ)
        scoped = not _SCOPES.isdisjoint(rest)
        return links[top] == Link.ADJUNCT and inside[-1] == "," and not leans and not scoped
    ends_clause = high == size or links[clause[-1] + 1] == Link.ATTRIBUTION
    if sentence.forms[low - 1] == ":" or not (ends_clause or _pause_before(sentence, high)):
        return False
    if _parts_dashes(sentence, start, low, high):
        return False
    if links[top] == Link.COORDINATION and not (
        inside[0] == "and" and ends_clause and _is_second(sentence, start, links, top)
    ):
        return False
    if _pause_before(sentence, low) or sentence.is_kind(low, _SETS_OFF):
        return links[top] == Link.ELABORATION or _NEGATIONS.isdisjoint(rest)
    return (
        ends_clause
        and inside[0] in _ADDS
        and _SCOPES.isdisjoint(rest)
        and sentence.lower[low - 1] not in _AWAITS_CLAUSE
        and not _completes(sentence, start, low, high)
        and sentence.tags[low - 1] not in (Tag.ADP, Tag.DET, Tag.CCONJ, Tag.SCONJ, Tag.PART)
        and (inside[0] != "and" or sentence.tags[low - 1] not in (Tag.VERB, Tag.FINITE_VERB))
    )


def _completes(sentence: Sentence, start: int, low: int, high: int) -> bool:
    """As in "went in as favourites", "as bad as it was", or "was asleep when the roof fell in"."""
    before = sentence.lower[start:low]
    if sentence.lower[low] == "as":
        return "as" in before or not sentence.has_finite_verb(low, high)
    return sentence.lower[low] == "when" and not _SETS_SCENE.isdisjoint(before)


def _is_second(sentence: Sentence, start: int, links: list[int], top: int) -> bool:
    """Cutting the last of three coordinated clauses would leave a list without its "and"."""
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


def _may_be_source(
    sentence: Sentence, clause: list[int], links: list[int], inside: list[str]
) -> bool:
    """A closing "police said" may govern the whole sentence, wherever the links attach it."""
    if links[clause[-1]] == Link.ATTRIBUTION:
        return True
    # Whatever its verb, a clause with a subject and no conjunction is no mere addition.
    for low, high in pairwise(sentence.cuts[clause[0] : clause[-1] + 2]):
        bare = sentence.tags[low] in _SUBJECTS and sentence.lower[low] not in _RELATIVES
        verb = sentence.has_finite_verb(low, high) or Tag.VERB in sentence.tags[low:high]
        if bare and verb and low and _pause_before(sentence, low):
            return True
    return not _SAYING.isdisjoint(inside[-4:]) or (
        len(clause) == 1 and not _SAYING.isdisjoint(inside)
    )


def _cuts_enclosure(sentence: Sentence, low: int, high: int) -> bool:
    """Nothing is cut from inside a quotation or brackets, or across their marks."""
    return any(
        each.first < high and each.last >= low and not (low <= each.first and each.last < high)
        for each in sentence.enclosures
    )


def _pause_before(sentence: Sentence, position: int) -> bool:
    before = position - 1 - (position > 1 and sentence.is_kind(position - 1, _QUOTES))
    return sentence.is_kind(before, _SETS_OFF)


def _is_past(sentence: Sentence, low: int, high: int) -> bool:
    """In the present tense "when" and its like state a condition; in the past, a circumstance."""
    verbs = [sentence.lower[at] for at in range(low, high) if sentence.tags[at] in FINITE]
    if not verbs:
        return _SCOPES.isdisjoint(sentence.lower) and sentence.lower[low] not in ("when", "once")
    return is_past(verbs[0])
