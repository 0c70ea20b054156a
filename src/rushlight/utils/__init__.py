"""Utilities. Each submodule loads on first use."""

import importlib as _importlib
from typing import Any


def __getattr__(name: str) -> Any:
    return _importlib.import_module("rushlight.compat.paths").resolve_attribute(__name__, name)
