"""Adding chosen rows of one matrix into chosen rows of another."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..jit import maths
from ..jit.language import Array, Variable, int64, kernel, lanes, loop, parallel, when
from . import casts
from .pointwise import MEDIUM

_AHEAD = 8  # rows; a large table is read at random, so each is fetched before its turn


@kernel
def _add_scaled_rows(out: Array, source: Array, rows: Array, bags: Array, scales: Array) -> None:
    """out[bags[n]] += scales[n] * source[rows[n]], in order, since bags repeat"""
    (count,), width = rows.shape, source.shape[1]
    for n in loop(0, count):
        total, term, scale = out.row(bags[n]), source.row(rows[n]), scales[n]
        coming = source.row(rows[maths.minimum(n + _AHEAD, count - 1)])
        for c in lanes(0, width):
            coming.prefetch(c, 0)
            total[c] = total[c] + scale * term[c]


@kernel
def sum_runs(
    out: Array, table: Array, rows: Array, bounds: Array, scales: Any, skipped: int, mean: bool
) -> None:
    """out[b] = the sum or mean of scales[n] * table[rows[n]] for n in bounds[b]:bounds[b + 1]"""
    (count, width), (length,) = out.shape, rows.shape
    for b in parallel(count, length * width):
        total, size = out.row(b), Variable(0, int64)
        for c in lanes(width):
            total[c] = 0
        for n in loop(bounds[b], bounds[b + 1]):
            with when(rows[n] != skipped):
                term, scale = table.row(rows[n]), 1 if scales is None else scales[n]
                coming = table.row(rows[maths.minimum(n + _AHEAD, length - 1)])
                for c in lanes(width):
                    coming.prefetch(c, 0)
                    total[c] = total[c] + scale * term[c]
                size.set(size.get() + 1)
        if mean:
            for c in lanes(width):
                total[c] = total[c] / maths.maximum(size.get(), 1).to(out.type)


def pool_rows(
    out: np.ndarray, source: np.ndarray, rows: np.ndarray, bags: np.ndarray, scales: np.ndarray
) -> None:
    """Fill `out`, which has the dtype of `scales`. The positions must have been checked."""
    out.fill(0)
    if rows.size * out.shape[1] >= MEDIUM and casts.compiled(source.dtype):
        _add_scaled_rows(out, source, rows, bags, scales)
    else:
        np.add.at(out, bags, casts.widened(source[rows]) * scales[:, None])
