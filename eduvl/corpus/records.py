"""What reading gives."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from eduvl.document import Article, Segmented, Span

_OVERHEAD = 500  # what a record costs apart from its text


@dataclass(frozen=True)
class Record:
    id: str
    text: str
    reference: str | None = None  # None without such a field; "" if it is empty or null
    keep: dict[str, Any] = field(default_factory=dict)  # every name asked for; None if absent
    extracted: bool = False  # the text is not in the input as it stands, so results must carry it
    file: str = ""
    position: int = 1  # from 1: the line in JSON Lines and CSV, otherwise the record's number
    sentences: list[Span] | None = None
    edus: list[Span] | None = None

    @property
    def article(self) -> Article:
        if self.sentences is None and self.edus is None:
            return self.text
        return Segmented(self.text, self.sentences, self.edus)

    @property
    def size(self) -> int:
        """The measure of work, in plans and shards alike."""
        values = (self.text, self.reference, *self.keep.values())
        return _OVERHEAD + sum(len(value) for value in values if isinstance(value, str | bytes))


@dataclass(frozen=True)
class Reject:
    """`reason` is a cause that can be counted, then perhaps a colon and the particulars."""

    file: str
    position: int
    reason: str
    id: str = ""
    size: ClassVar = _OVERHEAD


@dataclass(frozen=True)
class EmptyFile:
    """A file, or a member of an archive, that gave neither a record nor a reject."""

    file: str
    reason: str
    size: ClassVar = 0
