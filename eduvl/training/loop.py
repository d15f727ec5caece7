"""The training loop: the same in one process and on each worker of a cluster."""

import logging
from collections.abc import Sequence

from eduvl.model.examples import Example
from eduvl.model.trainable import Model
from eduvl.runtime.device import resolve_device
from eduvl.training.checkpoints import Checkpoints, Progress
from eduvl.training.feed import Feed, Shards
from eduvl.training.folder import RunFolder
from eduvl.training.monitor import Diverged, Monitor
from eduvl.training.recipe import Execution, Recipe
from eduvl.training.stepper import Stepper, copy_weights, set_weights
from eduvl.training.team import Team
from eduvl.training.validation import Goal, Validation
from eduvl.training.zero import ZeroStepper

log = logging.getLogger(__name__)


def train(
    model: Model,
    examples: Sequence[Example] | Shards,
    validation: Validation,
    recipe: Recipe,
    execution: Execution = Execution(),  # noqa: B008 (it is immutable)
    folder: RunFolder | None = None,
    start: Model | None = None,
) -> Progress:
    """Train `model`, and leave it with the weights of its best validation.

    With a `folder`, checkpoints and TensorBoard events go there, and training resumes from the
    checkpoint that it holds. `start` is the model to beat, and may share weights with `model`.
    If no step beats it, `best_step` is 0 and the weights are the first ones.
    """
    team = Team.current(resolve_device(execution.device))
    shards = examples if isinstance(examples, Shards) else Shards.of(examples)
    articles = sum(shards.sizes)
    steps, interval = recipe.steps(articles), recipe.validation_interval(articles)
    network = model.network.to(team.device).eval()
    feed = Feed(shards, model, recipe, execution, team)

    goal = Goal.for_model(model.config)
    checkpoints = Checkpoints(folder) if folder else None
    progress = checkpoints.progress() if checkpoints else Progress()
    best = copy_weights(network)
    if checkpoints and team.leads:
        checkpoints.sweep()
    if checkpoints and progress.step:
        set_weights(network, checkpoints.read(progress.step, "weights"))
        best = checkpoints.read(progress.best_step, "weights") if progress.best_step else best
    if execution.zero_stage is None and team.size == 1:
        stepper = Stepper(network, recipe, team)
    else:
        stepper = ZeroStepper(network, recipe, team, execution.zero_stage or 0, feed.passes)
    if checkpoints and progress.step:
        moments = checkpoints.read(progress.step, "moments")
        stepper.restore(moments, progress.step, next(feed.batches(progress.step)))
        del moments
        if team.leads:
            log.info("Resuming from the checkpoint of step %d.", progress.step)

    with Monitor(folder, team, progress.step, steps) as monitor:
        if start and not progress.step:
            start.network.to(team.device).eval()
            progress.start_scores = validation.score(start, recipe.style, team).tolist()
            progress.record(progress.start_scores, goal)
            monitor.validated(0, progress.validations[0], best=True)

        batches = feed.batches(progress.step)
        while progress.step < steps and progress.stale < recipe.patience:
            step = progress.step = progress.step + 1
            rate_factor = recipe.rate_factor(step, steps)
            monitor.add(step, rate_factor, stepper.step(next(batches), rate_factor))

            validates = step % interval == 0 or step == steps
            if not validates and step % (execution.checkpoint_every or interval):
                continue
            monitor.read()
            stepper.publish()
            weights = copy_weights(network)
            if not all(weight.isfinite().all() for weight in weights.values()):
                raise Diverged("the weights are", step)
            if validates:
                if progress.record(validation.score(model, recipe.style, team).tolist(), goal):
                    best = weights
                monitor.validated(step, progress.validations[step], best is weights)
            if checkpoints:
                moments = stepper.moments()
                if team.leads:
                    monitor.upload()
                    checkpoints.save(progress, weights, moments)
                del moments

    set_weights(network.eval(), best)
    return progress
