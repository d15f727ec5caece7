import json

import pytest


@pytest.fixture
def jsonl(tmp_path):
    def write(*rows, name="dump.jsonl"):
        lines = (row if isinstance(row, str) else json.dumps(row) for row in rows)
        (tmp_path / name).write_text("\n".join(lines))
        return tmp_path / name

    return write
