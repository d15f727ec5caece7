import json
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from eduvl.discourse import load_segmenter
from eduvl.document import Document, Link, Segmented
from eduvl.selection.clauses import closures
from eduvl.selection.prose import Prose
from eduvl.selection.references import References
from eduvl.selection.standing import Standing, opening, standing
from eduvl.selection.writing import write_readable

LEAD = "The council closed the Alder Street bridge on Monday.\n"


def prose_of(text):
    return Prose(load_segmenter().segment([text])[0])


def written(prose, sentence, edus):
    runs = [tuple(prose.edu_edges[edu : edu + 2]) for edu in edus]
    return write_readable(prose, prose.sentence(sentence), runs)[0]


def shortest(*edus):
    """The least that may be said of one sentence, given as (text, head, link) with sure links."""
    text = " ".join(edu for edu, _, _ in edus)
    starts = np.cumsum([0, *(len(edu) + 1 for edu, _, _ in edus)]).tolist()
    spans = [(start, end - 1) for start, end in pairwise(starts)]
    (found,) = load_segmenter().segment([Segmented(text, [(0, len(text))], spans)])
    _, heads, links = map(np.array, zip(*edus, strict=True))
    sure = np.ones(len(edus), dtype=np.float32)
    prose = Prose(
        Document(
            text,
            found.words,
            found.tags,
            found.sentence_starts,
            found.edu_starts,
            heads,
            links,
            sure,
        )
    )
    core = closures(prose.document, prose.sentence(0), 0)[0]
    return written(prose, 0, sorted(core))


def each_case(name):
    lines = (Path(__file__).parents[1] / "cases" / name).read_text().splitlines()
    return pytest.mark.parametrize("case", [*map(json.loads, lines)], ids=lambda case: case["id"])


def at_every_length(summarizer, text):
    (result,) = summarizer.summarize([text], max_chars=range(10, 400, 10))
    by_words = [summarizer.summarize([text], max_words=n)[0] for n in (6, 10, 14, 20, 28)]
    return [each.summary for each in (*result.by_budget, *by_words)]


@each_case("faithful.jsonl")
def test_nothing_is_cut_from_what_it_governs(fast, case):
    summaries = [summary.lower() for summary in at_every_length(fast, case["text"])]
    assert any(summaries)
    assert all(case["then"].lower() in each for each in summaries if case["if"].lower() in each)


@each_case("furniture.jsonl")
def test_furniture_stays_out(fast, case):
    summaries = at_every_length(fast, case["text"])
    assert any(summaries)
    assert not [each for each in summaries if any(words in each for words in case["never"])]


@pytest.mark.parametrize(
    ("edus", "expected"),
    [
        (
            [
                ("The old bridge,", -1, Link.ROOT),
                ("which opened in 1962,", 0, Link.ELABORATION),
                ("will close in May.", 0, Link.SAME_UNIT),
            ],
            "The old bridge will close in May.",
        ),
        (
            [
                ("Ana Voss, 34,", -1, Link.ROOT),
                ("who lives in Lorne,", 0, Link.ELABORATION),
                ("was arrested on Monday.", 0, Link.SAME_UNIT),
            ],
            "Ana Voss, 34, was arrested on Monday.",
        ),
        (
            [
                ("A storm hit the north coast,", -1, Link.ROOT),
                ("flooding two towns,", 0, Link.ADJUNCT),
                ("officials said.", 0, Link.ATTRIBUTION),
            ],
            "A storm hit the north coast, officials said.",
        ),
        (
            [
                ('The mayor called the plan "absurd,"', -1, Link.ROOT),
                ("drawing loud applause.", 0, Link.ADJUNCT),
            ],
            'The mayor called the plan "absurd."',
        ),
        (
            [
                ("The fine was set by the Water Board", -1, Link.ROOT),
                ("(WB).", 0, Link.ELABORATION),
            ],
            "The fine was set by the Water Board.",
        ),
        (
            [
                ("Speaking in Lorne,", 1, Link.ADJUNCT),
                ("the minister announced a new tax.", -1, Link.ROOT),
            ],
            "The minister announced a new tax.",
        ),
    ],
)
def test_optional_clauses_go_and_punctuation_is_mended(edus, expected):
    assert shortest(*edus) == expected


@pytest.mark.parametrize(
    ("main", "clause"),
    [
        ("The mill will close in May,", "unless a buyer is found."),
        ("The mayor did not resign", "because he was ill."),
        ("The driver was drunk at the wheel,", "a passenger said."),
        ("The new ruling came two days", "after the mill closed."),
        ("A drone strike killed the militant leader,", "the ministry disclosed on Monday."),
        ("The striker has missed just two matches", "since he joined the club."),
        ("The home side went into the final game", "as overwhelming favourites."),
        ("The night guard was asleep in the lobby", "when the roof fell in."),
        ("The old ferry will close for good in May - a month early -", "leaving 90 jobless."),
        ('The coach said: "We lost the game,', 'which hurts a lot."'),
    ],
)
def test_a_wrong_link_does_not_cut_what_the_wording_needs(main, clause):
    assert shortest((main, -1, Link.ROOT), (clause, 0, Link.ADJUNCT)) == f"{main} {clause}"


@pytest.mark.parametrize(
    "dateline",
    [
        "LONDON (Reuters) - ",
        "(CNN)",
        "Lorne, Ohio (CNN) -- ",
        "NEW YORK — ",
        "ORVALE, Jan 9 (AP) — ",
        "New Delhi: ",
    ],
)
def test_datelines_stay_out(fast, dateline):
    sentence = (
        "The city council closed the Alder Street bridge on Monday after engineers found cracks."
    )
    assert fast.summarize([dateline + sentence])[0].summary.startswith("The city council")


