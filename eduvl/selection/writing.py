"""Writes chosen words as text. Only punctuation, spacing and a first capital are ever changed."""

from collections.abc import Sequence

from eduvl.discourse.lexicon import Kind
from eduvl.document import Link, Span, Tag
from eduvl.selection.prose import FINITE, PAUSES, QUOTES, Prose, Sentence

_PLAIN_QUOTES = {"``": '"', "''": '"', "`": "'"}
_CLOSING = {"“": "”", "‘": "’", "«": "»", "„": "“", "(": ")", "[": "]"}
_INTRODUCES = (Tag.ADP, Tag.ADV, Tag.SCONJ, Tag.VERB)
_TIMES = {"last", "this", "today", "yesterday"}


def write_raw(prose: Prose, sentence: Sentence, words: Sequence[Span]) -> tuple[str, list[Span]]:
    """`words` are the chosen runs of the article's words, in order."""
    spans = _spans(prose, sentence, _runs(sentence, words))
    return " ".join(" ".join(prose.document.text[a:b].split()) for a, b in spans), spans


def write_readable(
    prose: Prose, sentence: Sentence, words: Sequence[Span]
) -> tuple[str, list[Span]]:
    runs, size = _runs(sentence, words), len(sentence.forms)
    pieces: list[tuple[int, str]] = []  # a word's position, and the word with its leading space
    for run, following in zip(runs, [*runs[1:], None], strict=True):
        for at in run:
            if sentence.offset + at not in prose.strays:
                form = _PLAIN_QUOTES.get(sentence.forms[at], sentence.forms[at])
                after_stray = sentence.offset + at - 1 in prose.strays and form[0].isalnum()
                apart = (
                    sentence.spaces[at] or after_stray or (at == run.start and form[0].isalnum())
                )
                pieces.append((at, " " * apart + form))
        if run.stop < size and pieces:
            _close_gap(prose, sentence, pieces, run.stop, following.start if following else None)
    line = "".join(piece for _, piece in pieces).strip()
    for enclosure in reversed(sentence.enclosures):
        word = sentence.offset + enclosure.first
        mark = prose.document.text[
            prose.document.words.start[word] : prose.document.words.end[word]
        ]
        mark = _PLAIN_QUOTES.get(mark, mark)
        if any(run.start <= enclosure.last and enclosure.first < run.stop for run in runs):
            line = mark * (enclosure.first < runs[0].start) + line
            line += _CLOSING.get(mark, mark) * (enclosure.last >= size or not enclosure.closed)
    if runs[0].start and prose.cased and sentence.forms[runs[0].start].islower():
        capital = line[0].upper()
        line = (capital if capital.lower() == line[0] else line[0]) + line[1:]
    return line, _spans(prose, sentence, runs)


def _close_gap(
    prose: Prose, sentence: Sentence, pieces: list[tuple[int, str]], low: int, high: int | None
) -> None:
    """Mend the punctuation where the words from `low` to `high`, or to the end, are left out."""
    quoted = len(pieces) > 1 and sentence.is_kind(pieces[-1][0], QUOTES)
    place = len(pieces) - 1 - (quoted and sentence.is_kind(pieces[-2][0], PAUSES))
    pause = pieces.pop(place) if sentence.is_kind(pieces[place][0], PAUSES) else None
    if not pause:
        place = len(pieces)
    if high is None:
        mark = "." if prose.punctuated and pieces[place - 1][1] not in (".", "!", "?") else ""
    elif sentence.is_kind(low, Kind.OPENER) and any(
        sentence.is_kind(at, Kind.CLOSER) for at in (high - 2, high - 1)
    ):
        ending = sentence.forms[high - 1] if sentence.is_kind(high - 1, Kind.PAUSE) else ""
        mark = pause[1] if pause else ending
    else:
        mark = "," if _needs_comma(prose, sentence, [at for at, _ in pieces], high) else ""
    if mark:
        pieces.insert(place, (low - 1, mark))


def _needs_comma(prose: Prose, sentence: Sentence, before: list[int], following: int) -> bool:
    """A subject meets its verb without one, unless a phrase such as ", 34" is still open."""
    if not sentence.is_kind(following - 1, PAUSES | QUOTES) or sentence.is_kind(following, PAUSES):
        return False
    edu = sentence.edus.start + sentence.cuts.index(following)
    if prose.document.links[edu] != Link.SAME_UNIT and sentence.tags[following] not in FINITE:
        return True
    verbs = [place for place, at in enumerate(before) if sentence.tags[at] in FINITE]
    phrase = before[verbs[-1] + 1 :] if verbs else before
    spaced_commas = [at for at in phrase if sentence.forms[at] == "," and sentence.spaces[at + 1]]
    introduced = not verbs and (
        sentence.tags[before[0]] in _INTRODUCES or sentence.lower[before[0]] in _TIMES
    )
    return len(spaced_commas) > introduced


def _runs(sentence: Sentence, words: Sequence[Span]) -> list[range]:
    """Positions in the sentence, with neighbours joined."""
    runs: list[range] = []
    for start, end in words:
        low = start - sentence.offset
        if runs and runs[-1].stop == low:
            low = runs.pop().start
        runs.append(range(low, end - sentence.offset))
    return runs


def _spans(prose: Prose, sentence: Sentence, runs: list[range]) -> list[Span]:
    words, offset = prose.document.words, sentence.offset
    return [
        (int(words.start[offset + run.start]), int(words.end[offset + run[-1]])) for run in runs
    ]
