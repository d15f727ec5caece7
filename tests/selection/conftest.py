import pytest

import eduvl


@pytest.fixture(scope="session")
def fast():
    return eduvl.load("fast", device="cpu")
