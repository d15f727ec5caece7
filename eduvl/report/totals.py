"""What any job knows of its own work, whatever its stage."""

from collections import Counter
from dataclasses import dataclass, field

from eduvl.corpus import EmptyFile


@dataclass
class Totals:
    read: int = 0
    written: int = 0
    rejected: int = 0
    reasons: Counter[str] = field(default_factory=Counter)
    files: int = 0
    files_without_records: list[EmptyFile] = field(default_factory=list)
    shards: int = 0
    seconds: dict[str, float] = field(default_factory=dict)  # by step, summed over workers
    wall_seconds: float = 0.0  # summed over attempts
    attempts: int = 0

    @property
    def counts(self) -> dict[str, int]:
        return {"read": self.read, "written": self.written, "rejected": self.rejected}

    def exceeds(self, max_reject_rate: float) -> bool:
        return self.read > 0 and self.rejected / self.read > max_reject_rate

    def alerts(self, max_reject_rate: float) -> list[str]:
        alerts = []
        if self.read == 0:
            alerts.append("The input held no records.")
        if self.exceeds(max_reject_rate):
            share, [(reason, _)] = self.rejected / self.read, self.reasons.most_common(1)
            alerts.append(
                f"{share:.1%} of the records were rejected, most often for '{reason}'; "
                f"the limit is {max_reject_rate:.1%}."
            )
        if empty := [file for file in self.files_without_records if file.reason != "hidden file"]:
            others = f" and {len(empty) - 1:,} more" if empty[1:] else ""
            why = "" if empty[0].reason == "no records" else f" ({empty[0].reason})"
            alerts.append(f"No records came from {empty[0].file}{why}{others}.")
        return alerts


def cause(reason: str) -> str:
    """A reject's reason without its particulars, for counting."""
    return reason.partition(":")[0][:100]
