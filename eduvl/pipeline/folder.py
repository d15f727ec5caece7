"""A job's folder. `_job/` holds its settings, plan, claim and one marker for each shard."""

import json
import os
import re
import uuid
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pyarrow as pa

from eduvl import storage
from eduvl.corpus import EmptyFile, InputFile
from eduvl.errors import EduvlError, UsageError
from eduvl.pipeline import tables
from eduvl.pipeline.plan import Task, dump_plan, load_plan
from eduvl.pipeline.settings import changes
from eduvl.pipeline.shards import REJECTED, Marker, Result
from eduvl.pipeline.stage import Job

FORMAT_VERSION = 2
"""A plan of version 1 has no ranges of positions, and is otherwise the same."""

SUCCESS = "_SUCCESS"
MANIFEST = "_job/job.json"
_PLAN = "_job/plan.jsonl.gz"
_MARKERS = "_job/shards"
_SHARD = r"part-\d{6,}-\d{5,}\.(?:parquet|jsonl|json)"
_STAGED = r"\.eduvl-[0-9a-f]{32}\.tmp"  # what a killed local write leaves
_PARALLEL_REQUESTS = 16


class JobFolder:
    def __init__(self, job: Job) -> None:
        self.location = storage.absolute(job.out)
        self.claim = self._at("_job/claim.json")
        stage = job.stage
        fields = asdict(job.fields)
        settings = stage.settings() | {"format": job.format}
        settings |= {f"{name}_field": fields.pop(name) for name in ("text", "id", "reference")}
        manifest = {
            "format_version": FORMAT_VERSION,
            "folder": stage.folder,
            "reports": stage.reports,
            "settings": fields | settings,
        }
        self._manifest: dict[str, Any] = json.loads(json.dumps(manifest))

    def without_results(self, files: Iterable[InputFile]) -> Iterator[InputFile]:
        """Leaves out what this job wrote, and the results of jobs whose folder the input holds."""
        reports = "|".join(map(re.escape, self._manifest["reports"]))
        ours = rf"_job/.+|{SUCCESS}|{reports}|report\.(?:json|html)|\w+/(?:{_SHARD}|{_STAGED})"
        pattern = re.compile(rf"(.*?)/({ours}|{_STAGED})")
        folders = {self.location}
        for file in files:
            if found := pattern.fullmatch(file.location):
                if found[2].startswith("_job/") and storage.stat(f"{found[1]}/{MANIFEST}"):
                    folders.add(storage.absolute(found[1]))
                if found[2] == SUCCESS or storage.absolute(found[1]) in folders:
                    continue
            yield file

    def check(self, overwrite: bool) -> None:
        """Refuse a folder that holds other work."""
        stored = self._stored()
        if stored is None or stored["folder"] != self._manifest["folder"]:
            names = list(self._results(self._manifest))
            stored = self._stored()  # a job may have begun meanwhile
            for name in sorted(set(names).difference(self._results(stored) if stored else ())):
                raise UsageError(
                    f"{self._at(name)} is in the way, and no job in this folder wrote it; "
                    "move it, or choose another --out"
                )
        if stored is None or overwrite:
            return
        changed = changes(stored["settings"], self._manifest["settings"])
        if stored["folder"] != self._manifest["folder"]:
            changed = [f"it wrote {stored['folder']}/"]
        if changed:
            raise UsageError(
                f"{self.location} holds a job with other settings: {', '.join(changed)}; "
                "use --overwrite to replace it, or choose another --out"
            )

    def has_earlier_model(self) -> bool:
        """Whether an earlier release's bundled model made its rows. `check` must have passed."""
        stored = self._stored()
        return stored is not None and stored["settings"] != self._manifest["settings"]

    def has_succeeded(self) -> bool:
        return storage.stat(self._at(SUCCESS)) is not None

    def check_writable(self) -> None:
        """Tries a write, and leaves nothing behind, not even a folder."""
        folder = self.location
        while not storage.is_s3(folder) and not os.path.lexists(folder):
            folder = str(Path(folder).parent)
        if storage.stat(folder):
            raise UsageError(f"--out must be a folder, but {folder} is a file")
        probe = storage.join(folder, f".eduvl-{uuid.uuid4().hex}.tmp")
        storage.create(probe, b"")
        storage.delete(probe)

    def plan(self) -> list[Task]:
        content = self._read(_PLAN)
        return load_plan(content) if content else []

    def finished_shards(self) -> list[Marker]:
        present = set(self._results(self._manifest))
        markers = (marker for marker, _ in self._read_markers(list(self._shards(_MARKERS))))
        return [marker for marker in markers if present.issuperset(marker.files)]

    def statistics(self, markers: list[Marker]) -> Iterator[dict[str, Any]]:
        names = [_marker_name(marker) for marker in markers]
        return (statistics for _, statistics in self._read_markers(names))

    def clear(self) -> None:
        """Remove an earlier job's files. Its plan and settings go last, in case this is cut off."""
        if stored := self._stored():
            self._delete([SUCCESS])
            self._delete([*self._results(stored), *self._shards(_MARKERS)])
            self._delete([_PLAN])

    def begin(self, plan: list[Task]) -> None:
        self._delete([SUCCESS])
        if not storage.is_s3(self.location):
            for folder in ("", _MARKERS, REJECTED, self._manifest["folder"]):
                self._delete(list(self._listed(folder, _STAGED, ".eduvl-*")))
        self._update(MANIFEST, json.dumps(self._manifest, indent=2).encode())
        self._update(_PLAN, dump_plan(plan))

    def commit(self, result: Result) -> None:
        """The marker goes first, so a shard that can be seen is never made again."""
        self._write_marker(result.marker, result.statistics)
        for name, content in zip(result.marker.files, result.contents, strict=True):
            storage.write_bytes(self._at(name), content)

    def retype(self, marker: Marker, columns: pa.Schema) -> None:
        """Give the columns that a Parquet shard copied from the input these types."""
        location = self._at(marker.files[-1])
        storage.write_bytes(location, tables.retyped(storage.read_bytes(location), columns))
        [statistics] = self.statistics([marker])
        marker.copied = columns
        self._write_marker(marker, statistics)

    def finish(self, markers: list[Marker], reports: dict[str, bytes]) -> None:
        present = set(self._results(self._manifest))
        for name in (name for marker in markers for name in marker.files if name not in present):
            raise EduvlError(f"{self._at(name)} has vanished; run the job again to make it anew")
        for name, content in reports.items():
            self._update(name, content)
        self._update(SUCCESS, b"")

    def _stored(self) -> dict[str, Any] | None:
        content = self._read(MANIFEST)
        if content is None:
            return None
        stored = self._parse(MANIFEST, content)
        if (version := stored.get("format_version")) not in range(1, FORMAT_VERSION + 1):
            raise UsageError(
                f"{self.location} has job format {version}, and this eduvl reads formats up to "
                f"{FORMAT_VERSION}; choose another --out"
            )
        return stored

    def _results(self, manifest: dict[str, Any]) -> Iterator[str]:
        """The files there are with a name that such a job writes, `_job/` apart."""
        yield from (
            name for name in (SUCCESS, *manifest["reports"]) if storage.stat(self._at(name))
        )
        yield from self._shards(manifest["folder"])
        yield from self._shards(REJECTED)

    def _shards(self, folder: str) -> Iterator[str]:
        return self._listed(folder, _SHARD, "part-*")

    def _listed(self, folder: str, pattern: str, glob: str) -> Iterator[str]:
        for file in storage.walk(self._at(folder), glob):
            if re.fullmatch(pattern, storage.relative(file.location, self._at(folder))):
                yield storage.relative(file.location, self.location)

    def _read_markers(self, names: list[str]) -> Iterator[tuple[Marker, dict[str, Any]]]:
        with ThreadPoolExecutor(_PARALLEL_REQUESTS) as pool:
            for start in range(0, len(names), 4 * _PARALLEL_REQUESTS):
                yield from pool.map(
                    self._read_marker, names[start : start + 4 * _PARALLEL_REQUESTS]
                )

    def _read_marker(self, name: str) -> tuple[Marker, dict[str, Any]]:
        values = self._parse(name, storage.read_bytes(self._at(name)))
        statistics = values.pop("statistics")
        values["empty_files"] = [EmptyFile(**file) for file in values["empty_files"]]
        return Marker(**values), statistics

    def _write_marker(self, marker: Marker, statistics: dict[str, Any]) -> None:
        content = json.dumps(asdict(marker) | {"statistics": statistics}, separators=(",", ":"))
        storage.write_bytes(self._at(_marker_name(marker)), content.encode())

    def _parse(self, name: str, content: bytes) -> dict[str, Any]:
        try:
            return json.loads(content)
        except ValueError:
            raise EduvlError(f"{self._at(name)} is damaged; delete it and run again") from None

    def _read(self, name: str) -> bytes | None:
        found = storage.read_latest(self._at(name))
        return found and found.content

    def _update(self, name: str, content: bytes) -> None:
        if self._read(name) != content:
            storage.write_bytes(self._at(name), content)

    def _delete(self, names: list[str]) -> None:
        with ThreadPoolExecutor(_PARALLEL_REQUESTS) as pool:
            list(pool.map(storage.delete, map(self._at, names)))

    def _at(self, name: str) -> str:
        return storage.join(self.location, name)


def _marker_name(marker: Marker) -> str:
    return f"{_MARKERS}/{marker.name}.json"
