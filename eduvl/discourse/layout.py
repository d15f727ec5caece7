"""Tells the line breaks that end a paragraph from those that only wrap one."""

import re

import numpy as np

from eduvl.discourse.lexicon import Kind, has, kinds_of
from eduvl.discourse.spelling import shifted
from eduvl.discourse.words import Gap, Shape, scan
from eduvl.document import Flags, Ints, Words

WRAP_WIDTHS = range(30, 133)
_GLUED_QUOTE = re.compile(r'[.!?]"[A-Z]')


def is_cased(words: Words) -> bool:
    """Whether capitals mean anything in this text."""
    return bool((words.shape == Shape.TITLE).any())


def after_terminal(words: Words, kinds: Ints) -> tuple[Flags, Ints]:
    """Whether each word follows a full stop or the like, and the position of that mark.

    Closing quotes and brackets may stand between the two.
    """
    closers = has(kinds, Kind.CLOSER) | (words.shape == Shape.CLOSING_QUOTE)
    previous = shifted(np.maximum.accumulate(np.arange(len(kinds)) * ~closers), -1)
    return has(kinds, Kind.TERMINAL)[previous], previous


def read_words(text: str) -> Words:
    """The text's words, with wrapped lines joined and all-capital text marked as lower case."""
    words = scan(text)
    letters = words.shape <= Shape.MIXED
    if np.count_nonzero(words.shape == Shape.LOWER) < 0.02 * np.count_nonzero(letters):
        words.shape[letters] = Shape.LOWER
    _close_glued_quotes(text, words)
    if (words.gap[1:] >= Gap.LINE).any():
        words.gap[_wraps(words)] = Gap.SPACE
    return words


def _close_glued_quotes(text: str, words: Words) -> None:
    """In `done."The`, only the quotation mark before this one tells whether it opens or closes."""
    for glued in _GLUED_QUOTE.finditer(text):
        earlier = text.rfind('"', max(0, glued.start() - 2_000), glued.start())
        before, own = np.searchsorted(words.start, (earlier, glued.start() + 1))
        if earlier >= 0 and words.shape[before] == Shape.OPENING_QUOTE:
            words.shape[own] = Shape.CLOSING_QUOTE


def _wraps(words: Words) -> Ints:
    """The words that start a line but not a paragraph."""
    kinds = kinds_of(words.key)
    firsts = np.flatnonzero(words.gap >= Gap.LINE)
    widths = words.end[np.append(firsts[1:], len(kinds)) - 1] - words.start[firsts]
    breaks = firsts[1:]
    ended, mark = (each[breaks] for each in after_terminal(words, kinds))
    single = words.gap[breaks] == Gap.LINE
    lower = words.shape[breaks] == Shape.LOWER
    cased = is_cased(words)

    after_title = ended & has(kinds[mark - 1], Kind.TITLE) & (words.gap[mark] == Gap.NONE)
    leads_on = has(kinds[breaks - 1], Kind.LEADS_ON) | after_title
    certain = (~ended & lower & cased) | (leads_on & (single | lower))

    width = int(np.percentile(widths, 90, method="higher"))
    full = widths[:-1] + 1 + (words.end - words.start)[breaks] >= 0.85 * width
    unfinished = full & single & ~ended
    wrapped = width in WRAP_WIDTHS and (
        (certain & full).any() or (not cased and np.count_nonzero(unfinished) >= 3)
    )
    # In wrapped text a full line runs on, and the marks at its end decide about the sentence.
    new_start = ~ended & (words.shape[breaks] == Shape.TITLE) & has(kinds[breaks], Kind.STARTER)
    return breaks[certain | (wrapped & full & single & ~new_start)]
