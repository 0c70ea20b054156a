"""Reading and writing the elements that arrays of positions pick out."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from ..jit import pool
from . import along, buffers, casts, folds
from .pointwise import LARGE, MEDIUM, copy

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
        distinct = index[tuple([ALL if stride else slice(1) for stride in index.strides])]
        # Read as unsigned, negative positions are huge, so one pass usually settles it.
        highest = np.empty((), f"u{index.itemsize}")
        folds.reduce(np.maximum, highest, distinct.view(highest.dtype), tuple(range(distinct.ndim)))
        if int(highest) < min(size, 2 ** (8 * index.itemsize - 1)):
            return
        low, high = int(distinct.min()), int(distinct.max())
    if high >= size or low < (-size if wraps else 0):
        what = f"index {high if high >= size else low} is out of bounds for dimension {dim}"
        if wraps:
            raise IndexError(f"{name}: {what} with size {size}")
        raise OutOfBounds(f"{name}: index out of range in self: {what} with size {size}")


def _as_one_axis(x: np.ndarray, key: Sequence[Any]) -> tuple[Any, ...] | None:
    """A view of `x` with the indexed axes as the middle one of three, positions along that, and
    the shape of `x[key]`. None if those axes cannot be merged.
    """
    indexed = [dim for dim, item in enumerate(key) if item is not ALL]
    start, stop = indexed[0], indexed[-1] + 1
    merged = along.three_axes(x, start, stop, copy=False) if stop - start == len(indexed) else None
    if merged is None:
        return None
    places = key[start]
    for index, size in zip(key[start + 1 : stop], x.shape[start + 1 : stop]):
        places = np.multiply(places, size, dtype=np.int64) + (
            index if index.min() >= 0 else index % np.int64(size)
        )
    spread = len(merged), places.size, merged.shape[2]
    shape = x.shape[:start] + places.shape + x.shape[stop:]
    return merged, np.broadcast_to(places.reshape(1, -1, 1), spread), shape


def take(out: np.ndarray, x: np.ndarray, key: Sequence[Any]) -> None:
    """`out[...] = x[key]`, for a key of `ALL` and arrays of checked positions."""
    if not out.size:
        return
    arrays = [dim for dim, item in enumerate(key) if item is not ALL]
    # `np.take` matches the kernel on one thread, but would first copy the whole of a strided or
    # misaligned `x`.
    simple = len(arrays) == 1 and x.flags.c_contiguous and x.flags.aligned
    simple = simple and out.flags.c_contiguous
    if out.size >= LARGE and out.flags.c_contiguous and (not simple or pool.thread_count() > 1):
        found = _as_one_axis(x, key)
        if found and along.gather(out.reshape(found[1].shape), *found[:2]):
            return
    if simple:
        x.take(key[arrays[0]], arrays[0], out, "wrap")
    else:
        copy(out, np.asarray(x[tuple(key)]))


@contextmanager
def _widened(ufunc: np.ufunc | None, out: np.ndarray) -> Iterator[np.ndarray]:
    """Where to combine values: many small terms would vanish against a half-precision total."""
    if ufunc is None or not (out.dtype.isbuiltin == 2 or out.dtype == np.float16):
        yield out
        return
    wide = np.dtype(np.complex64 if casts.is_complex(out.dtype) else np.float32)
    copy(totals := buffers.empty(out.shape, wide), out)
    yield totals
    copy(out, totals)


def put(out: np.ndarray, key: Sequence[Any], values: np.ndarray, accumulate: bool) -> None:
    """`out[key] = values`, or `+=` with repeated positions adding up in order."""
    count = max(item.size for item in key if item is not ALL)
    large = out.size > 0 and max(count, values.size) >= MEDIUM
    if not (large or accumulate):
        out[tuple(key)] = values
        return
    ufunc = np.add if accumulate else None
    with _widened(ufunc, out) as target:
        values = casts.cast(values, target.dtype)
        if large and count and (found := _as_one_axis(target, key)):
            merged, index, shape = found
            source = np.broadcast_to(values, shape).reshape(index.shape)
            if along.scatter(ufunc, merged, index, source):
                return
        _write(ufunc, target, key, values)


def _write(ufunc: np.ufunc | None, out: np.ndarray, key: Sequence[Any], values: np.ndarray) -> None:
    if ufunc is None:
        out[tuple(key)] = values
    elif out.flags.c_contiguous and out.size and all(item is not ALL for item in key):
        # `ufunc.at` has a fast loop only for flat operands.
        places = np.asarray(np.ravel_multi_index(tuple(key), out.shape[: len(key)], "wrap"))
        row_shape = out.shape[len(key) :]
        terms, width = np.broadcast_to(values, places.shape + row_shape), math.prod(row_shape)
        flat = places if width == 1 else places.reshape(-1, 1) * width + np.arange(width)
        ufunc.at(out.reshape(-1), flat.reshape(-1), terms.reshape(-1))
    else:
        ufunc.at(out, tuple(key), values)


def _key_along(index: np.ndarray, dim: int) -> list[np.ndarray]:
    """The key that follows `index` along `dim`, and each element's own position elsewhere."""
    key: list[np.ndarray] = list(np.indices(index.shape, sparse=True))
    key[dim] = index
    return key


def _reached(x: np.ndarray, dim: int, index: np.ndarray) -> np.ndarray:
    """The part of `x` that `index` can reach along `dim`."""
    return x[tuple([ALL if axis == dim else slice(n) for axis, n in enumerate(index.shape)])]


def gather(out: np.ndarray, x: np.ndarray, dim: int, index: np.ndarray) -> None:
    """Fill a contiguous `out` with the elements at checked positions along `dim`."""
    if out.size >= MEDIUM:
        x = _reached(x, dim, index)
        source = along.three_axes(x, dim, dim + 1, None if x.size <= 4 * out.size else False)
        target, places = (along.three_axes(array, dim, dim + 1) for array in (out, index))
        if source is not None and along.gather(target, source, places):
            return
    out[...] = x[tuple(_key_along(index, dim))]


def scatter(
    ufunc: np.ufunc | None, out: np.ndarray, dim: int, index: np.ndarray, values: np.ndarray
) -> None:
    """Write `values` where `gather` would read, combining them by `ufunc` with what is there."""
    with _widened(ufunc, _reached(out, dim, index)) as target:
        values = casts.cast(values, target.dtype)
        if index.size >= MEDIUM:
            merged = along.three_axes(target, dim, dim + 1, copy=False)
            places, source = (along.three_axes(array, dim, dim + 1) for array in (index, values))
            if merged is not None and along.scatter(ufunc, merged, places, source):
                return
        _write(ufunc, target, _key_along(index, dim), values)


def nonzero(x: np.ndarray) -> np.ndarray:
    """`np.argwhere`, whose own loop is fast only for flat bools."""
    flags = x if x.dtype.kind == "b" else x != 0
    if x.ndim < 2 or x.size < MEDIUM:
        return np.argwhere(flags)
    rest = np.flatnonzero(flags)
    found = buffers.empty((x.ndim, len(rest)), rest.dtype)
    for dim in range(x.ndim - 1, 0, -1):
        quotient = np.floor_divide(rest, x.shape[dim], out=found[dim - 1])
        np.subtract(rest, quotient * x.shape[dim], out=found[dim])
        rest = quotient.copy() if dim > 1 else quotient
    return found.T
