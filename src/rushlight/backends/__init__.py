"""What programs ask of, and set on, the libraries that PyTorch can call. Each loads on use."""

import importlib as _importlib
from typing import Any

fp32_precision = "none"


def __getattr__(name: str) -> Any:
    return _importlib.import_module("rushlight.compat.paths").resolve_attribute(__name__, name)
