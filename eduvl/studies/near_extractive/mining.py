"""The work on one article: clean its summary, classify it, and align its units."""

from collections.abc import Sequence
from itertools import chain, islice
from typing import NamedTuple

from eduvl.corpus import Record
from eduvl.discourse import Segmenter, load_segmenter, rejection_reason
from eduvl.document import Document, Unit
from eduvl.studies.articles import stable_hash
from eduvl.studies.near_extractive.cleaning import clean, fault
from eduvl.studies.near_extractive.matching import CLASSES, Edit, align, classify, edit
from eduvl.studies.tokens import Token, letters, unit_tokens

ABSTRACTIVE = "abstractive"


class Instance(NamedTuple):
    """A summary, or one sentence of it."""

    text: str
    kind: str  # one of CLASSES, or ABSTRACTIVE
    fault: str | None
    edits: dict[Unit, list[Edit]]


class Mined(NamedTuple):
    instances: list[Instance]
    templates: dict[str, int]  # hashes of the parts whose frequent repetition marks a template
    record: Record | None  # only if it may go into a corpus


class Miner:
    def __init__(
        self, per_sentence: bool, title_field: str | None, device: str, threads: int | None
    ) -> None:
        self.per_sentence, self.title_field = per_sentence, title_field
        self.segmenter = load_segmenter(device, threads)

    def __call__(self, records: Sequence[Record]) -> list[Mined]:
        documents = self.segmenter.segment([record.article for record in records])
        summaries = segment_references(self.segmenter, records)
        return list(map(self._mine, records, documents, summaries))

    def _mine(self, record: Record, document: Document, summary: list[Document]) -> Mined:
        sources = unit_tokens(document, "sentence"), unit_tokens(document, "edu")
        sentences = [sentence for line in summary for sentence in _sentences(line)]
        groups = [[each] for each in sentences] if self.per_sentence else [sentences]
        instances = [_instance(group, *sources) for group in groups]
        parts = {
            "title": str(record.keep.get(self.title_field or "") or ""),
            "first sentence": document.text[slice(*document.sentences[0])],
            "summary": record.reference or "",
        }
        templates = {name: stable_hash(letters(text)) for name, text in parts.items() if text}
        extractive = any(instance.kind != ABSTRACTIVE for instance in instances)
        return Mined(instances, templates, record if extractive else None)


def segment_references(segmenter: Segmenter, records: Sequence[Record]) -> list[list[Document]]:
    """Each record's cleaned reference, a Document a line."""
    references = [
        [line for line in clean(record.reference or "", record.text) if not rejection_reason(line)]
        for record in records
    ]
    documents = iter(segmenter.segment(list(chain.from_iterable(references))))
    return [list(islice(documents, len(lines))) for lines in references]


class _Sentence(NamedTuple):
    text: str
    edus: list[list[Token]]

    @property
    def tokens(self) -> list[Token]:
        return list(chain.from_iterable(self.edus))


def _sentences(line: Document) -> list[_Sentence]:
    sentences = [_Sentence(text, []) for text in line.texts("sentence")]
    for index, tokens in zip(line.sentence_of_edu, unit_tokens(line, "edu"), strict=True):
        if tokens:
            sentences[index].edus.append(tokens)
    return [sentence for sentence in sentences if sentence.edus]


def _instance(
    summary: list[_Sentence], sentences: list[list[Token]], edus: list[list[Token]]
) -> Instance:
    text = "\n".join(sentence.text for sentence in summary)
    problem = fault(text, [token for sentence in summary for token in sentence.tokens])
    edits: dict[Unit, list[Edit]] = {"sentence": [], "edu": []}
    kind = 0
    for sentence in summary:
        match = classify(sentence.tokens, sentences)
        if match is None:
            break
        kind = max(kind, CLASSES.index(match[0]))
        edits["sentence"].append(edit(sentences[match[1]], sentence.tokens))
    if not summary or len(edits["sentence"]) < len(summary):
        return Instance(text, ABSTRACTIVE, problem, {})
    for unit in (unit for sentence in summary for unit in sentence.edus):
        source = align(unit, edus)
        edits["edu"].append(edit([] if source is None else edus[source], unit))
    return Instance(text, CLASSES[kind], problem, edits)
