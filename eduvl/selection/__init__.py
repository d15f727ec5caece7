"""Asks a scorer, builds candidates under blocking, budgets and links, and writes the text."""

from eduvl.selection.menu import Budget
from eduvl.selection.selector import Extract, lead, leading_extract, select

__all__ = ["Budget", "Extract", "lead", "leading_extract", "select"]
