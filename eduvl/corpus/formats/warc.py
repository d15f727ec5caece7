"""Web archives: the pages in a WARC file, the texts in a WET file."""

import re
from collections.abc import Iterator
from functools import partial

from fastwarc.warc import ArchiveIterator, WarcRecord, WarcRecordType
from resiliparse.parse.encoding import detect_encoding, map_encoding_to_html5

from eduvl.corpus.entries import TYPICAL_BYTES, BadData, Entry, Page
from eduvl.corpus.fields import Fields
from eduvl.corpus.formats import html
from eduvl.corpus.source import MAX_RECORD_BYTES, Source, decode, too_large

_CONTENT = (WarcRecordType.response, WarcRecordType.resource, WarcRecordType.conversion)
_SLACK = 24  # spare blank lines and spaces, too few bytes to have been a record
_GAP = "cut or damaged file: bytes that belong to no record"
_MARKUP_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*<[!?a-zA-Z]")
_CUT = "cut or damaged file: the record is incomplete"


def read(source: Source, fields: Fields) -> Iterator[Entry]:
    # In quirks mode the parser finds the next record after damage, but says nothing of the gap.
    records = ArchiveIterator(source, parse_http=False, stream_detect=False, quirks_mode=True)
    position = end = 0
    try:
        for record in records:
            if record.stream_pos > end + _SLACK:
                position += 1
                yield Entry(position, BadData(_GAP), 0)
            end = record.stream_pos + _length(record)
            entry = _entry(position + 1, record, fields)
            position += 1
            if entry:
                yield entry
        if source.tell() > end + _SLACK:
            raise BadData(_GAP)
    except OSError as error:
        yield Entry(position + 1, BadData(f"cut or damaged file: {error}"), 0)
    except BadData as error:
        yield Entry(position + 1, error, 0)


def _length(record: WarcRecord) -> int:
    headers = sum(
        len(name + b": " + value + b"\r\n") for name, value in record.headers.items_bytes()
    )
    return len("WARC/1.0\r\n\r\n") + headers + record.content_length + len("\r\n\r\n")


def _entry(position: int, record: WarcRecord, fields: Fields) -> Entry | None:
    """`None` for a crawler's bookkeeping: requests, metadata, its log."""
    length = record.content_length
    if "Content-Length" not in record.headers:
        return Entry(position, BadData(_CUT), 0)
    if length > MAX_RECORD_BYTES:
        return Entry(position, too_large(), 0)
    block = record.reader.read()
    if len(block) < length:
        return Entry(position, BadData(_CUT), 0)
    if record.record_type not in _CONTENT or _url(record).startswith(("metadata:", "dns:")):
        return None
    size = length if record.record_type == WarcRecordType.conversion else 2 * TYPICAL_BYTES
    return Entry(position, partial(_page, record, block, fields), size)


def _url(record: WarcRecord) -> str:
    return (record.headers.get("WARC-Target-URI") or "").strip("<>")


def _page(record: WarcRecord, block: bytes, fields: Fields) -> Page:
    url = _url(record)
    body, content_type, charset = block, record.headers.get("Content-Type"), None
    if record.is_http:
        body = _http_body(record, block)
        content_type = record.http_content_type
        charset = record.http_charset and map_encoding_to_html5(record.http_charset, False)
    kind = (content_type or "text/html").partition(";")[0].strip().lower()
    if kind not in ("text/html", "application/xhtml+xml", "text/plain") or url.endswith(
        "/robots.txt"
    ):
        raise BadData(f"not an article: {kind} at {url}")
    text = decode(body, otherwise=charset or detect_encoding(body, from_html_meta=True))
    values = {"url": url, "crawled": record.headers.get("WARC-Date")}
    if kind != "text/plain":
        text, values = html.main_text(text), html.metadata(text, fields) | values
    return Page(
        text, extracted=True, id=record.record_id, values=dict(record.headers.items()) | values
    )


def _http_body(record: WarcRecord, block: bytes) -> bytes:
    try:
        record.set_bytes_content(block)
        # Some crawlers store the decoded page under the headers of the encoded one.
        decoded = _MARKUP_START.match(block.partition(b"\r\n\r\n")[2])
        record.parse_http(auto_decode="none" if decoded else "all", quirks_mode=True)
        status = record.http_headers.status_code
        if status not in (200, 203):
            raise BadData(f"not an article: HTTP {status} at {_url(record)}")
        body = record.reader.read(MAX_RECORD_BYTES + 1)
    except OSError as error:
        raise BadData(f"unreadable HTTP response: {error}") from None
    if len(body) > MAX_RECORD_BYTES:
        raise too_large()
    return body
