"""Automatic differentiation."""

import importlib as _importlib
from typing import Any

from ..core.backward import backward
from ..core.state import local as _local
from ..ops.namespace import overridable as _overridable
from . import forward_ad, function, functional, grad_mode, graph
from ._grad import grad
from .anomaly_mode import detect_anomaly, set_detect_anomaly
from .function import Function
from .grad_mode import (
    enable_grad,
    inference_mode,
    no_grad,
    set_grad_enabled,
    set_multithreading_enabled,
)
from .gradcheck import gradcheck, gradgradcheck
from .variable import Variable

__all__ = [
    "Function", "Variable", "backward", "detect_anomaly", "enable_grad", "forward_ad", "function",
    "functional", "grad", "grad_mode", "gradcheck", "gradgradcheck", "graph", "inference_mode",
    "no_grad", "set_detect_anomaly", "set_grad_enabled", "set_multithreading_enabled",
]  # fmt: skip

backward = _overridable(backward, __name__)
grad = _overridable(grad, __name__)


def _profiler_enabled() -> bool:
    """Whether a profiler is recording this thread."""
    return bool(_local.state.profilers)


def __getattr__(name: str) -> Any:
    return _importlib.import_module("rushlight.compat.paths").resolve_attribute(__name__, name)
