"""What recurrent layers and their cells share."""

from __future__ import annotations

import math
from typing import Any

from ...core import dtypes
from ...core.state import local
from ...core.tensor import Tensor
from .. import init
from .module import Module

MODE_OF_NONLINEARITY = {"tanh": "RNN_TANH", "relu": "RNN_RELU"}


def reset_uniformly(module: Module, hidden_size: int) -> None:
    """Draw every parameter within ±1/√hidden_size."""
    bound = 1 / math.sqrt(hidden_size) if hidden_size else 0
    for parameter in module.parameters():
        init.uniform_(parameter, -bound, bound)


def under_autocast(value: Any, dtype: dtypes.dtype) -> Any:
    """An input or a state in the weights' `dtype`, where autocast may have given it another."""
    if local.state.autocast is None:
        return value
    if type(value) in (tuple, list):
        return tuple(under_autocast(part, dtype) for part in value)
    data = value if isinstance(value, Tensor) else getattr(value, "data", None)  # or it is packed
    return value.to(dtype) if data is not None and data.dtype is local.state.autocast else value
