"""`--explain`: an article with its units, their scores, and what was kept."""

import textwrap
from typing import TYPE_CHECKING

from rich.console import Console
from rich.text import Text

from eduvl.cli.terminal import printable

if TYPE_CHECKING:
    from eduvl.summarizer import Outcome

_KEPT = "bold green"


def explain(outcome: "Outcome") -> None:
    """One unit a line. Signs say what the colours do, so the view survives a pipe."""
    console = Console(soft_wrap=True, highlight=False)
    document, summary = outcome.document, outcome.summary
    if document is not None:
        console.print(Text(f"+ kept, ¶ starts a sentence; one {outcome.unit} a line", "dim"))
        sentence_starts = {start for start, _ in document.sentences}
        kept = set(outcome.selected)
        for index, (start, end) in enumerate(document.spans(outcome.unit)):
            score = None if outcome.scores is None else float(outcome.scores[index])
            margin = _margin(index in kept, score, start in sentence_starts)
            words = printable(" ".join(document.text[start:end].split()))
            for line in textwrap.wrap(words, max(20, console.width - len(margin))):
                console.print(margin + Text(line, _KEPT if index in kept else ""))
                margin = Text(" " * len(margin))
    console.print(Text(f"\nSummary ({summary.status})", "bold"))
    console.print(Text(printable(summary.summary), _KEPT))


def _margin(kept: bool, score: float | None, starts_sentence: bool) -> Text:
    heat = "dim" if score is None or score < 0.2 else "yellow" if score < 0.5 else "bold red"
    return Text.assemble(
        ("+ " if kept else "  ", _KEPT),
        ("    " if score is None else f"{score:.2f}", heat),
        (" ¶ " if starts_sentence else "   ", "dim"),
    )
