"""Sampling images and volumes at given points.

`corners` is written with `jit.maths`, so kernels, NumPy and the op's composite body all share it.
Here an image is indexed by batch, channel and place, and its points by batch and number.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from functools import reduce
from operator import add, and_, mul
from typing import Any, NamedTuple

import numpy as np

from ...jit import maths
from ...jit.language import (
    Array,
    Fixed,
    Lanes,
    Pointer,
    Sum,
    Value,
    Variable,
    fold,
    int64,
    kernel,
    lanes,
    loop,
    parallel,
    vector_width,
    when,
)
from .. import buffers, casts
from ..pointwise import copy, dense
from .filters import cubic_slopes, cubic_weights
from .layout import worth_compiling

BILINEAR, NEAREST, BICUBIC = range(3)
ZEROS, BORDER, REFLECTION = range(3)
#: Points in one share of a parallel loop.
_SHARE = 256


class Corner(NamedTuple):
    """One of the elements that a point reads."""

    place: Any  # always within the image
    inside: Any  # false where the element is a zero beyond the edge
    weight: Any
    slopes: Any  # of the weight, by each coordinate, if they were asked for


def _padded(position: Any, size: Any, padding: int, aligned: bool) -> tuple[Any, Any]:
    """Where a position reads after padding, and the derivative of that."""
    slope: Any = 1.0
    if padding == REFLECTION:
        span, edge = (size - 1, 0.0) if aligned else (size, -0.5)
        phase = maths.fmod(abs(position - edge), 2 * span)
        returning = phase > span
        slope = maths.where(returning ^ (position < edge), -1.0, 1.0)
        position = maths.where(returning, 2 * span - phase, phase) + edge
    if padding != ZEROS:
        above, below = position > 0, position < size - 1
        slope = maths.where(above & below, slope, 0.0)
        position = maths.where(above, maths.where(below, position, size - 1), 0.0)
    return position, slope


def _axis(coordinate: Any, size: Any, settings: Any, whole: Any, sloped: bool) -> list[Corner]:
    mode, padding, aligned = settings
    span = size - 1 if aligned else size
    position = (coordinate + 1) * span * 0.5 - (0.0 if aligned else 0.5)
    if mode == BICUBIC:
        floor, slope = maths.floor(position), 1.0
        taps = [_padded(floor + n, size, padding, aligned)[0] for n in (-1, 0, 1, 2)]
        weights = cubic_weights(position - floor)
        slopes = cubic_slopes(position - floor) if sloped else weights
    else:
        position, slope = _padded(position, size, padding, aligned)
        if mode == NEAREST:
            taps, weights, slopes = [maths.round(position)], [1.0], [0.0]
        else:
            floor = maths.floor(position)
            taps, slopes = [floor, floor + 1], [-1.0, 1.0]
            weights = [1 - (position - floor), position - floor]
    found = []
    for tap, weight, own in zip(taps, weights, slopes):
        inside = (tap >= 0) & (tap < size)
        place = whole(maths.where(inside, tap, 0.0))
        found.append(Corner(place, inside, weight, own * slope * span * 0.5 if sloped else None))
    return found


def corners(
    point: Sequence[Any],
    sizes: Sequence[Any],
    settings: Any,
    whole: Callable[[Any], Any],
    sloped: bool = False,
) -> list[Corner]:
    """What a point reads. It is given as x, y and perhaps z. `whole` converts floats to int64."""
    axes = [_axis(c, size, settings, whole, sloped) for c, size in zip(point[::-1], sizes)]
    found = []
    for taps in itertools.product(*axes):
        place = taps[0].place
        for tap, size in zip(taps[1:], sizes[1:]):
            place = place * size + tap.place
        slopes = [
            reduce(mul, [tap.slopes if tap is moved else tap.weight for tap in taps])
            for moved in (taps[::-1] if sloped else ())
        ]
        inside = reduce(and_, [tap.inside for tap in taps])
        found.append(Corner(place, inside, reduce(mul, [tap.weight for tap in taps]), slopes))
    return found


def total(terms: Any) -> Any:
    return reduce(add, terms)


class _Scattered(Lanes):
    """An index whose `start` is a vector, with each lane's own position."""

    @property
    def positions(self) -> Value:
        return self.start


def _whole(value: Value) -> Value:
    return value.to(int64)


