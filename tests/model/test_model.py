import json
import shutil

import numpy as np
import pytest
import torch
from tokenizers import Tokenizer
from transformers import AutoConfig, AutoModel, PreTrainedTokenizerFast

import eduvl
from eduvl import storage
from eduvl.discourse import load_segmenter
from eduvl.metrics import greedy_oracle
from eduvl.model.config import ModelConfig
from eduvl.model.examples import make_example, with_states
from eduvl.model.expected_rouge import _expected_matches
from eduvl.model.inputs import read
from eduvl.model.losses import Objective
from eduvl.model.network.edu_vl import EduVL
from eduvl.model.network.encoder import blank_encoder
from eduvl.model.trainable import Model
from eduvl.runtime.folder import BUNDLED, model_name
from eduvl.sample import TRAIN
from eduvl.summarizer import Summarizer
from eduvl.summary import SummaryOptions

RECORDS = [json.loads(line) for line in TRAIN.read_text().splitlines()[:4]]
SMALL = {
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 64,
}
ENCODERS = {
    "roberta": SMALL | {"max_position_embeddings": 66, "pad_token_id": 0},
    "modernbert": SMALL | {"local_attention": 32, "pad_token_id": 0},
    "bart": {
        "d_model": 32,
        "encoder_layers": 1,
        "decoder_layers": 1,
        "encoder_ffn_dim": 64,
        "decoder_ffn_dim": 64,
    },
}


@pytest.fixture(scope="module")
def documents():
    return load_segmenter().segment([record["text"] for record in RECORDS])


@pytest.fixture
def create(tmp_path):
    def create(kind="roberta", **settings):
        torch.manual_seed(0)
        folder = tmp_path / "encoder"
        AutoModel.from_config(
            AutoConfig.for_model(kind, vocab_size=30_522, **ENCODERS[kind])
        ).save_pretrained(folder)
        tokenizer = Tokenizer.from_file(str(BUNDLED / "fast" / "tokenizer.json"))
        PreTrainedTokenizerFast(
            tokenizer_object=tokenizer, cls_token="[CLS]", sep_token="[SEP]"
        ).save_pretrained(folder)
        defaults = {
            "encoder": str(folder),
            "window": 192,
            "document_layers": 1,
            "k_min": 2,
            "k_max": 5,
        }
        return Model.create(ModelConfig(**defaults | settings))

    return create


def examples_for(model, documents):
    return [
        make_example(
            model.config,
            model.tokenizer,
            d,
            r["summary"],
            greedy_oracle(d.texts(model.config.unit), r["summary"], 5),
        )
        for d, r in zip(documents, RECORDS, strict=True)
    ]


@pytest.mark.parametrize(
    ("settings", "millions"),
    [
        ({"model_type": "roberta", "vocab_size": 50_265, "max_position_embeddings": 770}, 147),
        (
            {"model_type": "bart", "d_model": 768, "encoder_layers": 6, "decoder_layers": 6}
            | {"encoder_ffn_dim": 3072, "decoder_ffn_dim": 3072},
            161,
        ),
    ],
)
def test_the_papers_models_have_its_sizes(settings, millions):
    with torch.device("meta"):
        network = EduVL(ModelConfig(), blank_encoder(ModelConfig(), settings))
    assert round(sum(each.numel() for each in network.parameters()) / 1e6) == millions


def test_positions_past_the_encoders_own_repeat_its_last(create):
    table = create().network.encoder.network.embeddings.position_embeddings.weight
    assert len(table) == 193
    assert (table[66:] == table[65]).all()


def test_each_edu_stands_between_markers(create, documents):
    model = create()
    arrays = read(model.config, model.tokenizer, documents[0]).arrays
    first = arrays["tokens"][: arrays["markers"][1]].tolist()
    assert first == model.tokenizer.encode(documents[0].texts("edu")[0]).ids
    assert 185 < len(arrays["tokens"]) <= 192


def test_each_source_of_a_cluster_gets_a_share_of_the_window(create):
    model = create()
    (document,) = load_segmenter().segment([" ||||| ".join(each["text"] for each in RECORDS)])
    units = read(model.config, model.tokenizer, document).units
    sources = [document.text.count("|||||", 0, document.edus[unit][1]) for unit in units]
    assert np.bincount(sources, minlength=4).min() >= 2


@pytest.mark.parametrize("head", ["markers", "words"])
def test_padding_changes_no_loss(create, documents, head, monkeypatch):
    # Markers past the last position would tie, and rounding would then pick the candidates.
    monkeypatch.setitem(ENCODERS["roberta"], "max_position_embeddings", 770)
    model = create(head=head, window=768)
    objective, examples = Objective(model.network), examples_for(model, documents)
    alone = sum(objective([example])["loss"].item() for example in examples)
    assert objective(examples)["loss"].item() == pytest.approx(alone, rel=1e-4)


