"""Vectors whose elements are a function of their position."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..jit import maths
from ..jit.language import Array, Value, float64, int64, kernel, lanes, parallel
from . import casts
from .pointwise import LARGE, Formula

_PIECE = 4096  # elements in one task


@kernel
def tabulate(formula: Formula, out: Array, numbers: tuple[Value, ...]) -> None:
    """out[n] = formula(n, *numbers), in 64 bits"""
    (size,), wide = out.shape, float64 if numbers[0].type.kind == "f" else int64
    for piece in parallel((size + _PIECE - 1) // _PIECE, size):
        for n in lanes(piece * _PIECE, maths.minimum((piece + 1) * _PIECE, size)):
            out[n] = formula(n.positions.to(wide), *numbers)


def fill(out: np.ndarray, formula: Formula, *numbers: Any) -> None:
    """out[n] = formula(n, *numbers)"""
    whole = all(isinstance(number, int) and abs(number) < 2**63 for number in numbers)
    real = not any(isinstance(number, complex) for number in numbers)
    if out.size >= LARGE and real and casts.compiled(out.dtype):
        tabulate(formula, out, tuple(map(int if whole else float, numbers)))
    else:
        casts.assign(out, formula(np.arange(out.size), *numbers))


def stepping(position: Any, start: Any, step: Any) -> Any:
    return position * step + start


def between(position: Any, start: Any, end: Any, gap: Any, last: Any) -> Any:
    """Each half counts from its own end, so that both ends are exact."""
    early = (position * 2 < last) | (position == 0)
    return maths.where(early, start + position * gap, end - (last - position) * gap)
