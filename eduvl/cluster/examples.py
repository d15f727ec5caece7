"""Training examples on Ray Data: made once, across the cluster, and kept in the object store.

Workers fetch the blocks in the loop's own order. A streaming split deals rows out by timing, so
the batches would differ from run to run and with the number of workers.
"""

import logging
import pickle
from collections.abc import Sequence
from functools import partial
from typing import Any

import pyarrow as pa
import ray
from ray.data import DataContext, Dataset, TaskPoolStrategy

from eduvl import storage
from eduvl.cluster.session import usable_cores
from eduvl.model.examples import Example
from eduvl.training.shard import ExampleMaker, Shard

log = logging.getLogger(__name__)


def store_examples(shards: list[Shard], make: ExampleMaker) -> list[tuple[ray.ObjectRef, int]]:
    """For each shard, the block and the row that hold its examples."""
    log.info("Making the examples on Ray Data.")
    context = DataContext.get_current().copy()
    context.execution_options.preserve_order = True
    context.enable_progress_bars = context.print_on_execution_start = False
    logging.getLogger("ray.data").setLevel(logging.ERROR)
    with DataContext.current(context):
        items = [pickle.dumps(shard) for shard in shards]
        dataset: Dataset = ray.data.from_items(items, override_num_blocks=len(items))
    if all(storage.is_s3(shard.location) for shard in shards):
        dataset = dataset.map(_read)
    else:  # only this machine is known to have the files, and a head node may offer no CPU
        readers = TaskPoolStrategy(size=min(usable_cores(), len(shards)))
        dataset = dataset.map(_read, compute=readers, num_cpus=0, label_selector=this_node())
    examples = dataset.map_batches(partial(_make, make), batch_size=None, batch_format="pyarrow")
    return [
        (block, row)
        for bundle in examples.materialize().iter_internal_ref_bundles()
        for block, metadata in zip(bundle.block_refs, bundle.metadata, strict=True)
        for row in range(metadata.num_rows or 0)
    ]


def this_node() -> dict[str, str]:
    return {"ray.io/node-id": ray.get_runtime_context().get_node_id()}


def _read(row: dict[str, bytes]) -> dict[str, bytes]:
    return {"table": pickle.dumps(pickle.loads(row["item"]).read())}


def _make(make: ExampleMaker, block: pa.Table) -> pa.Table:
    tables = (pickle.loads(value.as_buffer()) for value in block["table"])
    shards = [[pickle.dumps(example) for example in make(table)] for table in tables]
    return pa.table({"examples": pa.array(shards, pa.large_list(pa.large_binary()))})


class StoredExamples(Sequence[Example]):
    """A shard's examples, in memory that the workers of a node share."""

    def __init__(self, block: ray.ObjectRef, row: int) -> None:
        self._values = ray.get(block)["examples"][row].values

    def __len__(self) -> int:
        return len(self._values)

    def __getitem__(self, index: Any) -> Any:
        return pickle.loads(self._values[index].as_buffer())
