"""What a sentence leaves to earlier ones: "he", "this", "the 40-year-old"."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from eduvl.discourse.lexicon import Kind
from eduvl.document import Tag
from eduvl.selection.meaning import SAYING
from eduvl.selection.prose import DATES, FINITE, Prose, Sentence, word_set
from eduvl.selection.standing import opening

_SINGULAR = word_set("he she his her him")
_POSSESSIVE = word_set("his her its their")
_PLURAL = word_set("they their them")
_POINTING = word_set("it its this that these those such both others another")
_TIMES = word_set("week month year morning afternoon evening weekend season summer winter time")
_PERSON = word_set(
    "man woman boy girl child baby toddler teen teenager youngster schoolboy schoolgirl student "
    "mother father son daughter wife husband brother sister grandmother grandfather pensioner "
    "victim suspect defendant driver passenger officer gunman attacker killer patient worker "
    "actor actress singer star model player striker forward midfielder defender goalkeeper winger "
    "captain boss manager guard keeper person friend boyfriend girlfriend partner owner "
    "businessman businesswoman company firm bank airline retailer club charity "
    "teacher doctor nurse pilot soldier"
)
_PEOPLE = word_set("men women pair couple duo trio two three boys girls suspects victims")
_NOBODY = DATES | word_set("police prosecutors officials authorities investigators detectives")
_PLACES = word_set("in at near from across outside into the of on")
_NOUNS = {Tag.PROPN.value, Tag.NOUN.value}
_MODIFIERS = {Tag.NOUN, Tag.PROPN, Tag.ADJ, Tag.NUM}
_LONG_QUOTE = 10
_LOOK_BACK = 4
_SHORT_SUBJECT = 7


class Reference(NamedTuple):
    person: bool  # one person or body; not several, a thing, or something that was said
    cue: str = ""  # of a description: the word that would introduce it, such as "man" or "40"


def _subject(sentence: Sentence, start: int) -> range:
    """The words before the first finite verb that is outside quotation marks."""
    for quote in sentence.enclosures:
        if quote.quote and quote.first <= start and quote.last + 2 < len(sentence.forms):
            start = quote.last + 1
    verbs = (at for at in range(start, len(sentence.tags)) if sentence.tags[at] in FINITE)
    return range(start, next(verbs, len(sentence.tags)))


def _reference(sentence: Sentence, own: range) -> Reference | None:
    """The first thing that the sentence refers back to. A pronoun after a name means that name."""
    lower, named = sentence.lower, False
    for at in range(own.start, len(lower)):
        word, early = lower[at], at < own.stop
        if word in _SINGULAR and not named:
            return Reference(person=True)
        if early and not named and (word in _PLURAL or _points(sentence, at, own)):
            return Reference(person=False)
        # After a name, only as in "Okafor said the man had fled".
        may_describe = not named or sentence.tags[at - 1] == Tag.FINITE_VERB
        if word == "the" and may_describe and (found := _description(sentence, at)):
            return found
        named = named or _is_someone(sentence, at)
    # A long quotation in a sentence that has no speaker goes on from the one before.
    quotes = (each for each in sentence.enclosures if each.quote)
    if not named and any(each.last - each.first > _LONG_QUOTE for each in quotes):
        return Reference(person=False) if SAYING.isdisjoint(lower) else None
    return None


def _points(sentence: Sentence, at: int, own: range) -> bool:
    word = sentence.lower[at]
    if word not in _POINTING or not _TIMES.isdisjoint(sentence.lower[at + 1 : at + 2]):
        return False
    if word == "both" and "and" in sentence.lower[at : own.stop]:
        return False
    return at == own.start or word in ("it", "this", "these") or sentence.forms[at - 1] == ","


def head_noun(sentence: Sentence, article: int) -> int | None:
    """Of a short noun phrase that nothing after it pins down, as "of Lorne" or a name would."""
    at, size = article + 1, len(sentence.tags)
    while at < size and (
        sentence.tags[at] in _MODIFIERS
        or sentence.tags[at - 1 : at + 2] == [Tag.PROPN, Tag.CCONJ, Tag.PROPN]
        or sentence.is_kind(at, Kind.HYPHEN)
        or sentence.is_kind(at - 1, Kind.HYPHEN)
    ):
        at += 1
    if not article + 1 < at < min(size, article + _SHORT_SUBJECT + 2):
        return None
    named = Tag.PROPN in sentence.tags[at - 1 : at + 1 + (sentence.forms[at] == ",")]
    pinned = sentence.lower[at] in ("of", "who", "that", "whose", "behind", "accused")
    return None if named or pinned else at - 1


def _description(sentence: Sentence, article: int) -> Reference | None:
    head = head_noun(sentence, article)
    if head is None:
        return None
    words = sentence.lower[article : head + 1]
    if words[-1] in _PEOPLE:
        return Reference(False, words[-1])
    # The last is for "the mother-of-two".
    if "old" in words[2:] or words[-1] in _PERSON or "of" in words:
        age = next((word for word in words if word.isdigit()), None)
        plain = Tag.PROPN not in sentence.tags[article:head]  # unlike "the Lorne United man"
        return Reference(True, age or (words[-1] if plain else ""))
    return None


def _is_someone(sentence: Sentence, at: int) -> bool:
    """A noun for a person, or the end of a name that does not look like a place or a date."""
    if sentence.tags[at] != Tag.PROPN:
        return sentence.tags[at] == Tag.NOUN and sentence.lower[at] in _PERSON
    if sentence.lower[at] in _NOBODY or Tag.PROPN in sentence.tags[at + 1 : at + 2]:
        return False
    while at and (sentence.tags[at - 1] == Tag.PROPN or sentence.forms[at - 1] == ","):
        at -= 1
    return not at or sentence.lower[at - 1] not in _PLACES


class Line:
    """A sentence as a summary would have it: from `start`, where its own words begin."""

    def __init__(self, sentence: Sentence, start: int) -> None:
        self.sentence, self.start = sentence, start
        self.subject = _subject(sentence, start)
        self.reference = _reference(sentence, self.subject) if sentence.index else None
        self.nouns = [at for at in range(start, len(sentence.tags)) if sentence.tags[at] in _NOUNS]
        self.people = [at for at in self.nouns if _is_someone(sentence, at)]

    @property
    def means_person(self) -> bool:
        """Whether it is about someone from earlier, unlike "Her aide Kim Soto resigned"."""
        own = [at for at in self.people if at in self.subject]
        renames = any(self.sentence.tags[at] == Tag.PROPN for at in own[-1:])
        possessed = own and not _POSSESSIVE.isdisjoint(self.sentence.lower[self.start : own[0]])
        return self.refers_to_person and not (renames or possessed)

    @property
    def refers_to_person(self) -> bool:
        return self.reference is not None and self.reference.person

    @cached_property
    def actor(self) -> set[str]:
        """The last two words of the name, or the noun, of the one person who is its subject."""
        own, lower = self.subject, self.sentence.lower
        people = [at for at in self.people if at in own]
        if not people:
            return set()
        stop = next((at for at in own if lower[at] == "," and at > people[0]), own.stop)
        if "and" in lower[own.start : stop]:
            return set()
        head = max(at for at in people if at < stop)
        in_full = head > own.start and self.sentence.tags[head - 1] == Tag.PROPN
        in_full = in_full and not self.sentence.is_kind(head - 1, Kind.TITLE)
        return set(lower[head - in_full : head + 1])

    @cached_property
    def names_others(self) -> bool:
        """After "He praised Okafor", the next "he" could be either."""
        return any(
            at >= self.subject.stop and not self.sentence.is_enclosed(at) for at in self.people
        )


class References:
    def __init__(self, prose: Prose) -> None:
        self.prose = prose
        self._lines: dict[int, Line] = {}
        self._antecedents: dict[int, set[str]] = {}

    def line(self, index: int) -> Line:
        if index not in self._lines:
            sentence = self.prose.sentence(index)
            self._lines[index] = Line(sentence, opening(self.prose, sentence))
        return self._lines[index]

    def may_precede(self, line: Line, others: Sequence[Line]) -> list[bool]:
        """After which of `others` a reader takes the line's reference as the article means it."""
        assert line.reference
        person, cue = line.reference
        index = line.sentence.index
        # A description that the article has used means that person, whoever was mentioned last.
        taken = person and cue and self._used_before(cue, line.sentence)

        def precedes(other: Line) -> bool:
            if cue in other.sentence.lower or taken:
                return cue in other.sentence.lower
            if other.sentence.index == index - 1:
                return not person or bool(other.people) or other.means_person
            meant = self._antecedent(index) if person else set()
            topic = self._topic(other.sentence.index) if meant else set()
            return bool(topic) and (meant <= topic or topic <= meant)

        return [precedes(other) for other in others]

    def _topic(self, index: int) -> set[str]:
        """The one person whom a sentence is about: its subject, or whom its "he" means."""
        line = self.line(index)
        return self._antecedent(index) if line.means_person else line.actor

    def _antecedent(self, index: int) -> set[str]:
        if index not in self._antecedents:
            self._antecedents[index] = self._look_back(index)
        return self._antecedents[index]

    def _look_back(self, index: int) -> set[str]:
        for earlier in map(self.line, range(index - 1, max(-1, index - 1 - _LOOK_BACK), -1)):
            if earlier.names_others:
                return set()
            if earlier.people and not earlier.means_person:
                return earlier.actor
        return set()

    def _used_before(self, cue: str, sentence: Sentence) -> bool:
        keys = self.prose.document.words.key
        return keys[sentence.offset + sentence.lower.index(cue)] in keys[: sentence.offset]
