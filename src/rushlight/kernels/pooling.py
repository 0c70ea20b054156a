"""Maxima and means over the windows of images, which are indexed by batch, channel, row, column."""

from __future__ import annotations

import numpy as np

from ..jit import maths
from ..jit.language import Array, Value, Variable, int64, kernel, loop, parallel
from . import casts
from .pointwise import MEDIUM

Pair = tuple[int, ...]
#: Along one axis: where each window starts, where it stops, and what its sum is divided by.
Windows = tuple[np.ndarray, np.ndarray, np.ndarray]


@kernel
def window_maxima(
    x: Array, out: Array, indices: Array, rows: Array, columns: Array, dilation: tuple[Value, Value]
) -> None:
    """out[n, c, i, j] = the maximum of x[n, c] over the ranges rows[i] and columns[j]"""
    images, channels, height, width = out.shape
    planes = images * channels
    for plane in parallel(planes, planes * x.shape[2] * x.shape[3]):
        n, c = plane // channels, plane % channels
        for i in loop(height):
            top, bottom = rows[i, 0], rows[i, 1]
            for j in loop(width):
                left, right = columns[j, 0], columns[j, 1]
                best, place = Variable(x[n, c, top, left]), Variable(top * x.shape[3] + left, int64)
                for r in loop(top, bottom, dilation[0]):
                    for k in loop(left, right, dilation[1]):
                        value = x[n, c, r, k]
                        wins = (value > best.get()) | (value != value)
                        best.set(maths.where(wins, value, best.get()))
                        place.set(maths.where(wins, r * x.shape[3] + k, place.get()))
                out[n, c, i, j], indices[n, c, i, j] = best.get(), place.get()


def _ranges(size: int, count: int, taps: int, stride: int, pad: int, step: int) -> np.ndarray:
    """For each window, its first tap inside the image, and where its taps stop."""
    origins = np.arange(count) * stride - pad
    starts = np.where(origins < 0, origins % step, origins)
    return np.stack([starts, np.minimum(origins + (taps - 1) * step + 1, size)], 1)


def max_pool(
    out: np.ndarray,
    indices: np.ndarray,
    x: np.ndarray,
    taps: Pair,
    stride: Pair,
    padding: Pair,
    dilation: Pair,
) -> None:
    """The first maximum of each window, or its last NaN, and where that is in its plane."""
    rows, columns = map(_ranges, x.shape[2:], out.shape[2:], taps, stride, padding, dilation)
    # With dilation, every tap of a window can fall in the padding.
    empty_rows, empty_columns = (ranges[:, 0] >= ranges[:, 1] for ranges in (rows, columns))
    rows[empty_rows] = columns[empty_columns] = 0, 1
    if x.size >= MEDIUM and casts.compiled(x.dtype):
        window_maxima(x, out, indices, rows, columns, tuple(dilation))
    else:
        _window_maxima_numpy(x, out, indices, rows, columns, dilation)
    if (empty := empty_rows[:, None] | empty_columns).any():
        out[..., empty] = np.iinfo(x.dtype).min if x.dtype.kind in "iu" else -np.inf
        indices[..., empty] = -1


def _tap_positions(ranges: np.ndarray, step: int) -> list[np.ndarray]:
    """For each tap, its position in each window. A window that has run out repeats its last."""
    starts, lasts = ranges[:, 0], (ranges[:, 1] - ranges[:, 0] - 1) // step
    return [starts + np.minimum(tap, lasts) * step for tap in range(lasts.max() + 1)]


def _window_maxima_numpy(
    x: np.ndarray,
    out: np.ndarray,
    indices: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    dilation: Pair,
) -> None:
    first = True
    for r in _tap_positions(rows, dilation[0]):
        band = x[:, :, r]
        for k in _tap_positions(columns, dilation[1]):
            values, places = band[..., k], r[:, None] * x.shape[3] + k
            wins = first or (values > out) | (
                (values != values) & ((out == out) | (places > indices))
            )
            np.copyto(out, values, where=wins)
            np.copyto(indices, places, where=wins)
            first = False


