"""Whether a sentence can stand in a summary, and where its own words begin."""

import re
from enum import IntEnum

import numpy as np

from eduvl.discourse.lexicon import Kind
from eduvl.discourse.words import Gap, Shape
from eduvl.document import Link, Tag
from eduvl.selection.furniture import is_furniture
from eduvl.selection.meaning import takes_back
from eduvl.selection.prose import FINITE, Prose, Sentence, word_set


class Standing(IntEnum):
    """A summary draws only on the best standing that the article has."""

    STATEMENT = 0
    FRAGMENT = 1  # incomplete, a question, a quotation without its speaker, or taken back
    FURNITURE = 2  # captions, bylines and promotions


_PLACE = r"[^\W\d][\w.'’]*(?:[ ,/-]{1,3}[\w.'’]+| [(\[][\w ]{3,30}[)\]](?=,| \[)){0,7}"
_AGENCY = r"cnn[\w .]*|ap|afp|reuters|upi|pti|ians|ani|dpa|xinhua|bloomberg|[\w.]+\.com"
_DASH = r"\s*(?:--|[—–:]|-\s)\s*"
_SOURCED_DATELINE = re.compile(
    rf"(?:{_PLACE},?\s*)?\(\s?(?:(?:{_AGENCY})\s?\)(?:{_DASH})?|[^()]{{2,30}}\){_DASH})",
    re.IGNORECASE,
)
_PLAIN_DATELINE = re.compile(rf"({_PLACE}){_DASH}")
_LINKING = re.compile(
    r"(?:(?:but|and|yet) (?!for |another |again |then |so )(?:, )?)?"
    r"(?:(?:however|meanwhile|meantime|in the meantime|also|in addition|additionally|furthermore"
    r"|moreover|indeed|in fact|still|nevertheless|nonetheless|of course|for example|for instance"
    r"|separately|after all|even so|similarly|likewise|plus|so) , |(?:meanwhile|however) "
    r"(?=the |a |an ))?"
)
_REPLYING = re.compile(
    r"(?:yes|no|well|sure|okay|ok|oh|granted|otherwise|instead|if so|if not|in other words) ,"
    r"|(?:which|or|nor|so|not|now imagine|imagine|here \W? ?(?:is|are|s))\b(?! far| many| all)"
)
_NAME_TAGS = {Tag.PROPN.value, Tag.PUNCT.value, Tag.NUM.value}
_DANGLING = {"the", "a", "an", "of", "and", "or", "but", "since", "than", "his", "their", ","}
_SPEAKERS = {"i", "we", "my", "our"}
_VERBS = {Tag.VERB.value, Tag.AUX.value}
_SPEAKS = word_set("said says added adds wrote writes explained explains")
_OPENS_CLAUSE = word_set("He She It They But However There This These His Her Their When After")
_GLUED_HEADING = re.compile(
    rf"[a-z]{{2}}(?:The|{'|'.join(_OPENS_CLAUSE)}) [a-z]|[A-Z]{{2}} [A-Z]{{4,}}[a-z]{{2}}"
)
_ENDS_PHRASE = {Tag.NOUN, Tag.ADV, Tag.ADJ, Tag.NUM}
_NAMES = {Tag.PROPN, Tag.NOUN, Tag.ADJ}
_UNLINKED = {Link.ROOT, Link.SAME_UNIT}
_LONG_SENTENCE = 16
_OPENS = Kind.OPENER | Kind.CURRENCY | Kind.DOUBLE_QUOTE | Kind.SINGLE_QUOTE


def opening(prose: Prose, sentence: Sentence) -> int:
    """The first word after any dateline, bullet, or connective that leans on what came before."""
    words = prose.document.words
    start = 0
    if length := _dateline(sentence):
        own = words.start[sentence.offset : sentence.offset + len(sentence.forms)]
        start = int(np.searchsorted(own, own[0] + length))
    while start < len(sentence.forms) and not words.stem[sentence.offset + start]:
        touches_number = sentence.forms[start] in "-+.#@" and _touches_next(prose, sentence, start)
        if sentence.is_kind(start, _OPENS) or touches_number:
            break
        start += 1
    if sentence.index and len(sentence.forms) - start > 4:
        linking = _LINKING.match(" ".join(sentence.lower[start : start + 6]) + " ")
        start += linking[0].count(" ") if linking else 0
    return start if start < len(sentence.forms) else 0


def _touches_next(prose: Prose, sentence: Sentence, position: int) -> bool:
    following = prose.document.words.gap[sentence.offset + position + 1 :]
    return len(following) > 0 and following[0] == Gap.NONE


