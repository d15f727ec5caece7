"""`eduvl train --local`, as a user meets it."""

import json
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import eduvl as api
from eduvl import sample
from eduvl.discourse import segmenter_hash
from eduvl.pipeline.corpora import Corpus
from eduvl.training.presets import BART, PRESETS, ROBERTA
from eduvl.training.request import Request

QUICK = ("--local", "--device", "cpu", "--batch-size", 4)


def snapshot(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def config_of(folder):
    return json.loads((folder / "config.json").read_text())


@pytest.fixture
def tune(eduvl, tiny_model, tmp_path):
    def run(*options, train=sample.TRAIN, steps=2):
        paths = "--train", train, "--from", tiny_model, "--out", tmp_path / "out"
        return eduvl("train", *paths, "--max-steps", steps, *QUICK, *options)

    return run


def test_two_columns_give_a_model_and_a_table(tune, articles, tmp_path):
    table = tmp_path / "two.parquet"
    columns = {"Body": "text", "gist": "summary"}
    pq.write_table(pa.table({to: [a[at] for a in articles] for to, at in columns.items()}), table)
    ran = tune("--reference-field", "gist", "--head-rate", 0.003, "--int8", train=table, steps=30)
    assert ran.status == 0
    rows = {row.split("|")[1].strip(): row.split("|") for row in ran.out.splitlines()[2:5]}
    assert list(rows) == ["new model", "starting model", "Lead-3"]
    assert float(rows["new model"][3]) > float(rows["starting model"][3])

    card = (tmp_path / "out/README.md").read_text()
    assert ran.out.strip() in card
    assert str(tmp_path) not in card
    (summary,) = api.load(tmp_path / "out", device="cpu").summarize([articles[0]["text"]])
    assert summary.summary
    assert summary.model.startswith("tiny-tuned@")


def test_it_says_so_when_no_step_beats_the_starting_model(tune, tiny_model, tmp_path):
    ran = tune("--encoder-rate", 0, "--head-rate", 0, "--k", "2,5")
    assert "none beat the starting model" in ran.out
    with open(f"{tiny_model}/model.safetensors", "rb") as first:  # noqa: PTH123
        assert (tmp_path / "out/model.safetensors").read_bytes() == first.read()


def test_a_folder_is_tied_to_its_settings_and_data(tune, write_corpus, articles, tmp_path):
    corpus, out = write_corpus(tmp_path / "in.jsonl", articles), tmp_path / "out"
    first = tune(train=corpus)
    (out / "notes.txt").write_text("mine")
    before = snapshot(out)
    assert tune("--zero-stage", 2, train=corpus).out == first.out

    refused = tune("--seed", 1, train=corpus)
    assert refused.status == 2
    assert "seed was 0 and is now 1" in refused.err
    write_corpus(corpus, articles[:12])
    assert "train data was" in tune(train=corpus).err
    assert snapshot(out) == before

    ran = tune("--overwrite", "--json", train=corpus, steps=1)
    assert json.loads(ran.out)["training_articles"] == 11
    assert (out / "notes.txt").read_text() == "mine"
    assert len(list(out.glob("tensorboard/*"))) == 1
    assert not list(out.glob("checkpoints/step-0000002*"))


def test_a_run_of_an_earlier_release_resumes(eduvl, earlier_fast, tmp_path):
    command = "train", "--out", tmp_path, "--max-steps", 1, *QUICK
    first = eduvl(*command)
    record = json.loads((tmp_path / "training.json").read_text()) | {"results": None}
    record["settings"] |= {"start": earlier_fast, "segmenter": "0123456789ab"}
    (tmp_path / "training.json").write_text(json.dumps(record))
    job = tmp_path / "data/train/_job/job.json"
    job.write_text(job.read_text().replace(segmenter_hash(), "0123456789ab"))
    again = eduvl(*command)
    assert "Resuming from the checkpoint of step 1" in again.err
    assert again.out == first.out


def test_files_that_no_run_wrote_are_never_replaced(tune, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/README.md").write_text("mine")
    ran = tune("--overwrite")
    assert ran.status == 2
    assert "README.md is in the way" in ran.err
    assert list(snapshot(tmp_path / "out").values()) == [b"mine"]


def test_a_run_that_diverges_exports_nothing_and_can_be_corrected(tune, tmp_path):
    ran = tune("--head-rate", 1e30, steps=4)
    assert ran.status == 1
    assert "not finite" in ran.err
    assert not (tmp_path / "out/model.safetensors").exists()
    assert tune().status == 0


def test_prepared_data_trains_as_its_corpus_does(eduvl, tune, curve, tmp_path):
    tune()
    direct = curve(tmp_path / "out")
    eduvl("prepare", sample.TRAIN, "--out", tmp_path / "ready", "--local")
    for location in ("ready", "ready/prepared", "ready/prepared/*.parquet"):
        ran = tune("--overwrite", train=tmp_path / location)
        assert "Prepared" not in ran.err
        assert curve(tmp_path / "out") == direct
    (tmp_path / "ready/_SUCCESS").unlink()
    assert "not fully prepared" in tune("--overwrite", train=tmp_path / "ready").err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--encoder", "roberta-base"), "without --from"),
        (("--preset", "cnn"), "cnndm, xsum"),
        (("--k", "7,3"), "MIN <= MAX"),
        (("--epochs", 1), "not both"),
        (("--workers", 2), "--local is one process"),
        (("--validation", "nowhere.jsonl"), "no input"),
    ],
)
def test_wrong_usage_is_refused_before_anything_is_written(tune, tmp_path, options, message):
    ran = tune(*options)
    assert ran.status == 2
    assert message in ran.err
    assert not (tmp_path / "out").exists()


