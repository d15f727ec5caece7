"""What is asked of a summarizer and what it answers. Light enough for any process to import."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from eduvl.errors import UsageError

Style = Literal["readable", "raw"]
Status = Literal["ok", "fallback", "no_fit", "rejected"]


@dataclass(frozen=True)
class SummaryOptions:
    style: Style = "readable"
    unit: Literal["edu", "sentence"] | None = None  # None: the unit that the model was trained on
    max_chars: tuple[int, ...] = ()
    max_words: int | None = None

    def __post_init__(self) -> None:
        if self.style not in ("readable", "raw"):
            raise UsageError(f"style must be 'readable' or 'raw', not {self.style!r}")
        if self.unit not in ("edu", "sentence", None):
            raise UsageError(f"unit must be 'edu' or 'sentence', not {self.unit!r}")
        words = () if self.max_words is None else (self.max_words,)
        for budget in (*self.max_chars, *words):
            if isinstance(budget, bool) or not isinstance(budget, int) or budget < 1:
                raise UsageError(f"a budget must be a whole number above 0, not {budget!r}")
        object.__setattr__(self, "max_chars", tuple(sorted(set(self.max_chars))))


@dataclass(frozen=True)
class BudgetSummary:
    max_chars: int
    summary: str
    spans: list[tuple[int, int]]


@dataclass(frozen=True)
class Summary:
    """`spans` are `[start, end)` code-point offsets into the article's text, in order."""

    id: str
    summary: str
    spans: list[tuple[int, int]]
    status: Status
    model: str
    by_budget: list[BudgetSummary] | None = None
    reason: str | None = None

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}
