"""From a format's entry to a record or a reject."""

import json
import re
from typing import Any, NamedTuple

from eduvl.corpus import segments
from eduvl.corpus.entries import BadData, Entry, Page, Row
from eduvl.corpus.fields import ABSENT, Fields, WrongFields, id_of, lookup, reference_of, text_of
from eduvl.corpus.records import EmptyFile, Record, Reject
from eduvl.corpus.source import decode
from eduvl.document import MAX_CHARS, Segmented

_OPENS_HTML = re.compile(r"\s*<(?:!--|!doctype html|[a-z]\w*[\s/>])", re.I)
_CLOSES_BLOCK = re.compile(r"</(?:p|div|article|section|figure|ul|ol|blockquote|html)>", re.I)


class Converted(NamedTuple):
    item: Record | Reject | EmptyFile
    content: Row | Page | None = None  # None if it could not be parsed
    wrong_fields: bool = False


def convert(entry: Entry, fields: Fields) -> Converted:
    if isinstance(entry.content, EmptyFile):
        return Converted(entry.content)
    id = entry.file + (f":{entry.position}" if entry.label is None else entry.label)
    if isinstance(entry.content, BadData):
        reject = Reject(entry.file, entry.position, str(entry.content), id)
        return Converted(reject, wrong_fields=isinstance(entry.content, WrongFields))
    content = None
    try:
        content = entry.content() if callable(entry.content) else entry.content
        id = _own_id(content, fields) or id
        return Converted(_record(id, content, entry, fields), content)
    except BadData as error:
        reject = Reject(entry.file, entry.position, str(error), id)
        return Converted(reject, content, isinstance(error, WrongFields))


def _own_id(content: Row | Page, fields: Fields) -> str | None:
    if isinstance(content, Page):
        value = lookup(content.values, fields.id) if fields.id else ABSENT
        value = content.id if value is ABSENT or value is None else value
    else:
        value = id_of(content, fields)
    if value is ABSENT or value is None or value != value:  # pandas writes NaN for no value
        return None
    if isinstance(value, bytes):
        return value.decode("utf-8", "backslashreplace")
    return json.dumps(value, default=str) if isinstance(value, bool | list | dict) else str(value)


def _record(id: str, content: Row | Page, entry: Entry, fields: Fields) -> Record:
    if isinstance(content, Page):
        if fields.segmented:
            raise WrongFields("no segments: --segmented reads JSON, CSV and Parquet records only")
        row, article, extracted = content.values, Segmented(content.text), content.extracted
        named = lookup(row, fields.reference) if fields.reference else ABSENT
        reference = content.reference if named is ABSENT else _reference(named)
    else:
        row = content
        article, extracted = _article(row, fields)
        reference = _reference(reference_of(row, fields))
    if len(article.text) > MAX_CHARS:
        raise BadData(f"too long: {len(article.text):,} characters, and the limit is {MAX_CHARS:,}")
    if not article.text or article.text.isspace():
        raise BadData("empty text")
    kept = {name: lookup(row, name) for name in fields.keep}
    return Record(
        id=id,
        text=article.text,
        reference=reference,
        keep={name: None if value is ABSENT else value for name, value in kept.items()},
        extracted=extracted,
        file=entry.file,
        position=entry.position,
        sentences=article.sentences,
        edus=article.edus,
    )


def _article(row: Row, fields: Fields) -> tuple[Segmented, bool]:
    """The text, and whether it differs from the field's value."""
    value = text_of(row, fields)
    if fields.segmented and isinstance(value, list):
        return segments.from_list(value), True
    text = _string(value, "text", "\n\n")
    if fields.segmented and text:
        return segments.from_offsets(text, row), False
    if _OPENS_HTML.match(text) and text.rstrip().endswith(">") and _CLOSES_BLOCK.search(text):
        from eduvl.corpus.formats.html import text_of_markup

        return Segmented(text_of_markup(text)), True
    return Segmented(text), isinstance(value, list)


def _reference(value: Any) -> str | None:
    # A number under the name `reference` is a file number, which is no reason to lose the article.
    if value is ABSENT or isinstance(value, int):
        return None
    return _string(value, "reference", "\n")


def _string(value: Any, role: str, separator: str) -> str:
    if isinstance(value, str):
        return value
    if value is None or value != value:
        return ""
    if isinstance(value, bytes):
        return decode(value)
    if isinstance(value, list) and all(isinstance(piece, str) for piece in value):
        return separator.join(value)
    raise WrongFields(
        f"the {role} is not a string: it is {type(value).__name__}; see --{role}-field"
    )