PUBLISHED = {
    "cnndm": ({"article": "text", "highlights": "summary", "id": "id"}, (6, 10), 4),
    "xsum": ({"document": "text", "summary": "summary", "id": "id"}, (3, 7), 4),
    "reddit": ({"documents": "text", "tldr": "summary", "title": "id"}, (4, 8), 2),
    "wikihow": ({"text": "text", "headline": "summary", "title": "id"}, (6, 10), 4),
    "multi-news": ({"document": "text", "summary": "summary"}, (27, 31), 4),
}


@pytest.mark.parametrize("preset", PUBLISHED)
def test_a_preset_reads_its_data_set_as_published_and_never_its_test_split(
    eduvl, tiny_encoder, articles, tmp_path, preset
):
    columns, k, layers = PUBLISHED[preset]
    (folder := tmp_path / "data").mkdir()
    (folder / "README.md").write_text("# A data set")
    for split, rows in (("train", articles[:6]), ("validation", articles[6:8]), ("test", articles)):
        table = pa.table({to: [row[at] for row in rows] for to, at in columns.items()})
        pq.write_table(table, folder / f"{split}-00000-of-00001.parquet")
    model = "--preset", preset, "--encoder", tiny_encoder, "--out", tmp_path / "out"
    ran = eduvl("train", "--train", folder, *model, "--max-steps", 1, "--json", *QUICK)
    results, config = json.loads(ran.out), config_of(tmp_path / "out")
    assert (results["training_articles"], results["validation_articles"]) == (6, 2)
    assert (config["k_min"], config["k_max"], config["document_layers"]) == (*k, layers)
    assert (config["head"], config["window"]) == ("markers", 768)
    assert list(results["scores"]) == ["new model", "Lead-3"]


@pytest.mark.parametrize(
    ("options", "unit", "fixed"),
    [(("--unit", "sentence"), "sentence", False), (("--k", 8), "edu", True)],
)
def test_the_papers_ablations(eduvl, tiny_encoder, tmp_path, options, unit, fixed):
    model = "--preset", "cnndm", "--encoder", tiny_encoder, "--out", tmp_path
    assert eduvl("train", *model, "--max-steps", 1, *QUICK, *options).status == 0
    config = config_of(tmp_path)
    assert config["unit"] == unit
    assert config["k_min"] == config["k_max"] == 8 if fixed else config["k_min"] <= 5


def test_articles_about_trains_and_tests_are_not_a_data_set(tmp_path):
    for name in ("train-crash", "test-match", "election", "floods", "budget"):
        (tmp_path / f"{name}.story").write_text("Words.")
    training, validation = Corpus.find([str(tmp_path)], "out").splits()
    assert (len(training.files), validation) == (5, None)


def test_only_three_options_change_the_default_of_fine_tuning_fast():
    assert Request(unit="sentence", k=(2, 3), recipe_changes={"epochs": 1}).source == "fast"
    assert Request(start="accurate", preset="xsum").source == "accurate"
    assert Request(encoder=ROBERTA).source is Request(preset="fast").source is None
    assert PRESETS["xsum"].document_layers == {BART: 6}
    assert Request(preset="xsum", recipe_changes={"epochs": 2}).recipe.steps(10) == 4


def test_with_no_data_it_fine_tunes_fast_through_deepspeed_and_never_imports_ray(tmp_path):
    script = (
        "import sys; sys.modules['ray'] = None; from eduvl.cli.app import main; main(sys.argv[1:])"
    )
    options = "--zero-stage", 2, "--max-steps", 1, "--json", *QUICK
    command = [sys.executable, "-c", script, "train", *map(str, options)]
    ran = subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE, check=True)
    assert json.loads(ran.stdout)["steps"] == 1
    assert config_of(tmp_path / "runs/train-sample")["name"] == "fast-tuned"
