"""`eduvl train`."""

import json
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from eduvl.cli import options
from eduvl.cli.job import conclude
from eduvl.cli.prepare import OracleSize
from eduvl.cli.terminal import say
from eduvl.errors import UsageError

if TYPE_CHECKING:
    from eduvl.pipeline.train import Trainer
    from eduvl.training.recipe import Execution


def _number(help: str, least: int = 1) -> object:
    return Option(metavar="N", min=least, help=help)


def _corpus(help: str) -> object:
    return Option(metavar="INPUT", callback=options.all_dated, help=f"{help} May be repeated.")


def train(
    train: Annotated[
        list[str] | None, _corpus("A corpus, prepared or not. By default, the bundled sample.")
    ] = None,
    validation: Annotated[
        list[str] | None, _corpus("The same for validation. By default, a part of --train.")
    ] = None,
    out: Annotated[
        str | None,
        Option(metavar="DIR", callback=options.dated, help="The model's folder [runs/train]."),
    ] = None,
    start: Annotated[
        str | None,
        Option("--from", metavar="MODEL", callback=options.dated, help="What to fine-tune [fast]."),
    ] = None,
    preset: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Train a new model: cnndm, xsum, reddit, wikihow or multi-news as in the paper; "
            "fast or accurate as bundled.",
        ),
    ] = None,
    encoder: Annotated[
        str | None, Option(metavar="NAME", help="Train a new model on this Hugging Face encoder.")
    ] = None,
    name: Annotated[str | None, Option(metavar="TEXT", help="The new model's name.")] = None,
    unit: Annotated[
        Literal["edu", "sentence"] | None, Option(help="What the model learns to select.")
    ] = None,
    k: Annotated[
        str | None,
        Option(
            "--k", metavar="N|MIN,MAX", help="Units in a candidate. By default, as the oracles."
        ),
    ] = None,
    oracle_size: OracleSize = None,
    window: Annotated[int | None, _number("Tokens that a new model reads.")] = None,
    document_layers: Annotated[int | None, _number("Layers in a new document block.")] = None,
    epochs: Annotated[float | None, _number("Passes over the corpus.", 0)] = None,
    max_steps: Annotated[int | None, _number("Steps to run, in place of --epochs.")] = None,
    batch_size: Annotated[int | None, _number("Articles in a step, over all workers.")] = None,
    encoder_rate: Annotated[float | None, _number("The encoder's peak learning rate.", 0)] = None,
    head_rate: Annotated[float | None, _number("The other weights' peak rate.", 0)] = None,
    warmup: Annotated[float | None, _number("The share of steps that warm up.", 0)] = None,
    schedule: Annotated[
        Literal["linear", "constant"] | None, Option(help="The rate after the warm-up.")
    ] = None,
    dropout: Annotated[bool | None, Option("--dropout/--no-dropout", help="Use dropout.")] = None,
    precision: Annotated[
        Literal["auto", "fp32", "bf16"] | None, Option(help="auto is bf16 on a GPU that has it.")
    ] = None,
    validate_every: Annotated[int | None, _number("Steps between validations.")] = None,
    validation_size: Annotated[int | None, _number("The most articles to validate on.")] = None,
    style: Annotated[
        Literal["readable", "raw"] | None, Option(help="The style of the validated summaries.")
    ] = None,
    patience: Annotated[int | None, _number("Stop after N validations with no gain.")] = None,
    seed: Annotated[int | None, _number("Of the split, the order and a new head.", 0)] = None,
    int8: Annotated[
        bool | None, Option("--int8/--no-int8", help="Store the exported weights as int8.")
    ] = None,
    text_field: options.TextField = None,
    id_field: options.IdField = None,
    reference_field: options.ReferenceField = None,
    segmented: options.Segmented = False,
    local: options.Local = False,
    workers: options.Workers = None,
    device: options.Device = "auto",
    zero_stage: Annotated[
        int | None,
        Option(
            metavar="N",
            min=0,
            max=3,
            help="DeepSpeed's ZeRO stage. By default 1 on Ray, and no DeepSpeed with --local.",
        ),
    ] = None,
    micro_batch_size: Annotated[int | None, _number("Articles in one forward pass.")] = None,
    checkpoint_every: Annotated[int | None, _number("Steps between extra checkpoints.")] = None,
    overwrite: options.Overwrite = False,
    max_reject_rate: options.MaxRejectRate = options.MAX_REJECT_RATE,
    as_json: options.Json = False,
) -> None:
    """Train a model, or fine-tune `fast`. The same command resumes a run that was cut off."""
    given = {option: value for option, value in locals().items() if value is not None}

    from dataclasses import fields

    from eduvl import sample
    from eduvl.pipeline.train import TrainingJob, run_training
    from eduvl.training.recipe import Execution, Recipe
    from eduvl.training.request import Request

    changes = {each.name: given[each.name] for each in fields(Recipe) if each.name in given}
    if epochs is not None and max_steps is not None:
        raise UsageError("give --epochs or --max-steps, not both")
    request = Request(
        start, preset, encoder, name, unit, _k(k), oracle_size, window, document_layers, changes
    )
    if not train:
        say("No --train was given: using the bundled sample of made-up news.")
    job = TrainingJob(
        train=tuple(train or [str(sample.TRAIN)]),
        validation=tuple(validation or ([] if train else [str(sample.VALIDATION)])),
        out=out or ("runs/train" if train else "runs/train-sample"),
        request=request,
        fields=options.input_fields(text_field, id_field, reference_field, None, segmented),
        overwrite=overwrite,
    )
    execution = Execution(device, zero_stage, micro_batch_size, checkpoint_every)
    results, prepared = run_training(job, _trainer(execution, local, workers))
    text = f"{results.table()}\n\n{results.verdict()}"
    print(json.dumps(results.model_dump(mode="json")) if as_json else text)
    say(f"The model is in {job.out}")
    for totals in prepared:
        conclude(totals, max_reject_rate)


def _k(given: str | None) -> tuple[int, int] | None:
    if given is None:
        return None
    numbers = options.whole_numbers([given], "--k")
    if len(numbers) > 2:
        raise UsageError(f"--k is one number, or two like 6,10, not {given!r}")
    return numbers[0], numbers[-1]


def _trainer(execution: "Execution", local: bool, workers: int | None) -> "Trainer":
    if not local:
        from eduvl.cluster.train import RayTrainer

        return RayTrainer(execution, workers)
    if workers not in (None, 1):
        raise UsageError("--local is one process; leave it out to use --workers")
    from eduvl.pipeline.train import LocalTrainer

    return LocalTrainer(execution)
