"""Products of a few rows with a large weight, which is read once, as it is stored.

Generating text is mostly these. To pack the weight, widen it from a half type, or copy it because a
mapped file left it misaligned, would cost several times the product.
"""

from __future__ import annotations

import numpy as np

from ..jit import maths
from ..jit.language import Array, Sum, float32, kernel, lanes, loop, parallel
from . import casts

_FLOAT32 = np.dtype(np.float32)
_SMALLEST = 1 << 14  # elements; fewer are not worth compiling for
_SHALLOWEST = 128  # terms in a float32 sum; with fewer, adding up the lanes dominates
# With more rows, packing the weight pays. Measured on weights of 384 × 384 to 16384 × 768.
_MOST_ROWS, _MOST_HALF_ROWS = 16, 48
_ROWS, _COLUMNS = 3, 4  # of a register tile: 12 sums, which 16 registers can hold


@kernel
def _dot_rows(out: Array, x: Array, weight: Array, height: range) -> None:
    """out[r, n] = the inner product of x[r] and weight[n], a tile of `height` rows at a time"""
    (rows, depth), columns = x.shape, weight.shape[0]
    for task in parallel((columns + _COLUMNS - 1) // _COLUMNS, rows * columns * depth // 4):
        # Past the last row or column, a tile repeats it.
        ns = [maths.minimum(task * _COLUMNS + c, columns - 1) for c in range(_COLUMNS)]
        for first in loop(0, rows, len(height)):
            rs = [maths.minimum(first + r, rows - 1) for r in height]
            tile = [[Sum(float32) for _ in ns] for _ in rs]
            for k in lanes(depth):
                weights = [weight[n, k] for n in ns]
                for r, totals in zip(rs, tile):
                    factor = x[r, k]
                    for total, w in zip(totals, weights):
                        total += factor * w
            for r, totals in zip(rs, tile):
                for n, total in zip(ns, totals):
                    out[r, n] = total.result()


@kernel
def _widen(out: Array, values: Array) -> None:
    rows, width = values.shape
    for r in parallel(rows, rows * width):
        for c in lanes(width):
            out[r, c] = values[r, c]


def _is_large_half(matrix: np.ndarray) -> bool:
    return (
        matrix.size >= _SMALLEST
        and matrix.ndim == 2
        and matrix.itemsize == 2
        and casts.compiled(matrix.dtype)
        and casts.widened(matrix[:0]).dtype == _FLOAT32
    )


def widened(matrix: np.ndarray, compute: np.dtype) -> np.ndarray:
    """`casts.cast`, across threads and in one pass."""
    if compute == _FLOAT32 and _is_large_half(matrix) and 2 in matrix.strides:
        along_rows = matrix.strides[1] == 2
        values = matrix if along_rows else matrix.T
        out = np.empty(values.shape, compute)
        _widen(out, values)
        return out if along_rows else out.T
    return casts.cast(matrix, compute)


def few_rows(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> bool:
    """`out = a @ b`, where `out` and `a` are float32. False if this is not a product to do here."""
    if not (out.ndim == a.ndim == b.ndim == 2 and out.dtype == _FLOAT32 and b.size >= _SMALLEST):
        return False
    rows, depth = a.shape
    if b.dtype == _FLOAT32:
        fewest = 2 if b.flags.aligned else 1  # BLAS does not pack for one row
        suits = fewest <= rows <= _MOST_ROWS and depth >= _SHALLOWEST and casts.compiled(b.dtype)
    else:
        suits = 1 <= rows <= _MOST_HALF_ROWS and _is_large_half(b)
    if not (suits and b.strides[0] == b.itemsize):
        return False
    _dot_rows(out, np.ascontiguousarray(a), b.T, range(1 if rows == 1 else _ROWS))
    return True
