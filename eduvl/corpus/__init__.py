"""Files of any supported format in; records, and rejects with their reasons, out.

In one process, `read(inputs, fields)`. In a job, `check_fields`, then `plan(find_files(inputs),
fields)` on the driver and `read_part` on the workers, which gives the same records.
"""

from eduvl.corpus.fields import Fields
from eduvl.corpus.inputs import STDIN, InputFile, find_files
from eduvl.corpus.parts import PART_BYTES, Part, plan, read_part
from eduvl.corpus.reading import check_fields, read
from eduvl.corpus.records import EmptyFile, Record, Reject

__all__ = [
    "PART_BYTES",
    "STDIN",
    "EmptyFile",
    "Fields",
    "InputFile",
    "Part",
    "Record",
    "Reject",
    "check_fields",
    "find_files",
    "plan",
    "read",
    "read_part",
]
