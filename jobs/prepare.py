"""`eduvl prepare` for `ray job submit`. With no arguments it runs on the bundled sample."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))  # the checkout need not be installed

from eduvl.cli.app import main
from eduvl.sample import TRAIN

main(["prepare", *(sys.argv[1:] or [str(TRAIN), "--out", "runs/prepare", "--overwrite"])])
