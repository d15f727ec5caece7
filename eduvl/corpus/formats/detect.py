"""Telling a file's format: by its first bytes where those are sure, else by name or by look."""

import re
from pathlib import PurePosixPath

from eduvl.corpus.fields import Fields
from eduvl.corpus.source import Source

COMPRESSIONS = {
    "gzip": rb"\x1f\x8b",
    "zstd": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
    "bz2": rb"BZh[1-9](?:1AY&SY|\x17rE8P)",
    "xz": rb"\xfd7zXZ\x00",
}
_SIGNATURES = {
    "tar": rb"(?s).{257}ustar(?:\x00|  \x00)",
    "compressed": b"|".join(COMPRESSIONS.values()),
    "zip": rb"PK\x03\x04|PK\x05\x06",
    "parquet": rb"PAR1[\x00-\x1f]",
    "warc": rb"\s*WARC/[01]\.\d+\r?\n",
}
_COMPRESSED = (".gz", ".gzip", ".zst", ".zstd", ".bz2", ".xz")
_ARCHIVES = (".zip", ".tgz", ".parquet")
_BY_SUFFIX = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".psv"), "table"),
    **dict.fromkeys((".html", ".htm", ".xhtml", ".shtml"), "html"),
    **dict.fromkeys((".warc", ".wet"), "warc"),
    ".parquet": "parquet",
    ".story": "text",
    ".tar": "tar",
    ".zip": "zip",
}
_JSON_LINES = (".jsonl", ".ndjson", ".jl", ".ldjson")
_DUMPS = (
    *_JSON_LINES,
    *_ARCHIVES,
    ".json",
    ".csv",
    ".tsv",
    ".tar",
    ".warc",
    ".wet",
    ".rss",
    ".atom",
)
_XML = (".xml", ".rss", ".atom", ".rdf", ".nitf")
_OFFICE = (".doc", ".docx", ".odt", ".rtf", ".pdf", ".epub", ".xls", ".xlsx", ".ods", ".pptx")
_CODE = (".css", ".js", ".svg", ".py", ".sh", ".ipynb", ".yaml", ".yml", ".toml", ".log", ".cdx")

_ROOT_ELEMENT = re.compile(
    r"(?:<\?.*?\?>\s*|<!--.*?-->\s*|<!DOCTYPE(?:[^[>]|\[.*?\])*+>\s*)*+<([\w:]+)", re.S | re.I
)
_BY_ROOT = {"rss": "feed", "feed": "feed", "rdf": "feed", "nitf": "nitf", "html": "html"}
_HTML_START = re.compile(r"<!doctype html|<(?:head|body|article)[\s>]", re.I)
_JSON_START = re.compile(r'\{\s*"|\[\s*(?:\{\s*["}]|\]\s*\Z)')
_CONTROLS = re.compile(r"[\x01-\x08\x0e-\x19\x1c-\x1f]")


def is_hidden(name: str) -> bool:
    """`.DS_Store`, `.git/config`, the `._name` that macOS adds to archives, and the like."""
    return any(
        step in ("__MACOSX", "Thumbs.db", "desktop.ini") or (step[0] == "." and step != "..")
        for step in PurePosixPath(name).parts
    )


def is_packed(name: str) -> bool:
    return name.lower().endswith(_COMPRESSED + _ARCHIVES)


def suffix_of(name: str) -> str:
    """`.csv` for `news.CSV.gz`."""
    path = PurePosixPath(name.lower())
    return next((suffix for suffix in reversed(path.suffixes) if suffix not in _COMPRESSED), "")


def detect(source: Source, fields: Fields) -> str:
    """The name of the module that reads it."""
    suffix = suffix_of(source.name)
    if not source.head:
        return "text"
    if suffix in _OFFICE + _CODE or source.head.startswith(b"%PDF-"):
        return "unsupported"
    for kind, signature in _SIGNATURES.items():
        if re.match(signature, source.head):
            return kind
    opening = source.opening
    if not opening:
        return "json_lines" if suffix in _JSON_LINES else "text"
    root = _ROOT_ELEMENT.match(opening)
    if root and (markup := _BY_ROOT.get(root[1].rpartition(":")[2].lower())):
        # The error page that a failed download left as `dump.json` is no article.
        failed = markup == "html" and suffix in _DUMPS
        return "unsupported" if failed else markup
    if suffix in _BY_SUFFIX:
        return _BY_SUFFIX[suffix]
    if suffix in (*_JSON_LINES, ".json") or _JSON_START.match(opening):
        return "json_lines" if _is_json_lines(opening, suffix) else "json_document"
    return _by_look(opening, suffix, fields)


def _is_json_lines(opening: str, suffix: str) -> bool:
    lines = [line.rstrip() for line in opening.split("\n", 50) if line.strip()][:3]
    whole = [line[0] == "{" and line[-1] == "}" and "\r" not in line for line in lines]
    if whole[1:] == [True, True] or (whole[0] and len(lines) > 1):
        return True
    laid_out = lines[0] in ("{", "[") or "\r" in lines[0] or re.match(r"\[\s*\{", opening)
    return suffix in _JSON_LINES and not laid_out


def _by_look(opening: str, suffix: str, fields: Fields) -> str:
    if _HTML_START.match(opening):
        return "html"
    if suffix in _XML or opening.startswith("<?xml"):
        return "unsupported"
    sample = opening[:4096]
    if (
        len(_CONTROLS.findall(sample)) > 2 + len(sample) / 50
        or sample.count("\0") > len(sample) / 3
    ):
        return "unsupported"
    names = [name.strip('"') for name in re.split("[,;\t|]", opening.splitlines()[0])]
    is_header = len(names) > 1 and all(
        re.fullmatch(r"(?:[\w.:-]+(?: [\w.:-]+){0,2})?", name) for name in names
    )
    return "table" if is_header and any(map(fields.is_text, names)) else "text"
