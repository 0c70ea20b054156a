"""The weights of interpolation, along one axis at a time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .layout import remembered
from .mixing import Taps, mix, rounded_to_byte, runs, targets, transposed

#: The slope of the cubic at a distance of 1: as in OpenCV or, when antialiasing, as in Pillow.
SHARP, SMOOTH = -0.75, -0.5


def _inner_cubic(distance: Any, slope: float) -> Any:
    return ((slope + 2) * distance - (slope + 3)) * distance * distance + 1


def _outer_cubic(distance: Any, slope: float) -> Any:
    return ((slope * distance - 5 * slope) * distance + 8 * slope) * distance - 4 * slope


def cubic_weights(t: Any) -> list[Any]:
    """For four neighbours, of a point that is `t` past the second."""
    inner = [_inner_cubic(t, SHARP), _inner_cubic(1 - t, SHARP)]
    return [_outer_cubic(t + 1, SHARP), *inner, _outer_cubic(2 - t, SHARP)]


def cubic_slopes(t: Any) -> list[Any]:
    """The derivatives of `cubic_weights`."""

    def inner(distance: Any) -> Any:
        return (3 * (SHARP + 2) * distance - 2 * (SHARP + 3)) * distance

    def outer(distance: Any) -> Any:
        return (3 * SHARP * distance - 10 * SHARP) * distance + 8 * SHARP

    return [outer(t + 1), inner(t), -inner(1 - t), -outer(2 - t)]


#: By name: how far a filter reaches, and its height at a distance within that.
_FILTERS: dict[str, tuple[int, Any]] = {
    "linear": (1, lambda d: 1 - d),
    "cubic": (2, lambda d: np.where(d < 1, _inner_cubic(d, SMOOTH), _outer_cubic(d, SMOOTH))),
    "lanczos": (3, lambda d: np.sinc(d) * np.sinc(d / 3)),
}


def _step(size: int, count: int, scale: float | None, corners: bool, dtype: np.dtype) -> Any:
    """The distance between outputs, in inputs."""
    if corners:
        return dtype.type(size - 1) / dtype.type(count - 1) if count > 1 else dtype.type(0)
    return dtype.type(1 / scale) if scale else dtype.type(size) / dtype.type(count)


def _interpolating(filter: str, size: int, count: int, step: Any, corners: bool) -> Taps:
    """Two or four neighbours for each output. The edges repeat."""
    dtype, half = step.dtype, 0 if corners else 0.5
    positions = ((np.arange(count) + half) * np.float64(step) - half).astype(dtype)
    if filter == "linear":
        positions = np.maximum(positions, 0)
    floors = np.minimum(np.floor(positions), size - 1)
    t = (positions - floors).clip(0, 1)
    weights = np.stack([1 - t, t] if filter == "linear" else cubic_weights(t), 1)
    width = weights.shape[1]
    sources = floors.astype(np.int64)[:, None] + np.arange(width) - (width // 2 - 1)
    return Taps(np.arange(count + 1) * width, sources.clip(0, size - 1).ravel(), weights.ravel())


def _antialiasing(filter: str, size: int, count: int, step: Any) -> Taps:
    """A filter that widens as the image shrinks. It is cut off at the edges, and sums to 1."""
    dtype, (reach, height) = step.dtype, _FILTERS[filter]
    stretch = max(step, dtype.type(1))
    centres = ((np.arange(count) + 0.5) * np.float64(step)).astype(dtype)
    firsts, stops = (
        np.floor((centres + side * reach * stretch) + np.float64(0.5))
        .astype(np.int64)
        .clip(0, size)
        for side in (-1, 1)
    )
    taps = runs(firsts, stops - firsts, dtype)
    owners = targets(taps)
    distances = abs((taps.sources.astype(dtype) - centres[owners] + 0.5) * (1 / stretch))
    weights = np.where(distances < reach, height(distances), 0)
    totals = np.bincount(owners, weights, count)[owners]
    return taps._replace(weights=(weights / np.where(totals == 0, 1, totals)).astype(dtype))


def _fixed_point(taps: Taps) -> Taps:
    """The weights as 16-bit fractions, which is how Pillow and PyTorch resize bytes."""
    owners = targets(taps)
    # Taps that an edge has moved onto one source are rounded together.
    new = np.flatnonzero(np.diff(owners, prepend=-1) | np.diff(taps.sources, prepend=-1))
    weights = np.add.reduceat(taps.weights, new)
    largest = weights.max(initial=0)
    bits = next((n for n in range(1, 22) if int(0.5 + largest * 2 ** (n + 1)) >= 2**15), 22)
    whole = np.trunc(weights * 2**bits + np.copysign(0.5, weights)).astype(np.int32)
    starts = np.searchsorted(new, taps.starts)
    return Taps(starts, taps.sources[new], whole, np.full(taps.outputs, bits, np.int32))


@remembered
def _taps(axis: Any, style: Any, dtype: np.dtype, backward: bool) -> Taps:
    (size, count, scale), (filter, antialias, corners) = axis, style
    if dtype == np.uint8:
        return _fixed_point(_taps(axis, style, np.dtype(np.float64), False))
    step = _step(size, count, scale, corners, dtype)
    if antialias:
        taps = _antialiasing(filter, size, count, step)
    else:
        taps = _interpolating(filter, size, count, step, corners)
    return transposed(taps, size) if backward else taps


def resample(
    out: np.ndarray,
    x: np.ndarray,
    axes: Sequence[tuple[int, int, float | None]],
    style: tuple[str, bool, bool],
    compute: np.dtype,
    backward: bool = False,
) -> None:
    """Interpolate, or take a gradient back through that.

    An axis is its size, its new size and perhaps their ratio. The style is a filter's name, whether
    to antialias, and whether to align the corners.
    """
    if not out.size:
        return
    as_bytes = x.dtype == np.uint8
    # An axis that keeps its size is left alone, unless a scale moves a plain cubic along it.
    follows_scale = style == ("cubic", False, False) and not as_bytes
    tables = [
        _taps(axis, style, x.dtype if as_bytes else compute, backward)
        if axis[0] != axis[1] or (follows_scale and axis[2] not in (None, 1))
        else None
        for axis in axes
    ]
    mix(out, x, tables, rounded_to_byte if as_bytes else None)
