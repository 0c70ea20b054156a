"""LU factors and triangular solves, which NumPy does not offer.

Both halve the problem until it is small, so that nearly all the arithmetic is in matrix products.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.linalg import _umath_linalg as ufuncs  # type: ignore[attr-defined]

_BLOCK = 64  # rows of a triangular system that is solved directly
_PANEL = 8  # columns that are eliminated one by one


def folding(solve: Callable[..., Any], out: np.ndarray, a: np.ndarray, b: np.ndarray) -> None:
    """`solve(a, b, out)`. A batch that shares one matrix becomes one system with more columns."""
    if not out.size:
        return
    shared = all(size == 1 or not step for size, step in zip(a.shape[:-2], a.strides))
    if out.ndim == 2 or not shared:
        solve(a, b, out)
        return
    columns = np.broadcast_to(b, out.shape).mT.reshape(-1, out.shape[-2]).T
    solutions = np.empty_like(columns)
    solve(a[(0,) * (a.ndim - 2)], columns, solutions)
    out.mT[...] = solutions.T.reshape(out.mT.shape)


def _substitute_block(a: np.ndarray, x: np.ndarray, upper: bool, unit: bool) -> None:
    if not upper:
        a, x = a[..., ::-1, ::-1], x[..., ::-1, :]
    size = a.shape[-1]
    a = np.triu(a, 1) + np.eye(size, dtype=a.dtype) if unit else np.triu(a)
    # An upper triangle is its own LU factor, so the general solver does back substitution.
    solution = ufuncs.solve(a, x)
    if np.isfinite(solution).all():
        x[...] = solution
        return
    # It spreads NaN from a zero or an infinity to rows that do not depend on them.
    for i in reversed(range(size)):
        row = slice(i, i + 1)
        x[..., row, :] -= a[..., row, i + 1 :] @ x[..., i + 1 :, :]
        x[..., row, :] /= a[..., row, row]


def substitute(a: np.ndarray, x: np.ndarray, upper: bool, unit: bool) -> None:
    """Overwrite `x` with `inv(a) @ x`, reading one triangle of `a`."""
    size = a.shape[-1]
    if size <= _BLOCK:
        _substitute_block(a, x, upper, unit)
        return
    top, bottom = slice(size // 2), slice(size // 2, None)
    first, second = (bottom, top) if upper else (top, bottom)
    substitute(a[..., first, first], x[..., first, :], upper, unit)
    x[..., second, :] -= a[..., second, first] @ x[..., first, :]
    substitute(a[..., second, second], x[..., second, :], upper, unit)


def solve_triangular(
    out: np.ndarray, a: np.ndarray, b: np.ndarray, upper: bool, unit: bool
) -> None:
    def solve(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
        x = np.empty(out.shape, out.dtype)
        x[...] = b
        substitute(a, x, upper, unit)
        out[...] = x

    folding(solve, out, a, b)


def _eliminate_panel(a: np.ndarray, pivots: np.ndarray, start: int, stop: int, swap: bool) -> None:
    members = np.arange(len(a))
    for j in range(start, stop):
        column = a[:, j:, j]
        if swap:
            sizes = abs(column.real) + abs(column.imag) if a.dtype.kind == "c" else abs(column)
            pivots[:, j] = rows = sizes.argmax(1) + j
            a[members, rows], a[:, j] = a[:, j].copy(), a[members, rows]
        column[:, 1:] /= np.where(column[:, :1] == 0, 1, column[:, :1])
        a[:, j + 1 :, j + 1 : stop] -= column[:, 1:, None] * a[:, j, None, j + 1 : stop]


def _eliminate(a: np.ndarray, pivots: np.ndarray, start: int, stop: int, swap: bool) -> None:
    """Factor these columns. Rows are swapped whole, but no other column is updated."""
    if stop - start <= _PANEL:
        _eliminate_panel(a, pivots, start, stop, swap)
        return
    middle = (start + stop) // 2
    left, right = slice(start, middle), slice(middle, stop)
    _eliminate(a, pivots, start, middle, swap)
    substitute(a[:, left, left], a[:, left, right], False, True)
    a[:, middle:, right] -= a[:, middle:, left] @ a[:, left, right]
    _eliminate(a, pivots, middle, stop, swap)


def factor_lu(a: np.ndarray, swap: bool = True) -> np.ndarray:
    """Overwrite a batch with its packed factors. Returns the row that each was swapped with."""
    size = min(a.shape[1:])
    pivots = np.tile(np.arange(size), (len(a), 1))
    if a.size:
        _eliminate(a, pivots, 0, size, swap)
        if a.shape[2] > size:
            substitute(a[:, :, :size], a[:, :, size:], False, True)
    return pivots


def row_order(out: np.ndarray, pivots: np.ndarray) -> None:
    """Where each row of a batch came from, after the swaps in `pivots`, which count from 1."""
    out[...] = np.arange(out.shape[1])
    members = np.arange(len(out))
    for j, rows in enumerate(pivots.T - 1):
        out[members, rows], out[:, j] = out[:, j].copy(), out[members, rows]
