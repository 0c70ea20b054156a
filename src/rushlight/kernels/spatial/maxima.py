"""Maxima over windows."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from operator import add, gt
from typing import Any

import numpy as np

from ...jit import maths
from ...jit.language import (
    Array,
    Fixed,
    Lanes,
    Pointer,
    Value,
    Variable,
    int32,
    int64,
    kernel,
    lanes,
    loop,
    parallel,
    shuffle,
    vector_width,
    when,
)
from ...jit.values import lane_numbers, uint32
from .. import casts
from ..pointwise import dense
from .averages import adaptive_windows
from .layout import as_blocks, flat_blocks, remembered, tiles, worth_compiling

#: Planes that share the loops over a window, where channels are not neighbours. Gathering them
#: into a vector was slower.
_PLANES = 4
#: Up to this stride, it pays to load a whole stretch of a row and keep some of its lanes.
_WIDEST_STRIDE = 4

#: Along one axis: each window's first tap, and where its taps stop. Both are indexed by plane
#: and window, with one plane standing for all if they are alike. Then the step between taps.
Ranges = tuple[np.ndarray, np.ndarray, int]


@remembered
def regular_ranges(size: int, count: int, taps: int, stride: int, pad: int, step: int) -> Ranges:
    origins = np.arange(count)[None] * stride - pad
    starts = np.where(origins < 0, origins % step, origins)
    return starts, np.minimum(origins + (taps - 1) * step + 1, size), step


@remembered
def adaptive_ranges(size: int, count: int) -> Ranges:
    starts, stops, _ = adaptive_windows(size, count)
    return starts[None], stops[None], 1


def fractional_ranges(size: int, count: int, taps: int, samples: np.ndarray) -> Ranges:
    """Windows at uneven strides, which each plane's sample from [0, 1) decides."""
    real, samples = samples.dtype.type, samples.reshape(-1, 1)
    stride = real(size - taps) / real(max(count - 1, 1))
    positions = (np.arange(count, dtype=real) + samples) * stride
    starts = positions.astype(np.int64) - (samples * stride).astype(np.int64)
    starts[:, -1] = size - taps
    starts = starts.clip(0, size - taps)
    return starts, starts + taps, 1


def _each_window(axes: Any, n: Any, chosen: Any = (), number: Any = 0) -> Iterator[Any]:
    """The windows of the last axis, inside those that are `chosen` along the others."""
    if not axes:
        yield number, chosen
        return
    (starts, stops, step), *rest = axes
    for j in loop(starts.shape[1]):
        bounds = starts[n, j], stops[n, j], step
        yield from _each_window(rest, n, (*chosen, bounds), number * starts.shape[1] + j)


def _each_place(window: Any, sizes: Any, place: Any = 0) -> Iterator[Value]:
    if not window:
        yield place
        return
    for position in loop(*window[0]):
        yield from _each_place(window[1:], sizes[1:], place * sizes[0] + position)


def _first_place(window: Any, sizes: Any) -> Any:
    first: Any = 0
    for (start, _, _), size in zip(window, sizes):
        first = first * size + start
    return first


def _beats(value: Value, best: Value) -> Value:
    return (value > best) | (value != value)


def _maxima(arrays: Any, cells: Any, number: Value, window: Any, sizes: Any) -> None:
    """Fill one window's result in each cell, which is a plane and one or a vector of channels."""
    x, out, indices = arrays
    first = _first_place(window, sizes)
    bests = [Variable(x[n, first, c]) for n, c in cells]
    places = [Variable(first, int64, best.lanes) for best in bests]

    def include(place: Value, wins: Callable[[Value, Value], Value]) -> list[Value]:
        values = [x[n, place, c] for n, c in cells]
        for value, best, found in zip(values, bests, places):
            chosen = wins(value, best.get())
            best.set(maths.where(chosen, value, best.get()))
            found.set(maths.where(chosen, place, found.get()))
        return values

    if bests[0].lanes > 1:
        for place in _each_place(window, sizes):
            include(place, _beats)
    else:
        # Scalars need a branch for that, so NaNs get a second pass if a sum says there may be any.
        total = Variable(0, x.type)
        for place in _each_place(window, sizes):
            total.set(total.get() + reduce(add, include(place, gt)))
        with when(total.get() != total.get()):
            for place in _each_place(window, sizes):
                include(place, lambda value, _: value != value)
    for (n, c), best, found in zip(cells, bests, places):
        out[n, number, c], indices[n, number, c] = best.get(), found.get()


@kernel
def channel_maxima(arrays: tuple[Array, ...], axes: Any, sizes: tuple[Value, ...]) -> None:
    """out[n, w, c] = the maximum of x[n, :, c] over window w, a vector of channels at a time"""
    outer, places, inner = arrays[0].shape
    (starts, stops, step), *rest = axes
    height = starts.shape[1]
    for line in parallel(outer * height, outer * places * inner):
        n, i = line // height, line % height
        for number, window in _each_window(rest, 0, [(starts[0, i], stops[0, i], step)], i):
            for tile in tiles(inner, 2):
                _maxima(arrays, [(n, c) for c in tile], number, window, sizes)


