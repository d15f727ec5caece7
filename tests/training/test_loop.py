import numpy as np
import pytest
import torch

from eduvl.discourse import load_segmenter
from eduvl.errors import EduvlError
from eduvl.metrics import greedy_oracle
from eduvl.model.config import ModelConfig
from eduvl.model.examples import make_example
from eduvl.training import feed
from eduvl.training.checkpoints import LATEST, Checkpoints, Progress
from eduvl.training.folder import RunFolder
from eduvl.training.loop import train
from eduvl.training.recipe import Execution, Recipe
from eduvl.training.stepper import copy_weights
from eduvl.training.validation import Goal, Validation

QUICK = {"batch_size": 3, "encoder_rate": 1e-3, "head_rate": 2e-3, "precision": "fp32"}
CPU = Execution("cpu")


@pytest.fixture(scope="module")
def corpus(articles):
    documents = load_segmenter().segment([each["text"] for each in articles[:6]])
    return Validation(documents, [each["summary"] for each in articles[:6]])


def examples_of(model, corpus):
    return [
        make_example(model.config, model.tokenizer, d, r, greedy_oracle(d.texts("edu"), r))
        for d, r in zip(*corpus, strict=True)
    ]


class Scripted:
    """A validation set whose R-2 is known in advance, and which notes the weights that it saw."""

    def __init__(self, *rouge2):
        self.rouge2, self.seen = iter(rouge2), []

    def score(self, model, style, team):
        self.seen.append(copy_weights(model.network))
        return np.array([[0.0, next(self.rouge2), 0.0]])


def assert_same(weights, others):
    torch.testing.assert_close(weights, others, rtol=0, atol=0)


@pytest.mark.parametrize("head", ["markers", "words"])
def test_a_few_articles_are_learned(new_model, corpus, curve, tmp_path, head):
    model = new_model(head=head)
    recipe = Recipe(max_steps=40, validate_every=40, **QUICK | {"head_rate": 5e-3})
    examples = examples_of(model, corpus)
    progress = train(model, examples, corpus, recipe, CPU, RunFolder(tmp_path), start=model)
    losses = list(curve(tmp_path).values())
    assert sum(losses[-4:]) < 0.8 * sum(losses[:4])
    assert progress.validations[40][1] > progress.validations[0][1]
    assert list(curve(tmp_path, "validation/rouge2")) == [0, 40]


@pytest.mark.parametrize(("head", "better"), [("markers", False), ("words", True)])
def test_only_the_papers_model_goes_by_rouge_2_alone(head, better):
    progress, goal = Progress(), Goal.for_model(ModelConfig(head=head))
    progress.record([[20.7, 3.1, 16.0]], goal)
    progress.step = 10
    assert progress.record([[22.8, 2.9, 16.9]], goal) == better


def test_it_stops_when_rouge_2_stalls_and_keeps_the_best_weights(new_model, corpus, tmp_path):
    model, validation = new_model(), Scripted(5, 7, 6, 7)
    recipe = Recipe(max_steps=50, validate_every=1, patience=2, **QUICK)
    progress = train(
        model, examples_of(model, corpus), validation, recipe, CPU, RunFolder(tmp_path)
    )
    assert (progress.step, progress.best_step) == (4, 2)
    assert_same(copy_weights(model.network), validation.seen[1])
    assert sorted(file.name for file in (tmp_path / "checkpoints").iterdir()) == [
        "latest.json",
        "step-0000002.weights.safetensors",
        "step-0000004.moments.safetensors",
        "step-0000004.weights.safetensors",
    ]


def test_the_first_weights_stay_if_no_step_beats_them(new_model, corpus):
    model, validation = new_model(), Scripted(9, 8, 9)
    recipe = Recipe(max_steps=2, validate_every=1, **QUICK)
    progress = train(model, examples_of(model, corpus), validation, recipe, CPU, start=model)
    assert progress.best_step == 0
    assert_same(copy_weights(model.network), validation.seen[0])


