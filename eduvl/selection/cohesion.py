"""How well a trial summary's lines hang together without the rest of the article."""

from collections.abc import Sequence

import numpy as np

from eduvl.discourse.lexicon import Kind, has
from eduvl.discourse.spelling import shifted
from eduvl.document import Flags, Floats, Ints, Tag
from eduvl.model.scoring import Pieces
from eduvl.selection.prose import Prose, word_set
from eduvl.selection.references import Line, References, head_noun

# Taken off a summary's worth. Chosen on validation articles.
STRANGER_COST = 0.018
LATE_OPENING_COST = 0.035

_LEANING = word_set(
    "also too again another other later then earlier instead else same similar further either "
    "afterwards previously there however though"
)
_EVENTS = word_set(
    "incident attack crash accident shooting fire blaze ordeal tragedy case move decision deal "
    "plan scheme study report video footage comments remarks claims allegations charges time "
    "company firm group match game event scene"
)
_ADDRESSING = word_set("i we you my our your me us")


class Cohesion:
    def __init__(self, references: References, pieces: Pieces) -> None:
        sentences = references.prose.document.sentence_of_edu[pieces.edus]
        indices, self._firsts, self._line = np.unique(sentences, True, True)
        lines = [references.line(index) for index in indices.tolist()]
        self._short, self._full = _names(references.prose, lines, pieces)
        short, full = (np.add.reduceat(each, self._firsts) for each in (self._short, self._full))
        self._opens_late = ((short > 0) & (full == 0)).any(axis=1) | [*map(_opens_late, lines)]
        # [1 + the line before, or 0 for none; the line]
        self._follows = np.ones((len(lines) + 1, len(lines)), dtype=bool)
        # [piece, line]: the line's reference may point into the piece.
        self._meant = np.zeros((len(pieces.starts), len(lines)), dtype=np.float32)
        for place, line in enumerate(lines):
            if line.reference is None:
                continue
            self._follows[: place + 1, place] = [
                False,
                *references.may_precede(line, lines[:place]),
            ]
            if (before := lines[place - 1]).sentence.index == line.sentence.index - 1:
                words = before.people if line.refers_to_person else before.nouns
                holders = _holding(pieces, np.add(words, before.sentence.offset))
                self._meant[:, place] = holders.any(axis=1)

    def resolved(self, trials: Flags) -> Flags:
        """Every "he", "this" or "the man" comes straight after a line that tells what it means."""
        present = self._present(trials)
        places = np.arange(present.shape[1])
        before = np.zeros(present.shape, dtype=np.int64)
        before[:, 1:] = np.maximum.accumulate(present * (places + 1), axis=1)[:, :-1]
        cut = (present[:, self._line] & ~trials).astype(np.float32) @ self._meant > 0
        return np.asarray(~(present & (cut | ~self._follows[before, places])).any(axis=1))

    def cost(self, trials: Flags) -> Floats:
        """For people named by a surname alone, and for a first line that reads as a later one."""
        counts = trials.astype(np.float32)
        strangers = ((counts @ self._short > 0) & (counts @ self._full == 0)).sum(axis=1)
        late = self._opens_late[self._line[trials.argmax(axis=1)]]
        return np.asarray(STRANGER_COST * strangers + LATE_OPENING_COST * late, dtype=np.float32)

    def _present(self, trials: Flags) -> Flags:
        return np.logical_or.reduceat(trials, self._firsts, axis=1)


def _opens_late(line: Line) -> bool:
    """As "The move surprised nobody", "Two others also fled" or "Here is what we know" do."""
    sentence, start, own = line.sentence, line.start, line.subject
    words = [
        sentence.lower[at]
        for at in range(start, min(len(sentence.lower), own.stop + 3))
        if not sentence.is_enclosed(at)
    ]
    if not _ADDRESSING.isdisjoint(words) or own.start > start:
        return True
    if not sentence.index or not own:
        return False
    definite = (at for at in range(start, len(sentence.lower)) if sentence.lower[at] == "the")
    known = any(
        (head := head_noun(sentence, at)) and (at == start or sentence.lower[head] in _EVENTS)
        for at in definite
    )
    return known or not _LEANING.isdisjoint(words)


def _names(prose: Prose, lines: Sequence[Line], pieces: Pieces) -> tuple[Floats, Floats]:
    """[piece, name]: where a name that the article gave in full stands alone, and in full."""
    keys = prose.document.words.key
    proper = (prose.document.tags == Tag.PROPN) & ~has(prose.kinds, Kind.TITLE)
    before, after = shifted(proper, -1), shifted(proper, 1)
    surname = proper & before & ~after
    full = np.flatnonzero(surname | (proper & ~before & shifted(surname, 1)))
    people = np.array([line.sentence.offset + at for line in lines for at in line.people], int)
    alone = people[(proper & ~before & ~after)[people]]
    short = alone[((keys[alone, None] == keys[full]) & (alone[:, None] > full)).any(axis=1)]
    names = np.unique(keys[short])
    alone_in, full_in = (
        _holding(pieces, words).astype(np.float32) @ (keys[words, None] == names)
        for words in (short, full)
    )
    return alone_in, full_in


def _holding(pieces: Pieces, words: Ints) -> Flags:
    """[piece, word]"""
    return (pieces.starts[:, None] <= words) & (words < pieces.ends[:, None])
