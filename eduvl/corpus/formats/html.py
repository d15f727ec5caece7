"""The article in a web page."""

import logging
import re
import warnings
from collections.abc import Iterator
from functools import cache, partial
from importlib import import_module
from types import ModuleType

from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.encoding import detect_encoding

from eduvl.corpus.entries import BadData, Entry, Page, Row
from eduvl.corpus.fields import Fields
from eduvl.corpus.source import Source, decode

MAX_TAGS = 150_000

_DOCUMENT = re.compile(r"<(?:html|head|body)[\s>]", re.I)
_NOT_BODY = ["//h1", "//figcaption"]
_METADATA = {
    "title": "title",
    "author": "author",
    "date": "date",
    "url": "url",
    "site": "sitename",
    "description": "description",
}


def read(source: Source, fields: Fields) -> Iterator[Entry]:
    yield Entry(1, partial(_file, source.narrow().whole(), fields), label="")


def _file(data: bytes, fields: Fields) -> Page:
    markup = decode(data, detect_encoding(data, from_html_meta=True))
    return Page(main_text(markup), extracted=True, values=metadata(markup, fields))


@cache
def _trafilatura() -> ModuleType:
    """Importing it takes half a second, which feeds and WET files need not spend."""
    logging.getLogger("trafilatura").setLevel(logging.CRITICAL)  # its complaints become rejects
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "SOCKS support")  # for its downloader, which is not used
        return import_module("trafilatura")


def _bounded(markup: str) -> str:
    if markup.count("<") > MAX_TAGS:
        raise BadData(f"too large: a page may have {MAX_TAGS:,} tags at most")
    return markup


def main_text(markup: str) -> str:
    if not _DOCUMENT.search(_bounded(markup)):
        markup = f"<html><body>{markup}</body></html>"
    text = _trafilatura().extract(
        markup,
        favor_precision=True,
        include_comments=False,
        include_tables=False,
        prune_xpath=_NOT_BODY,
    )
    if not text:
        raise BadData("no article text in the page")
    return paragraphs(text)


def metadata(markup: str, fields: Fields) -> Row:
    """Only worked out if an option names a field."""
    if not fields.extras:
        return {}
    found = _trafilatura().extract_metadata(markup, extensive=False)
    return {name: getattr(found, attribute) for name, attribute in _METADATA.items()}


def text_of_markup(markup: str) -> str:
    """For HTML in a feed or a field, which is usually the article's body and nothing else."""
    if _DOCUMENT.search(_bounded(markup)):
        return main_text(markup)
    text = extract_plain_text(
        markup.encode("utf-8", "replace").decode(),
        alt_texts=False,
        list_bullets=False,
        skip_elements=["figcaption"],
    )
    return paragraphs(text)


def paragraphs(text: str) -> str:
    return "\n\n".join(filter(None, map(str.strip, text.split("\n"))))
