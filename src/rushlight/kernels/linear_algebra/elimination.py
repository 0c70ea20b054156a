"""LU factors and triangular solves, which NumPy does not offer.

Both halve the problem until it is small, so that nearly all the arithmetic is in matrix products.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.linalg import _umath_linalg as ufuncs

from ...jit import maths
from ...jit.language import (
    Array,
    Variable,
    first_lanes,
    kernel,
    lanes,
    loop,
    parallel,
    vector_width,
    when,
)
from ..pointwise import copy
from ..products.launch import product
from .tiny import is_compiled, with_one_batch_axis

_BLOCK = 64  # rows of a triangular system that is solved directly
_PANEL = 16  # columns that are eliminated one by one
_STRIP = 4  # vectors of columns that are substituted together
_LEAST_WORK = 1 << 16  # multiply-adds that are worth compiling for


def worth_compiling(a: np.ndarray, passes: int) -> bool:
    return a.size * passes >= _LEAST_WORK and is_compiled(a.dtype)


def multiplied(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """`a @ b`, for equal batches."""
    return product(a, b, np.empty((*a.shape[:-1], b.shape[-1]), a.dtype))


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


@kernel
def _substitute_compiled(a: Array, x: Array, unit: int) -> None:
    """For an upper triangle."""
    (count, size, columns), width = x.shape, vector_width()
    strips = (columns + _STRIP * width - 1) // (_STRIP * width)
    for task in parallel(count * strips, count * size * size * (columns + width) // 16):
        n, left = task // strips, task % strips * _STRIP * width
        strip = [first_lanes(left + v * width, columns - left - v * width) for v in range(_STRIP)]
        for done in loop(size):
            i = size - 1 - done
            totals = [Variable(x[n, i, c]) for c in strip]
            for j in loop(i + 1, size):
                factor = -a[n, i, j]
                for total, c in zip(totals, strip):
                    total.set(maths.fma(factor, x[n, j, c], total.get()))
            pivot = maths.where(unit != 0, 1, a[n, i, i])
            for total, c in zip(totals, strip):
                x[n, i, c] = total.get() / pivot


def _substitute_block(a: np.ndarray, x: np.ndarray, unit: int) -> None:
    """For an upper triangle."""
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


def substitute(a: np.ndarray, x: np.ndarray, upper: bool, unit: bool, compiled: bool) -> None:
    """Overwrite the batch `x` with `inv(a) @ x`, reading one triangle of `a`."""
    size = a.shape[-1]
    if size <= _BLOCK:
        if not upper:
            a, x = a[:, ::-1, ::-1], x[:, ::-1]
        (_substitute_compiled if compiled else _substitute_block)(a, x, int(unit))
        return
    top, bottom = slice(size // 2), slice(size // 2, None)
    first, second = (bottom, top) if upper else (top, bottom)
    substitute(a[..., first, first], x[..., first, :], upper, unit, compiled)
    x[..., second, :] -= multiplied(a[..., second, first], x[..., first, :])
    substitute(a[..., second, second], x[..., second, :], upper, unit, compiled)


def solve_triangular(
    out: np.ndarray, a: np.ndarray, b: np.ndarray, upper: bool, unit: bool
) -> None:
    def solve(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
        x = np.empty(out.shape, out.dtype)
        copy(x, b)
        a, batch = (with_one_batch_axis(out.shape[:-2], t) for t in (a, x))
        substitute(a, batch, upper, unit, worth_compiling(x, a.shape[-1]))
        copy(out, x)

    folding(solve, out, a, b)


@kernel
def _eliminate_compiled(a: Array, pivots: Array, start: int, stop: int, swap: int) -> None:
    count, rows, columns = a.shape
    for n in parallel(count, count * rows * (stop - start) * 4):
        for j in loop(start, stop):
            largest, chosen = Variable(abs(a[n, j, j])), Variable(j)
            for i in loop(j + 1, maths.where(swap != 0, rows, 0)):
                size = abs(a[n, i, j])
                with when(size > largest.get()):
                    largest.set(size)
                    chosen.set(i)
            pivots[n, j] = chosen.get()
            top, other = a.row(n, j), a.row(n, chosen.get())
            for c in lanes(columns):
                top[c], other[c] = other[c], top[c]
            pivot = maths.where(top[j] == 0, 1, top[j])
            for i in loop(j + 1, rows):
                row = a.row(n, i)
                factor = row[j] / pivot
                for c in lanes(j + 1, stop):
                    row[c] = row[c] - factor * top[c]
                row[j] = factor


def _eliminate_panel(a: np.ndarray, pivots: np.ndarray, start: int, stop: int, swap: int) -> None:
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
    compiled = worth_compiling(a, min(a.shape[1:]))
    if stop - start <= _PANEL:
        (_eliminate_compiled if compiled else _eliminate_panel)(a, pivots, start, stop, int(swap))
        return
    middle = (start + stop) // 2
    left, right = slice(start, middle), slice(middle, stop)
    _eliminate(a, pivots, start, middle, swap)
    substitute(a[:, left, left], a[:, left, right], False, True, compiled)
    a[:, middle:, right] -= multiplied(a[:, middle:, left], a[:, left, right])
    _eliminate(a, pivots, middle, stop, swap)


def factor_lu(matrices: np.ndarray, swap: bool = True) -> tuple[np.ndarray, np.ndarray]:
    """The packed factors, and the row, from 0, that each row was swapped with."""
    factors = np.empty(matrices.shape, matrices.dtype)
    copy(factors, matrices)
    a = with_one_batch_axis(factors.shape[:-2], factors)
    size = min(a.shape[1:])
    pivots = np.tile(np.arange(size), (len(a), 1))
    if a.size:
        _eliminate(a, pivots, 0, size, swap)
        if a.shape[2] > size:
            substitute(a[:, :, :size], a[:, :, size:], False, True, worth_compiling(a, size))
    return factors, pivots.reshape(*factors.shape[:-2], size)


def row_order(out: np.ndarray, pivots: np.ndarray) -> None:
    """Where each row of a batch came from, after the swaps in `pivots`, which count from 1."""
    out[...] = np.arange(out.shape[1])
    members = np.arange(len(out))
    for j, rows in enumerate(pivots.T - 1):
        out[members, rows], out[:, j] = out[:, j].copy(), out[members, rows]
