import os

import pytest

from rushlight import settings
from rushlight.compiler import _deferral, _ledger


@pytest.fixture(autouse=True)
def every_size_is_put_off(monkeypatch):
    if not settings.JIT:
        pytest.skip("without the JIT, nothing is compiled")
    monkeypatch.setattr(_deferral, "SMALLEST", 0)
    monkeypatch.setattr(_ledger, "OP", 0)


@pytest.fixture(params=[False, True], ids=["default", "fullgraph"])
def fullgraph(request):
    return request.param


def pytest_collection_modifyitems(items):
    """Each case compiles kernels of its own, so all of a wide test's run only on request."""
    if not os.environ.get("RUSHLIGHT_TEST_WIDELY"):
        wide = [item for item in items if item.get_closest_marker("wide")]
        dropped = {
            item for n, item in enumerate(wide) if n % item.get_closest_marker("wide").args[0]
        }
        items[:] = [item for item in items if item not in dropped]
