"""Formats that say themselves where the article is."""

import gzip
import json
import re
from collections import Counter

import pytest

from eduvl import sample
from eduvl.corpus import Fields, Record, read

BODY = "The café’s owner said “no”.\n\n" + sample.ARTICLE.read_text().strip()
PAGE = (
    "<!DOCTYPE html><html><head><meta charset='windows-1252'><title>Trains</title></head><body>"
    "<nav><a href='/'>Home</a></nav><article><h1>Trains</h1>"
    + "".join(f"<p>{paragraph}</p>" for paragraph in BODY.split("\n\n"))
    + "<figure><figcaption>A train.</figcaption></figure></article>"
    "<footer>Cookies</footer></body></html>"
)
RSS = """<?xml version="1.0"?>
<rss version="2.0" xmlns:content="http://purl.org/rss/1.0/modules/content/"><channel>
<item><guid>007</guid><title>First</title><description>Short.</description>
<content:encoded><![CDATA[<p>One &amp; <i>only</i>.</p><p>Two.</p>]]></content:encoded></item>
<item><description>Only this.</description></item>
</channel></rss>"""
NITF = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE nitf SYSTEM "nitf.dtd" [<!ENTITY outside SYSTEM "outside.txt">]>
<nitf><head><title>A Title</title><docdata><doc-id id-string="0001"/></docdata>
<pubdata date.publication="20070101T000000"/></head><body><body.content>
<block class="online_lead_paragraph"><p>The lead.</p></block>
<block class="full_text"><p>One <org>Firm</org> fell.</p><p>Two &outside;</p></block>
</body.content></body></nitf>"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_and_html_in_any_usual_encoding(load, encoding):
    text = BODY + "\r\n\0."
    assert load("a.txt", text.encode(encoding)) == [Record("a.txt", text, file="a.txt")]
    (page,) = load("saved", PAGE.encode(encoding), keep=["title"])
    assert (page.text, page.extracted, page.keep) == (BODY, True, {"title": "Trains"})


def test_half_a_surrogate_pair_in_utf16_keeps_its_place(load):
    assert load("a.txt", "A \ud800 B’".encode("utf-16", "surrogatepass"))[0].text == "A \ufffd B’"


def test_story(load):
    (record,) = load("a.story", "Body.\r\n\r\n@highlight\r\n\r\nOne\r\n\r\n@highlight\r\n\r\nTwo")
    assert (record.text, record.reference) == ("Body.", "One\nTwo")


def test_feed(load, outline):
    first, second = load("a.xml", RSS, reference="description", keep=["title"])
    assert (first.id, first.text, first.reference) == ("007", "One & only.\n\nTwo.", "Short.")
    assert (first.keep, second.id, second.text) == ({"title": "First"}, "a.xml:2", "Only this.")
    cut = load("a.xml", RSS[: RSS.index(" this.")])
    assert outline(cut) == [first.text, (2, "cut or damaged file")]


def test_nitf_loads_neither_its_dtd_nor_entities(load, tmp_path):
    (tmp_path / "nitf.dtd").write_text("not a DTD: loading it would fail")
    (tmp_path / "outside.txt").write_text("SECRET")
    (record,) = load("1.xml", NITF, keep=["date", "title"])
    assert (record.id, record.reference) == ("0001", "The lead.")
    assert record.text == "One Firm fell.\n\nTwo &outside;"
    assert record.keep == {"date": "20070101T000000", "title": "A Title"}


def test_warc_accounts_for_every_response(load, outline, warc):
    packed = gzip.compress(PAGE.encode("cp1252"))
    ok = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
    chunked = b"Content-Encoding: gzip\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n"
    records = [
        warc("request", b"GET / HTTP/1.1\r\n\r\n", "application/http; msgtype=request"),
        warc("response", ok + chunked % (len(packed), packed), number=2),
        warc("response", b"HTTP/1.1 404 Not Found\r\n\r\n" + PAGE.encode()),
        warc("response", b"HTTP/1.1 200 OK\r\nContent-Type: image/png\r\n\r\nPNG"),
        warc("response", ok + b"\r\n<html></html>"),
        b"W?RC" + warc("conversion", b"Garbled.", "text/plain")[4:],
        warc("conversion", b"Plain text.", "text/plain"),
        warc("response", ok + b"\r\n" + PAGE.encode())[:-500],
    ]
    items = load("a.warc", b"".join(records), keep=["url"])
    assert outline(items) == [
        BODY,
        (3, "not an article"),
        (4, "not an article"),
        (5, "no article text in the page"),
        (6, "cut or damaged file"),
        "Plain text.",
        (8, "cut or damaged file"),
    ]
    assert (items[0].id, items[0].keep) == ("<urn:test:2>", {"url": "http://news.example/2"})


def test_warc_headers_that_misdescribe_the_page(load, warc):
    head = (
        b"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=bogus\r\nContent-Encoding: gzip\r\n"
    )
    assert load("a.warc", warc("response", head + b"\r\n" + PAGE.encode("cp1252")))[0].text == BODY


def test_a_fragment_is_a_page_and_a_flood_of_tags_is_refused(load, outline):
    assert outline(load("a.html", "<p>One paragraph.</p>")) == ["One paragraph."]
    assert outline(load("a.html", "<p>x" * 200_000)) == [(1, "too large")]


def shingles(text):
    words = re.findall(r"\w+", text)
    return Counter(zip(words, words[1:], words[2:], words[3:], strict=False))


def test_real_pages_give_their_article_bodies(data_dir):
    folder = data_dir / "dumps/html"
    truth = json.loads((folder / "ground-truth.json").read_text())
    records = list(read(folder / "*.html"))
    assert len(records) == 30
    for record in records:
        found = shingles(record.text)
        body = shingles(truth[record.file.rpartition("/")[2]]["articleBody"])
        assert (found & body).total() > 0.8 * max(found.total(), body.total()), record.file


@pytest.mark.parametrize(
    ("name", "records", "rejects"),
    [
        ("csv", 193, 7),
        ("json", 20, 1),
        ("story", 20, 0),
        ("feeds/*.atom", 40, 0),
        ("feeds/guardian.rss", 55, 0),
        ("warc/*.wet.gz", 31, 0),
        ("warc/w*", 16, 0),
    ],
)
def test_real_dumps(data_dir, name, records, rejects):
    reasons = [getattr(item, "reason", None) for item in read(data_dir / "dumps" / name, Fields())]
    assert Counter(reasons) == Counter({None: records, "empty text": rejects})
