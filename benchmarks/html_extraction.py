"""Main-text extractors against known article bodies, by shared runs of four words.

python benchmarks/html_extraction.py FOLDER

FOLDER holds pages and the `ground-truth.json` of scrapinghub/article-extraction-benchmark.
"""

import json
import re
import sys
import time
from collections import Counter
from functools import partial
from pathlib import Path
from statistics import mean

import trafilatura
from resiliparse.extract.html2text import extract_plain_text

from eduvl.corpus.formats.html import main_text

EXTRACTORS = {
    "eduvl": main_text,
    "trafilatura": partial(trafilatura.extract, include_comments=False, include_tables=False),
    "resiliparse": partial(
        extract_plain_text, main_content=True, alt_texts=False, list_bullets=False, comments=False
    ),
}


def runs(text: str) -> Counter[tuple[str, ...]]:
    words = re.findall(r"\w+", text)
    return Counter(tuple(words[index : index + 4]) for index in range(len(words) - 3))


def main(folder: Path) -> None:
    truth = json.loads((folder / "ground-truth.json").read_bytes())
    pages = [(folder / name).read_text("utf-8") for name in truth]
    bodies = [runs(entry["articleBody"]) for entry in truth.values()]
    for name, extract in EXTRACTORS.items():
        start = time.process_time()
        texts = [extract(page) or "" for page in pages]
        milliseconds = 1000 * (time.process_time() - start) / len(pages)
        pairs = list(zip(map(runs, texts), bodies, strict=True))
        precision = mean((found & body).total() / max(found.total(), 1) for found, body in pairs)
        recall = mean((found & body).total() / body.total() for found, body in pairs)
        print(f"{name:12} precision {precision:.3f}  recall {recall:.3f}  {milliseconds:.0f} ms")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
