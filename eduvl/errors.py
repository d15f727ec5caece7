"""Failures that are reported to the user as a message, without a traceback."""


class EduvlError(Exception):
    """The work failed (exit status 1)."""


class UsageError(EduvlError, ValueError):
    """Wrong usage or settings (exit status 2)."""
