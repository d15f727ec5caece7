"""Whether leaving a clause out could change what its sentence claims, going by its wording."""

import re
from itertools import pairwise

from eduvl.discourse.lexicon import Kind
from eduvl.document import Link, Tag
from eduvl.selection.prose import FINITE, Clause, Sentence, is_past, word_set

_NEGATIONS = word_set("not n no never none nobody nothing neither nor without cannot hardly")
_DOUBTS = word_set(
    "deny denies denied denying allege alleges alleging claim claims claimed claiming according "
    "false falsely wrongly wrong untrue hoax fake disputed disputes unconfirmed unverified version "
    "theory opinion rumour rumours rumor rumors myth lie joke dream drill playing"
)
_LIMITS = word_set(
    "if unless until till except excepting excluding only provided providing assuming pending "
    "barring absent failing depending whether or but although though however yet despite "
    "otherwise instead subject contingent whereas rest"
)
_QUALIFIES = _NEGATIONS | _DOUBTS | _LIMITS
# In an adverbial clause these doubt that clause alone.
_HEDGES = word_set("alleged allegedly reportedly supposedly purportedly apparently")
# What came afterwards may have undone it.
_SEQUELS = word_set("later then subsequently afterwards afterward eventually ultimately briefly")
_UNDOES = re.compile(
    r"\b(?:acquit|cleared|clearing|overturn|overrul|quash|pardon|exonerat|reinstat|freed|releas"
    r"|retract|recant|debunk|refut|withdr|revok|revers|rescind|repeal|annul|void|cancel|scrap|veto"
    r"|abandon|dropp|lifte|lifti|stripp|disqualif|disallow|reject|dismiss|block|restat|revis"
    r"|correct|mistak|mistook|confus|misid|misdiag|error|erron|apolog|pretend|turn(?:ed|s|ing) out"
    r"|(?:struck|ruled|called|thrown|threw|tossed|chalked) (?:\w+ )?(?:down|out|off))"
)
SAYING = word_set(
    "say says said saying tell told tells report reports reported believe believes believed "
    "suggest suggests suggested fear fears warn warns warned insist insists insisted "
    "announce announces announced argue argues argued added writes wrote stated confirms "
    "confirmed reveals revealed testified heard explained estimates estimated predicts predicted "
    "admitted tweeted citing quoting"
)
_MODALS = word_set("will would can could may might must should shall ll d")
# Under these, a clause without a comma before it limits the statement.
_SCOPES = (_QUALIFIES | _MODALS) | word_set(
    "first last most least more less best worst ever every all any few both between so such too "
    "enough same why how than half"
)
_TIMES = word_set("when whenever once where wherever while after before as since")
_SETS_TIME = word_set("after when while as following having speaking")
_RELATIVES = word_set("who whom whose which where")
_SUBJECTS = {Tag.DET, Tag.NOUN, Tag.PROPN, Tag.PRON, Tag.ADJ, Tag.NUM}
_PERFECT = word_set("has have")
_RESTATES = re.compile(
    r"\W+(?:(?:about |around |roughly )?\W? ?\d[\d,. ]*(?:[\w/] ?){0,12}|\w+)\W+"
)
_TAKES_BACK = re.compile(
    r"(?:(?:but|or|at least) )*(?:so (?:\w+ ){0,2}"
    r"(?:ran|runs|went|goes|said|say|claim|alleg|thought)"
    r"|(?:that|this|those|such) (?:, at least|(?:\w+ ){0,4}(?:theory|version|rumou?r|hoax|false"
    r"|untrue|myth|according|not true|n ' t true))|none of (?:it|that|this) (?:is|was) true)"
)


def may_qualify(sentence: Sentence, start: int, clause: Clause) -> bool:
    """`start` is where the sentence's own words begin."""
    low, high, link = clause.low, clause.high, clause.link
    inside = sentence.lower[low:high]
    if not (_QUALIFIES.isdisjoint(inside) and _SEQUELS.isdisjoint(inside)):
        return True
    if _HEDGES.intersection(inside) and (link != Link.ADJUNCT or len(inside) < 5):
        return True
    if _UNDOES.search(" ".join(inside)) or _may_be_source(sentence, clause):
        return True
    if sentence.is_kind(low, Kind.OPENER):  # Only "(WHO)" or "(62 miles)" merely restates.
        return not _RESTATES.fullmatch(" ".join(inside))
    rest = sentence.lower[start:low] + sentence.lower[high:]
    set_off = low > start and (sentence.pauses_before(low) or sentence.is_dash(low))
    if set_off and link == Link.ELABORATION:
        describes_subject = not sentence.has_finite_verb(start, low)
        if describes_subject or inside[0] in _RELATIVES:
            return False
    if low == start and inside[0] not in _SETS_TIME:
        return True  # "To hear the landlord tell it, ..."
    if inside[0] != "and" and _may_be_condition(sentence, start, clause):
        return True
    return not (_NEGATIONS if set_off else _SCOPES).isdisjoint(rest)


def _may_be_condition(sentence: Sentence, start: int, clause: Clause) -> bool:
    """Of a past event, "after" and its like give a circumstance; of any other, a condition."""
    verbs = [at for at in range(start, len(sentence.tags)) if sentence.tags[at] in FINITE]
    own = [sentence.lower[at] for at in verbs if clause.low <= at < clause.high]
    # The nearest verb before the clause, or else the first one after it.
    main = [at for at in reversed(verbs) if at < clause.low] + [
        at for at in verbs if at >= clause.high
    ]
    if not main or not (is_past(sentence.lower[main[0]]) or sentence.lower[main[0]] in _PERFECT):
        return True
    opener = sentence.lower[clause.low]
    if opener == "before" and clause.low > start:
        return True  # Not a condition, but a sequel.
    return opener in _TIMES and (not is_past(own[0]) if own else opener in ("when", "once"))


def _may_be_source(sentence: Sentence, clause: Clause) -> bool:
    """A "police said" may govern the whole sentence, wherever the links attach it."""
    inside = sentence.lower[clause.low : clause.high]
    if Link.ATTRIBUTION in clause.links or not SAYING.isdisjoint(inside):
        return True
    if "so" in inside[:2] or ("as" in inside[:2] and {"it", "them"}.intersection(inside)):
        return True  # "so its critics charge", "as his rival put it"
    # Whatever its verb, a clause with a subject and no conjunction is no mere addition.
    for low, high in pairwise(cut for cut in sentence.cuts if clause.low <= cut <= clause.high):
        bare = sentence.tags[low] in _SUBJECTS and sentence.lower[low] not in _RELATIVES
        verb = sentence.has_finite_verb(low, high) or Tag.VERB in sentence.tags[low:high]
        if bare and verb and low and sentence.pauses_before(low):
            return True
    return False


def takes_back(following: Sentence) -> bool:
    """Whether this sentence disowns the one before it: "That, at least, is their theory."."""
    return bool(_TAKES_BACK.match(" ".join(following.lower[:12])))
