"""What zip and tar archives share. A member is read in place and named `archive/member`."""

import os
from collections import Counter

from eduvl.corpus.entries import Entry
from eduvl.corpus.records import EmptyFile


class MemberNames:
    """An archive may hold one name twice, but ids that are made from it must differ."""

    def __init__(self, archive: str) -> None:
        self._archive = archive
        self._counts: Counter[int] = Counter()

    def add(self, member: str) -> str:
        member = os.fsencode(member.removeprefix("./")).decode("utf-8", "backslashreplace")
        key = hash(member)
        self._counts[key] += 1
        copy = f"({self._counts[key]})/" if self._counts[key] > 1 else ""
        return f"{self._archive}/{copy}{member}"


def unread(name: str, reason: str) -> Entry:
    return Entry(1, EmptyFile(name, reason), 0, file=name)