def test_encoder_and_head_have_rates_of_their_own(new_model, corpus):
    model = new_model()
    before = copy_weights(model.network)
    recipe = Recipe(max_steps=1, **QUICK | {"encoder_rate": 0})
    train(model, examples_of(model, corpus), Scripted(1), recipe, CPU)
    after = copy_weights(model.network)
    assert {name.split(".")[0] for name in after if not after[name].equal(before[name])} == {"head"}


@pytest.mark.parametrize("head", ["markers", "words"])
@pytest.mark.parametrize(("first", "then"), [(None, None), (1, 3), (3, 0), (0, 2)])
def test_a_cut_off_run_resumes_to_the_same_losses_at_any_zero_stage(
    new_model, corpus, curve, tmp_path, head, first, then
):
    recipe = Recipe(max_steps=6, validate_every=2, dropout=True, **QUICK)

    def run(name, validation, stage):
        model, folder = new_model(head=head), RunFolder(tmp_path / name)
        train(
            model, examples_of(model, corpus), validation, recipe, Execution("cpu", stage), folder
        )

    run("whole", Scripted(1, 2, 3), None)
    with pytest.raises(StopIteration):
        run("cut", Scripted(1), first)
    assert Checkpoints(RunFolder(tmp_path / "cut")).progress().step == 2
    run("cut", Scripted(2, 3), then)
    assert curve(tmp_path / "cut") == pytest.approx(curve(tmp_path / "whole"), rel=1e-4)


@pytest.mark.parametrize("stage", [None, 2])
def test_bf16_follows_fp32(new_model, corpus, curve, tmp_path, stage):
    for precision in ("fp32", "bf16"):
        model, recipe = new_model(), Recipe(max_steps=3, **QUICK | {"precision": precision})
        settings = recipe, Execution("cpu", stage), RunFolder(tmp_path / precision)
        train(model, examples_of(model, corpus), Scripted(1), *settings)
    assert curve(tmp_path / "bf16") != curve(tmp_path / "fp32")
    assert curve(tmp_path / "bf16") == pytest.approx(curve(tmp_path / "fp32"), rel=0.05)


def test_a_loss_that_is_not_finite_stops_it_before_any_checkpoint(new_model, corpus, tmp_path):
    model, recipe = new_model(head="words"), Recipe(max_steps=500, validate_every=500, **QUICK)
    examples = examples_of(model, corpus)
    examples[0].targets["labels"][0] = np.nan
    with pytest.raises(EduvlError, match=r"loss is not finite at step [12]\."):
        train(model, examples, Scripted(), recipe, CPU, RunFolder(tmp_path))
    assert not (tmp_path / LATEST).exists()


@pytest.mark.parametrize(("memory_share", "encoded"), [(0.5, 6), (0, 18)])
def test_frozen_states_are_computed_once_where_they_fit(
    new_model, corpus, monkeypatch, memory_share, encoded
):
    monkeypatch.setattr(feed, "STATE_MEMORY_SHARE", memory_share)
    model, batches = new_model(head="words", frozen=True), []
    model.network.encoder.register_forward_hook(lambda *call: batches.append(len(call[-1])))
    train(model, examples_of(model, corpus), Scripted(1), Recipe(epochs=3, **QUICK), CPU)
    assert sum(batches) == encoded


def test_a_damaged_checkpoint_is_named(new_model, corpus, tmp_path):
    model, folder = new_model(), RunFolder(tmp_path)
    arguments = examples_of(model, corpus), Scripted(1), Recipe(max_steps=1, **QUICK), CPU, folder
    train(model, *arguments)
    (tmp_path / "checkpoints/step-0000001.weights.safetensors").write_bytes(b"cut")
    with pytest.raises(EduvlError, match="safetensors is missing or damaged"):
        train(model, *arguments)
    (tmp_path / LATEST).write_text('{"format_version": 2}')
    with pytest.raises(EduvlError, match="another version"):
        train(model, *arguments)


def test_progress_is_read_while_a_running_job_saves_a_checkpoint(s3, before_opening):
    checkpoints = Checkpoints(RunFolder(f"{s3}/run"))
    checkpoints.save(Progress(step=4), {}, {})
    before_opening(LATEST, lambda: checkpoints.save(Progress(step=8), {}, {}))
    assert checkpoints.progress().step == 8
