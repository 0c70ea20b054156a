"""Maxima over windows, and the way back from them."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ...jit import maths
from ...jit.language import (
    Array,
    Fixed,
    Value,
    Variable,
    int64,
    kernel,
    lanes,
    loop,
    parallel,
    when,
)
from .. import buffers, casts
from .averages import adaptive_windows
from .layout import as_blocks, dense, flat_blocks, remembered, tiles, worth_compiling

#: Planes that share the loops over a window, where channels are not neighbours.
_PLANES = 4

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


def _maxima(arrays: Any, cells: Any, number: Value, window: Any, sizes: Any) -> None:
    """Fill one window's result in each cell, which is a plane and one or a vector of channels."""
    x, out, indices = arrays
    first: Any = 0
    for (start, _, _), size in zip(window, sizes):
        first = first * size + start
    bests = [Variable(x[n, first, c]) for n, c in cells]
    places = [Variable(first, int64, best.lanes) for best in bests]
    for place in _each_place(window, sizes):
        for (n, c), best, found in zip(cells, bests, places):
            value = x[n, place, c]
            wins = (value > best.get()) | (value != value)
            best.set(maths.where(wins, value, best.get()))
            found.set(maths.where(wins, place, found.get()))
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


def _maxima_numpy(x: Any, out: Any, indices: Any, axes: Sequence[Ranges], sizes: Any) -> None:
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


def maxima(out: np.ndarray, indices: np.ndarray, x: np.ndarray, axes: Sequence[Ranges]) -> None:
    """The first maximum of each window, or its last NaN, and where that is in its plane."""
    sizes, shared = x.shape[-len(axes) :], len(axes[0][0]) == 1
    # With dilation, every tap of a window can fall in the padding.
    empties = [starts >= stops for starts, stops, _ in axes if any(axis[2] > 1 for axis in axes)]
    if empties:
        axes = [(a * ~e, np.where(e, 1, b), step) for (a, b, step), e in zip(axes, empties)]
    results, places, blocks = as_blocks(len(axes), out, indices, x if shared else dense(x))
    arrays = tuple(map(flat_blocks, (blocks, results, places)))
    if not worth_compiling(x):
        _maxima_numpy(*arrays, axes, sizes)  # type: ignore[call-arg]
    elif blocks.shape[-1] > 1:
        channel_maxima(arrays, tuple(axes), sizes)
    else:
        band = Fixed(range(_PLANES if shared and len(blocks) >= _PLANES else 1))
        plane_maxima(arrays, tuple(axes), sizes, band)
    for dim, empty in enumerate(empties, -len(axes)):
        where = (..., empty[0], *[slice(None)] * (-1 - dim))
        out[where] = np.iinfo(x.dtype).min if x.dtype.kind in "iu" else -np.inf
        indices[where] = -1


@kernel
def scatter_blocks(out: Array, values: Array, indices: Array, adds: bool) -> None:
    """out[n, indices[n, w, c], c] (+)= values[n, w, c], after zeroing. -1 is passed over."""
    outer, windows, inner = values.shape
    for n in parallel(outer, outer * out.shape[1] * inner):
        target = out.row(n, 0)
        for c in lanes(out.shape[1] * inner):
            target[c] = 0
        for w in loop(windows):
            sources, places = values.row(n, w), indices.row(n, w)
            for c in loop(inner):
                place = places[c]
                with when((place >= 0) & (place < out.shape[1])):
                    at = place * inner + c
                    target[at] = target[at] + sources[c] if adds else sources[c]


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
    lowest, highest = indices.min(), indices.max()
    if lowest < -adds or highest >= math.prod(sizes):
        raise RuntimeError(
            f"Found an invalid max index: {highest if lowest >= -adds else lowest} "
            f"(output volumes are of size {'x'.join(map(str, sizes))})"
        )
    out, values, indices = map(flat_blocks, as_blocks(dims, out, values, indices))
    totals = out if compute is None or compute == out.dtype else buffers.empty(out.shape, compute)
    if worth_compiling(out):
        scatter_blocks(totals, values, indices, adds)
    else:
        totals.fill(0)
        places = np.arange(len(out))[:, None, None], indices, np.arange(out.shape[2])
        if adds:
            np.add.at(totals, places, np.where(indices < 0, 0, casts.cast(values, totals.dtype)))
        else:
            totals[places] = values
    if totals is not out:
        casts.assign(out, totals)
