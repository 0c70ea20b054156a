"""What recurrent layers and their cells share."""

from __future__ import annotations

import math

from .. import init
from .module import Module

MODE_OF_NONLINEARITY = {"tanh": "RNN_TANH", "relu": "RNN_RELU"}


def reset_uniformly(module: Module, hidden_size: int) -> None:
    """Draw every parameter within ±1/√hidden_size."""
    bound = 1 / math.sqrt(hidden_size) if hidden_size else 0
    for parameter in module.parameters():
        init.uniform_(parameter, -bound, bound)
