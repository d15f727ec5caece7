"""What punctuation settles about boundaries, as a bias on the network's logits.

GUM holds little news, so the network alone would end a sentence at "Gov.". The rules force or
forbid a cut where the marks leave no doubt, and leave the rest to the network.
"""

import numpy as np

from eduvl.discourse.layout import after_terminal, is_cased
from eduvl.discourse.lexicon import Kind, has, kinds_of
from eduvl.discourse.spelling import shifted, spaced
from eduvl.discourse.words import Gap, Shape
from eduvl.document import Floats, Ints, Span, Words

FORCE = 1e4
DOUBT = 2.0
WORDS_PER_STOP = 100
EDU, SENTENCE = 0, 1


def punctuation_bias(words: Words) -> Floats:
    """[W, 2]: for each word, the bias towards its starting an EDU and a sentence."""
    kinds = kinds_of(words.key)
    cased = is_cased(words)
    length = words.end - words.start
    touching = words.gap == Gap.NONE
    ended, mark = after_terminal(words, kinds)
    opener = has(kinds, Kind.OPENER) | (words.shape == Shape.OPENING_QUOTE)
    capital = (words.shape >= Shape.TITLE) & (words.shape <= Shape.MIXED)
    all_capitals = words.shape == Shape.UPPER
    lower = (words.shape == Shape.LOWER) & cased
    number = words.shape == Shape.NUMBER
    starter = has(kinds, Kind.STARTER) & (words.shape == Shape.TITLE)
    starter &= ~shifted(has(kinds, Kind.PERIOD), 1)
    starter |= opener & shifted(starter, 1)

    # The word before a period that touches it.
    period = has(kinds, Kind.PERIOD)[mark]
    dotted, before = period & touching[mark], np.maximum(mark - 1, 0)
    initial = (length == 1) & (words.shape <= Shape.TITLE)
    initial &= ~has(kinds, Kind.CLITIC) | ~shifted(has(kinds, Kind.SINGLE_QUOTE), -1)
    initial &= ~(touching & shifted(has(kinds, Kind.AMPERSAND), -1))  # "M&S."
    short = has(kinds, Kind.ABBREVIATION) | (has(kinds, Kind.CAPITAL_ABBREVIATION) & capital)
    bare = mark == np.arange(len(kinds)) - 1
    title = dotted & bare & has(kinds, Kind.TITLE)[before]
    title |= dotted & bare & has(kinds, Kind.NUMBERING)[before] & number
    abbreviation = dotted & bare & (initial | short)[before]

    # Stripping a page's tags leaves "said.The" and "said.BMW", but "ASP.NET" is one name.
    glued = touching & ended & capital & ~(all_capitals & all_capitals[before])
    domain = touching & has(kinds, Kind.DOMAIN) & ~starter
    glued &= ~domain & ~(shifted(has(kinds, Kind.PERIOD), 1) & shifted(domain, 2))
    glued &= ~title & (starter | (~abbreviation & (length > 1)))
    quoted = (words.shape == Shape.OPENING_QUOTE) & shifted(capital & touching, 1)
    glued |= touching & ended & quoted & ~abbreviation & ~title
    free = spaced(words) | glued
    full_stop = ended & period & free & ~title & ~abbreviation & ~lower
    sentence = glued | full_stop | (ended & free & starter & ~title)

    dash = has(kinds, Kind.DASH) | (has(kinds, Kind.HYPHEN) & ~touching)
    joined = ~free & ~opener & ~dash & ~shifted(dash | has(kinds, Kind.CLOSER | Kind.PAUSE), -1)
    joined |= has(kinds, Kind.TRAILER) | shifted(opener, -1) | (touching & number) | title
    no_sentence = shifted(has(kinds, Kind.PAUSE) | dash, -1) | (ended & lower & ~period)
    # Where full stops are frequent, a sentence lacks one only if it is a heading that was run in.
    unmarked = ~ended & (np.count_nonzero(has(kinds, Kind.TERMINAL)) * WORDS_PER_STOP > len(kinds))
    no_sentence |= (abbreviation & (lower | number)) | ~free | (unmarked & ~starter)

    bias = np.zeros((len(kinds), 2), dtype=np.float32)
    bias[abbreviation | lower | unmarked, SENTENCE] = -DOUBT
    bias[no_sentence, SENTENCE] = -FORCE
    bias[joined] = -FORCE
    bias[(sentence & ~joined) | (words.gap >= Gap.LINE)] = FORCE
    bias[has(kinds, Kind.WIDE_STOP)[mark] & ((words.stem != 0) | opener)] = FORCE
    bias[0] = FORCE
    return bias


def first_words(words: Words, spans: list[Span]) -> Ints:
    """The words at which `spans` cut the text. What lies between two spans joins the first."""
    firsts = np.searchsorted(words.end, [start for start, _ in spans], side="right")
    return firsts[firsts < len(words.end)]


def given_bias(words: Words, sentences: list[Span] | None, edus: list[Span] | None) -> Floats:
    """The bias that keeps the cuts of text that is already segmented."""
    bias = punctuation_bias(words)
    if edus is not None:
        bias[:, EDU] = -FORCE
        bias[first_words(words, edus), EDU] = FORCE
    if sentences is not None:
        bias[:, SENTENCE] = -FORCE
        bias[first_words(words, sentences)] = FORCE
    bias[0] = FORCE
    return bias