@pytest.mark.parametrize("head", ["markers", "words"])
def test_one_batch_can_be_learned(create, documents, head):
    model = create(head=head)
    objective, examples = Objective(model.network), examples_for(model, documents)[:2]
    optimizer, losses = torch.optim.Adam(model.network.parameters(), 3e-3), []
    for _ in range(30):
        losses.append(objective(examples)["loss"])
        optimizer.zero_grad()
        losses[-1].backward()
        optimizer.step()
    assert losses[-1] < 0.6 * losses[0]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"kind": "bart"},
        {"kind": "modernbert"},
        {"unit": "sentence"},
        {"head": "words", "frozen": True, "kind": "bart"},
    ],
    ids=str,
)
def test_a_saved_model_runs_as_a_graph_like_the_plain_network(
    create, documents, tmp_path, monkeypatch, settings
):
    monkeypatch.setattr("eduvl.runtime.engine.cache_folder", lambda: tmp_path)
    model = create(**settings)
    model.save(tmp_path / "model", card="")
    plain, loaded = Summarizer.from_model(model), eduvl.load(tmp_path / "model", device="cpu")
    for one, other in zip(plain.appraise(documents), loaded.appraise(documents), strict=True):
        assert one.scores == pytest.approx(other.scores, abs=0.02)
    if model.config.head == "markers":
        edus = np.arange(5)
        trials = np.tri(4, 5, 1, dtype=bool)
        inputs = [each.comparison(edus, trials) for each in plain.appraise(documents)]
        cosines = [each.scorer.similarity(inputs) for each in (plain, loaded)]
        assert np.allclose(*cosines, atol=1e-3)


def test_raw_style_with_a_fixed_k_is_top_k(create):
    text = "Rain fell. Ferries stopped. Schools closed. Roads flooded. Power failed. Shops emptied."
    summarizer = Summarizer.from_model(create(k_min=3, k_max=3))
    (outcome,) = summarizer.run([text], ["0"], SummaryOptions("raw"))
    assert outcome.selected == sorted(np.argsort(-outcome.scores)[:3])


def test_trigram_blocking(create):
    text = "The old mill closed. Rain hit the old mill. Roads flooded badly."
    (outcome,) = Summarizer.from_model(create(k_min=3, k_max=3)).run(
        [text], ["0"], SummaryOptions("raw")
    )
    assert outcome.summary.summary.count("old mill") == 1
    assert "Roads flooded" in outcome.summary.summary


def test_known_states_give_the_same_loss(create, documents):
    model = create(head="words", frozen=True)
    objective, examples = Objective(model.network), examples_for(model, documents)
    known = objective(with_states(model, examples))["loss"].item()
    assert known == pytest.approx(objective(examples)["loss"].item(), rel=1e-3)


def test_expected_matches_clip_repeats():
    # Two EDUs, "a b" and "a". The reference has `a` once with chance 0.5, and twice with 0.25.
    stems, pairs = np.array([0, 1, 0]), np.array([0, 1, 2])
    chances = np.array([[0.5, 0.25], [0.125, 0]], dtype=np.float32)
    trials = np.array([[True, True], [False, True]])
    pair_chances = np.array([0, 0.5, 0.25], dtype=np.float32)
    totals = _expected_matches(
        np.array([0, 2]), np.array([2, 3]), trials, stems, pairs, chances, pair_chances
    )
    assert totals.T.tolist() == [[0.875, 0.75, 3], [0.5, 0, 1]]


def test_folders_that_are_no_model_are_refused(tmp_path):
    with pytest.raises(eduvl.UsageError, match="not a model"):
        eduvl.load(tmp_path)
    shutil.copytree(BUNDLED / "fast", tmp_path / "model")
    weights, config = tmp_path / "model" / "model.safetensors", tmp_path / "model" / "config.json"
    weights.write_bytes(weights.read_bytes()[:1000])
    with pytest.raises(eduvl.UsageError, match="damaged"):
        eduvl.load(tmp_path / "model")
    config.write_text(json.dumps(json.loads(config.read_text()) | {"format_version": 99}))
    with pytest.raises(eduvl.UsageError, match="format 99"):
        eduvl.load(tmp_path / "model")


def test_a_model_replaced_while_it_downloads_is_not_mixed(
    s3, before_opening, tmp_path, monkeypatch
):
    def replace():
        storage.upload_folder(BUNDLED / "accurate", f"{s3}/desk")

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    storage.upload_folder(BUNDLED / "fast", f"{s3}/desk")
    before_opening("desk/model.safetensors", replace)
    with pytest.raises(storage.StorageError, match="has changed"):
        model_name(f"{s3}/desk")
    storage.download_folder(f"{s3}/desk", tmp_path / "whole")
    assert model_name(f"{s3}/desk") == model_name(str(tmp_path / "whole"))
