"""Reading and writing the elements that arrays of positions pick out."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..jit.language import Array, kernel, lanes, loop
from . import casts
from .pointwise import LARGE, copy

ALL = slice(None)
_FEW = 64  # positions that Python scans in less time than two NumPy reductions take to start


class OutOfBounds(IndexError, RuntimeError):
    """PyTorch raises either type for a bad position, depending on the op, the dim and the dtype."""


def check_positions(name: str, index: np.ndarray, dim: int, size: int, wraps: bool = False) -> None:
    """Refuse positions outside a dimension. Negative ones count from the end if it `wraps`."""
    if not index.size:
        return
    if index.size <= _FEW:
        positions = index.ravel().tolist()
        low, high = min(positions), max(positions)
    else:
        distinct = index[tuple([ALL if stride else 0 for stride in index.strides])]
        low, high = int(distinct.min()), int(distinct.max())
    if high >= size or low < (-size if wraps else 0):
        what = f"index {high if high >= size else low} is out of bounds for dimension {dim}"
        if wraps:
            raise IndexError(f"{name}: {what} with size {size}")
        raise OutOfBounds(f"{name}: index out of range in self: {what} with size {size}")


def take(out: np.ndarray, x: np.ndarray, key: Sequence[Any]) -> None:
    """`out[...] = x[key]`, for a key of `ALL` and arrays of checked positions."""
    arrays = [dim for dim, item in enumerate(key) if item is not ALL]
    # `np.take` is the faster, but it would first copy the whole of a strided `x`.
    if len(arrays) == 1 and x.flags.c_contiguous and out.flags.c_contiguous and out.size:
        x.take(key[arrays[0]], arrays[0], out, "wrap")
    elif out.size:
        copy(out, np.asarray(x[tuple(key)]))


def put(out: np.ndarray, key: Sequence[Any], values: np.ndarray, accumulate: bool) -> None:
    """`out[key] = values`, or `+=` with repeated positions adding up in order."""
    if not accumulate:
        out[tuple(key)] = values
    elif out.dtype.isbuiltin == 2 or out.dtype == np.float16:
        # Many small terms would vanish against a total kept in half precision.
        wide = np.dtype(np.complex64 if casts.is_complex(out.dtype) else np.float32)
        totals = np.array(casts.cast(out, wide), order="C")
        _add_at(totals, key, casts.cast(values, wide))
        casts.assign(out, totals)
    else:
        _add_at(out, key, values)


@kernel
def add_rows(out: Array, rows: Array, terms: Array) -> None:
    """out[rows[n]] += terms[n], in order, since rows may repeat"""
    count, width = terms.shape
    for n in loop(0, count):
        total, term = out.row(rows[n]), terms.row(n)
        for c in lanes(0, width):
            total[c] = total[c] + term[c]


def _add_at(out: np.ndarray, key: Sequence[Any], values: np.ndarray) -> None:
    if not out.flags.c_contiguous or any(item is ALL for item in key) or not out.size:
        np.add.at(out, tuple(key), values)
        return
    rows = np.asarray(np.ravel_multi_index(tuple(key), out.shape[: len(key)], "wrap"))
    row_shape = out.shape[len(key) :]
    width = math.prod(row_shape)
    terms = np.broadcast_to(values, rows.shape + row_shape).reshape(-1, width)
    if terms.size >= LARGE and width > 1 and out.dtype.kind == "f" and casts.compiled(out.dtype):
        add_rows(out.reshape(-1, width), rows.reshape(-1), np.ascontiguousarray(terms))
        return
    # `np.add.at` has a fast loop only for flat operands.
    places = rows if width == 1 else rows.reshape(-1, 1) * width + np.arange(width)
    np.add.at(out.reshape(-1), places.reshape(-1), terms.reshape(-1))


def key_along(index: np.ndarray, dim: int) -> list[np.ndarray]:
    """The key that follows `index` along `dim`, and each element's own position elsewhere."""
    key: list[np.ndarray] = list(np.indices(index.shape, sparse=True))
    key[dim] = index
    return key
