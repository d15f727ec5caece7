"""Speed and peak memory of reading each bulk format, and the cost of planning it.

python benchmarks/reading.py CORPUS

The corpus's articles are repeated to each size. Times are processor time.
"""

import csv
import gzip
import json
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from eduvl.corpus import Fields, Record, find_files, plan, read

SIZES = (10_000, 100_000)
FORMATS = ("jsonl", "jsonl.gz", "json", "csv", "parquet")


def write(path: Path, rows: list[dict[str, str]]) -> None:
    if path.suffix == ".parquet":
        import pyarrow as pa
        import pyarrow.parquet as pq

        pq.write_table(pa.Table.from_pylist(rows), path, use_dictionary=False)
        return
    with (
        gzip.open(path, "wt", 1, "utf-8")
        if path.suffix == ".gz"
        else path.open("w", encoding="utf-8") as file
    ):
        if path.suffix == ".csv":
            csv.writer(file).writerows([rows[0].keys(), *(row.values() for row in rows)])
        elif path.suffix == ".json":
            json.dump(rows, file)
        else:
            file.writelines(json.dumps(row) + "\n" for row in rows)


def measure(path: str) -> None:
    start = time.process_time()
    count = sum(isinstance(item, Record) for item in read(path))
    middle = time.process_time()
    # Not ru_maxrss, which starts from the size of the parent process.
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    parts = len(list(plan(find_files(path), Fields())))
    print(
        f"{Path(path).name:12} {count:7,} articles  {count / (middle - start):7,.0f} a second  "
        f"{int(status['VmHWM'].split()[0]) >> 10:4} MB  "
        f"{parts:4} parts planned in {time.process_time() - middle:.2f} s"
    )


def main(corpus: str) -> None:
    texts = [item.text for item in islice(read(corpus), SIZES[0]) if isinstance(item, Record)]
    with tempfile.TemporaryDirectory() as folder:
        for suffix in FORMATS:
            for size in SIZES:
                path = Path(folder) / f"a.{suffix}"
                numbered = islice(enumerate(cycle(texts)), size)
                write(path, [{"id": str(number), "text": text} for number, text in numbered])
                subprocess.run([sys.executable, __file__, "--measure", path], check=True)
                path.unlink()


if __name__ == "__main__":
    (measure if sys.argv[1] == "--measure" else main)(sys.argv[-1])
