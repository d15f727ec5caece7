"""A prepared corpus: Parquet rows that give back a Document without the segmenter."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from eduvl import storage
from eduvl.discourse.boundaries import first_words
from eduvl.discourse.layout import read_words
from eduvl.document import Document, Unit
from eduvl.errors import UsageError
from eduvl.metrics import greedy_oracle

FORMAT_VERSION = 1

_VERSION = b"eduvl.prepared"
_SPANS = pa.list_(pa.list_(pa.int32()))
_COLUMNS = pa.schema(
    {
        "id": pa.string(),
        "text": pa.string(),
        "reference": pa.string(),
        "digest": pa.int64(),  # the same for the same letters and digits, in any case
        "sentences": _SPANS,
        "edus": _SPANS,
        "heads": pa.list_(pa.int32()),  # these three by EDU
        "links": pa.list_(pa.int8()),
        "confidence": pa.list_(pa.float32()),
        "word_starts": pa.list_(pa.int32()),
        "tags": pa.list_(pa.int8()),  # by word
        "oracle": pa.list_(pa.int32()),  # indices of EDUs or of sentences
    }
)

Row = dict[str, Any]


@dataclass(frozen=True)
class Labelling:
    unit: Unit = "edu"
    oracle_size: int | None = None  # the most units in an oracle

    def oracle(self, document: Document, reference: str) -> list[int]:
        return greedy_oracle(document.texts(self.unit), reference, self.oracle_size)

    def metadata(self) -> dict[bytes, bytes]:
        size = str(self.oracle_size or "")
        return {b"eduvl.unit": self.unit.encode(), b"eduvl.oracle_size": size.encode()}


def schema(labelling: Labelling, segmenter: str) -> pa.Schema:
    made = {_VERSION: str(FORMAT_VERSION).encode(), b"eduvl.segmenter": segmenter.encode()}
    return _COLUMNS.with_metadata(made | labelling.metadata())


def row_of(id: str, document: Document, reference: str, oracle: Sequence[int]) -> Row:
    letters = "".join(filter(str.isalnum, document.text.casefold()))
    return {
        "id": id,
        "text": document.text,
        "reference": reference,
        "digest": int.from_bytes(blake2b(letters.encode(), digest_size=8).digest(), signed=True),
        "sentences": document.sentences,
        "edus": document.edus,
        "heads": document.heads,
        "links": document.links,
        "confidence": document.confidence,
        "word_starts": document.words.start,
        "tags": document.tags,
        "oracle": oracle,
    }


def document_of(row: Row) -> Document:
    """Another version of eduvl may have cut the words otherwise, so offsets are what is trusted."""
    words = read_words(row["text"])
    stored_word = np.searchsorted(row["word_starts"], words.start, side="right") - 1
    edu_starts, kept, new_index = np.unique(
        first_words(words, row["edus"]), return_index=True, return_inverse=True
    )
    stored_heads = np.array(row["heads"], np.int64)[kept]
    heads = new_index[stored_heads.clip(0, len(new_index) - 1)]
    return Document(
        text=row["text"],
        words=words,
        tags=np.array(row["tags"], np.int64)[stored_word.clip(0)],
        sentence_starts=np.unique(first_words(words, row["sentences"])),
        edu_starts=edu_starts,
        heads=np.where((stored_heads < 0) | (heads == np.arange(len(heads))), -1, heads),
        links=np.array(row["links"], np.int64)[kept],
        confidence=np.array(row["confidence"], np.float32)[kept],
    )


def labelled(table: pa.Table, labelling: Labelling) -> list[tuple[Document, str, list[int]]]:
    """Each row's document, reference and oracle. An oracle made another way is made again."""
    same = labelling.metadata().items() <= table.schema.metadata.items()
    articles = []
    for row in table.select(_COLUMNS.names).to_pylist():
        document, reference = document_of(row), row["reference"]
        stored = same and len(document.edu_starts) == len(row["edus"])
        oracle = row["oracle"] if stored else labelling.oracle(document, reference)
        articles.append((document, reference, oracle))
    return articles


def is_prepared(location: str) -> bool:
    if not location.endswith(".parquet"):
        return False
    try:
        with storage.open_read(location) as stream:
            return _VERSION in (pq.read_schema(stream).metadata or {})
    except pa.ArrowException:  # the corpus reader says what is wrong with it
        return False


def read_shard(location: str, columns: Sequence[str] = tuple(_COLUMNS.names)) -> pa.Table:
    try:
        with storage.open_read(location) as stream:
            file = pq.ParquetFile(stream)
            version = (file.schema_arrow.metadata or {}).get(_VERSION, b"none").decode()
            if version != str(FORMAT_VERSION):
                raise UsageError(
                    f"{location} has prepared format {version}, and this eduvl reads format "
                    f"{FORMAT_VERSION}; run `eduvl prepare` on its corpus again"
                )
            return file.read(list(columns), use_threads=False)
    except pa.ArrowException as error:
        raise UsageError(f"{location} is damaged; prepare its corpus again. {error}") from None


def segmenter_of(table: pa.Table) -> str:
    return table.schema.metadata[b"eduvl.segmenter"].decode()


def labelling_of(location: str) -> Labelling:
    metadata = read_shard(location, []).schema.metadata
    size = metadata[b"eduvl.oracle_size"]
    return Labelling(metadata[b"eduvl.unit"].decode(), int(size) if size else None)
