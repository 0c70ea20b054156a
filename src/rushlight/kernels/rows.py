"""Copies chosen rows of an array, which is how a batch is cut from a dataset."""

from __future__ import annotations

import numpy as np

from ..jit import loader, pool
from ..jit.language import Array, kernel, lanes, parallel
from . import buffers
from .indexing import check_positions

_SMALL = 128 << 10  # bytes in a batch, below which a second thread does not pay for its launch
# Bytes in a row. Beyond these, one thread's `memcpy` was as fast as the kernel on two cores.
_NARROWEST, _WIDEST = 256, 128 << 10
_WORD = np.dtype(np.int32)


@kernel
def copy_rows(out: Array, x: Array, rows: Array) -> None:
    """out[n] = x[rows[n]]"""
    count, width = out.shape
    for n in parallel(count, work=count * width):
        source, target = x.row(rows[n]), out.row(n)
        for c in lanes(width):
            source.prefetch(c)
            target[c] = source[c]


def take_rows(x: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`x[rows]` as a new contiguous array, for an `x` that has elements. The rows are checked."""
    flags, row_bytes = x.flags, x.nbytes // len(x)
    dense = flags.c_contiguous and flags.aligned  # or else `take` would first copy all of `x`
    if dense and row_bytes * len(rows) < _SMALL:
        return x.take(rows, 0)
    check_positions("take_rows", rows, 0, len(x), wraps=True)
    out = buffers.empty(rows.shape + x.shape[1:], x.dtype)
    if not dense:
        out[...] = x[rows]
    elif _suits_kernel(row_bytes):
        copy_rows(_words(out), _words(x), rows % len(x))
    else:
        x.take(rows, 0, out, "wrap")
    return out


def _suits_kernel(row_bytes: int) -> bool:
    # With one thread, as in a loader's worker, the gain would not pay for loading LLVM.
    fits = _NARROWEST <= row_bytes <= _WIDEST and not row_bytes % _WORD.itemsize
    return fits and pool.thread_count() > 1 and loader.available()


def _words(x: np.ndarray) -> np.ndarray:
    return x.reshape(len(x), -1).view(_WORD)