@pytest.mark.parametrize(
    "line",
    [
        "Advertisement",
        "Scroll down for video.",
        "We use cookies to improve your experience.",
        "Sign up for our morning newsletter.",
        "By Ana Voss",
        "Ana Voss contributed to this report.",
        "Mayor Lena Okafor (left) inspects the Alder Street bridge on Monday.",
        "Photo: The Alder Street bridge is closed.",
        "Read more: Council closes the Alder Street bridge.",
        "Video playback is not supported in this region.",
        "For more on the bridge follow @orvalenews.",
        "ALSO SEE: Council closes the Alder Street bridge.",
        "The mayor posts a photoALSO READ: Council closes the bridgeShe left on Monday.",
    ],
)
def test_page_furniture_is_recognised(line):
    prose = prose_of(LEAD + line)
    sentence = prose.sentence(1)
    assert standing(prose, sentence, opening(prose, sentence)) == Standing.FURNITURE


@pytest.mark.parametrize(
    "line",
    [
        "The bakery sold more cookies than ever last year.",
        "The advertisement was banned by the regulator.",
        "Share prices fell sharply on Monday.",
        "Fans who tried to refresh the page lost their place in the queue.",
        "Voss said the man would follow me on the way home.",
        "Drivers will also see more delays, LinkedIn said.",
        "The party has moved to the left, analysts say.",
    ],
)
def test_news_that_resembles_furniture_stays(line):
    prose = prose_of(LEAD + line)
    assert standing(prose, prose.sentence(1), 0) == Standing.STATEMENT


def test_a_quotation_comes_with_its_speaker_and_both_marks(fast):
    text = LEAD + "“The mayor is a crook. The whole bridge fund was stolen,” Ana Voss said."
    (result,) = fast.summarize([text], max_chars=range(20, 200, 10))
    assert not any("crook" in each.summary for each in result.by_budget)
    prose = prose_of(text)
    assert (
        written(prose, 2, prose.edus_of(2)) == "“The whole bridge fund was stolen,” Ana Voss said."
    )


def test_a_summary_does_not_open_with_an_unresolved_pronoun(fast):
    text = (
        "Ana Voss runs the ferry. She was arrested on Monday for stealing $2 million from the port."
    )
    (result,) = fast.summarize([text], max_chars=range(30, 120, 10))
    assert all(each.summary.startswith("Ana Voss") for each in result.by_budget)


def may_precede(text, earlier, later):
    references = References(prose_of(text))
    return references.may_precede(references.line(later), [references.line(earlier)])[0]


@pytest.mark.parametrize(
    ("between", "leaning", "follows"),
    [
        ("Tom Hale was unhurt.", "He was arrested on Monday.", True),
        ("Ben Ode was unhurt.", "He was arrested on Monday.", False),
        ("Hale later blamed Ben Ode.", "He was arrested on Monday.", False),
        ("Ben Ode, 40, was unhurt.", "The 40-year-old was arrested on Monday.", False),
        ("Officers also found a man in the hold.", "Police said the man had no ticket.", False),
        ("Two tugs came to help.", "They reached the port at noon.", False),
    ],
)
def test_a_reference_never_moves_to_someone_else(between, leaning, follows):
    text = f"Tom Hale crashed a ferry into a pier. {between} {leaning}"
    assert may_precede(text, 0, 2) == follows
    assert may_precede(text, 1, 2)


def test_a_long_quotation_does_not_move_to_another_speaker():
    text = (
        "One rival called the plan a fraud. Tom Hale defended it on Monday. "
        "Fares will rise, 'but there is no reason at all why the ferry should not run for ever.'"
    )
    assert not may_precede(text, 0, 2)
    assert may_precede(text, 1, 2)


def test_a_clause_is_not_left_without_its_verb():
    edus = [
        ("Ana Voss scored twice in the second half", -1, Link.ROOT),
        ("as the champions", 0, Link.SAME_UNIT),
        ("- cheered on by the crowd.", 1, Link.ELABORATION),
    ]
    assert shortest(*edus).endswith("crowd.")


def test_a_clause_that_a_pronoun_points_into_is_kept(fast):
    text = (
        "Police arrested the driver of a red van on Monday, after a girl was hit outside a school "
        "in Lorne.\nShe is in hospital with a broken leg."
    )
    (result,) = fast.summarize([text], max_chars=range(60, 160, 5))
    assert all("a girl" in each.summary for each in result.by_budget if "She" in each.summary)


def test_a_summary_that_can_introduce_its_person_does(fast):
    text = (
        "Ferry captain Ana Voss was charged with theft on Monday. The port had asked for an audit. "
        "Voss was charged with theft from the port on Monday."
    )
    assert "Ana Voss" in fast.summarize([text], max_chars=60)[0].summary


@pytest.mark.parametrize(
    "line",
    [
        "Which is why the council closed the bridge.",
        "Yes, that bridge was built only ten years ago.",
        "Now imagine a town that has no bridge at all.",
        "Ana Voss lifts the cup in Lorne It was her third win of the year.",
        "Cracks in three piersThe council closed the bridge on Monday.",
        "CRACKS IN THREE PIERSEngineers closed the bridge on Monday.",
        "Or so the council thought when it closed the bridge.",
    ],
)
def test_a_reply_or_a_run_in_caption_is_no_statement(line):
    prose = prose_of(LEAD + line)
    assert standing(prose, prose.sentence(1), 0) == Standing.FRAGMENT


@pytest.mark.parametrize("link", ["Meanwhile, ", "But ", "And, in fact, ", "In addition, "])
def test_a_leading_connective_is_dropped(link):
    prose = prose_of(f"{LEAD}{link}buses will take the ring road until June.")
    assert prose.sentence(1).forms[opening(prose, prose.sentence(1))] == "buses"
