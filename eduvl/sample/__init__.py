"""Made-up, model-written news for trying things out. No person or event in it is real.

The two corpora are JSON Lines with `id`, `text` and `summary`.
"""

from pathlib import Path

FOLDER = Path(__file__).parent
TRAIN = FOLDER / "train.jsonl"
VALIDATION = FOLDER / "validation.jsonl"
SAMPLE = VALIDATION
ARTICLE = FOLDER / "article.txt"
