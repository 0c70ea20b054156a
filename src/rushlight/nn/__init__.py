"""Layers, and the `Module` that models are built from."""

from importlib import import_module as _import_module
from typing import Any as _Any

from . import functional as functional
from . import init as init
from . import utils as utils
from .modules import *  # noqa: F403
from .parallel import DataParallel as DataParallel
from .parameter import Buffer as Buffer
from .parameter import Parameter as Parameter
from .parameter import UninitializedBuffer as UninitializedBuffer
from .parameter import UninitializedParameter as UninitializedParameter


def __getattr__(name: str) -> _Any:
    if name in ("_reduction", "attention", "common_types", "grad"):  # these load on first use
        return _import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}: rushlight lacks it")
