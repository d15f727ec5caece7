"""Users' values in a form that every JSON and Parquet reader accepts."""

import base64
import datetime
import json
import math
import re
from typing import Any

_SURROGATE = re.compile("[\ud800-\udfff]")
# Legal in JSON, but terminals obey them or `str.splitlines` breaks at them.
_UNSAFE_IN_A_LINE = re.compile("[\x7f-\x9f\u2028\u2029]")


def encodable(value: Any) -> Any:
    """`value` with U+FFFD for each lone surrogate, which UTF-8 cannot hold. Offsets stay."""
    if isinstance(value, str):
        return value if value.isascii() else _SURROGATE.sub("\ufffd", value)
    if isinstance(value, dict):
        return {encodable(key): encodable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [encodable(item) for item in value]
    return value


def to_json(value: Any, indent: int | None = None) -> str:
    """Strict JSON; without `indent`, one line however lines are split."""
    text = json.dumps(_plain(value), ensure_ascii=False, indent=indent)
    return _UNSAFE_IN_A_LINE.sub(lambda match: f"\\u{ord(match[0]):04x}", encodable(text))


def to_text(value: Any) -> str:
    """Text as it is, and any other value as its JSON."""
    plain = _plain(value)
    return encodable(plain) if isinstance(plain, str) else to_json(plain)


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return str(value)
