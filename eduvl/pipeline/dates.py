"""Dated locations, such as `s3://news/{yesterday:%Y/%m/%d}/`."""

import os
import re
from datetime import UTC, date, datetime, timedelta

from eduvl.errors import UsageError

_PLACEHOLDER = re.compile(r"\{(today|yesterday)(?:-(\d{1,4}))?(?::([^{}]+))?\}")
# Read once, so that a command started at midnight gives all its locations the same day.
_STARTED = datetime.now(UTC).date()


def expand_dates(location: str) -> str:
    """Fill in `{today}` and `{yesterday}`, each with optional `-DAYS` and `:STRFTIME`."""

    def fill(match: re.Match[str]) -> str:
        name, days, layout = match.groups()
        back = int(days or 0) + (name == "yesterday")
        return (_today() - timedelta(days=back)).strftime(layout or "%Y-%m-%d")

    return _PLACEHOLDER.sub(fill, location)


def _today() -> date:
    given = os.environ.get("EDUVL_TODAY")
    try:
        return date.fromisoformat(given) if given else _STARTED
    except ValueError:
        raise UsageError(f"EDUVL_TODAY must be a date like 2026-03-31, not {given!r}") from None
