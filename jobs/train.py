"""`eduvl train` for `ray job submit`. With no arguments it runs on the bundled sample."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))  # the checkout need not be installed

from eduvl.cli.app import main

main(["train", *(sys.argv[1:] or ["--overwrite"])])
