"""Reads the GUM corpus's CoNLL-U files into Documents with true EDUs, links and tags."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from eduvl.discourse.layout import read_words
from eduvl.discourse.segmenter import OPTIONAL_LINKS
from eduvl.document import Document, Link, Tag
from eduvl.errors import UsageError

RESTRICTED_GENRES = {"conversation", "essay", "fiction", "letter", "podcast", "reddit", "whow"}
"""Their texts' licences rule out weights that anyone may use."""

_LINKS = {
    "attribution": Link.ATTRIBUTION,
    "contingency": Link.CONDITION,
    "joint-disjunction": Link.CONDITION,
    "joint": Link.COORDINATION,
    "adversative": Link.CONTRAST,
    "elaboration": Link.ELABORATION,
    "restatement": Link.ELABORATION,
    "evaluation": Link.ELABORATION,
    "context": Link.ADJUNCT,
    "causal": Link.ADJUNCT,
    "purpose": Link.ADJUNCT,
    "mode": Link.ADJUNCT,
    "explanation": Link.ADJUNCT,
}
_CORE_RELATIONS = {"root", "ccomp", "xcomp", "csubj", "nsubj", "obj", "iobj"}
_DISCOURSE = re.compile(r"Discourse=([\w-]+):\d+(?:->(\d+))?")
_SET_OFF = set(",([—–-:;") | {"--"}


@dataclass
class _Token:
    form: str
    start: int
    tag: Tag
    head: int  # index in the document, or -1
    dependency: str
    sentence: int
    discourse: re.Match[str] | None


def read_split(folder: Path, split: str) -> list[Document]:
    """The documents that `splits.md` lists. Training leaves out the restricted genres."""
    if not (folder / "splits.md").is_file():
        raise UsageError(f"{folder} is not a copy of GUM: it has no splits.md")
    section = (folder / "splits.md").read_text().split(f"## {split}\n")[1].split("##")[0]
    names = re.findall(r"GUM_[a-z]+_\w+", section)
    if split == "train":
        names = [name for name in names if name.split("_")[1] not in RESTRICTED_GENRES]
    paths = (folder / "dep" / f"{name}.conllu" for name in names)
    return [read_conllu(path.read_text(encoding="utf-8")) for path in paths if path.exists()]


def read_conllu(conllu: str) -> Document:
    text, tokens = _tokens(conllu)
    words = read_words(text)
    offsets = np.array([token.start for token in tokens])
    word_of = np.searchsorted(words.end, offsets, side="right")
    firsts = [index for index, token in enumerate(tokens) if token.discourse]
    heads, links = map(np.array, zip(*_links(tokens, firsts), strict=True))
    opening = [
        tokens[first].sentence != tokens[first - 1].sentence or not first for first in firsts
    ]
    tags = np.array([token.tag for token in tokens])
    return Document(
        text,
        words,
        tags[np.searchsorted(offsets, words.start, side="right") - 1],
        word_of[firsts][opening],
        word_of[firsts],
        heads,
        links,
        np.isin(links, OPTIONAL_LINKS).astype(np.float32),
    )


def _tokens(conllu: str) -> tuple[str, list[_Token]]:
    text, tokens = "", list[_Token]()
    for number, sentence in enumerate(conllu.strip().split("\n\n")):
        text = text.rstrip() + ("\n" if "# newpar" in sentence else " ") if text else ""
        first, joined_until, space = len(tokens), 0, ""
        for line in sentence.splitlines():
            if line.startswith("#"):
                continue
            index, form, _, tag, _, features, head, dependency, _, notes = line.split("\t")
            if "." in index:
                continue
            if "-" in index or int(index) > joined_until:
                space = "" if "SpaceAfter=No" in notes else " "
            if "-" in index:  # One written word that holds the next few tokens.
                joined_until = int(index.split("-")[1])
                continue
            governor = first + int(head) - 1 if head != "0" else -1
            discourse = _DISCOURSE.search(notes)
            tagged = _tag(tag, features)
            tokens.append(_Token(form, len(text), tagged, governor, dependency, number, discourse))
            text += form + (space if int(index) >= joined_until else "")
    return text.rstrip(), tokens


def _tag(tag: str, features: str) -> Tag:
    if "Mood=Imp" in features:
        return Tag.IMPERATIVE
    return Tag[f"FINITE_{tag}" if "VerbForm=Fin" in features and tag in ("AUX", "VERB") else tag]


def _links(tokens: list[_Token], firsts: list[int]) -> Iterator[tuple[int, Link]]:
    """Each EDU's head within its sentence, and the kind of link."""
    edu_of = np.searchsorted(firsts, range(len(tokens)), side="right") - 1
    relations, heads = [], []
    for first in firsts:
        match = tokens[first].discourse
        assert match
        head = int(match[2] or 0) - 1
        relations.append(match[1])
        heads.append(
            head if head >= 0 and tokens[firsts[head]].sentence == tokens[first].sentence else -1
        )
    below = [{edu} for edu in range(len(firsts))]
    for edu, head in enumerate(heads):
        while head >= 0:
            below[head].add(edu)
            head = heads[head]

    for edu, (first, relation, head) in enumerate(zip(firsts, relations, heads, strict=True)):
        link = _LINKS.get(relation, _LINKS.get(relation.split("-")[0], Link.SAME_UNIT))
        if head < 0:
            link = Link.ROOT
        elif relation.endswith("-attribute"):
            set_off = {tokens[first - 1].form, tokens[first].form} & _SET_OFF
            link = Link.ELABORATION if set_off else Link.RESTRICTION
        if link in OPTIONAL_LINKS:
            inside = set(np.flatnonzero(np.isin(edu_of, list(below[edu]))).tolist())
            link = Link.SAME_UNIT if _holds_sentence_up(tokens, inside) else link
        yield head, link


def _holds_sentence_up(tokens: list[_Token], inside: set[int]) -> bool:
    """Whether syntax needs these tokens, though the discourse tree makes them a satellite."""
    sentence = tokens[min(inside)].sentence
    for index in range(max(0, min(inside) - 200), min(len(tokens), max(inside) + 200)):
        token = tokens[index]
        if token.sentence != sentence or token.tag == Tag.PUNCT:
            continue
        if index not in inside and token.head in inside:
            return True
        core = token.dependency.split(":")[0] in _CORE_RELATIONS
        if index in inside and token.head not in inside and core:
            return True
    return False
