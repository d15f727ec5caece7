"""How a summary's units relate to the article's: the three classes, and Jaccard alignment."""

from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import accumulate
from typing import NamedTuple

from eduvl.studies.tokens import Token

Tokens = Sequence[Token]

CLASSES = ("ex-sent", "nx-span", "nx-subseq")
"""From the strictest to the loosest. A summary is in the class of its loosest sentence."""


class Edit(NamedTuple):
    """The universal tags of the tokens that turn an article's unit into the summary's."""

    deleted: list[str]
    added: list[str]


def classify(sentence: Tokens, sources: Sequence[Tokens]) -> tuple[str, int] | None:
    """The first class that a summary sentence fits, and the most similar source that fits it."""
    for name, fits in zip(CLASSES, (_is_whole, _is_span, _is_subsequence), strict=True):
        if found := [index for index, source in enumerate(sources) if fits(sentence, source)]:
            return name, max(found, key=lambda index: jaccard(sentence, sources[index]))
    return None


def jaccard(first: Tokens, second: Tokens) -> float:
    these, those = {token.word for token in first}, {token.word for token in second}
    return len(these & those) / max(len(these | those), 1)


def align(unit: Tokens, sources: Sequence[Tokens]) -> int | None:
    """The most similar source, the earliest among equals; `None` if none shares a word."""
    similarities = [jaccard(unit, source) for source in sources]
    best = max(similarities, default=0)
    return similarities.index(best) if best else None


def edit(source: Tokens, target: Tokens) -> Edit:
    return Edit(_surplus(source, target), _surplus(target, source))


def _surplus(tokens: Tokens, other: Tokens) -> list[str]:
    """Tags of the tokens that `other` lacks. Of a repeated word, uses outside shared runs go."""
    words, other_words = [token.word for token in tokens], [token.word for token in other]
    spare = Counter(words) - Counter(other_words)
    blocks = SequenceMatcher(None, words, other_words, autojunk=False).get_matching_blocks()
    shared = {start + step for start, _, size in blocks for step in range(size)}
    tags = []
    for index, token in enumerate(tokens):
        if index not in shared and spare[token.word] > 0:
            spare[token.word] -= 1
            tags.append(token.tag)
    return tags


def _joined(tokens: Tokens) -> str:
    return "".join(token.word for token in tokens)


def _is_whole(sentence: Tokens, source: Tokens) -> bool:
    return _joined(sentence) == _joined(source)


def _is_span(sentence: Tokens, source: Tokens) -> bool:
    """Spaces are ignored inside the span, but it starts and ends with whole words."""
    part, whole = _joined(sentence), _joined(source)
    if part not in whole:
        return False
    edges = {0, *accumulate(len(token.word) for token in source)}
    return any(whole.startswith(part, edge) and edge + len(part) in edges for edge in edges)


def _is_subsequence(sentence: Tokens, source: Tokens) -> bool:
    remaining = (token.word for token in source)
    return all(token.word in remaining for token in sentence)
