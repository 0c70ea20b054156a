"""Putting pooled values, or their gradients, back where the maxima were."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ...jit.language import Array, kernel, lanes, loop, parallel, when
from .. import buffers, casts
from .layout import as_blocks, flat_blocks, worth_compiling


@kernel
def scatter_blocks(
    out: Array, values: Array, indices: Array, adds: bool, wide: bool, strays: Array
) -> None:
    """out[n, indices[n, w, c], c] (+)= values[n, w, c], after zeroing

    An index out of range is passed over, and sets `strays[0]`.
    """
    outer, windows, _ = values.shape
    inner = values.shape[2] if wide else 1
    for n in parallel(outer, outer * out.shape[1] * inner):
        target = out.row(n, 0)
        for run in lanes(out.shape[1] * inner):
            target[run] = 0
        sources, places = values.row(n, 0), indices.row(n, 0)
        for w in loop(windows):
            for c in loop(inner) if wide else [0]:
                place, value = places[w * inner + c], sources[w * inner + c]
                valid = (place >= 0) & (place < out.shape[1])
                with when(valid):
                    at = place * inner + c
                    target[at] = target[at] + value if adds else value
                with when(~valid):
                    strays[0] = True


def _check_indices(indices: np.ndarray, sizes: Sequence[int], least: int) -> None:
    lowest, highest = indices.min(), indices.max()
    if lowest < least or highest >= math.prod(sizes):
        raise RuntimeError(
            f"Found an invalid max index: {highest if lowest >= least else lowest} "
            f"(output volumes are of size {'x'.join(map(str, sizes))})"
        )


def scatter(
    out: np.ndarray, values: np.ndarray, indices: np.ndarray, dims: int, compute: np.dtype | None
) -> None:
    """Zeros, with each value at the place in its plane that its index names.

    Given a dtype to `compute` in, values add up and -1 names no place. Otherwise the last wins.
    """
    sizes, adds = out.shape[-dims:], compute is not None
    if not values.size:
        out.fill(0)
        return
    out, values, indices = map(flat_blocks, as_blocks(dims, out, values, indices))
    totals = out if compute is None or compute == out.dtype else buffers.empty(out.shape, compute)
    if worth_compiling(out):
        scatter_blocks(totals, values, indices, adds, out.shape[2] > 1, strays := np.zeros(1, bool))
        if strays[0]:
            _check_indices(indices, sizes, -adds)
    else:
        _check_indices(indices, sizes, -adds)
        totals.fill(0)
        places = np.arange(len(out))[:, None, None], indices, np.arange(out.shape[2])
        if adds:
            np.add.at(totals, places, np.where(indices < 0, 0, casts.cast(values, totals.dtype)))
        else:
            totals[places] = values
    if totals is not out:
        casts.assign(out, totals)
