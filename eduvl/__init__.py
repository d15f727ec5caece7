"""Summaries of news made of the article's own clauses.

>>> import eduvl
>>> eduvl.load("fast").summarize(["An article..."], max_chars=200)
"""

from typing import TYPE_CHECKING

from eduvl.errors import EduvlError, UsageError
from eduvl.summary import BudgetSummary, Summary

if TYPE_CHECKING:
    from os import PathLike

    from eduvl.summarizer import Summarizer

__all__ = ["BudgetSummary", "EduvlError", "Summary", "UsageError", "load"]


def load(
    model: "str | PathLike[str]" = "fast", device: str = "auto", threads: int | None = None
) -> "Summarizer":
    """Load `fast`, `accurate`, or the model folder at a path or `s3://` URI."""
    from eduvl.summarizer import Summarizer

    return Summarizer.load(str(model), device=device, threads=threads)
