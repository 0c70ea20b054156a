"""The curves along which a schedule moves from one value to another."""

from __future__ import annotations

import math
from typing import Any


def linear(start: Any, end: Any, progress: float) -> Any:
    return start + (end - start) * progress


def cosine(start: Any, end: Any, progress: float) -> Any:
    """Half a cosine wave: `start` at progress 0, `end` at 1, and back again at 2."""
    return end + (start - end) * (1 + math.cos(math.pi * progress)) / 2


CURVES = {"cos": cosine, "linear": linear}


def check_strategy(strategy: str) -> str:
    if strategy not in tuple(CURVES):
        raise ValueError(
            f"anneal_strategy must be one of 'cos' or 'linear', instead got {strategy}"
        )
    return strategy
