"""Automatic differentiation."""

from ..core.backward import backward
from ..ops.namespace import overridable as _overridable
from . import forward_ad, function, functional, grad_mode, graph
from ._grad import grad
from .function import Function
from .grad_mode import enable_grad, inference_mode, no_grad, set_grad_enabled
from .gradcheck import gradcheck, gradgradcheck
from .variable import Variable

__all__ = [
    "Function", "Variable", "backward", "enable_grad", "forward_ad", "function", "functional",
    "grad", "grad_mode", "gradcheck", "gradgradcheck", "graph", "inference_mode", "no_grad",
    "set_grad_enabled",
]  # fmt: skip

backward = _overridable(backward, __name__)
grad = _overridable(grad, __name__)
