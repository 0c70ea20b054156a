import importlib

import pytest

import rushlight
from rushlight.core.state import HOOKS_IN_USE, local

MODES = {"--guard-pages": "guard_pages", "--cross-compile": "cross_compiling"}


def pytest_addoption(parser):
    for option, module in MODES.items():
        parser.addoption(option, action="store_true", help=f"see tests/{module}.py")


def pytest_configure(config):
    for option, module in MODES.items():
        if config.getoption(option):
            importlib.import_module(module).install()


@pytest.fixture
def set_threads():
    """Choose the thread count for one test."""
    before = rushlight.get_num_threads()
    yield rushlight.set_num_threads
    rushlight.set_num_threads(before)


@pytest.fixture(autouse=True)
def nothing_is_left_on():
    """Fail the test that leaves a mode on, and not all those after it."""
    yield
    state = local.state
    left_on = state.intercepted or not (state.grad_enabled and state.tracking)
    left_on = left_on or state.saved_hooks or state.substitutions or HOOKS_IN_USE
    if left_on:
        state.__init__()
        HOOKS_IN_USE.clear()
    assert not left_on
