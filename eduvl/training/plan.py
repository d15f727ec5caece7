"""A run that is ready to start: everything that a worker needs, whoever starts the workers."""

from dataclasses import dataclass
from functools import cache

from eduvl.model.trainable import Model
from eduvl.training.checkpoints import Progress
from eduvl.training.data import Split
from eduvl.training.feed import Shards
from eduvl.training.folder import RunFolder
from eduvl.training.loop import train
from eduvl.training.prepared import Labelling
from eduvl.training.recipe import Execution, Recipe
from eduvl.training.shard import ExampleMaker


@dataclass(frozen=True)
class Plan:
    model: Model
    start: Model | None  # the model to beat, with the same network; None for a new model
    data: Split
    labelling: Labelling
    recipe: Recipe

    @property
    def example_maker(self) -> ExampleMaker:
        return ExampleMaker(self.model.config, self.model.tokenizer, self.labelling)

    def shards_in_memory(self) -> Shards:
        make = self.example_maker
        return Shards(self.data.sizes, cache(lambda index: make(self.data.training[index].read())))

    def train(self, shards: Shards, execution: Execution, folder: RunFolder) -> Progress:
        validation = self.data.validation
        return train(self.model, shards, validation, self.recipe, execution, folder, self.start)
