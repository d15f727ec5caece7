import json
import tempfile
from pathlib import Path

import pytest

from eduvl import sample, storage


@pytest.fixture(scope="session")
def articles():
    return [json.loads(line) for line in sample.TRAIN.read_text(encoding="utf-8").splitlines()]


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory, articles):
    """The folder of a one-layer BERT with random weights and the sample's words."""
    import torch
    from tokenizers import Tokenizer, models, pre_tokenizers, trainers
    from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

    special = {f"{name}_token": f"[{name.upper()}]" for name in ("pad", "unk", "cls", "sep")}
    words = Tokenizer(models.WordLevel(unk_token="[UNK]"))
    words.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    trainer = trainers.WordLevelTrainer(special_tokens=list(special.values()), show_progress=False)
    words.train_from_iterator((each["text"] for each in articles), trainer)
    folder = tmp_path_factory.mktemp("encoder")
    PreTrainedTokenizerFast(tokenizer_object=words, **special).save_pretrained(folder)
    torch.manual_seed(0)
    shape = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = BertConfig(vocab_size=words.get_vocab_size(), intermediate_size=31, **shape)
    BertModel(config).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def new_model(tiny_encoder):
    """Gives the same untrained model at every call."""
    import torch

    from eduvl.model.config import ModelConfig
    from eduvl.model.trainable import Model

    def make(**changes):
        torch.manual_seed(0)
        shape = {"k_min": 2, "k_max": 5, "window": 128, "document_layers": 1}
        return Model.create(ModelConfig(name="tiny", encoder=tiny_encoder, **shape | changes))

    return make


@pytest.fixture(scope="session")
def tiny_model(new_model, tmp_path_factory):
    """The folder of an untrained model with the bundled ones' head."""
    folder = tmp_path_factory.mktemp("tiny")
    new_model(head="words").save(folder, "A model for tests.")
    return str(folder)


@pytest.fixture(scope="session")
def write_corpus():
    def write(location, rows):
        storage.write_bytes(location, "".join(json.dumps(row) + "\n" for row in rows).encode())
        return str(location)

    return write


@pytest.fixture(scope="session")
def curve():
    """`curve(run, tag)` is a scalar by step, as TensorBoard would show it."""
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    def read(run, tag="train/loss"):
        with tempfile.TemporaryDirectory() as scratch:
            storage.download_folder(f"{run}/tensorboard", scratch)
            events = EventAccumulator(str(Path(scratch))).Reload()
        return {event.step: event.value for event in events.Scalars(tag)}

    return read
