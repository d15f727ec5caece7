"""Keeps a sentence that opens with "he" or "it" from appearing without what that refers to."""

from eduvl.document import Tag
from eduvl.selection.prose import FINITE, Prose, Sentence

_PERSONAL = frozenset(["he", "she", "they", "his", "her", "their", "him", "them"])
_POINTING = frozenset(["it", "its", "this", "that", "these", "those", "such", "both", "others"])
_TIMES = frozenset(["week", "month", "year", "morning", "evening", "weekend", "season", "summer"])
_NOUNS = (Tag.PROPN, Tag.NOUN)
_LOOK_BACK = 4


def _subject(sentence: Sentence, start: int) -> range:
    """The words before the first finite verb that is outside quotation marks."""
    for quote in sentence.enclosures:
        if quote.quote and quote.first <= start and quote.last + 2 < len(sentence.forms):
            start = quote.last + 1
    verbs = (at for at in range(start, len(sentence.tags)) if sentence.tags[at] in FINITE)
    return range(start, next(verbs, len(sentence.tags)))


def _pronoun(sentence: Sentence, start: int) -> str | None:
    subject = _subject(sentence, start)
    for at in subject:
        word = sentence.lower[at]
        pointing = word in _POINTING and (at == subject.start or word == "it")
        if word in _PERSONAL or (pointing and _TIMES.isdisjoint(sentence.lower[at + 1 : at + 2])):
            return word
        if sentence.tags[at] == Tag.PROPN and sentence.tags[subject.start] != Tag.ADP:
            break
    return None


def antecedent(prose: Prose, sentence: Sentence, start: int) -> set[int] | None:
    """`None` if the sentence needs nothing before it. Else the stems of the name that it refers
    to, which is an empty set if only the sentence just before it can tell."""
    pronoun = _pronoun(sentence, start)
    if pronoun is None or sentence.index == 0:
        return None
    if pronoun in _POINTING:
        return set()
    for index in range(sentence.index - 1, max(-1, sentence.index - 1 - _LOOK_BACK), -1):
        earlier = prose.sentence(index)
        subject = _subject(earlier, 0)
        if _pronoun(earlier, 0) is None and any(earlier.tags[at] in _NOUNS for at in subject):
            stop = next((at for at in subject if earlier.forms[at] == ","), subject.stop)
            names = [at for at in range(subject.start, stop) if earlier.tags[at] == Tag.PROPN]
            if earlier.tags[subject.start] == Tag.ADP or names[-1:] != [stop - 1]:
                break
            return {int(prose.document.words.stem[earlier.offset + names[-1]])}
    return set()


def subject_stems(prose: Prose, sentence: Sentence, start: int) -> set[int]:
    subject = _subject(sentence, start)
    return set(
        prose.document.words.stem[sentence.offset + subject.start :][: len(subject)].tolist()
    )
