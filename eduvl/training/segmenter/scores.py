"""How well a segmenter agrees with GUM."""

from collections.abc import Iterable, Sequence

import numpy as np

from eduvl.discourse.segmenter import Segmenter
from eduvl.document import Document, Ints, Link, Segmented


def f1(pairs: Iterable[tuple[Ints, Ints]]) -> float:
    """Over all (predicted, true) sets of starting words, from 0 to 100."""
    counts = [(len(np.intersect1d(*pair)), len(pair[0]) + len(pair[1])) for pair in pairs]
    right, total = np.sum(counts, axis=0)
    return float(200 * right / total)


def score(segmenter: Segmenter, gum: Sequence[Document]) -> dict[str, float]:
    """Boundaries and tags from raw text; links on the true EDUs of sentences with several."""
    raw = list(zip(segmenter.segment([true.text for true in gum]), gum, strict=True))
    linked = segmenter.segment([Segmented(true.text, true.sentences, true.edus) for true in gum])

    def joined(documents: Sequence[Document], field: str) -> np.ndarray:
        return np.concatenate([getattr(document, field) for document in documents])

    shared = np.concatenate([np.bincount(d.sentence_of_edu)[d.sentence_of_edu] > 1 for d in gum])
    heads, links = (joined(linked, name) == joined(gum, name) for name in ("heads", "links"))
    tags = joined([found for found, _ in raw], "tags") == joined(gum, "tags")
    sure = joined(linked, "confidence") > 0.8
    scores = {
        "edu_f1": f1((found.edu_starts, true.edu_starts) for found, true in raw),
        "sentence_f1": f1((found.sentence_starts, true.sentence_starts) for found, true in raw),
        "tag_accuracy": 100 * tags.mean(),
        "head_accuracy": 100 * heads[shared].mean(),
        "link_accuracy": 100 * links[shared].mean(),
        "optional_precision": 100 * joined(gum, "confidence")[sure].sum() / max(1, sure.sum()),
    }
    for link in list(Link)[1:]:
        found, true = (np.flatnonzero(joined(side, "links") == link) for side in (linked, gum))
        if len(true):
            scores[f"{link.name.lower()}_f1"] = f1([(found, true)])
    return {name: round(float(value), 2) for name, value in scores.items()}
