import csv
import io

import pytest

from eduvl import UsageError

ROWS = [["007", 'Café “news”; he said, "no".\n\nEnd\tof it.', ""], ["1e5", "Two.", "NULL"]]


def table(header=("id", "text", "note"), rows=ROWS, **dialect):
    stream = io.StringIO()
    csv.writer(stream, **dialect).writerows([header, *rows])
    return stream.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        *(table().encode(name) for name in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        *(table(delimiter=delimiter) for delimiter in ";\t|"),
        table(lineterminator="\n", quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
        table(lineterminator="\r", quoting=csv.QUOTE_ALL),
        table(header=(" ID", "Text ", "NOTE")),
        "sep=;\r\n" + table(delimiter=";"),
        "Article,,\r\nExported Monday, 3 May\r\n\r\n" + table(),
        "Exported by Ann, Bo, Cy, Di and Ed\r\n" + table(),
        table(rows=[[], ROWS[0], ["", "", ""], ROWS[1]]) + "\r\n\x1a",
        table(rows=ROWS[:1]) + "\ufeff" + table(rows=ROWS[1:]),
    ],
    ids=lambda _: "",
)
def test_tables_as_people_save_them(load, content):
    records = load("a.csv", content, keep=["note"])
    assert [[record.id, record.text, record.keep["note"]] for record in records] == ROWS


def test_a_spreadsheet_saved_as_unicode_text_is_a_table_but_prose_is_not(load):
    assert len(load("a.txt", table(delimiter="\t").encode("utf-16"))) == 2
    prose = "By email, text, or phone\nThey called, wrote, and waited."
    assert load("a.txt", prose)[0].text == prose


def test_a_single_column_needs_no_quotes_around_commas(load, outline):
    assert outline(load("a.csv", 'text\nOne, two.\n"Three,\nfour."\n')) == [
        "One, two.",
        "Three,\nfour.",
    ]


def test_unquoted_tsv_may_open_a_text_with_a_quotation(load, outline):
    assert outline(load("a.tsv", 'id\ttext\n1\t"No," he said.\n2\tB\n')) == ['"No," he said.', "B"]


def test_a_bad_row_costs_only_itself(load, outline):
    content = 'id,text\n1,A\n2,"never closed\n3,B\n4,"C"\n5,too,wide\n6\n7,D\n8,"cut sho'
    bad = "malformed row"
    assert outline(load("a.csv", content)) == [
        "A",
        (3, bad),
        "B",
        "C",
        (6, bad),
        (7, bad),
        "D",
        (9, bad),
    ]


def test_a_cut_text_leaves_no_fragments(load, outline):
    content = 'id,text\n1,"A\nB"\n2,"First,\nsecond, third\nfou'
    assert outline(load("a.csv", content)) == ["A\nB", (4, "malformed row")]


def test_a_cell_is_not_mistaken_for_the_header(load):
    with pytest.raises(UsageError, match="seen: id, kind, story"):
        load("a.csv", "id,kind,story\n1,article,Once upon a time.\n")


def test_two_columns_of_one_name_are_ambiguous(load):
    with pytest.raises(UsageError, match="ambiguous text field"):
        load("a.csv", "text,text\nA,B\n")