@kernel
def sample_points(x: Array, out: Array, point: Any, sizes: Any, settings: Fixed) -> None:
    """out[n, c, p] = Σ weight * x[n, c, place], over the corners of point p"""
    images, channels, count = out.shape
    shares = (count + _SHARE - 1) // _SHARE
    for task in parallel(images * shares, images * channels * count * 4):
        n, first = task // shares, task % shares * _SHARE
        for p in lanes(first, maths.minimum(first + _SHARE, count)):
            read = corners([axis[n, p] for axis in point], sizes, settings, _whole)
            for c in loop(channels):
                plane = Pointer(x.row(n, c).address, x.element, "any", x.strides[2])
                out[n, c, p] = total(
                    plane[_Scattered(k.place, p.width, k.inside)] * k.weight for k in read
                )


@kernel
def sample_gradients(
    x: Array, grad: Array, point: Any, grad_x: Any, grad_point: Any, sizes: Any, settings: Fixed
) -> None:
    """Add to `grad_x`, if there is one, and fill `grad_point`. Here the channels are last."""
    images, count, channels = grad.shape
    for n in parallel(images, images * channels * count * 4):
        for p in loop(count):
            read = corners([axis[n, p] for axis in point], sizes, settings, _whole, True)
            sums = [Variable(0, x.type, vector_width()) for _ in point]
            for k in read:
                with when(k.inside):
                    agreement = Sum(x.type)
                    for c in lanes(channels):
                        incoming = grad[n, p, c]
                        agreement += incoming * x[n, k.place, c]
                        if grad_x is not None:
                            grad_x[n, k.place, c] += incoming * k.weight
                    for part, slope in zip(sums, k.slopes):
                        part.set(part.get() + agreement.vector() * slope)
            for axis, part in zip(grad_point, sums):
                axis[n, p] = fold(part.get())


def _flat(images: np.ndarray) -> np.ndarray:
    return images.reshape(*images.shape[:2], math.prod(images.shape[2:]))


def _coordinates(grid: np.ndarray) -> tuple[np.ndarray, ...]:
    points = grid.reshape(len(grid), math.prod(grid.shape[1:-1]), grid.shape[-1])
    return tuple([points[..., axis] for axis in range(grid.shape[-1])])


def _corners_numpy(point: Any, sizes: Any, settings: Any, sloped: bool) -> list[Corner]:
    wide = [casts.widened(axis)[:, None] for axis in point]
    return corners(wide, sizes, settings, lambda places: places.astype(np.int64), sloped)


def _read_numpy(x: np.ndarray, corner: Corner) -> np.ndarray:
    return np.where(corner.inside, casts.widened(np.take_along_axis(x, corner.place, 2)), 0)


def sample(out: np.ndarray, x: np.ndarray, grid: np.ndarray, *settings: Any) -> None:
    sizes, point = x.shape[2:], _coordinates(grid)
    x, out = _flat(x), _flat(out)
    if worth_compiling(out):
        sample_points(x, out, point, sizes, Fixed(settings))
    else:
        read = _corners_numpy(point, sizes, settings, False)
        casts.assign(out, total(_read_numpy(x, k) * k.weight for k in read))


def gradients(outs: Any, grad: np.ndarray, x: np.ndarray, grid: np.ndarray, *settings: Any) -> None:
    """Fill the gradient of the image, unless that is None, and that of the grid."""
    sizes, point, grad_point = x.shape[2:], _coordinates(grid), _coordinates(outs[1])
    x, grad, totals = _flat(x), _flat(grad), None
    if outs[0] is not None:
        totals = buffers.empty(x.mT.shape, casts.widened(x[:0]).dtype)
        totals.fill(0)
    if worth_compiling(grad):
        x, grad = dense(x.mT), dense(grad.mT)
        sample_gradients(x, grad, point, totals, grad_point, sizes, Fixed(settings))
    else:
        read, grad = _corners_numpy(point, sizes, settings, True), casts.widened(grad)
        agreements = [(grad * _read_numpy(x, k)).sum(1, keepdims=True) for k in read]
        for n, axis in enumerate(grad_point):
            terms = [np.where(k.inside, a * k.slopes[n], 0) for a, k in zip(agreements, read)]
            casts.assign(axis, total(terms)[:, 0])
        images, channels, _ = np.indices((*x.shape[:2], 1), sparse=True)
        for k in read if totals is not None else ():
            shares = np.where(k.inside, grad * k.weight, 0)
            np.add.at(totals, (images, k.place, channels), shares)  # type: ignore[arg-type]
    if totals is not None:
        copy(_flat(outs[0]), totals.mT)
