"""Recognises what a page holds besides the story: captions, bylines, notices and promotions."""

import re

import numpy as np

from eduvl.document import Tag
from eduvl.selection.prose import Prose, Sentence, is_past, word_set

_SIDE = (
    r"(?:(?:far|top|bottom|second|third|front|back|from|to|and)[ -])*"
    r"(?:left|right|centre|center|above|below|inset)"
)
_CAPTIONS = (
    r"[(,] ?(?:pictured|seen here|shown here)\b|(?:is|are) (?:pictured|seen here)",
    rf"\( ?{_SIDE}\b|, {_SIDE} ?,|\( ?(?:[lrc]|l-r) ?\)",
)
_NOTICES = (
    r"getty images|(?:file|stock|ap) (?:photo|image|picture)|\( ?(?:photo|image|credit)",
    r"can be (?:reached|contacted) (?:at|on|via) \S*@",
    r"this (?:is a )?(?:developing|breaking news) story|please refresh (?:the|this) page",
    r"not responsible for the content|free articles|unlimited (?:digital )?access (?:for|to our)",
    r"(?:podcast|newsletter|episode) is (?:sponsored|supported|brought to you)",
    r"headlines for .{3,20} are here|an earlier version of this",
    r"(?:join|follow) our (?:\w+ )?channel|follow (?:@|me on (?:twitter|x|instagram|facebook)\b)",
    r"playback is (?:not |un)supported",
    r"(?:also (?:read|see|watch)|(?:read|see|watch) (?:also|more|pics?)) ?[:|]",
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
    r"file ?[-—–] |find all the latest|(?:report|story) supplied by",
    r"(?:watch|read|related|video|photos?|photograph|pic|image|picture|caption|credit|source"
    r"|published|updated|correction|editor ?\W?s note|opinion|gallery|illustration)"
    r"(?: \w+){0,2} ?[:|]",
    r"(?:image|photo|media) (?:caption|copyright|source|by)\b|last updated|reporting by",
)
_CAPTION = re.compile("|".join(_CAPTIONS))
_NOTICE = re.compile("|".join(_NOTICES))
_AT_START = re.compile(rf"\W*(?:{'|'.join(_OPENINGS)})")
_SIGNS_OFF = re.compile(r"reporting|contributed|editing by|scroll down|advertisement|read more|©")
_SHORT_PARAGRAPH = 3
_DEPICTS = word_set("seen shown congratulated greeted mobbed flanked joined all")
_REPORTS = word_set(
    "says say believes believe claims claim insists admits thinks feels wants want hopes hope "
    "plans plan faces face remains remain has have expects needs includes include costs comes"
)


def is_furniture(prose: Prose, sentence: Sentence) -> bool:
    byline = sentence.lower[0] == "by" and not sentence.has_finite_verb(0, len(sentence.tags))
    if byline or _CAPTION.search(_plain(sentence)) or _is_caption(prose, sentence):
        return True
    return any(
        _NOTICE.search(text) or _AT_START.match(text)
        for text in map(_plain, _short_paragraph(prose, sentence))
    )


def _plain(sentence: Sentence) -> str:
    return " ".join(sentence.text.lower().split())


def _short_paragraph(prose: Prose, sentence: Sentence) -> list[Sentence]:
    """Its paragraph, if that may be a caption with its credit or one notice. Else itself alone."""
    paragraphs = prose.paragraph_of
    own = range(*paragraphs.searchsorted(paragraphs[sentence.index] + np.arange(2)))
    if len(own) > _SHORT_PARAGRAPH or paragraphs[-1] - paragraphs[0] < 2:
        return [sentence]
    # These are also found at the edge of the story's own paragraphs.
    others = (prose.sentence(index) for index in own if index != sentence.index)
    return [sentence, *(each for each in others if not _SIGNS_OFF.search(_plain(each)))]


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
