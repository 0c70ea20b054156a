import pytest

import rushlight


@pytest.fixture
def set_threads():
    """Choose the thread count for one test."""
    before = rushlight.get_num_threads()
    yield rushlight.set_num_threads
    rushlight.set_num_threads(before)
