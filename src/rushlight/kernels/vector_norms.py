"""Vector norms over any axes. Totals are kept in float64."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from . import casts
from .pointwise import LARGE
from .sums import sum_compiled

# Below this, a total of float32 squares may have lost terms to underflow.
_SMALLEST_TOTAL = 1e-25


def _square(x: Any) -> Any:
    return x * x


_TERMS = {1: abs, 2: _square}


def _compiled_total(shape: tuple[int, ...], x: np.ndarray, ord: float, axes: Any) -> Any:
    """The sums of the powers, or None where no kernel can give them."""
    if x.size < LARGE or ord not in _TERMS or not casts.compiled(x.dtype):
        return None
    total = np.empty(shape)
    if not sum_compiled(total, x, axes, _TERMS[int(ord)]):
        return None
    # The kernels square in float32, whose range may hold the norm but not its square.
    if total.max() == math.inf or (total.max() < _SMALLEST_TOTAL and x.any()):
        return None
    return total


def vector_norm(out: np.ndarray, x: np.ndarray, ord: float, axes: tuple[int, ...]) -> None:
    """Put the norms over `axes` in `out`, which has size 1 along them."""
    total = _compiled_total(out.shape, x, ord, axes)
    if total is None:
        x = casts.widened(x)
        sizes = np.abs(x) if ord != 2 or x.dtype.kind == "c" else x
        if math.isinf(ord):
            extreme = np.maximum if ord > 0 else np.minimum
            casts.assign(out, np.asarray(extreme.reduce(sizes, axes, keepdims=True)))
            return
        if ord == 2:
            terms = np.square(sizes, dtype=np.float64)
        elif ord in (0, 1):
            terms = sizes if ord else sizes != 0
        else:
            terms = np.power(sizes, float(ord), dtype=np.float64)
        total = np.add.reduce(terms, axes, np.float64, keepdims=True)
    root = np.sqrt(total) if ord == 2 else np.power(total, 1 / ord) if ord else total
    casts.assign(out, np.asarray(root))
