"""Which files `--train` and `--validation` stand for, and whether they are prepared already."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from hashlib import sha256

from eduvl import corpus, storage
from eduvl.corpus import Fields, InputFile
from eduvl.errors import UsageError
from eduvl.pipeline.folder import MANIFEST, SUCCESS
from eduvl.training.prepared import is_prepared

log = logging.getLogger(__name__)

_SPLIT = re.compile(
    r"(?:^|[/_.-])(?:(?P<train>train(?:ing)?)|(?P<validation>val(?:id(?:ation)?)?|dev)|(?P<test>test))"
    r"[/_.\d-]",
    re.IGNORECASE,
)
_SHARD = re.compile(r"(.*)/prepared/part-[\d-]+\.parquet")
_BESIDE_SHARDS = ("_job/", "rejected/", "report.json", SUCCESS)


@dataclass(frozen=True)
class Corpus:
    inputs: tuple[str, ...]
    files: tuple[InputFile, ...]

    @classmethod
    def find(cls, inputs: Sequence[str], out: str) -> "Corpus":
        """A run's folder may lie inside an input; its files are no part of the corpus."""
        if corpus.STDIN in inputs:
            raise UsageError("training cannot read standard input; save it to a file first")
        whole = cls(tuple(inputs), tuple(f for f in corpus.find_files(inputs) if not f.hidden))
        inside = storage.join(out, "")
        if any(storage.absolute(each).startswith(inside) for each in inputs):
            return whole
        if any(storage.absolute(each) == out for each in inputs):
            raise UsageError(f"--out is also an input: {out}; choose another folder for the model")
        own = {file.location for file in storage.walk(out)}
        return whole.only([f for f in whole.files if storage.absolute(f.location) not in own])

    def only(self, files: Sequence[InputFile]) -> "Corpus":
        if not files:
            raise UsageError(f"no input: there is no corpus file in {', '.join(self.inputs)}")
        if len(files) == len(self.files):
            return self
        return Corpus(tuple(file.name for file in files), tuple(files))

    def splits(self) -> tuple["Corpus", "Corpus | None"]:
        """A folder that holds a whole data set gives its train files, and its validation files."""
        named: dict[str | None, list[InputFile]] = {}
        for file in self.files:
            below = (storage.relative(file.name, each) for each in self.inputs)
            found = _SPLIT.search(next((name for name in below if name != file.name), ""))
            named.setdefault(found and found.lastgroup, []).append(file)
        # Among articles that are a file each, some may be about a train and a test.
        mostly_splits = 2 * sum(file.size for file in named.get(None, ())) < self.size
        if not (mostly_splits and "train" in named and named.keys() & {"validation", "test"}):
            return self, None
        log.info("This folder is a data set with splits; only its train files are trained on.")
        if left_out := [file.name for name in ("test", None) for file in named.get(name, ())]:
            log.info("Files left out: %d, such as %s", len(left_out), left_out[0])
        validation = self.only(named["validation"]) if "validation" in named else None
        return self.only(named["train"]), validation

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)

    @property
    def identity(self) -> str:
        """Changes when a file is added, removed or changed."""
        listing = repr([(file.location, file.version) for file in self.files])
        return f"{len(self.files)} files, {sha256(listing.encode()).hexdigest()[:12]}"

    def prepared_shards(self) -> list[str] | None:
        """`None` unless `eduvl prepare` wrote all of it. Anything else is read as a corpus."""
        names = [file.location for file in self.files]
        jobs = {found[1] for name in names if (found := _SHARD.fullmatch(name))}
        beside = [storage.join(job, name) for job in jobs for name in _BESIDE_SHARDS]
        shards = [name for name in names if not name.startswith(tuple(beside))]
        if not shards or not all(map(is_prepared, shards)):
            return None
        for job in jobs:
            at = {name: storage.stat(storage.join(job, name)) for name in (MANIFEST, SUCCESS)}
            if at[MANIFEST] and not at[SUCCESS]:
                raise UsageError(f"{job} is not fully prepared; run its `eduvl prepare` again")
        return shards

    def fields(self, given: Fields, reference_field: str | None) -> Fields:
        """`reference_field` is used if the user named none and the corpus has it."""
        if given.reference or not reference_field:
            return given
        published = replace(given, reference=reference_field)
        try:
            corpus.check_fields(self.inputs, published)
        except UsageError:
            return given
        return published