def _dateline(sentence: Sentence) -> int:
    """Its length in characters, or 0."""
    head = sentence.text[:100]
    if sentence.index > 5:
        return 0
    match = _SOURCED_DATELINE.match(head) or _PLAIN_DATELINE.match(head)
    if not match:
        return 0
    size = len(re.findall(r"\w+|[^\w\s]+", match[0].rstrip(" -—–:")))
    if sentence.has_finite_verb(0, size):
        return 0
    if match.re is _SOURCED_DATELINE:
        agency = re.search(rf"\(\s?(?:{_AGENCY})\s?\)", match[0], re.IGNORECASE)
        if agency and (match[0].rstrip()[-1] != ")" or not head[match.end() :].startswith(" ")):
            return match.end()
    elif not _names_place(match[1], sentence.tags[:size]):
        return 0
    # "Okoro: We will appeal" names a speaker, and "Okoro -- who lost -- will appeal" a subject.
    rest = head[match.end() :].lstrip()
    speech = ":" in match[0] and (
        len(sentence.forms) < 15 or not _SPEAKERS.isdisjoint(sentence.lower)
    )
    aside = rest[:1].islower() and not head.islower()
    late = match.re is _PLAIN_DATELINE and sentence.index > (1 if ":" in match[0] else 3)
    return 0 if speech or aside or late else match.end()


def _names_place(label: str, tags: list[int]) -> bool:
    """Unlike "Police:", which is the source of what follows."""
    capitals = label.split(",")[0].isupper() or label.istitle()
    return Tag.PROPN in tags and (capitals or _NAME_TAGS.issuperset(tags))


def standing(prose: Prose, sentence: Sentence, start: int) -> Standing:
    """`start` is the sentence's `opening`."""
    if is_furniture(prose, sentence):
        return Standing.FURNITURE
    if _is_complete(prose, sentence, start) and not (
        _lacks_speaker(sentence) or _is_disowned(prose, sentence)
    ):
        return Standing.STATEMENT
    return Standing.FRAGMENT


def _is_complete(prose: Prose, sentence: Sentence, start: int) -> bool:
    end = len(sentence.forms)
    closers = Kind.CLOSER | Kind.DOUBLE_QUOTE | Kind.SINGLE_QUOTE
    while end > start + 1 and sentence.is_kind(end - 1, closers):
        end -= 1
    if prose.punctuated and (sentence.forms[end - 1] not in (".", "!") or end - start < 3):
        return False
    if sentence.lower[end - 1 - prose.punctuated] in _DANGLING:
        return False
    if sentence.index:
        before = prose.document.words
        runs_on = prose.cased and before.shape[sentence.offset] == Shape.LOWER and not start
        if runs_on or _follows_dangling_word(prose, sentence):
            return False
    if end - start <= 5 and sentence.lower[end - 2] in _SPEAKS and "," not in sentence.forms:
        return False  # "Hale said.", cut off from its quotation
    if prose.cased and _runs_in(prose, sentence, start):
        return False
    if sentence.index and _REPLYING.match(" ".join(sentence.lower[start : start + 5])):
        return False
    if sentence.tags[start] in FINITE or sentence.tags[start] == Tag.IMPERATIVE:
        return False
    if ":" in sentence.forms[start : start + 5]:  # A caption's or a link's label.
        colon = sentence.forms.index(":", start)
        if not sentence.has_finite_verb(start, colon) and not sentence.forms[colon - 1].isdigit():
            return False
    # The tagger may take a past tense for a participle, but few long sentences lack a main verb.
    long = end - start >= _LONG_SENTENCE and not _VERBS.isdisjoint(sentence.tags)
    return long or sentence.has_finite_verb(start, end)


def _runs_in(prose: Prose, sentence: Sentence, start: int) -> bool:
    """A caption or heading has run into it: "Hale lifts the cup It was his third"."""
    if _GLUED_HEADING.search(sentence.text):
        return True
    forms, tags = sentence.forms, sentence.tags
    links = dict(zip(sentence.cuts, prose.document.links[sentence.edus].tolist(), strict=False))
    for at in range(start + 4, len(forms) - 3):
        if not (forms[at].istitle() and sentence.spaces[at] and forms[at] != "I"):
            continue
        if forms[at - 1].isalnum() and forms[at] in _OPENS_CLAUSE and not forms[at + 1].istitle():
            return True
        after_phrase = forms[at - 1].islower() and tags[at - 1] in _ENDS_PHRASE
        if after_phrase and at in links and (links[at] in _UNLINKED or tags[at] not in _NAMES):
            return True
    return False


def _follows_dangling_word(prose: Prose, sentence: Sentence) -> bool:
    """A stray full stop has cut one sentence in two."""
    words, last = prose.document.words, max(0, sentence.offset - 2)
    return not prose.cased and prose.document.text[words.start[last] : words.end[last]] in _DANGLING


def _is_disowned(prose: Prose, sentence: Sentence) -> bool:
    following = sentence.index + 1
    return following < len(prose.paragraph_of) and takes_back(prose.sentence(following))


def _lacks_speaker(sentence: Sentence) -> bool:
    """All of it is quoted, so whoever said it is named in another sentence."""
    outside = [form[0].isalnum() for form in sentence.forms]
    for enclosure in sentence.enclosures:
        for position in range(max(0, enclosure.first), min(len(outside), enclosure.last + 1)):
            outside[position] = False
    return not any(outside)
