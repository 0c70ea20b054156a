"""The NumPy forms. They decode a few rows at a time, and serve float64 and odd layouts too."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from .. import casts
from .formats import CODES, TINY

_BLOCK = 1 << 16  # weights decoded at a time


class Weights(NamedTuple):
    """See Note [Quantized matrices]. One row of scales and zeros may stand for all."""

    codes: np.ndarray
    scales: np.ndarray
    zeros: np.ndarray | None

    @property
    def columns(self) -> int:
        return int(self.codes.shape[1]) * (1 if self.zeros is None else 2)


def _blocks(rows: int, columns: int) -> Iterator[slice]:
    step = max(_BLOCK // max(columns, 1), 1)
    return (slice(start, start + step) for start in range(0, rows, step))


def _decoded(w: Weights, rows: Any, dtype: np.dtype) -> np.ndarray:
    codes, groups = w.codes[rows], w.scales.shape[1]
    if w.zeros is not None:
        signed = codes.view(np.int8)
        codes = np.stack([signed << 4 >> 4, signed >> 4], -1)
    own = rows if len(w.scales) > 1 else slice(None)
    values = codes.astype(dtype).reshape(len(codes), groups, w.columns // groups)
    values *= w.scales[own, :, None]
    if w.zeros is not None:
        values += w.zeros[own, :, None]
    return values.reshape(len(codes), w.columns)


def decode_rows(out: np.ndarray, w: Weights, index: np.ndarray | None) -> None:
    dtype = np.dtype(np.float64 if out.dtype == np.float64 else np.float32)
    for block in _blocks(*out.shape):
        casts.assign(out[block], _decoded(w, block if index is None else index[block], dtype))


def product(
    out: np.ndarray, x: np.ndarray, w: Weights, bias: np.ndarray | None, transpose: bool
) -> None:
    # einsum, since BLAS's sums may depend on its number of threads.
    out[...] = 0 if bias is None else bias
    if not (x.size and out.size):  # einsum would read an element even so
        return
    for block in _blocks(len(w.codes), w.columns):
        values = _decoded(w, block, out.dtype)
        if transpose:
            out[:, block] += np.einsum("mk,nk->mn", x, values)
        else:
            out += np.einsum("mn,nk->mk", x[:, block], values)


def rounded(x: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """What each row becomes when it is quantized to `dtype`, with a scale of its own."""
    reach = CODES[dtype.name].reach
    scale = np.maximum(np.abs(x).max(1, keepdims=True) / reach, TINY)
    if dtype == np.int8:
        codes = np.clip(np.round(x * (1 / scale)), -128, 127)
    else:
        codes = np.clip(x / scale, -reach, reach).astype(dtype).astype(x.dtype)
    return np.multiply(codes, scale)
