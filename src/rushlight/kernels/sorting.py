"""Stable sorting and selection along the rows of a matrix. NaN counts as the largest value.

Note [Packed keys]
NumPy's vectorised sort is many times faster than its stable one, but sorts only bare numbers. So
each element becomes one int64: an integer of the same order, followed by the bits of its position.
No two are equal, so any sort of them is stable, and the positions can be read back afterwards.
"""

from __future__ import annotations

import math
import operator
from typing import Any

import numpy as np

from ..jit import maths
from ..jit.language import (
    Array,
    Pointer,
    Value,
    Variable,
    fold,
    int32,
    int64,
    kernel,
    lanes,
    loop,
    parallel,
    repeat_while,
    scratch,
    when,
)
from . import buffers, casts
from .indexing import gather
from .pointwise import LARGE, MEDIUM, run_compiled
from .transposing import copy, dense

_INT64 = np.dtype(np.int64)
# `keep_best` serves for at most so many of a row, and at most this share of it.
_FEW, _SHARE = 64, 1 / 16


def _moved_last(x: np.ndarray, dim: int) -> np.ndarray:
    return x if dim == x.ndim - 1 else np.moveaxis(np.atleast_1d(x), dim, -1)


def as_rows(x: np.ndarray, dim: int) -> np.ndarray:
    """A matrix with a row for each run along `dim` of an array that has elements."""
    moved = dense(_moved_last(x, dim))
    return moved.reshape(-1, moved.shape[-1])


def _ordinal(x: Value) -> Any:
    """A signed integer that orders as `x` does."""
    if x.type.kind != "f":
        return x.to(int64)
    top = 2 ** (x.type.bits - 1) - 1
    size = abs(x).view(int32 if x.type.bits == 32 else int64)
    return maths.where(x != x, top, maths.where(x < 0, -size, size))


def _pack(x: Value, position: Value, low: Value, shift: Value, flip: Value) -> Any:
    return (((_ordinal(x).to(int64) - low) ^ flip) << shift) | position


def _unpack(packed: Value, mask: Value) -> Value:
    return packed & mask


def _packed(rows: np.ndarray, descending: bool) -> tuple[np.ndarray, int] | None:
    """The keys and the mask of their positions, if they fit and pay. See Note [Packed keys]."""
    if rows.size < MEDIUM or not casts.compiled(rows.dtype) or rows.dtype == np.uint64:
        return None
    shift, low, spread = rows.shape[1].bit_length(), 0, 2**32
    if rows.dtype == np.float64:
        rows, spread = _dense_ranks(rows), rows.shape[1]
    elif rows.dtype == np.int64:
        low = int(rows.min())
        if (spread := int(rows.max()) - low).bit_length() + shift > 62:
            rows, low, spread = _dense_ranks(rows), 0, rows.shape[1]
    if spread.bit_length() + shift > 62:
        return None
    packed = buffers.empty(rows.shape, _INT64)
    operands = [rows, np.arange(rows.shape[1]), low, shift, -int(descending)]
    run_compiled(_pack, packed, operands, [rows.dtype, *[_INT64] * 4])
    return packed, 2**shift - 1


def _dense_ranks(rows: np.ndarray) -> np.ndarray:
    """For each element, how many distinct values in its row are smaller."""
    # NaN would take NumPy off its vectorised sort.
    missing = rows != rows
    keys = np.where(missing, np.inf, rows) if missing.any() else rows
    order = keys.argsort()
    ordered = np.take_along_axis(keys, order, 1)
    steps, ranks = np.zeros(rows.shape, np.int64), np.empty(rows.shape, np.int64)
    np.cumsum(ordered[:, 1:] != ordered[:, :-1], 1, out=steps[:, 1:])
    np.put_along_axis(ranks, order, steps, 1)
    ranks[missing] = rows.shape[1]
    return ranks


def _stable_order(rows: np.ndarray, descending: bool) -> np.ndarray:
    keys = casts.widened(rows)
    if not descending:
        return keys.argsort(stable=True)
    # Negating would misplace NaN and the lowest integer. Two reversals keep ties in order.
    order: np.ndarray = keys.shape[1] - 1 - keys[:, ::-1].argsort(stable=True)[:, ::-1]
    return order


