"""`python -m eduvl.training.segmenter`: trains a segmenter, or scores one, on GUM."""

import json
import logging
from itertools import islice
from pathlib import Path
from typing import Annotated

import torch
import typer

from eduvl.corpus import Fields, Record, read
from eduvl.discourse import rejection_reason
from eduvl.discourse.segmenter import BUNDLED, load_segmenter
from eduvl.runtime.device import resolve_device
from eduvl.training.segmenter.build import SegmenterRecipe, build
from eduvl.training.segmenter.gum import read_split
from eduvl.training.segmenter.scores import score as scores_on

app = typer.Typer(add_completion=False, rich_markup_mode=None)

WORK = Path("runs/teachers")
Gum = Annotated[Path, typer.Argument(help="A copy of GUM, with dep/ and splits.md.")]


@app.command()
def train(
    gum: Gum,
    news: Annotated[list[str], typer.Argument(help="Articles for the teacher to label.")],
    out: Annotated[Path, typer.Option()],
    work: Annotated[Path, typer.Option(help="Keeps the teacher and its labels.")] = WORK,
    articles: Annotated[int, typer.Option(help="How many to take from each input.")] = 1_500,
    teacher: str = SegmenterRecipe.teacher,
    teacher_layers: int = SegmenterRecipe.teacher_layers,
    teacher_epochs: int = SegmenterRecipe.teacher_epochs,
    teacher_rate: float = SegmenterRecipe.teacher_rate,
    start: Annotated[Path | None, typer.Option(help="A segmenter to go on from.")] = None,
    steps: int = SegmenterRecipe.steps,
    rate: float = SegmenterRecipe.rate,
    windows: int = SegmenterRecipe.windows,
    device: str = "auto",
) -> None:
    """Train a teacher on GUM, and distil it over news."""
    texts = [
        record.text
        for location in news
        for record in islice(read([location], Fields()), articles)
        if isinstance(record, Record) and not rejection_reason(record.text)
    ]
    recipe = SegmenterRecipe(
        teacher, teacher_layers, teacher_epochs, teacher_rate, start, steps, rate, windows
    )
    build(gum, texts, recipe, torch.device(resolve_device(device)), work, out)
    score(gum, out)


@app.command()
def score(gum: Gum, folder: Path = BUNDLED) -> None:
    """Print a segmenter's scores on GUM dev."""
    print(json.dumps(scores_on(load_segmenter(folder=folder), read_split(gum, "dev")), indent=2))


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("eduvl").setLevel(logging.INFO)
    app()
