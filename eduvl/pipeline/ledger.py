"""Which shards are finished, what is left, and whether it all adds up."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace

from eduvl.errors import EduvlError
from eduvl.pipeline.plan import Task
from eduvl.pipeline.shards import Marker
from eduvl.report.totals import Totals


class Ledger:
    def __init__(self, plan: list[Task], finished: Iterable[Marker]) -> None:
        self.plan = plan
        self._parts: dict[int, dict[int, Marker]] = defaultdict(dict)
        for marker in finished:
            self.add(marker)

    def add(self, marker: Marker) -> None:
        self._parts[marker.part][marker.index] = marker

    def markers(self) -> list[Marker]:
        """In input order."""
        parts = (self._parts[task.number] for task in self.plan)
        return [shards[index] for shards in parts for index in sorted(shards)]

    def pending(self) -> list[Task]:
        return [
            replace(task, done={i: m.records for i, m in self._parts[task.number].items()})
            for task in self.plan
            if not self._is_whole(task)
        ]

    def bytes_left(self) -> int:
        """An estimate, from the sizes of the files."""
        return sum(
            max(1, task.text_bytes - sum(m.text_bytes for m in self._parts[task.number].values()))
            for task in self.plan
            if not self._is_whole(task)
        )

    def totals(self) -> Totals:
        """Fails unless every record of every part is in exactly one row or reject."""
        for task in self.pending():
            raise EduvlError(f"part {task.number} of the input is unfinished; run the job again")
        totals = Totals(files=sum(task.files for task in self.plan))
        attempts: dict[float, float] = defaultdict(float)
        read_by_part: Counter[int] = Counter()
        for marker in self.markers():
            follows = marker.first == read_by_part[marker.part]
            if not follows or marker.read != marker.written + marker.rejected:
                raise EduvlError(
                    f"shard {marker.name} does not add up: from record {marker.first} of its part "
                    f"it read {marker.read}, wrote {marker.written} and rejected {marker.rejected}"
                )
            read_by_part[marker.part] += marker.read
            totals.read += marker.read
            totals.written += marker.written
            totals.rejected += marker.rejected
            totals.reasons.update(marker.reasons)
            totals.files_without_records += marker.empty_files
            totals.shards += 1
            for step, seconds in marker.seconds.items():
                totals.seconds[step] = totals.seconds.get(step, 0.0) + seconds
            attempts[marker.attempt] = max(attempts[marker.attempt], marker.elapsed)
        totals.attempts, totals.wall_seconds = len(attempts), sum(attempts.values())
        return totals

    def _is_whole(self, task: Task) -> bool:
        shards = self._parts[task.number]
        final = shards.get(len(shards) - 1)
        return final is not None and final.last
