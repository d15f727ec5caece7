"""Bar and line charts, as PNG."""

import io
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np


class Panel(NamedTuple):
    title: str
    x_label: str
    y_label: str
    ticks: Sequence[str]
    series: Mapping[str, Sequence[float | None]]  # one value per tick
    lines: bool = False


def draw(panels: Sequence[Panel]) -> bytes:
    """The panels side by side, over one legend."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    # Names come from the user, and a dollar sign in one is not mathematics.
    with rc_context({"text.parse_math": False}):
        width = sum(max(4.2, 0.55 * len(panel.ticks)) for panel in panels)
        figure = Figure(figsize=(width + 2.5, 3.8), layout="constrained")
        legend = {}
        for axes, panel in zip(
            figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True
        ):
            positions = np.arange(len(panel.ticks))
            bar = 0.8 / max(len(panel.series), 1)
            for index, (name, values) in enumerate(panel.series.items()):
                heights = np.array(values, dtype=float)
                if panel.lines:
                    (legend[name],) = axes.plot(positions, heights, marker="o")
                else:
                    legend[name] = axes.bar(positions - 0.4 + bar * (index + 0.5), heights, bar)
            axes.set(title=panel.title, xlabel=panel.x_label, ylabel=panel.y_label)
            axes.set_xticks(positions, panel.ticks)
            axes.spines[["top", "right"]].set_visible(False)
        figure.legend(legend.values(), legend.keys(), loc="outside right upper", frameon=False)
        image = io.BytesIO()
        figure.savefig(image, format="png", dpi=120)
    return image.getvalue()
