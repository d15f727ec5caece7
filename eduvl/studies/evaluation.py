"""Compares models, baselines and other systems' outputs on the same articles."""

from collections import Counter
from functools import partial
from typing import Any

import numpy as np

from eduvl.errors import UsageError
from eduvl.metrics import Score, paired_bootstrap
from eduvl.metrics.bootstrap import RESAMPLES
from eduvl.runtime.folder import model_name
from eduvl.studies.articles import Corpus
from eduvl.studies.extracts import HEADLINE, LABELS, MEASURES, averages
from eduvl.studies.findings import Findings, Table, json_lines, mean
from eduvl.studies.plots import Panel
from eduvl.studies.systems import LEAD3, Scored, Scorer, Systems
from eduvl.studies.tokens import count_words


def evaluate(corpus: Corpus, systems: Systems, against: str = LEAD3.name) -> Findings:
    """Every system gets its paired margin over Lead-3, and over its rival in `against`."""
    names, rivals = systems.names, _rivals(systems, against)
    models = {model: model_name(model) for model in systems.models}
    results = corpus.map(partial(Scorer, systems))
    scores = np.stack([row.scores for row in results.rows])
    settings = {
        option: ",".join(dict.fromkeys(_shown(getattr(v, option)) for v in systems.variants))
        for option in ("style", "unit", "max_chars", "max_words")
        if models
    }
    data = corpus.describe(
        results, resamples=RESAMPLES, models=",".join(models.values()) or None, **settings
    )
    data |= {"models": models, "systems": {}}
    for index, name in enumerate(names):
        summaries = [row.summaries[index] for row in results.rows]
        margins = {}
        for other in dict.fromkeys([LEAD3.name, rivals[name]]):
            if other != name:
                pair = scores[:, index, :, 2], scores[:, names.index(other), :, 2]
                intervals = paired_bootstrap(*pair, seed=corpus.seed)
                margins[other] = {m: i._asdict() for m, i in zip(MEASURES, intervals, strict=True)}
        data["systems"][name] = {
            **averages(scores[:, index], corpus.seed),
            "words": mean(map(count_words, summaries)),
            "characters": mean(map(len, summaries)),
            "statuses": Counter(row.statuses[index] for row in results.rows),
            "margins": margins,
        }
    candidates = names[len(systems.baselines) :]
    data["worse"] = [
        {"system": name, "than": rivals[name], "measure": MEASURES[index]}
        for name in candidates
        for index in HEADLINE
        if rivals[name] != name
        and data["systems"][name]["margins"][rivals[name]][MEASURES[index]]["high"] < 0
    ]
    articles = json_lines(_article(row, names) for row in results.rows)
    tables = _tables(data["systems"], len(results.rows))
    files = {"evaluation-articles.jsonl": articles}
    return Findings("evaluation", data, tables, _plots(data), files)


def _rivals(systems: Systems, against: str) -> dict[str, str]:
    """Against a model, each variant meets the same variant, and the other systems its first."""
    if against in systems.names:
        return dict.fromkeys(systems.names, against)
    if against not in systems.models:
        known = ", ".join(map(repr, dict.fromkeys([*systems.models, *systems.names])))
        raise UsageError(f"--against {against!r} is none of the systems: {known}")
    variants = systems.names_of(against)
    rivals = dict.fromkeys(systems.names, variants[0])
    for model in systems.models:
        rivals.update(zip(systems.names_of(model), variants, strict=True))
    return rivals


def _shown(setting: object) -> str:
    return str(setting[0] if isinstance(setting, tuple) and setting else setting or "default")


def _article(row: Scored, names: list[str]) -> dict[str, Any]:
    columns = zip(names, row.summaries, row.statuses, row.scores.tolist(), strict=True)
    return {
        "id": row.id,
        "systems": {
            name: {
                "summary": summary,
                "status": status,
                **{m: Score(*each)._asdict() for m, each in zip(MEASURES, scores, strict=True)},
            }
            for name, summary, status, scores in columns
        },
    }


def _tables(systems: dict[str, Any], articles: int) -> list[Table]:
    f1 = [
        [
            name,
            *(each[measure]["f1"] for measure in MEASURES),
            each["words"],
            100 * each["statuses"]["no_fit"] / articles,
        ]
        for name, each in systems.items()
    ]
    kinds = [(index, kind) for index in range(4) for kind in ("precision", "recall")]
    breakdown = [
        [name, *(each[MEASURES[index]][kind] for index, kind in kinds)]
        for name, each in systems.items()
    ]
    margins = [
        [name, other, *(_interval(margin[MEASURES[index]]) for index in HEADLINE)]
        for name, each in systems.items()
        for other, margin in each["margins"].items()
    ]
    headline = [LABELS[index] for index in HEADLINE]
    return [
        Table("F1", ["", *LABELS, "words", "no_fit %"], f1),
        Table(
            "Precision and recall",
            ["", *(f"{LABELS[index]} {kind[0].upper()}" for index, kind in kinds)],
            breakdown,
        ),
        Table("F1 margins with paired 95% intervals", ["", "over", *headline], margins),
    ]


def _interval(margin: dict[str, float]) -> str:
    return "{mean:+.2f} [{low:+.2f}, {high:+.2f}]".format(**margin)


def _plots(data: dict[str, Any]) -> dict[str, list[Panel]]:
    series = {name: [each[m]["f1"] for m in MEASURES] for name, each in data["systems"].items()}
    return {"evaluation": [Panel("", "", "ROUGE F1", LABELS, series)]}
