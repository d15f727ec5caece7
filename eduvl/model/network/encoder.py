"""Any Hugging Face encoder, as a function from tokens to states (Equation 1)."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, PretrainedConfig
from transformers.utils import logging

from eduvl.errors import UsageError
from eduvl.model.config import ModelConfig

logging.set_verbosity_error()
logging.disable_progress_bar()


class Encoder(nn.Module):
    def __init__(self, config: ModelConfig, network: Any) -> None:
        super().__init__()
        self.settings: PretrainedConfig = network.config
        self.settings.use_cache = False
        # The paper's BART runs its decoder too, over the same text.
        if self.settings.is_encoder_decoder and config.head == "words":
            network = network.get_encoder()
        self.network = network.requires_grad_(not config.frozen)
        if getattr(network, "pooler", None) is not None:
            network.pooler.requires_grad_(False)
        self.config = config
        self.unpadded = not config.chunk  # when it reads one article at a time
        self.width = self.settings.hidden_size * max(1, len(config.read_layers))

    def train(self, mode: bool = True) -> "Encoder":
        return super().train(mode and not self.config.frozen)

    def forward(self, tokens: Tensor, attended: Tensor) -> Tensor:
        articles, layers = tokens.shape[0], self.config.read_layers
        if chunk := self.config.chunk:
            tokens, attended = tokens.reshape(-1, chunk), attended.reshape(-1, chunk)
            attended = attended + (1 - attended[:, :1])  # A chunk of padding attends to itself.
        output = self.network(tokens, attention_mask=attended, output_hidden_states=bool(layers))
        states = [output.hidden_states[layer] for layer in layers] or [output.last_hidden_state]
        return torch.cat(states, -1).reshape(articles, -1, self.width)


def pretrained_encoder(config: ModelConfig) -> Encoder:
    depth: dict[str, Any] = {}
    if config.encoder_layers:
        depth["num_hidden_layers"] = config.encoder_layers
    try:
        network = AutoModel.from_pretrained(
            config.encoder, dtype=torch.float32, use_safetensors=True, **depth
        )
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot load the encoder {config.encoder}: {error}") from error
    return Encoder(config, _lengthened(network, config.chunk or config.window))


def blank_encoder(config: ModelConfig, settings: dict[str, Any]) -> Encoder:
    """The architecture alone, for weights that a model folder holds."""
    return Encoder(config, AutoModel.from_config(AutoConfig.for_model(**settings)).float())


def _lengthened(network: Any, tokens: int) -> Any:
    """The network with its last position embedding repeated until it can read `tokens`."""
    table = getattr(getattr(network, "embeddings", None), "position_embeddings", None)
    if table is None:
        return network
    needed = tokens + (0 if table.padding_idx is None else table.padding_idx + 1)
    if needed <= table.num_embeddings:
        return network
    weights = network.state_dict()
    positions = torch.arange(needed).clamp_max(table.num_embeddings - 1)
    weights["embeddings.position_embeddings.weight"] = table.weight.detach()[positions]
    network.config.max_position_embeddings = needed
    longer = AutoModel.from_config(network.config)
    longer.load_state_dict(weights)
    return longer
