"""Reductions that may go in any order: extremes, their positions, products, integer sums."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from ..jit import maths
from ..jit.language import (
    Array,
    Reduction,
    Type,
    Variable,
    first_lanes,
    int64,
    kernel,
    lanes,
    loop,
    parallel,
    vector_width,
)
from . import buffers, casts
from .pointwise import LARGE

Combine = Callable[[Any, Any], Any]

#: What each ufunc does, in a kernel.
FORMULAS: dict[Any, Combine] = {
    np.add: operator.add, np.multiply: operator.mul,
    np.maximum: maths.maximum, np.minimum: maths.minimum,
}  # fmt: skip
_CHUNK = 1 << 14  # elements of a row in one task
_STRIP = 4  # vectors side by side in one task
#: Vectors lie across the rows that are reduced, unless there are fewer than this side by side...
NARROW = 8
#: ...and then along them, unless they are shorter than this.
SHORT = 32


def _neutral(combine: Combine, type: Type) -> float:
    if combine in (operator.add, operator.mul):
        return int(combine is operator.mul)
    low, high = {"f": (-math.inf, math.inf), "u": (0, -1)}.get(
        type.kind, (-(2 ** (type.bits - 1)), 2 ** (type.bits - 1) - 1)
    )
    return low if combine is maths.maximum else high


@kernel
def fold_rows(combine: Combine, out: Array, x: Array) -> None:
    """out[a, b, k] = the fold of the k-th chunk of x[a, b]"""
    (outer, inner, length), chunks = x.shape, out.shape[2]
    for task in parallel(outer * inner * chunks, outer * inner * length):
        a, b, k = task // (inner * chunks), task // chunks % inner, task % chunks
        row, total = x.row(a, b), Reduction(out.type, combine, _neutral(combine, out.type), 4)
        for c in lanes(k * _CHUNK, maths.minimum((k + 1) * _CHUNK, length), unroll=4):
            total.include(row[c])
        out[a, b, k] = total.result()


@kernel
def fold_columns(combine: Combine, find: bool, out: Array, x: Array) -> None:
    """out[b, c] = the fold of x[b, :, c], or to `find` an extreme, its first position"""
    batches, length, width = x.shape
    step = vector_width()
    strips = (width + _STRIP * step - 1) // (_STRIP * step)
    for task in parallel(batches * strips, batches * length * width):
        b, left = task // strips, task % strips * _STRIP * step
        strip = [first_lanes(left + n * step, width - left - n * step) for n in range(_STRIP)]
        totals = [Variable(x[b, 0, c], x.type if find else out.type) for c in strip]
        places = [Variable(0, int64, step) for _ in strip]
        for r in loop(1, length):
            for total, place, c in zip(totals, places, strip):
                old, new = total.get(), x[b, r, c].to(total.type)
                if find:
                    holds = old >= new if combine is maths.maximum else old <= new
                    place.set(maths.where(holds | (old != old), place.get(), r))
                total.set(combine(old, new))
        for result, c in zip(places if find else totals, strip):
            out[b, c] = result.get()


def _around(x: np.ndarray, axes: tuple[int, ...]) -> np.ndarray | None:
    """A view with the reduced axes as the middle one of three, if a kernel would pay."""
    if x.size < LARGE or not axes or not casts.compiled(x.dtype):
        return None
    start, stop = axes[0], axes[-1] + 1
    if stop - start != len(axes) or not x.flags.c_contiguous:
        return None
    return x.reshape(math.prod(x.shape[:start]), -1, math.prod(x.shape[stop:]))


def _fold_across(ufunc: np.ufunc, find: bool, out: np.ndarray, x: np.ndarray) -> bool:
    outer, length, inner = x.shape
    out = out.reshape(outer, inner)
    if inner >= NARROW:
        fold_columns(FORMULAS[ufunc], find, out, x)
    elif length < SHORT:
        fold_columns(FORMULAS[ufunc], find, out.T, x.T)
    return inner >= NARROW or length < SHORT


def reduce(ufunc: np.ufunc, out: np.ndarray, x: np.ndarray, axes: tuple[int, ...]) -> None:
    """`ufunc.reduce` over sorted axes, into `out`, with or without those axes."""
    merged = _around(x, axes) if out.dtype.kind != "b" and out.flags.c_contiguous else None
    if merged is None or not casts.compiled(out.dtype):
        x = casts.widened(x)
        total = ufunc.reduce(
            x, axes, out.dtype if ufunc in (np.add, np.multiply) else None, keepdims=True
        )
        out[...] = total.reshape(out.shape)
    elif not _fold_across(ufunc, False, out, merged):
        outer, length, inner = merged.shape
        if length <= _CHUNK:
            fold_rows(FORMULAS[ufunc], out.reshape(outer, inner, 1), merged.swapaxes(1, 2))
            return
        partial = buffers.empty((outer, inner, -(-length // _CHUNK)), out.dtype)
        fold_rows(FORMULAS[ufunc], partial, merged.swapaxes(1, 2))
        out[...] = ufunc.reduce(casts.widened(partial), 2).reshape(out.shape)


def locate(ufunc: np.ufunc, out: np.ndarray, x: np.ndarray, axis: int | None) -> None:
    """Fill a contiguous `out` with where the first maximum or minimum is, NaN being both."""
    merged = None if axis is None or x.dtype.kind == "b" else _around(x, (axis,))
    if merged is None or not _fold_across(ufunc, True, out, merged):
        find: Any = np.ndarray.argmax if ufunc is np.maximum else np.ndarray.argmin
        out[...] = find(casts.widened(x), axis if x.ndim else None, keepdims=True).reshape(
            out.shape
        )
