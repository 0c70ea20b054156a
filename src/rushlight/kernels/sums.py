"""Sums over any axes, whose accuracy does not depend on the length or the layout.

Short runs are added in the element type, and their totals in float64.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from ..jit import maths
from ..jit.language import (
    Array,
    Lanes,
    Sum,
    Variable,
    first_lanes,
    float64,
    kernel,
    lanes,
    loop,
    parallel,
    vector_width,
)
from . import buffers, casts, folds
from .pointwise import LARGE, MEDIUM, Formula, copy, identity

_RUN = 1024  # elements of a row, which is 16 additions for each partial sum with AVX-512
_CHUNK = 16 * _RUN  # elements of a row in one task
_DEPTH = 16  # rows added in the element type
_SLAB = 16 * _DEPTH  # rows in one task
_STRIP = 4  # vectors side by side in one task
_WIDE = np.dtype(np.float64)
_MANY_ROWS = 16  # NumPy takes as long to start a row as to add 200 elements
_SHORT = 128  # NumPy adds up to this many float32 values without widening them


@kernel
def sum_rows(term: Formula, x: Array, out: Array) -> None:
    """out[r, k] = the sum of the k-th chunk of term(x[r])"""
    rows, width = x.shape
    chunks = out.shape[1]
    for task in parallel(rows * chunks, rows * width):
        r, k = task // chunks, task % chunks
        row, end = x.row(r), maths.minimum((k + 1) * _CHUNK, width)
        total = Variable(0.0, float64)
        for start in loop(k * _CHUNK, end, _RUN):
            run = Sum(x.type, copies=4)
            for c in lanes(start, maths.minimum(start + _RUN, end), unroll=4):
                run += term(row[c])
            total.set(total.get() + run.result().to(float64))
        out[r, k] = total.get()


@kernel
def sum_columns(term: Formula, x: Array, out: Array) -> None:
    """out[b, k, c] = the sum of term(x[b, :, c]) over the k-th slab of rows"""
    batches, rows, width = x.shape
    slabs, step = out.shape[1], vector_width()
    strips = (width + _STRIP * step - 1) // (_STRIP * step)
    for task in parallel(batches * slabs * strips, batches * rows * width):
        b, k, left = task // (slabs * strips), task // strips % slabs, task % strips * _STRIP * step
        strip: list[Lanes] = [
            first_lanes(left + n * step, width - left - n * step) for n in range(_STRIP)
        ]
        end = maths.minimum((k + 1) * _SLAB, rows)
        totals = [Variable(0.0, float64, step) for _ in strip]
        for start in loop(k * _SLAB, end, _DEPTH):
            runs = [Variable(0.0, x.type, step) for _ in strip]
            for r in loop(start, maths.minimum(start + _DEPTH, end)):
                for run, c in zip(runs, strip):
                    run.set(run.get() + term(x[b, r, c]))
            for total, run in zip(totals, runs):
                total.set(total.get() + run.get().to(float64))
        for total, c in zip(totals, strip):
            out[b, k, c] = total.get()


def _row_sums(term: Formula, x: np.ndarray) -> Any:
    partial = buffers.empty((len(x), -(-x.shape[1] // _CHUNK)), _WIDE)
    sum_rows(term, x, partial)
    return partial[:, 0] if partial.shape[1] == 1 else partial.sum(1)


def _column_sums(term: Formula, x: np.ndarray) -> Any:
    partial = buffers.empty((len(x), -(-x.shape[1] // _SLAB), x.shape[2]), _WIDE)
    sum_columns(term, x, partial)
    return partial[:, 0] if partial.shape[1] == 1 else partial.sum(1)


def sum_compiled(
    out: np.ndarray, x: np.ndarray, axes: tuple[int, ...], term: Formula = identity
) -> bool:
    """Use a kernel if `x` is dense and the summed axes are neighbours in memory, or all but one."""
    order = sorted(range(x.ndim), key=lambda axis: -x.strides[axis])
    if not x.transpose(order).flags.c_contiguous:
        return False
    runs: list[int] = [1]  # sizes, alternately of kept and of summed axes
    for axis in order:
        if x.shape[axis] != 1:
            if (axis in axes) != (len(runs) % 2 == 0):
                runs.append(1)
            runs[-1] *= x.shape[axis]
    if not 2 <= len(runs) <= 4 or (len(runs) == 4 and runs[-1] < folds.NARROW):
        return False
    dense = x.transpose(order).reshape(runs)
    if len(runs) == 4 or (len(runs) == 2 and runs[1] >= folds.SHORT):
        totals = _row_sums(term, dense.reshape(-1, runs[-1]))
        totals = totals.reshape(runs[:-1]).sum(1) if len(runs) == 4 else totals
    elif len(runs) == 2:
        totals = _column_sums(term, dense.T[None])
    elif runs[2] >= folds.NARROW:
        totals = _column_sums(term, dense)
    elif runs[0] >= folds.NARROW:
        totals = _column_sums(term, dense.T).T
    else:
        totals = np.array([_row_sums(term, matrix.T) for matrix in dense])
    target = out.transpose(order)
    copy(target, totals.reshape(target.shape))
    return True


@cache
def _dense_column_sums(source: np.dtype, result: np.dtype) -> Callable[..., Any]:
    return sum_columns.specialise(identity, *(np.empty((1, 1, 2), t) for t in (source, result)))


def sum_leading(out: np.ndarray, x: np.ndarray) -> None:
    """Sum a matrix over its rows, with less ado than `sum_into` when one slab covers them."""
    if x.size >= MEDIUM and len(x) <= _SLAB and casts.compiled(x.dtype):
        block, row = x[None], out[None, None]
        if x.strides[1] == x.itemsize and out.strides[0] == out.itemsize:
            _dense_column_sums(x.dtype, out.dtype)(block, row)
        else:
            sum_columns(identity, block, row)
    else:
        sum_into(out[None], x, (0,))


def sum_launch(
    out: np.ndarray, x: np.ndarray, axes: tuple[int, ...]
) -> Callable[[np.ndarray, np.ndarray], Any] | None:
    """A sum in one call, for any floats laid out like these, if it is over the first or last axes.

    Only the size of `out` matters, not its shape.
    """
    usual = x.dtype == out.dtype and x.dtype.char in "fd" and x.size and axes
    if not (usual and x.flags.c_contiguous and out.flags.c_contiguous):
        return None
    kept, count = out.size, x.size // out.size
    if axes == tuple(range(x.ndim - len(axes), x.ndim)):
        matrix, column = (kept, count), (kept, 1)
        many_rows = x.size >= MEDIUM and kept >= _MANY_ROWS
        if x.size < LARGE and not (many_rows and casts.compiled(x.dtype)):
            # NumPy adds neighbours in pairs, which is as accurate as the kernels are.
            return lambda out, x: np.add.reduce(x.reshape(matrix), 1, out=out.reshape(kept))
        if folds.SHORT <= count <= _CHUNK and casts.compiled(x.dtype):
            rows = sum_rows.specialise(identity, x.reshape(matrix), out.reshape(column))
            return lambda out, x: rows(x.reshape(matrix), out.reshape(column))
        return None
    one_slab = x.size >= MEDIUM and count <= _SLAB and kept >= folds.NARROW
    if not one_slab or axes != tuple(range(len(axes))) or not casts.compiled(x.dtype):
        return None
    block, row = (1, count, kept), (1, 1, kept)
    columns = sum_columns.specialise(identity, x.reshape(block), out.reshape(row))
    return lambda out, x: columns(x.reshape(block), out.reshape(row))


def sum_into(out: np.ndarray, x: np.ndarray, axes: tuple[int, ...]) -> None:
    """Sum `x` over `axes` into `out`, which has size 1 along them."""
    dtype = out.dtype
    if (launch := sum_launch(out, x, axes)) is not None:
        launch(out, x)
        return
    if dtype.kind in "biu":
        whole = x.dtype.kind in "biu" and dtype.kind != "b"  # these may wrap round at any time
        folds.reduce(np.add, out, x if whole and x.size >= LARGE else casts.cast(x, dtype), axes)
        return
    if x.dtype != dtype and x.dtype.itemsize >= dtype.itemsize:
        x = casts.cast(x, dtype)
    is_float = x.dtype.kind not in "biu"
    if x.size >= LARGE and is_float and casts.compiled(x.dtype) and sum_compiled(out, x, axes):
        return
    native = dtype.kind in "fc" and dtype.itemsize > 2 and dtype.isbuiltin != 2
    if native and math.prod([x.shape[axis] for axis in axes]) <= _SHORT:
        np.add.reduce(casts.cast(x, dtype), axes, out=out, keepdims=True)
        return
    wide = np.dtype(np.complex128 if casts.is_complex(dtype) else np.float64)
    x = casts.cast(x, wide) if x.dtype.isbuiltin == 2 else x
    casts.assign(out, np.asarray(np.add.reduce(x, axes, wide, keepdims=True)))
