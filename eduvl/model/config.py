"""The settings of the one model class. The paper's model and the bundled ones are values of it."""

from dataclasses import dataclass, fields
from typing import Any, Literal, Self

from eduvl.document import Unit
from eduvl.errors import UsageError

KIND = "edu-vl"


@dataclass(frozen=True)
class ModelConfig:
    name: str = "edu-vl"
    encoder: str = "FacebookAI/roberta-base"  # a Hugging Face name or folder
    head: Literal["markers", "words"] = "markers"
    """`markers` is the paper's: a unit is its [CLS] token, and a cosine chooses the candidate.
    `words` pools a unit from its words, and predicts which of them the reference will use."""
    unit: Unit = "edu"
    k_min: int = 6
    k_max: int = 10
    window: int = 768  # tokens that the encoder reads
    document_layers: int = 4  # Transformer layers over units
    frozen: bool = False  # the encoder is neither trained nor stored
    encoder_layers: int | None = None  # keep only so many of the encoder's layers
    read_layers: tuple[int, ...] = ()  # whose states the head reads; the last one's by default
    chunk: int | None = None  # the encoder attends within runs of so many tokens
    head_from: str | None = None  # the model whose head a new one starts from
    dropout: float = 0.1

    # Filled in when a model is made.
    start_token: int = 0
    end_token: int = 0
    segmenter: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "read_layers", tuple(self.read_layers))
        if self.head not in ("markers", "words") or self.unit not in ("edu", "sentence"):
            raise UsageError(f"unknown head {self.head!r} or unit {self.unit!r}")
        if not 1 <= self.k_min <= self.k_max:
            raise UsageError(f"the k range must rise from 1, not {self.k_min} to {self.k_max}")
        if self.window < 8 or (self.chunk and self.window % self.chunk):
            raise UsageError(f"a window of {self.window} is under 8 or not a number of chunks")

    @classmethod
    def from_settings(cls, settings: dict[str, Any]) -> Self:
        if unknown := settings.keys() - {field.name for field in fields(cls)}:
            raise UsageError(f"the model has unknown settings {sorted(unknown)}. Upgrade eduvl")
        return cls(**settings)

    @property
    def sizes(self) -> range:
        """The values of k."""
        return range(self.k_min, self.k_max + 1)
