"""How a run ended: its closing table and its model card."""

from typing import Any, NamedTuple

import numpy as np
from pydantic import BaseModel

from eduvl.metrics import paired_bootstrap
from eduvl.training.checkpoints import Progress
from eduvl.training.plan import Plan
from eduvl.training.validation import Goal

HEADINGS = ("R-1", "R-2", "R-L")
NEW, START, LEAD = "new model", "starting model", "Lead-3"


class Gain(NamedTuple):
    mean: float
    low: float
    high: float


class Results(BaseModel):
    """Scores are R-1, R-2 and R-L F1 on the validation articles."""

    training_articles: int
    validation_articles: int
    validation_split_off: bool
    overlap_removed: int
    k: tuple[int, int]
    style: str
    steps: int
    planned_steps: int
    best_step: int  # 0: no step beat the starting model
    scores: dict[str, list[float]]
    gains: dict[str, list[Gain]]  # of the new model over each other one, with 95% intervals
    validations: dict[int, list[float]]
    goal: Goal = Goal.ROUGE_2

    @classmethod
    def of(cls, plan: Plan, progress: Progress) -> "Results":
        articles, new = sum(plan.data.sizes), np.array(progress.best_scores)
        others = {START: np.array(progress.start_scores)} if progress.start_scores else {}
        others[LEAD] = plan.data.validation.score_lead()
        return cls(
            training_articles=articles,
            validation_articles=len(new),
            validation_split_off=plan.data.split_off,
            overlap_removed=plan.data.overlap,
            k=(plan.model.config.k_min, plan.model.config.k_max),
            style=plan.recipe.style,
            steps=progress.step,
            planned_steps=plan.recipe.steps(articles),
            best_step=progress.best_step,
            scores={name: each.mean(0).tolist() for name, each in ({NEW: new} | others).items()},
            gains={
                name: [Gain(*interval[:3]) for interval in paired_bootstrap(new, each)]
                for name, each in others.items()
            },
            validations=progress.validations,
            goal=Goal.for_model(plan.model.config),
        )

    def table(self) -> str:
        """Markdown that also reads well in a terminal."""
        rows = [["", *HEADINGS, "New model's R-1 gain (95%)", "R-2 gain (95%)"]]
        for name, scores in self.scores.items():
            gains = self.gains.get(name, [])[:2]
            margins = ["{:+.2f} ({:+.2f} to {:+.2f})".format(*gain) for gain in gains] or ["", ""]
            rows.append([name, *(f"{score:.2f}" for score in scores), *margins])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        rows.insert(1, ["-" * width for width in widths])
        return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)

    def verdict(self) -> str:
        scored = (
            f"F1 of {self.style} summaries of {self.validation_articles:,} validation articles."
        )
        ran = f"{self.steps:,} steps"
        if self.steps < self.planned_steps:
            ran += f" (of {self.planned_steps:,}: {self.goal} had stopped rising)"
        if self.best_step == 0:
            return (
                f"{scored} In {ran}, none beat the starting model's {self.goal}, so the new model "
                "has the starting model's weights and k range."
            )
        return (
            f"{scored} The model is that of step {self.best_step:,}, the best {self.goal} in "
            f"{ran}. These articles chose the step, so expect a little less on others."
        )


def model_card(plan: Plan, results: Results, start: str | None) -> str:
    """`start` is the name and hash of the model that was fine-tuned."""
    config = (plan.start if plan.start and not results.best_step else plan.model).config
    origin = f"Fine-tuned from {_code(start)}" if start else "Trained with a new head"
    held_out = "split off the corpus" if results.validation_split_off else "from a separate corpus"
    settings: dict[str, Any] = vars(plan.recipe) | {"oracle_size": plan.labelling.oracle_size}
    listed = "\n".join(f"| {name} | {value} |" for name, value in settings.items())
    return f"""# {_code(config.name)}

An extractive summarizer made by `eduvl train`. Use it with `eduvl summarize --model FOLDER`.

## Method

{origin}, on the encoder {_code(config.encoder)}{" (frozen)" if config.frozen else ""}. It scores
each {"EDU" if config.unit == "edu" else "sentence"} in a window of {config.window} tokens, and
chooses among the top k for k from {config.k_min} to {config.k_max}.

| Setting | Value |
|---|---|
{listed}

## Data

{results.training_articles:,} training articles, and {results.validation_articles:,} validation
articles {held_out}. Training articles removed for being in both: {results.overlap_removed:,}.

## Scores

{results.table()}

{results.verdict()}

## Terms and limits

The terms of the training data, the encoder and any starting model apply. The model was scored only
on these validation articles, and only by ROUGE, which does not measure whether a summary is true or
reads well. It is meant for English.
"""


def _code(name: str) -> str:
    """A user's words as Markdown code, which no renderer interprets."""
    return "`" + " ".join(name.replace("`", "'").split()) + "`"
