"""NITF, as in the New York Times Annotated Corpus: one article to a file."""

from collections.abc import Iterator
from functools import partial

from lxml import etree

from eduvl.corpus.entries import BadData, Entry, Page
from eduvl.corpus.fields import Fields
from eduvl.corpus.source import Source


def read(source: Source, fields: Fields) -> Iterator[Entry]:
    yield Entry(1, partial(_page, source.whole()), label="")


def _page(data: bytes) -> Page:
    parser = etree.XMLParser(load_dtd=False, resolve_entities=False, no_network=True)
    try:
        root = etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        raise BadData(f"invalid XML: {error.msg}") from None

    def lines(path: str) -> list[str]:
        texts = ("".join(node.itertext()) for node in root.iterfind(path, {"": "*"}))
        return [" ".join(text.split()) for text in texts if text.strip()]

    def attribute(path: str, name: str) -> str | None:
        return next((node.get(name) for node in root.iterfind(path, {"": "*"})), None)

    classed = root.find(".//{*}block[@class]") is not None
    body = lines(".//block[@class='full_text']/p" if classed else ".//body.content//p")
    values = {
        "id": attribute("head/docdata/doc-id", "id-string"),
        "date": attribute("head/pubdata", "date.publication"),
        "title": " ".join(lines("head/title") or lines(".//hedline/hl1")) or None,
        "abstract": "\n".join(lines(".//abstract/p")) or None,
    }
    reference = "\n".join(lines(".//block[@class='online_lead_paragraph']/p")) or None
    return Page("\n\n".join(body), True, values["id"], reference, values)
