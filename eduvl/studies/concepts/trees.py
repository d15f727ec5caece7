"""RST trees in rs3 or rs4 files, and Marcu's promotion scores."""

from collections import defaultdict
from typing import NamedTuple
from xml.etree.ElementTree import Element

from eduvl.errors import UsageError


class Tree(NamedTuple):
    name: str
    edus: list[str]
    scores: list[float]
    depth: int


def read_tree(name: str, root: Element) -> Tree:
    """Score each EDU by the highest node that it is promoted to, over the depth of the tree.

    The root's nuclei score 1 and the deepest satellite 1 / depth. All satellites of one nucleus
    make one level, as do all members of a multinuclear relation, and so do unjoined trees.
    """
    nodes = {node.attrib["id"]: node for node in root.iterfind("body/*[@id]") if _is_node(node)}
    segments = [key for key, node in nodes.items() if node.tag == "segment"]
    if not segments:
        raise UsageError(f"{name} has no <segment> in its <body>")
    multinuclear = {rel.get("name") for rel in root.iterfind("header//rel[@type='multinuc']")}
    nuclei, satellites = defaultdict(list), defaultdict(list)
    tops = []
    for key, node in nodes.items():
        parent, relation = node.get("parent"), node.get("relname")
        if not parent:
            tops.append(key)
        elif parent not in nodes:
            raise UsageError(f"{name}: node {key} has the parent {parent}, which does not exist")
        elif relation == "span" or (
            nodes[parent].get("type") == "multinuc" and relation in multinuclear
        ):
            nuclei[parent].append(key)
        else:
            satellites[parent].append(key)

    promoted_to, depth = {}, 0
    pending = [(key, int(len(tops) > 1), 0) for key in tops]
    while pending:
        key, level, promotion = pending.pop()
        level += bool(satellites[key])
        pending += [(child, level, level) for child in satellites[key]]
        pending += [(child, level + (len(nuclei[key]) > 1), promotion) for child in nuclei[key]]
        promoted_to[key], depth = promotion, max(depth, level + 1)
    if cut_off := [key for key in segments if key not in promoted_to]:
        raise UsageError(f"{name}: the parents of segment {cut_off[0]} form a cycle")
    edus = ["".join(nodes[key].itertext()).strip() for key in segments]
    return Tree(name, edus, [1 - promoted_to[key] / depth for key in segments], depth)


def _is_node(element: Element) -> bool:
    return element.tag in ("segment", "group")
