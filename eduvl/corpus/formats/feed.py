"""RSS and Atom. An item's text is its full content if it has that, else its description."""

import io
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import feedparser

from eduvl.corpus.entries import BadData, Entry, Page
from eduvl.corpus.fields import Fields
from eduvl.corpus.formats.html import text_of_markup
from eduvl.corpus.source import Source

_ITEM_END = re.compile(r"</(?:\w+:)?(?:item|entry)\s*>", re.I)
_FEED_END = re.compile(r"</(?:\w+:)?(?:rss|feed|rdf)\s*>", re.I)


def read(source: Source, fields: Fields) -> Iterator[Entry]:
    data = source.whole()
    try:
        # Anything but a stream would be tried as a URL and as a file name.
        feed = feedparser.parse(io.BytesIO(data), sanitize_html=False, resolve_relative_uris=False)
    except (ValueError, OverflowError, AssertionError) as error:  # from bad character references
        raise BadData(f"invalid feed: {error}") from None
    markup = data.decode(source.encoding, "replace")
    cut = feed.bozo and not _FEED_END.search(markup)
    items = feed.entries[: len(_ITEM_END.findall(markup))] if cut else feed.entries
    for position, item in enumerate(items, 1):
        yield Entry(position, partial(_page, item, feed.feed.get("title")))
    if cut or (feed.bozo and not items):
        raise BadData(f"cut or damaged file: {feed.bozo_exception}")


def _page(item: Any, site: str | None) -> Page:
    description = _text(item.get("summary_detail"))
    text = max(map(_text, item.get("content", ())), key=len, default="") or description
    values = {
        "id": item.get("id"),
        "guid": item.get("id"),
        "title": _text(item.get("title_detail")) or None,
        "author": item.get("author"),
        "date": item.get("published") or dict(item).get("updated"),
        "url": item.get("link"),
        "link": item.get("link"),
        "category": next((tag.get("term") for tag in item.get("tags", ())), None),
        "site": site,
        "description": description if description != text else None,
    }
    return Page(text, extracted=True, id=item.get("id"), values=values)


def _text(detail: Any) -> str:
    if not detail:
        return ""
    return text_of_markup(detail.value) if "html" in detail.type else detail.value
