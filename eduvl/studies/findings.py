"""What a study hands back, and how it is written to a folder."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from eduvl import storage
from eduvl.studies.plots import Panel, draw

FORMAT_VERSION = 1


class Table(NamedTuple):
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]

    def __str__(self) -> str:
        """Plain text that is never folded or cut to fit a terminal. Numbers align right."""
        lines = [list(self.columns), *([_cell(value) for value in row] for row in self.rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        body = [
            "  ".join([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])])
            for line in lines
        ]
        return "\n".join([self.title, body[0], "-" * len(body[0]), *body[1:]])


@dataclass
class Findings:
    name: str
    data: dict[str, Any]
    tables: list[Table]
    plots: dict[str, list[Panel]] = field(default_factory=dict)  # by file name, without .png
    files: dict[str, bytes] = field(default_factory=dict)
    stale: Sequence[str] = ()  # files of an earlier run that must not stay beside these
    failure: str | None = None  # why the command fails, once the findings are shown

    def to_json(self) -> str:
        return json.dumps({"format_version": FORMAT_VERSION, **self.data}, allow_nan=False)

    def to_text(self) -> str:
        counts = ", ".join(
            f"{name.replace('_', ' ')} {count:,}" for name, count in self.data["counts"].items()
        )
        notes = f"counts: {counts}\nsignature: {self.data['signature']}"
        return "\n\n".join([*map(str, self.tables), notes])

    def write(self, folder: str) -> None:
        """The JSON file is written last, so its presence means that the rest is there."""
        plots = {f"{name}.png": draw(panels) for name, panels in self.plots.items()}
        files = {**self.files, **plots, f"{self.name}.json": self.to_json().encode() + b"\n"}
        for name in set(self.stale) - files.keys():
            storage.delete(storage.join(folder, name))
        for name, content in files.items():
            storage.write_bytes(storage.join(folder, name), content)


def json_lines(rows: Iterable[Mapping[str, Any]]) -> bytes:
    return b"".join(json.dumps(row).encode() + b"\n" for row in rows)


def mean(values: Iterable[float]) -> float | None:
    numbers = list(values)
    return sum(numbers) / len(numbers) if numbers else None


def shares(values: Iterable[int], least: int, most: int) -> dict[str, float]:
    """The percentage of the values at each number; the last holds all that are larger too."""
    counts = Counter(min(value, most) for value in values)
    return {
        f"{number}{'+' * (number == most)}": 100 * counts[number] / max(counts.total(), 1)
        for number in range(least, most + 1)
    }


def _cell(value: object) -> str:
    if value is None:
        return "-"
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:.2f}" if isinstance(value, float) else str(value)
