"""Recognises what a page holds besides the story: captions, bylines, notices and promotions."""

import re

from eduvl.document import Tag
from eduvl.selection.prose import Prose, Sentence, is_past, word_set

_SIDE = (
    r"(?:(?:far|top|bottom|second|third|front|back|from|to|and)[ -])*"
    r"(?:left|right|centre|center|above|below|inset)"
)
_CAPTIONS = (
    r"getty images|(?:file|stock|ap) (?:photo|image|picture)|\( ?(?:photo|image|credit)",
    r"[(,] ?(?:pictured|seen here|shown here)\b|(?:is|are) (?:pictured|seen here)",
    rf"\( ?{_SIDE}\b|, {_SIDE} ?,|\( ?(?:[lrc]|l-r) ?\)",
)
_NOTICES = (
    r"scroll down|(?:click|tap) (?:here|below)|all rights reserved|©|may not be published",
    r"contributed (?:to this|reporting)|\(reporting by|additional reporting by|; editing by",
    r"(?:we|site) uses? (?:\w+ ){0,2}cookies",
    r"(?:accept|use of|enable) (?:all )?(?:cookies|javascript)",
    r"(?:our|this) (?:cookie|privacy) (?:policy|notice)|our (?:\w+ ){0,3}newsletter",
    r"your (?:inbox|browser|subscription|ad ?blocker)|(?:follow|like|email|contact) us (?:on|at)\b",
    r"(?:story|article) continues|(?:views|opinions) expressed (?:in this|here|are)",
    r"this (?:story|article|post) (?:was|has been|(?:first|originally) appeared)",
)
_OPENINGS = (
    r"advertisement\b|sponsored (?:content|links?)|copyright \W?\d|pictured\b|e-?mail to a friend",
    r"(?:sign up|subscribe|download the|log in|share this|follow @?\w+(?: \w+)? on)\b",
    r"(?:read|see|watch|learn|find out) (?:more|also|next|the|our|how|why|full)\b|also read",
    r"(?:watch|read|related|video|photos?|image|picture|caption|credit|source|published|updated"
    r"|editor ?\W?s note|opinion|gallery|illustration)(?: \w+){0,2} ?[:|]",
    r"(?:image|photo|media) (?:caption|copyright|source|by)\b|last updated|reporting by",
)
_ANYWHERE = re.compile("|".join(_CAPTIONS + _NOTICES))
_AT_START = re.compile(rf"\W*(?:{'|'.join(_OPENINGS)})")
_DEPICTS = word_set("seen shown congratulated greeted mobbed flanked joined all")
_REPORTS = word_set(
    "says say believes believe claims claim insists admits thinks feels wants want hopes hope "
    "plans plan faces face remains remain has have expects needs includes include costs comes"
)


def is_furniture(prose: Prose, sentence: Sentence) -> bool:
    text = " ".join(sentence.text.lower().split())
    byline = sentence.lower[0] == "by" and not sentence.has_finite_verb(0, len(sentence.tags))
    return bool(
        byline or _ANYWHERE.search(text) or _AT_START.match(text) or _is_caption(prose, sentence)
    )


def _is_caption(prose: Prose, sentence: Sentence) -> bool:
    """CNN/DM, as Hugging Face publishes it, closes captions and pull lines with a detached stop.

    Those that describe a picture do so in the simple present: "Hale lifts the cup ."
    """
    if not (prose.stops_touch and sentence.text.endswith(" .")) or sentence.text.endswith(". ."):
        return False
    for at, tag in enumerate(sentence.tags[:-1]):
        if tag == Tag.FINITE_AUX:
            return sentence.lower[at] in ("is", "are") and sentence.lower[at + 1] in _DEPICTS
        if tag == Tag.FINITE_VERB:
            return not is_past(sentence.lower[at]) and sentence.lower[at] not in _REPORTS
    return True