@kernel
def plane_maxima(arrays: tuple[Array, ...], axes: Any, sizes: Any, band: Fixed) -> None:
    """out[n, w, 0] = the maximum of x[n, :, 0] over window w, a band of planes at a time"""
    outer, places, _ = arrays[0].shape
    step = len(band)
    for block in parallel((outer + step - 1) // step, outer * places):
        cells = [(maths.minimum(block * step + n, outer - 1), 0) for n in band]
        for number, window in _each_window(axes, maths.minimum(block, axes[0][0].shape[0] - 1)):
            _maxima(arrays, cells, number, window, sizes)


def _spaced(row: Pointer, size: Value, left: Value, stride: int) -> tuple[Value, Value, Value]:
    """A vector of every `stride`th element from `left`, their positions, and which are in range."""
    width = vector_width()

    def inside(offsets: Value) -> Value:
        return (offsets + left.to(int32)).view(uint32) < size.to(uint32)

    offsets = lane_numbers(width)
    values = row[Lanes(left, width, inside(offsets))]
    for part in range(1, stride):
        start = part * width
        more = row[Lanes(left + start, width, inside(offsets + start))]
        # Each lane takes its element as soon as that has been loaded.
        wanted = [(n, n * stride - start) for n in range(width)]
        values = shuffle(
            values,
            more,
            [width + k % width if k >= 0 else n * stride if part == 1 else n for n, k in wanted],
        )
    return values, left + (offsets * stride).to(int64), inside(offsets * stride)


@kernel
def row_maxima(arrays: Any, axes: Any, sizes: Any, taps: Value, pad: Value, fixed: Fixed) -> None:
    """`plane_maxima` for regular windows, a vector of neighbours along a row at a time"""
    (x, out, indices), (*leading, (starts, _, step)), (stride, lowest) = arrays, axes, fixed
    planes, count, size = x.shape[0], starts.shape[1], sizes[-1]
    for n in parallel(planes, planes * x.shape[1]):
        for line, window in _each_window(leading, 0):
            top = _first_place(window, sizes) * size
            for j in lanes(count):
                best, found = Variable(lowest, x.type, j.width), Variable(top + starts[0, j])
                for r in _each_place(window, sizes):
                    row = x.row(n).at(r * size)
                    for tap in loop(taps):
                        left = j.start * stride - pad + tap * step
                        values, columns, inside = _spaced(row, size, left, stride)
                        wins = _beats(values, best.get()) & inside
                        best.set(maths.where(wins, values, best.get()))
                        found.set(maths.where(wins, r * size + columns, found.get()))
                at = j.shifted(line * count)
                out[n, at], indices[n, at] = best.get(), found.get()


def _maxima_numpy(arrays: Any, axes: Sequence[Ranges], sizes: Any) -> None:
    x, out, indices = arrays
    places = np.zeros((1, 1, 1), np.int64)  # by plane, window and tap
    for (starts, stops, step), size in zip(axes, sizes):
        lasts = ((stops - starts - 1) // step)[..., None]  # a short window repeats its last tap
        along = starts[..., None] + np.minimum(np.arange(lasts.max() + 1), lasts) * step
        places = places[:, :, None, :, None] * size + along[:, None, :, None, :]
        places = places.reshape(len(places), -1, math.prod(places.shape[3:]))
    planes = np.arange(len(x))[:, None, None]
    values, places = casts.widened(x)[planes, places], places[..., None]
    firsts = np.take_along_axis(places, values.argmax(2, keepdims=True), 2)[:, :, 0]
    last_nans = np.where(values != values, places, -1).max(2)
    indices[...] = np.where(last_nans < 0, firsts, last_nans)
    out[...] = np.take_along_axis(x, indices, 1)


def maxima(
    out: np.ndarray, indices: np.ndarray, x: np.ndarray, axes: Sequence[Ranges], row: Any = None
) -> None:
    """The first maximum of each window, or its last NaN, and where that is in its plane.

    If the windows along a `row` are regular, that is their size, stride and padding.
    """
    lowest = int(np.iinfo(x.dtype).min) if x.dtype.kind in "iu" else -math.inf
    sizes, shared = x.shape[-len(axes) :], len(axes[0][0]) == 1
    # With dilation, every tap of a window can fall in the padding.
    empties = [starts >= stops for starts, stops, _ in axes if any(axis[2] > 1 for axis in axes)]
    if empties:
        axes = [(a * ~e, np.where(e, 1, b), step) for (a, b, step), e in zip(axes, empties)]
    results, places, blocks = as_blocks(len(axes), out, indices, x if shared else dense(x))
    arrays = tuple(map(flat_blocks, (blocks, results, places)))
    if not worth_compiling(x):
        _maxima_numpy(arrays, axes, sizes)
    elif blocks.shape[-1] > 1:
        channel_maxima(arrays, tuple(axes), sizes)
    elif row and row[1] <= _WIDEST_STRIDE and row[0] * axes[-1][2] <= sizes[-1] < 2**30:
        rows = tuple([array[..., 0] for array in arrays])
        row_maxima(rows, tuple(axes), sizes, row[0], row[2], Fixed((row[1], lowest)))
    else:
        band = Fixed(range(_PLANES if shared and len(blocks) >= _PLANES else 1))
        plane_maxima(arrays, tuple(axes), sizes, band)
    for dim, empty in enumerate(empties, -len(axes)):
        where = (..., empty[0], *[slice(None)] * (-1 - dim))
        out[where] = lowest
        indices[where] = -1
