"""From a prepared file to examples. Free of PyTorch, so that any CPU task starts quickly."""

from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa
from tokenizers import Tokenizer

from eduvl.document import Ints
from eduvl.model.config import ModelConfig
from eduvl.model.examples import Example, make_example
from eduvl.training import prepared
from eduvl.training.prepared import Labelling


class Shard(NamedTuple):
    """Some rows of a prepared file."""

    location: str
    rows: Ints

    def read(self) -> pa.Table:
        return prepared.read_shard(self.location).take(self.rows)


@dataclass(frozen=True)
class ExampleMaker:
    config: ModelConfig
    tokenizer: Tokenizer
    labelling: Labelling

    def __call__(self, table: pa.Table) -> list[Example]:
        articles = prepared.labelled(table, self.labelling)
        return [make_example(self.config, self.tokenizer, *article) for article in articles]
