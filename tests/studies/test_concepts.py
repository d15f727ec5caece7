import json
import tarfile
from xml.etree.ElementTree import fromstring

import pytest

from eduvl.errors import UsageError
from eduvl.studies.concepts.pyramids import read_pyramid
from eduvl.studies.concepts.study import by_weight, study_concepts
from eduvl.studies.concepts.trees import read_tree

FIRST = "The mayor resigned because the bridge fell. Repairs start in May."
SECOND = "The mayor resigned on Monday."
TEXT = f"#4\n-----\n D01.A\n-----\n{FIRST}\n-----\n D01.B\n-----\n{SECOND}"


def rs3(body):
    relations = '<rel name="cause" type="rst"/><rel name="list" type="multinuc"/>'
    return f"<rst><header><relations>{relations}</relations></header><body>{body}</body></rst>"


# ((resigned <- fell) <- repairs): three levels.
FIRST_TREE = rs3("""
    <segment id="1" parent="4" relname="span">The mayor resigned</segment>
    <segment id="2" parent="1" relname="cause">because the bridge fell .</segment>
    <segment id="3" parent="4" relname="cause">Repairs start in May .</segment>
    <group id="4" type="span" parent="5" relname="span"/><group id="5" type="span"/>""")
SECOND_TREE = rs3('<segment id="1">the mayor resigned on monday .</segment>')


def contributor(*labels, after=0):
    parts = "".join(
        f'<part label="{label}" start="{start}" end="{start + len(label)}"/>'
        for label in labels
        for start in [TEXT.index(label, after)]
    )
    return f"<contributor>{parts}</contributor>"


def pyramid(pattern="<startDocumentRegEx>-*\\n D01\\.[A-Z]\\n-*\\n</startDocumentRegEx>", more=""):
    lines = "".join(f"<line>{line}</line>" for line in TEXT.split("\n"))
    scus = [
        contributor("The mayor resigned") + contributor("mayor resigned", after=TEXT.index(SECOND)),
        contributor("resigned because the bridge fell."),
        contributor("the bridge", "Repairs start in May") + more,
    ]
    return f"<pyramid>{pattern}<text>{lines}</text><scu>{'</scu><scu>'.join(scus)}</scu></pyramid>"


def test_marcu_scores_by_hand():
    tree = read_tree("t", fromstring(FIRST_TREE))
    assert tree.depth == 3
    assert tree.scores == pytest.approx([1, 1 / 3, 2 / 3])


def test_every_member_of_a_multinuclear_relation_is_promoted():
    # (((a, (b <- c)) <- d): four levels.
    body = """
        <segment id="a" parent="m" relname="list">a</segment>
        <segment id="b" parent="s" relname="span">b</segment>
        <segment id="c" parent="b" relname="cause">c</segment>
        <segment id="d" parent="m" relname="cause">d</segment>
        <group id="s" type="span" parent="m" relname="list"/>
        <group id="m" type="multinuc" parent="top" relname="span"/><group id="top" type="span"/>
        <secedges><secedge id="a-d" source="a" target="d" relname="cause"/></secedges>"""
    assert read_tree("t", fromstring(rs3(body))).scores == [1, 1, 1 / 4, 3 / 4]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("", "no <segment>"),
        ('<segment id="1" parent="9" relname="span">a</segment>', "does not exist"),
        ('<segment id="1" parent="1" relname="cause">a</segment>', "cycle"),
    ],
)
def test_a_broken_tree_is_refused(body, message):
    with pytest.raises(UsageError, match=message):
        read_tree("t", fromstring(rs3(body)))


@pytest.mark.parametrize("xml", [pyramid(), pyramid(pattern="")])
def test_a_pyramid_is_cut_into_summaries(xml):
    read = read_pyramid("p", fromstring(xml))
    assert [summary.strip() for summary in read.summaries] == [FIRST, SECOND]
    assert [(each.weight, each.summary) for each in read.contributors] == [
        (2, 0),
        (2, 1),
        (1, 0),
        (1, 0),
    ]
    assert read.contributors[1].parts == [(4, 18)]


def test_a_contributor_whose_offsets_miss_its_label_is_counted():
    wrong = '<contributor><part label="Repairs" start="30" end="37"/></contributor>'
    read = read_pyramid("p", fromstring(pyramid(more=wrong)))
    assert (len(read.contributors), read.misplaced) == (4, 1)


def test_rank_sum_by_hand():
    groups = by_weight([(1, 0.1), (1, 0.2), (1, 0.3), (4, 0.4), (5, 0.5), (9, 0.6)])
    assert groups["1"] == {"count": 3, "mean_score": pytest.approx(0.2), "p_value": None}
    # Of the 20 ways to rank three against three, two are this far apart.
    assert groups["4+"] == pytest.approx({"count": 3, "mean_score": 0.5, "p_value": 2 / 20})


def test_coverage_and_table_1_by_hand(tmp_path):
    for name, xml in {"p.pyr": pyramid(), "a.rs3": FIRST_TREE, "b.rs4": SECOND_TREE}.items():
        (tmp_path / name).write_text(xml)
    references = tmp_path / "references.jsonl"
    references.write_text(json.dumps({"id": "a", "text": FIRST, "summary": "Mayor resigns."}))
    findings = study_concepts([str(tmp_path)], str(references))
    data = findings.data

    every = data["contributors"]["all"]
    assert every["percent_by_edus"] == {"1": 50, "2": 50, "3": 0, "4": 0, "5+": 0}
    assert list(every["percent_by_uncovered_words"].values()) == [50, 25, 25, 0, 0, 0]
    assert data["contributors"]["multi-part"]["mean_edus"] == 2
    assert data["concepts_per_unit"] == {"edu": (2 + 2 + 1 + 1) / 4, "sentence": (3 + 1 + 1) / 3}
    assert list(data["percent_of_scus_by_weight"].values()) == pytest.approx(
        [200 / 3, 100 / 3, 0, 0]
    )
    table_1 = {weight: row["mean_score"] for weight, row in data["marcu_by_scu_weight"].items()}
    assert table_1 == pytest.approx({"1": (2 / 3 + 1 / 2) / 2, "2": 1})
    by_oracle = {w: row["mean_score"] for w, row in data["marcu_by_oracle_weight"].items()}
    assert by_oracle == pytest.approx({"0": 1 / 2, "1": 1})

    findings.write(str(tmp_path / "out"))
    assert (tmp_path / "out/summaries/1-p-2.txt").read_text() == SECOND
    assert (tmp_path / "out/scu-weight.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [("a.pyr", "<pyramid>", "not well-formed"), ("a.txt", "Text", "no .pyr, .rs3 or .rs4")],
)
def test_wrong_input_names_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(UsageError, match=message):
        study_concepts([str(tmp_path)])


def test_real_pyramids_and_trees(data_dir, tmp_path):
    with tarfile.open(data_dir / "gum/gum.tar.gz") as archive:
        news = [each for each in archive if "_news_" in each.name and each.name.endswith(".rs4")]
        archive.extractall(tmp_path, news, filter="data")
    inputs = [str(data_dir / "pyramids"), str(tmp_path)]
    data = study_concepts(inputs, str(data_dir / "gum/*.jsonl.gz")).data
    assert data["counts"]["misplaced"] == 0
    assert data["counts"]["trees_with_references"] == len(news)
    assert data["concepts_per_unit"]["edu"] < data["concepts_per_unit"]["sentence"]
    groups = data["marcu_by_oracle_weight"]
    assert groups["1"]["mean_score"] > groups["0"]["mean_score"]
