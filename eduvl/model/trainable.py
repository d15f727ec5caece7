"""A model in PyTorch: made anew, loaded from its folder, or saved to one."""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

from safetensors import SafetensorError
from tokenizers import Tokenizer
from transformers import AutoTokenizer

from eduvl.discourse import segmenter_hash
from eduvl.errors import UsageError
from eduvl.model.config import KIND, ModelConfig
from eduvl.model.inputs import load_tokenizer, whole
from eduvl.model.network.edu_vl import EduVL
from eduvl.model.network.encoder import blank_encoder, pretrained_encoder
from eduvl.runtime import folder as folders
from eduvl.runtime.weights import load_weights, save_weights


@dataclass(frozen=True)
class Model:
    config: ModelConfig
    network: EduVL
    tokenizer: Tokenizer

    @classmethod
    def create(cls, config: ModelConfig) -> Self:
        """The pretrained encoder that `config` names, under a new head."""
        encoder = pretrained_encoder(config)
        tokenizer = AutoTokenizer.from_pretrained(config.encoder)
        start = tokenizer.cls_token_id, tokenizer.bos_token_id, tokenizer.eos_token_id
        end = tokenizer.sep_token_id, tokenizer.eos_token_id
        config = replace(
            config,
            start_token=next(token for token in start if token is not None),
            end_token=next(token for token in end if token is not None),
        )
        network = EduVL(config, encoder)
        if config.head_from:
            head = cls.load(config.head_from).network.head.state_dict()
            shared = {name: weight for name, weight in head.items() if "from_encoder" not in name}
            network.head.load_state_dict(shared, strict=False)
        return cls(config, network.eval(), whole(tokenizer.backend_tokenizer))

    @classmethod
    def load(cls, location: str) -> Self:
        folder = folders.open_folder(location)
        if folder.kind != KIND:
            raise UsageError(f"{location} is a {folder.kind} model, which has no network")
        config = ModelConfig.from_settings(folder.settings)
        try:
            weights = load_weights(folder.path / folders.WEIGHTS)
            if config.frozen:
                encoder = pretrained_encoder(config)
                weights |= encoder.state_dict(prefix="encoder.")
            else:
                settings = json.loads((folder.path / folders.ENCODER_CONFIG).read_bytes())
                encoder = blank_encoder(config, settings)
            network = EduVL(config, encoder)
            network.load_state_dict(weights)
        except (OSError, RuntimeError, SafetensorError) as error:
            raise UsageError(f"the model {location} is damaged: {error}") from error
        return cls(config, network.eval(), load_tokenizer(folder.path / folders.TOKENIZER))

    def reconfigured(self, **changes: Any) -> Self:
        """The same weights under another name, unit or k range."""
        self.network.config = replace(self.config, **changes)
        return replace(self, config=self.network.config)

    def save(self, folder: Path, card: str, int8: bool = False) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        weights = self.network.state_dict()
        if self.config.frozen:
            weights = self.network.head.state_dict(prefix="head.")
        else:
            settings = self.network.encoder.settings.to_diff_dict()
            settings.pop("_name_or_path", None)
            (folder / folders.ENCODER_CONFIG).write_text(json.dumps(settings, indent=2) + "\n")
        save_weights(weights, folder / folders.WEIGHTS, int8)
        self.tokenizer.save(str(folder / folders.TOKENIZER), pretty=False)
        (folder / folders.CARD).write_text(card, encoding="utf-8")
        folders.write_config(folder, KIND, asdict(replace(self.config, segmenter=segmenter_hash())))
