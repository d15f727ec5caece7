"""The one model class: an encoder and a head."""

from torch import Tensor, nn

from eduvl.model.config import ModelConfig
from eduvl.model.network.encoder import Encoder
from eduvl.model.network.heads import MarkerHead, WordHead


class EduVL(nn.Module):
    def __init__(self, config: ModelConfig, encoder: Encoder) -> None:
        super().__init__()
        self.config = config
        self.encoder = encoder
        self.head = (WordHead if config.head == "words" else MarkerHead)(config, encoder.width)

    def forward(
        self, tokens: Tensor, attended: Tensor, states: Tensor | None = None, **layout: Tensor
    ) -> tuple[Tensor, ...]:
        """Takes the arrays of `inputs.read`, and a frozen encoder's `states` if they are known."""
        if states is None:
            states = self.encoder(tokens, attended)
        return self.head(states.to(self.head.classifier.weight.dtype), **layout)
