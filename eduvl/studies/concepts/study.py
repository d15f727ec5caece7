"""Reads pyramids and trees, and relates concept weight to discourse salience."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath
from typing import Any
from xml.etree import ElementTree

from eduvl import storage
from eduvl.corpus import Record, read
from eduvl.discourse import load_segmenter, segmenter_hash
from eduvl.errors import UsageError
from eduvl.metrics import greedy_oracle, is_scorable
from eduvl.studies.concepts.coverage import Coverage, cover
from eduvl.studies.concepts.pyramids import Pyramid, read_pyramid
from eduvl.studies.concepts.trees import Tree, read_tree
from eduvl.studies.extracts import ORACLE_SIZES
from eduvl.studies.findings import Findings, Table, json_lines, mean, shares
from eduvl.studies.plots import Panel
from eduvl.studies.tokens import UNITS, letters

log = logging.getLogger(__name__)

TOP_WEIGHT = 4
MAX_FILE_BYTES = 64 << 20


def study_concepts(inputs: Sequence[str], references: str | None = None) -> Findings:
    pyramids, trees, other_files = _read(inputs)
    counts = {"pyramids": len(pyramids), "trees": len(trees), "other_files": other_files}
    data: dict[str, Any] = {"counts": counts, "signature": "marcu:promotion/depth|test:rank-sum"}
    findings = Findings("concepts", data, [])
    if pyramids:
        by_text = {letters("".join(tree.edus)): tree for tree in trees}
        coverages = [cover(pyramid, by_text, load_segmenter()) for pyramid in pyramids]
        data["signature"] += f"|segmenter:{segmenter_hash()}"
        _add_coverage(findings, pyramids, coverages)
        _add_table_1(findings, pyramids, coverages)
    if trees:
        _add_trees(findings, trees)
    if references:
        _add_references(findings, trees, references)
    return findings


def by_weight(scores: Iterable[tuple[int, float]]) -> dict[str, Any]:
    """The mean score at each weight, and the rank-sum test against the next lower weight."""
    from scipy.stats import mannwhitneyu

    groups = defaultdict(list)
    for weight, score in scores:
        groups[min(weight, TOP_WEIGHT)].append(score)
    rows, lower = {}, None
    for weight, group in sorted(groups.items()):
        varied = lower is not None and len({*group, *lower}) > 1
        rows[f"{weight}{'+' * (weight == TOP_WEIGHT)}"] = {
            "count": len(group),
            "mean_score": mean(group),
            "p_value": float(mannwhitneyu(group, lower).pvalue) if varied else None,
        }
        lower = group
    return rows


def _read(inputs: Sequence[str]) -> tuple[list[Pyramid], list[Tree], int]:
    pyramids, trees, other_files = [], [], 0
    for file in {f.location: f for each in inputs for f in _files(each)}.values():
        suffix = PurePosixPath(file.location).suffix.lower()
        if suffix == ".pyr":
            pyramids.append(read_pyramid(file.location, _parse(file)))
        elif suffix in (".rs3", ".rs4"):
            trees.append(read_tree(file.location, _parse(file)))
        else:
            other_files += 1
    if not pyramids and not trees:
        raise UsageError(f"no .pyr, .rs3 or .rs4 file in {', '.join(inputs)}; unpack any archive")
    return pyramids, trees, other_files


def _files(location: str) -> list[storage.FileInfo]:
    if files := list(storage.list_files(location)):
        return files
    raise UsageError(f"there is no file at {location}")


def _parse(file: storage.FileInfo) -> ElementTree.Element:
    if file.size > MAX_FILE_BYTES:
        raise UsageError(f"{file.location} is over the limit of {MAX_FILE_BYTES >> 20} MB")
    try:
        return ElementTree.fromstring(storage.read_bytes(file))
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise UsageError(f"{file.location} is not well-formed XML: {error}") from error


def _add_coverage(findings: Findings, pyramids: list[Pyramid], coverages: list[Coverage]) -> None:
    overlaps = [overlap for coverage in coverages for overlap in coverage.overlaps]
    marked = sum(len(pyramid.contributors) + pyramid.misplaced for pyramid in pyramids)
    findings.data["counts"] |= {"contributors": len(overlaps), "misplaced": marked - len(overlaps)}
    if marked > len(overlaps):
        log.warning("%d contributors' offsets miss their words: left out", marked - len(overlaps))
    groups = {
        "all": overlaps,
        "contiguous": [overlap for overlap in overlaps if overlap.parts == 1],
        "multi-part": [overlap for overlap in overlaps if overlap.parts > 1],
    }
    data: dict[str, Any] = {
        name: {
            "count": len(group),
            "mean_edus": mean(overlap.edus for overlap in group),
            "percent_by_edus": shares((overlap.edus for overlap in group), 1, 5),
            "percent_by_uncovered_words": shares((overlap.uncovered for overlap in group), 0, 5),
        }
        for name, group in groups.items()
    }
    per_unit = {
        unit: mean(count for coverage in coverages for count in coverage.concepts_per_unit[unit])
        for unit in UNITS
    }
    findings.data |= {"contributors": data, "concepts_per_unit": per_unit}
    for key, name, title in (
        ("percent_by_edus", "overlaps", "EDUs overlapped (Figure 3)"),
        ("percent_by_uncovered_words", "uncovered", "words outside one EDU (Figure 5)"),
    ):
        ticks = list(data["all"][key])
        series = {group: list(each[key].values()) for group, each in data.items()}
        rows = [[group, data[group]["count"], *values] for group, values in series.items()]
        findings.tables.append(Table(f"% of contributors by {title}", ["", "count", *ticks], rows))
        findings.plots[name] = [Panel("", title, "% of contributors", ticks, series)]
    rows = [[f"concepts per {unit}", value] for unit, value in per_unit.items()]
    rows.append(["edus per contributor", data["all"]["mean_edus"]])
    findings.tables.append(Table("Overlaps (section 3.2)", ["", "mean"], rows))


def _add_table_1(findings: Findings, pyramids: list[Pyramid], coverages: list[Coverage]) -> None:
    weights = [
        weight
        for pyramid in pyramids
        for weight in {each.concept: each.weight for each in pyramid.contributors}.values()
    ]
    percent = findings.data["percent_of_scus_by_weight"] = shares(weights, 1, TOP_WEIGHT)
    rows = [["% of SCUs", *percent.values()]]
    findings.tables.append(Table("SCUs by weight (Table 1)", ["weight", *percent], rows))
    used = {name for coverage in coverages for name in coverage.trees}
    findings.data["counts"]["trees_over_pyramids"] = len(used)
    overlaps = [overlap for coverage in coverages for overlap in coverage.overlaps]
    if scores := [(each.weight, each.marcu) for each in overlaps if each.marcu is not None]:
        _add_salience(findings, "scu_weight", "Contributors by SCU weight (Table 1)", scores)
    else:
        log.info("Table 1's scores need RST trees over the pyramids' summaries; none was given.")
    findings.files |= {
        f"summaries/{number}-{PurePosixPath(pyramid.name).stem}-{index}.txt": text.strip().encode()
        for number, pyramid in enumerate(pyramids, 1)
        for index, text in enumerate(pyramid.summaries, 1)
    }


def _add_trees(findings: Findings, trees: list[Tree]) -> None:
    described = findings.data["trees"] = {
        "mean_edus": mean(len(tree.edus) for tree in trees),
        "mean_depth": mean(tree.depth for tree in trees),
        "mean_score": mean(score for tree in trees for score in tree.scores),
    }
    rows = [[name.removeprefix("mean_"), value] for name, value in described.items()]
    findings.tables.append(Table("Trees and Marcu's scores", ["", "mean"], rows))
    findings.files["marcu.jsonl"] = json_lines(tree._asdict() for tree in trees)


def _add_references(findings: Findings, trees: list[Tree], references: str) -> None:
    """Without pyramids, an EDU's weight is the number of references whose oracle takes it."""
    by_id = {PurePosixPath(tree.name).stem: tree for tree in trees}
    votes: dict[str, Counter[int]] = defaultdict(Counter)
    for item in read([references]):
        if isinstance(item, Record) and item.id in by_id and is_scorable(item.reference):
            edus = by_id[item.id].edus
            votes[item.id].update(greedy_oracle(edus, item.reference or "", ORACLE_SIZES["edu"]))
    if not votes:
        raise UsageError(f"no record of {references} has a summary and a tree's file name as id")
    findings.data["counts"]["trees_with_references"] = len(votes)
    scores = [(votes[id][edu], score) for id in votes for edu, score in enumerate(by_id[id].scores)]
    _add_salience(findings, "oracle_weight", "EDUs by the oracles that take them", scores)


def _add_salience(
    findings: Findings, name: str, title: str, scores: list[tuple[int, float]]
) -> None:
    groups = findings.data[f"marcu_by_{name}"] = by_weight(scores)
    rows = [
        [weight, each["count"], each["mean_score"], each["p_value"] and f"{each['p_value']:.2g}"]
        for weight, each in groups.items()
    ]
    findings.tables.append(Table(title, ["weight", "count", "Marcu score", "rank-sum p"], rows))
    series = {"mean Marcu score": [each["mean_score"] for each in groups.values()]}
    findings.plots[name.replace("_", "-")] = [Panel(title, "weight", "", list(groups), series)]
