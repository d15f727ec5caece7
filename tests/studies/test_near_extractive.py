import io
import json
import tarfile

import pytest

from eduvl.corpus import read
from eduvl.discourse import load_segmenter
from eduvl.studies.articles import Corpus
from eduvl.studies.near_extractive.cleaning import clean, fault
from eduvl.studies.near_extractive.matching import align, classify, edit, jaccard
from eduvl.studies.near_extractive.study import Settings, study_near_extractive
from eduvl.studies.tokens import Token, unit_tokens

BODY = [
    "The council approved the plan, because it was cheap.",
    "The old bridge will close in May.",
    "Nobody objected.",
]


def tokens(text):
    """Words with optional tags, like `old/ADJ`."""
    return [Token(*[*item.split("/"), "X"][:2], 0, 0) for item in text.split()]


SOURCES = [tokens("the cat sat on the mat"), tokens("a cat sat"), tokens("send an e mail")]


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("a cat sat", ("ex-sent", 1)),
        ("send an email", ("ex-sent", 2)),
        ("cat sat", ("nx-span", 1)),
        ("on the mat", ("nx-span", 0)),
        ("cat on mat", ("nx-subseq", 0)),
        ("at sat", None),
        ("mat cat", None),
        ("cat cat", None),
        ("cat mail", None),
    ],
)
def test_a_sentence_takes_the_first_class_that_fits(sentence, expected):
    assert classify(tokens(sentence), SOURCES) == expected


def test_jaccard_alignment_by_hand():
    assert jaccard(tokens("the cat ran"), SOURCES[0]) == 2 / 6
    assert align(tokens("cat sat down"), SOURCES) == 1
    assert align(tokens("dogs bark"), SOURCES) is None


def test_edits_name_the_use_of_a_repeated_word_that_went():
    source = tokens("that/DET plan shows/VERB that/ADP it works")
    assert edit(source, tokens("that plan it really/ADV works")) == (["VERB", "ADP"], ["ADV"])


def test_tokens_ignore_case_punctuation_and_treebank_spacing():
    texts = ["The U.S. didn't pay $3,500.50, John's son said.", "the us did n't pay $ 3,500.50 ."]
    natural, treebank = (
        [token.word for unit in unit_tokens(document, "sentence") for token in unit]
        for document in load_segmenter().segment(texts)
    )
    assert natural == ["the", "us", "did", "nt", "pay", "350050", "john", "s", "son", "said"]
    assert treebank == natural[:6]


@pytest.mark.parametrize(
    ("summary", "expected"),
    [
        ("<p>The <b>plan</b> &amp; the “ﬁx”</p>", ['The plan & the "fix"']),
        ("WASHINGTON, March 3 — The plan won.", ["The plan won."]),
        ("NEW YORK (AP) -- The plan won.\n\nNEW: It is old.", ["The plan won.", "It is old."]),
        ("NASA, the agency, won.", ["NASA, the agency, won."]),
        ("The coun cil approvedthe plan.", ["The council approved the plan."]),
        ("No body will close.", ["Nobody will close."]),
    ],
)
def test_cleaning(summary, expected):
    assert clean(summary, " ".join(BODY)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("CITY HALL.", "all upper case"),
        ("It won the", "no final punctuation"),
        ("It won the ...", "no final punctuation"),
        ('It won, "at last."', None),
    ],
)
def test_filters(text, expected):
    assert fault(text, tokens("it won/VERB")) == expected
    assert fault("A view of the bridge.", tokens("view/NOUN")) == "no verb"


def nitf(number, year, summary, title):
    body = "".join(f"<p>{line}</p>" for line in [f"It rained on day {number}.", *BODY])
    return f"""<?xml version="1.0"?><nitf><head><title>{title}</title>
        <docdata><doc-id id-string="{number}"/></docdata>
        <pubdata date.publication="{year}0102T000000"/></head><body><body.content>
        <block class="online_lead_paragraph"><p>{summary}</p></block>
        <block class="full_text">{body}</block></body.content></body></nitf>""".encode()


@pytest.fixture
def archive(tmp_path):
    articles = [
        (2004, "The old bridge will close in May. Nobody objected.", "A"),
        (2005, "The council approved the plan. Nobody objected.", "B"),
        (2006, "The bridge will close. The council approved the plan.", "C"),
        (2006, "Nobody objected. Drivers face a long summer.", "D"),
        (2006, "The old bridge will", "E"),
        *[(2007, f"Nobody objected{mark}", "Corrections") for mark in ".!?"],
    ]
    with tarfile.open(tmp_path / "nyt.tgz", "w:gz") as tar:
        for number, article in enumerate(articles):
            member, content = tarfile.TarInfo(f"{number}.xml"), nitf(number, *article)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return Corpus([str(tmp_path / "nyt.tgz")])


def test_mining_a_nitf_archive_by_hand(archive, tmp_path):
    settings = Settings(max_repeats=2, title_field="title", date_field="date")
    findings = study_near_extractive(archive, settings)
    classes = findings.data["classes"]
    assert [each["count"] for each in classes.values()] == [1, 1, 1, 1]
    assert findings.data["filtered"] == {"repeated title": 3, "no final punctuation": 1}
    # "because it was cheap" goes from one of two sentences, and is an EDU of its own.
    span = classes["nx-span"]
    assert span["sentence"]["deleted"]["per_unit"] == 2
    assert span["sentence"]["deleted"]["per_unit_by_tag"]["VERB"] == 0.5
    assert span["sentence"]["deleted"]["percent_of_units"]["4"] == 50
    assert span["edu"]["deleted"]["per_unit"] == span["edu"]["added"]["per_unit"] == 0
    # "old" and "in May" go as well.
    assert classes["nx-subseq"]["sentence"]["deleted"]["per_instance"] == 7
    assert classes["nx-subseq"]["edu"]["deleted"]["per_unit"] == 1.5

    findings.write(str(tmp_path / "out"))
    assert list(findings.data["corpora"]) == [
        "ex-sent/train.jsonl",
        "nx-span/validation.jsonl",
        "nx-subseq/test.jsonl",
    ]
    (record,) = read([str(tmp_path / "out/nx-span")])
    assert (record.id, record.reference) == (
        "1",
        "The council approved the plan.\nNobody objected.",
    )
    assert json.loads((tmp_path / "out/near-extractive.json").read_text())["counts"]["used"] == 8


def test_per_sentence_without_filters(archive):
    data = study_near_extractive(archive, Settings(per_sentence=True, filters=False)).data
    assert [each["count"] for each in data["classes"].values()] == [7, 3, 1, 1]
    assert data["corpora"]["ex-sent/all.jsonl"] == 6
