"""Adding chosen rows of one matrix into chosen rows of another."""

from __future__ import annotations

import numpy as np

from ..jit import maths
from ..jit.language import Array, kernel, lanes, loop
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


def pool_rows(
    out: np.ndarray, source: np.ndarray, rows: np.ndarray, bags: np.ndarray, scales: np.ndarray
) -> None:
    """Fill `out`, which has the dtype of `scales`. The positions must have been checked."""
    out.fill(0)
    if rows.size * out.shape[1] >= MEDIUM and casts.compiled(source.dtype):
        _add_scaled_rows(out, source, rows, bags, scales)
    else:
        np.add.at(out, bags, casts.widened(source[rows]) * scales[:, None])
