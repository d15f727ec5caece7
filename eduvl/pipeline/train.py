"""A training job from corpus files to a model folder, from wherever an earlier attempt left it."""

import logging
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Protocol

from eduvl import storage
from eduvl.corpus import Fields
from eduvl.discourse import segmenter_hash
from eduvl.errors import UsageError
from eduvl.model.trainable import Model
from eduvl.pipeline.claim import Claim
from eduvl.pipeline.corpora import Corpus
from eduvl.pipeline.job import run_job
from eduvl.pipeline.prepare import prepare_job
from eduvl.pipeline.run_record import resumable, start_afresh
from eduvl.pipeline.runner import LocalRunner, Runner
from eduvl.pipeline.stage import Job
from eduvl.report.totals import Totals
from eduvl.runtime.device import resolve_device
from eduvl.runtime.folder import CONFIG
from eduvl.training import data
from eduvl.training.checkpoints import SUBFOLDER, Checkpoints
from eduvl.training.folder import RunFolder
from eduvl.training.plan import Plan
from eduvl.training.prepared import Labelling, labelling_of
from eduvl.training.recipe import Execution, Recipe
from eduvl.training.request import Request
from eduvl.training.results import Results, model_card
from eduvl.training.stepper import set_weights

log = logging.getLogger(__name__)

SMALL_CORPUS_BYTES = 200_000
"""Such a corpus is prepared in this process sooner than workers could start."""


@dataclass(frozen=True)
class TrainingJob:
    train: tuple[str, ...]
    out: str
    validation: tuple[str, ...] = ()
    request: Request = field(default_factory=Request)
    fields: Fields = field(default_factory=Fields)
    overwrite: bool = False


class Trainer(Protocol):
    """Where the loop runs. `eduvl.cluster.train` has the trainer for Ray."""

    def reserve(self, recipe: Recipe) -> AbstractContextManager[Runner]:
        """Check and hold what `train` needs. Yields the runner that prepares corpora."""

    def train(self, plan: Plan, folder: RunFolder) -> None:
        """Run the loop to its end. The result is the folder's last checkpoint."""


@dataclass(frozen=True)
class LocalTrainer:
    execution: Execution = field(default_factory=Execution)

    @contextmanager
    def reserve(self, recipe: Recipe) -> Iterator[Runner]:
        yield LocalRunner(resolve_device(self.execution.device))

    def train(self, plan: Plan, folder: RunFolder) -> None:
        plan.train(plan.shards_in_memory(), self.execution, folder)


def run_training(job: TrainingJob, trainer: Trainer) -> tuple[Results, list[Totals]]:
    """Also gives the account of each corpus that had to be prepared."""
    request, folder = job.request, RunFolder(job.out)
    if storage.stat(folder.location):
        raise UsageError(f"--out must be a folder, but {folder.location} is a file")
    if request.start and storage.absolute(request.start) == folder.location:
        raise UsageError("--out is the folder that --from names; choose another for the new model")
    corpora = _corpora(job, folder)
    settings = request.settings() | {"segmenter": segmenter_hash()}
    settings |= {f"{name}_field": value for name, value in asdict(job.fields).items()}
    settings |= {f"{role} data": corpus.identity for role, corpus in corpora.items()}
    record = resumable(folder, settings, job.overwrite)
    if record and record.results:
        log.info("This run had already finished.")
        return record.results, []

    first = request.first_model()
    shards = {role: corpus.prepared_shards() for role, corpus in corpora.items()}
    labelling = _labelling(request, first, shards["train"])
    jobs = {
        role: prepare_job(
            corpus.inputs,
            folder.at(f"data/{role}"),
            corpus.fields(job.fields, request.defaults.reference_field),
            labelling,
            overwrite=record is None,
        )
        for role, corpus in corpora.items()
        if shards[role] is None
    }
    claim = Claim(folder.at(f"{SUBFOLDER}/claim.json"))
    with trainer.reserve(request.recipe) as runner, claim:
        # Again, now that no other job can change the folder.
        record = resumable(folder, settings, job.overwrite) or start_afresh(folder, settings)
        totals = []
        for role, preparation in jobs.items():
            small = corpora[role].size < SMALL_CORPUS_BYTES
            totals.append(run_job(preparation, LocalRunner("cpu") if small else runner))
            shards[role] = _prepared(role, preparation, totals[-1])
        split = data.split(shards["train"] or (), shards.get("validation") or (), request.recipe)
        plan = _plan(request, first, split, labelling)
        trainer.train(plan, folder)
        claim.check()
        record.results = _export(plan, folder, record.settings["start"])
        record.write(folder)
    return record.results, totals


def _corpora(job: TrainingJob, folder: RunFolder) -> dict[str, Corpus]:
    train, validation = Corpus.find(job.train, folder.location).splits()
    if job.validation:
        validation = Corpus.find(job.validation, folder.location)
    return {"train": train} | ({"validation": validation} if validation else {})


def _labelling(request: Request, first: Model, prepared: list[str] | None) -> Labelling:
    """What the user and the preset leave open follows the corpus and the starting model."""
    made = labelling_of(prepared[0]) if prepared else Labelling()
    unit = request.unit or ("sentence" if made.unit == "sentence" else first.config.unit)
    kept_size = made.oracle_size if unit == made.unit else None
    return Labelling(unit, request.largest_oracle(unit) or kept_size)


def _prepared(role: str, job: Job, totals: Totals) -> list[str]:
    reasons = "".join(f"; {count:,} rejected: {why}" for why, count in totals.reasons.items())
    if not totals.written:
        raise UsageError(f"the {role} corpus has no article with a reference summary{reasons}")
    log.info("Prepared %s %s articles%s.", f"{totals.written:,}", role, reasons)
    shards = storage.walk(storage.join(job.out, job.stage.folder), "part-*.parquet")
    return [file.location for file in shards]


def _plan(request: Request, first: Model, split: data.Split, labelling: Labelling) -> Plan:
    given = request.k_range(labelling.unit)
    k_min, k_max = given or data.k_range(split.training, labelling, first.config.head)
    model = first.reconfigured(unit=labelling.unit, k_min=k_min, k_max=k_max)
    # The model to beat is the one that the user has, unless they asked for another kind of output.
    start = model if request.k or labelling.unit != first.config.unit else first
    articles = sum(split.sizes)
    log.info(
        "Training on %s articles for up to %s steps, with k from %d to %d. Validating on %s%s.",
        f"{articles:,}",
        f"{request.recipe.steps(articles):,}",
        k_min,
        k_max,
        f"{len(split.validation.documents):,}",
        " split off from them" if split.split_off else "",
    )
    if split.overlap:
        log.info("Removed %d training articles that are validation articles too.", split.overlap)
    return Plan(model, start if request.source else None, split, labelling, request.recipe)


def _export(plan: Plan, folder: RunFolder, start: str | None) -> Results:
    checkpoints = Checkpoints(folder)
    progress = checkpoints.progress()
    if progress.best_step:
        set_weights(plan.model.network, checkpoints.read(progress.best_step, "weights"))
    model = plan.model if progress.best_step or not plan.start else plan.start
    results = Results.of(plan, progress)
    with tempfile.TemporaryDirectory() as scratch:
        model.save(Path(scratch), model_card(plan, results, start), int8=plan.recipe.int8)
        # The config goes last: without it, the folder is not taken for a model.
        for file in sorted(Path(scratch).iterdir(), key=lambda file: file.name == CONFIG):
            storage.upload_file(file, folder.at(file.name))
    return results
