"""EDU-VL as a Scorer, on whichever engine suits the device."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Self

import numpy as np
from tokenizers import Tokenizer

from eduvl.document import Document, Flags, Ints
from eduvl.model.config import ModelConfig
from eduvl.model.expected_rouge import ExpectedRouge
from eduvl.model.inputs import Reading, load_tokenizer, read
from eduvl.model.scoring import Appraisal, Candidates
from eduvl.model.units import UnitAppraisal
from eduvl.runtime.engine import Arrays, Engine, OnnxEngine
from eduvl.runtime.folder import TOKENIZER, ModelFolder

if TYPE_CHECKING:
    from eduvl.model.trainable import Model


class MarkedUnits(UnitAppraisal):
    def __init__(
        self, config: ModelConfig, document: Document, reading: Reading, outputs: list[np.ndarray]
    ) -> None:
        super().__init__(config, document, reading, outputs[0])
        self.states = outputs[1][: len(reading.units)]

    def comparison(self, edus: Ints, trials: Flags) -> Arrays:
        """The inputs of the similarity layer, which has a column for each k."""
        members = np.zeros((len(self.states), len(self.sizes)), dtype=np.int64)
        members[:, : len(trials)] = self.members(edus, trials).T
        return {"units": self.states, "mask": np.ones(len(members), np.int64), "members": members}


class NeuralScorer:
    def __init__(
        self, config: ModelConfig, tokenizer: Tokenizer, network: Engine, similarity: Engine | None
    ) -> None:
        self.config, self.tokenizer, self.unit = config, tokenizer, config.unit
        self.network, self.similarity = network, similarity

    @classmethod
    def from_model(cls, model: "Model") -> Self:
        """The PyTorch network as it is, on its own device."""
        from eduvl.runtime.torch_engine import TorchEngine

        similarity = getattr(model.network.head, "similarity", None)
        engines = TorchEngine(model.network), similarity and TorchEngine(similarity)
        return cls(model.config, model.tokenizer, *engines)

    @classmethod
    def from_folder(
        cls, folder: ModelFolder, device: str, threads: int | None, sample: Document
    ) -> Self:
        """`sample` is any article of several units, for tracing the network on."""

        @cache
        def model() -> "Model":
            from eduvl.model.trainable import Model

            return Model.load(str(folder.path))

        if device != "cpu":
            model().network.to(device)
            return cls.from_model(model())
        config = ModelConfig.from_settings(folder.settings)
        tokenizer = load_tokenizer(folder.path / TOKENIZER)
        reading = read(config, tokenizer, sample)
        network = OnnxEngine(
            f"model-{folder.hash}", lambda: model().network, reading.arrays, threads
        )
        scorer = cls(config, tokenizer, network, None)
        if config.head == "markers":
            units = MarkedUnits(config, sample, reading, network([reading.arrays])[0])
            edus = np.flatnonzero(units.read)
            example = units.comparison(edus, edus[None] >= 0)
            scorer.similarity = OnnxEngine(
                f"similarity-{folder.hash}",
                lambda: model().network.get_submodule("head.similarity"),
                example,
                threads,
            )
        model.cache_clear()
        return scorer

    def appraise(self, documents: Sequence[Document]) -> Sequence[Appraisal]:
        readings = [read(self.config, self.tokenizer, document) for document in documents]
        outputs = self.network([reading.arrays for reading in readings])
        kind = ExpectedRouge if self.config.head == "words" else MarkedUnits
        return [kind(self.config, *each) for each in zip(documents, readings, outputs, strict=True)]

    def choose(
        self, appraisals: Sequence[Appraisal], candidates: Sequence[Candidates]
    ) -> Sequence[int]:
        merits = [each.worth for each in candidates]
        if self.similarity is not None:
            comparisons = [
                units.comparison(own.pieces.edus, own.trials)
                for units, own in zip(appraisals, candidates, strict=True)
                if isinstance(units, MarkedUnits)
            ]
            cosines = self.similarity(comparisons)
            merits = [row[: len(own)] for (row,), own in zip(cosines, merits, strict=True)]
        return [int(merit.argmax()) for merit in merits]