def max_pool_gradient(
    out: np.ndarray, grad: np.ndarray, indices: np.ndarray, compute: np.dtype
) -> None:
    """Send each gradient to the place that its index names. An index of -1 names none."""
    if not grad.size:
        return
    images, channels, height, width = out.shape
    lowest, highest = indices.min(), indices.max()
    if lowest < -1 or highest >= height * width:
        raise RuntimeError(
            f"max_pool2d_with_indices_backward: found an invalid max index: the indices run from "
            f"{lowest} to {highest}, and a plane has {height}x{width} elements"
        )
    values = casts.cast(grad, compute)
    if lowest < 0:
        values, indices = np.where(indices < 0, 0, values), np.maximum(indices, 0)
    direct = out.dtype == compute and out.flags.c_contiguous
    totals = out if direct else np.empty(out.shape, compute)
    totals.fill(0)
    planes = np.arange(images * channels).reshape(images, channels, 1, 1) * (height * width)
    np.add.at(totals.reshape(-1), (indices + planes).reshape(-1), values.reshape(-1))
    if not direct:
        casts.assign(out, totals)


def regular_windows(
    size: int, count: int, taps: int, stride: int, pad: int, padded: bool
) -> Windows:
    """Evenly spaced windows. If `padded`, the padding counts towards the divisor."""
    origins = np.arange(count) * stride - pad
    ends = np.minimum(origins + taps, size + pad)
    starts, stops = np.maximum(origins, 0), np.minimum(ends, size)
    return starts, stops, ends - origins if padded else stops - starts


def adaptive_windows(size: int, count: int) -> Windows:
    """`count` windows that cover `size` as evenly as they can."""
    edges = np.arange(count + 1) * size
    starts, stops = edges[:-1] // count, -(-edges[1:] // count)
    return starts, stops, stops - starts


def _range_sums(x: np.ndarray, axis: int, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """The sums of `x` over ranges of one axis."""
    x, lengths = np.ascontiguousarray(x.swapaxes(0, axis)), stops - starts
    totals = np.zeros((len(starts), *x.shape[1:]), x.dtype)
    if len(starts) <= lengths.max():  # loop over the ranges, or over their taps: the fewer
        for total, start, stop in zip(totals, starts, stops):
            x[start:stop].sum(0, out=total)
    else:
        for tap in range(lengths.max()):
            live = slice(None) if tap < lengths.min() else lengths > tap
            totals[live] += x[starts[live] + tap]
    return totals.swapaxes(0, axis)


def _divided(x: np.ndarray, rows: Windows, columns: Windows, divisor: int | None) -> np.ndarray:
    divisors = np.asarray(divisor or rows[2][:, None] * columns[2]).astype(x.dtype)
    if x.dtype.kind in "iu":  # truncate
        return (x - np.fmod(x, divisors)) // divisors
    return x / divisors


def average_pool(
    out: np.ndarray,
    x: np.ndarray,
    rows: Windows,
    columns: Windows,
    divisor: int | None,
    compute: np.dtype,
) -> None:
    """The mean of each window, or its sum over `divisor`."""
    totals = _range_sums(_range_sums(casts.cast(x, compute), 2, *rows[:2]), 3, *columns[:2])
    casts.assign(out, _divided(totals, rows, columns, divisor))


def average_pool_gradient(
    out: np.ndarray,
    grad: np.ndarray,
    rows: Windows,
    columns: Windows,
    divisor: int | None,
    compute: np.dtype,
) -> None:
    """The windows that hold a position are neighbours, so this is a sum over ranges too."""
    shares = _divided(casts.cast(grad, compute), rows, columns, divisor)
    for axis, (starts, stops, _) in ((3, columns), (2, rows)):
        positions = np.arange(out.shape[axis])
        first, last = (np.searchsorted(edges, positions, "right") for edges in (stops, starts))
        shares = _range_sums(shares, axis, first, last)
    casts.assign(out, shares)