@kernel
def keep_best(out: Array, x: Array, descending: bool) -> None:
    """out[r] = the start of the stable order of x[r]. Whole vectors of worse values are skipped."""
    (rows, width), count = x.shape, out.shape[1]

    def key_of(value: Value) -> Any:  # the lower the better
        return ~_ordinal(value) if descending else _ordinal(value)

    def choose(row: Pointer, places: Pointer) -> None:
        keys = scratch(key_of(row[0]).type, _FEW)

        def insert(position: Value, last: Value) -> None:
            key, slot = key_of(row[position]), Variable(last)

            def belongs_earlier() -> Any:
                return (slot.get() > 0) & (key < keys[maths.maximum(slot.get() - 1, 0)])

            with repeat_while(belongs_earlier):
                at = slot.get()
                keys[at], places[at] = keys[at - 1], places[at - 1]
                slot.set(at - 1)
            keys[slot.get()], places[slot.get()] = key, position

        def insert_each(positions: Value) -> None:
            """Lanes that hold `width` are passed over."""
            waiting, first = Variable(positions), Variable(fold(positions, maths.minimum))
            with repeat_while(lambda: first.get() < width):
                at = first.get()
                with when(key_of(row[at]) < keys[count - 1]):
                    insert(at, count - 1)
                waiting.set(maths.where(waiting.get() == at, width, waiting.get()))
                first.set(fold(waiting.get(), maths.minimum))

        for position in loop(count):
            insert(position, position)
        for c in lanes(count, width):
            better = key_of(row[c]) < keys[count - 1]
            better = better if c.mask is None else better & c.mask
            with when(fold(better, operator.or_)):
                insert_each(maths.where(better, c.positions, width))

    for r in parallel(rows, rows * width):
        choose(x.row(r), out.row(r))


def first_in_order(rows: np.ndarray, count: int, descending: bool) -> np.ndarray:
    """The first `count` positions in the stable order of each row."""
    width = rows.shape[1]
    few = count <= min(_FEW, max(width * _SHARE, 2)) and rows.dtype != np.uint64
    if few and rows.size >= LARGE and casts.compiled(rows.dtype):
        keep_best(order := np.empty((len(rows), count), np.int64), rows, descending)
        return order
    if (found := _packed(rows, descending)) is None:
        return _stable_order(rows, descending)[:, :count]
    packed, mask = found
    if count <= width // 2:
        packed.partition(count - 1)
    chosen = packed[:, :count]
    chosen.sort()
    run_compiled(_unpack, chosen, [chosen, mask], [_INT64] * 2)
    return chosen


def select(results: list[np.ndarray], x: np.ndarray, dim: int, descending: bool) -> None:
    """Fill values and indices with the start of the stable order along `dim`."""
    values, indices = results
    if not values.size:
        return
    values, indices = (_moved_last(out, dim) for out in (values, indices))
    rows = as_rows(x, dim)
    order = first_in_order(rows, values.shape[-1], descending)
    copy(indices, order.reshape(indices.shape))
    if values.flags.c_contiguous:
        gather(values.reshape(order.shape), rows, 1, order)
    else:
        gather(chosen := buffers.empty(order.shape, x.dtype), rows, 1, order)
        copy(values, chosen.reshape(values.shape))


def at_rank(rows: np.ndarray, rank: int) -> np.ndarray:
    """The position that comes at `rank` in the stable order of each row."""
    if (found := _packed(rows, False)) is None:
        return _stable_order(rows, False)[:, rank]
    packed, mask = found
    packed.partition(rank)
    return packed[:, rank] & mask


def middle(rows: np.ndarray, skip_nan: bool) -> np.ndarray:
    """Where the lower median of each row is. Unless NaN is skipped, the first one is the answer."""
    width, missing = rows.shape[1], rows != rows
    if not missing.any():
        return at_rank(rows, (width - 1) // 2)
    if not skip_nan:
        return np.where(missing.any(1), missing.argmax(1), at_rank(rows, (width - 1) // 2))
    ranks = np.maximum(width - missing.sum(1) - 1, 0) // 2
    found: np.ndarray = first_in_order(rows, width, False)[np.arange(len(rows)), ranks]
    return found


def middle_value(x: np.ndarray, skip_nan: bool) -> Any:
    """The lower median of all the elements, or NaN if there is none."""
    values = casts.widened(x).reshape(-1)
    if (missing := values != values).any():
        values = values[~missing] if skip_nan else values[:0]
    rank = (len(values) - 1) // 2
    return np.partition(values, rank)[rank] if len(values) else math.nan


def commonest(rows: np.ndarray) -> np.ndarray:
    """The last position of the smallest of the commonest values in each row."""
    order = first_in_order(rows, rows.shape[1], False)
    gather(ordered := buffers.empty(rows.shape, rows.dtype), rows, 1, order)
    positions = np.arange(rows.shape[1])
    starts = np.zeros(rows.shape, np.int64)
    np.multiply(ordered[:, 1:] != ordered[:, :-1], positions[1:], out=starts[:, 1:])
    run_lengths = positions - np.maximum.accumulate(starts, 1)
    found: np.ndarray = order[np.arange(len(rows)), run_lengths.argmax(1)]
    return found
