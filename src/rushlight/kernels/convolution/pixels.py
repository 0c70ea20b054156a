"""Depthwise convolution of images whose channels are last, with no copy of them.

A tile is a stretch of a row. It has a table of the pixels that it reads, in which a pixel of zeros
stands for the padding, and goes through that table for each vector of channels.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ...jit import maths
from ...jit.language import (
    Fixed,
    Lanes,
    List,
    Pointer,
    Value,
    Variable,
    int64,
    kernel,
    lanes,
    loop,
    parallel,
    scratch,
    vector_width,
)
from ...jit.values import lane_numbers, select, uint64
from .. import buffers
from ..blocks import pieces
from .panels import Alarm, addresses, digits, dot, elements, least, most, zero
from .problems import DIMS, Correlation, Run, bound, even_piece, type_for

#: Positions in a tile, and the most taps along a row that share its loads.
_BAND = 7
_MOST_TAPS = 128
#: Entries of a table that are written together.
_ENTRIES = 4
#: Tiles in a task, unless that makes more tasks than the weight's gradient has room for.
_TILES, _MOST_SHARES = 16, 64


class _Window:
    """The pixels that one tile reads."""

    def __init__(
        self, x: Value, zeros: Value, xs: Any, taps: Any, spacings: Any, form: Any
    ) -> None:
        self._geometry, (self._type, self._step, self._shared) = (
            (x, zeros, xs, taps, spacings),
            form,
        )
        self._length = (_BAND - 1) * self._step + self._shared
        self._table = scratch(int64, _MOST_TAPS * _BAND * 2)

    def move_to(self, image: Value, position: Sequence[Value]) -> None:
        x, zeros, (sizes, strides), taps, (stride, before, dilation) = self._geometry
        corner = [p * step - pad for p, step, pad in zip(position, stride, before)]
        filled, apart = Variable(0, int64), 1 if self._shared > 1 else stride[2]
        for i in loop(taps[0]):
            for j in loop(taps[1]):
                z, y = corner[0] + i * dilation[0], corner[1] + j * dilation[1]
                inside = (z.to(uint64) < sizes[0].to(uint64)) & (y.to(uint64) < sizes[1].to(uint64))
                row, size = x + dot((image, z, y), strides[:3]), select(inside, sizes[2], 0)
                for k in loop(0, taps[2], self._shared):
                    at = filled.get()
                    for n in range(0, self._length, _ENTRIES):
                        steps, first = (
                            lane_numbers(_ENTRIES, int64) + n,
                            corner[2] + k * dilation[2],
                        )
                        inside = (steps * apart + first).to(uint64) < size.to(uint64)
                        pixels = steps * (apart * strides[3]) + (row + first * strides[3])
                        self._table[Lanes(at + n, _ENTRIES)] = select(inside, pixels, zeros)
                    filled.set(at + self._length)

    def prefetch(self, c: Lanes) -> None:
        """Ask for the next tile's part of the last row, which no earlier tile has read."""
        _, _, (_, strides), taps, _ = self._geometry
        last = (math.prod(taps) // self._shared - 1) * self._length
        for n in range(_BAND * self._step):
            pixel = Pointer(self._table[last + min(n, self._length - 1)], self._type)
            pixel.prefetch(c, self._length * strides[3])

    def each_tap(self, c: Lanes) -> Iterator[tuple[Value, list[Value]]]:
        """Each tap's number, and what it meets at each position."""
        for turn in loop(math.prod(self._geometry[3]) // self._shared):
            places = [self._table[turn * self._length + n] for n in range(self._length)]
            vectors = [Pointer(place, self._type)[c] for place in places]
            for n in range(self._shared):
                yield turn * self._shared + n, vectors[n :: self._step][:_BAND]


def _each_tile(start: Value, stop: Value, counts: Sequence[Value]) -> Iterator[list[Value]]:
    """The image and the first position of each of a range of tiles."""
    across = counts[-1]
    for line in loop(start // across, pieces(stop, across)):
        row = digits(line, counts[:-1])
        for tile in loop(most(start - line * across, 0), least(stop - line * across, across)):
            yield [*row, tile * _BAND]


@kernel
def filter_pixels(
    outs: Any, xs: Any, ws: Any, spacings: Any, share: Value, fixed: Fixed, arrays: List
) -> Value:
    """The correlation, or else each task's share of the weight's gradient, by tap and channel.

    The result tells if something was not finite. In the gradient, a ragged tile may have caused it.
    """
    (backward, type, *_), alarm = fixed, Alarm()
    (out, x, w, packed, zeros), bias = addresses(arrays, 5), elements(arrays, 5, type)
    (offset, (images, channels, *positions), strides), (first, taps, pitches) = outs, ws
    count, counts = math.prod(taps), (*positions[:2], pieces(positions[2], _BAND))
    total, factors = images * math.prod(counts), Pointer(packed, type)
    if not backward:
        for tap in loop(count):
            source = Pointer(
                w + first + dot(digits(tap, taps[1:]), pitches[1:]), type, "any", pitches[0]
            )
            for channel in loop(channels):
                factors[tap * channels + channel] = source[channel]
        for channel in loop(channels):
            factors[count * channels + channel] = bias[channel]
    for task in parallel(pieces(total, share), total * channels * _BAND * 2):
        window = _Window(x, zeros, xs, taps, spacings, fixed[1:])
        sums, seen = factors.at(task * count * channels), Variable(0, type, vector_width())
        if backward:
            zero(sums.address, type, count * channels)
        for n, z, y, left in _each_tile(task * share, least((task + 1) * share, total), counts):
            window.move_to(n, (z, y, left))
            row, last = out + offset + dot((n, z, y, left), strides), positions[2] - 1 - left
            if backward:
                places = [select(last >= r, row + r * strides[3], zeros) for r in range(_BAND)]
            else:  # spare results land on the last, which is written after them
                places = [row + least(last, r) * strides[3] for r in range(_BAND)]
            pixels = [Pointer(place, type) for place in places]
            for c in lanes(channels):
                for pixel in pixels:
                    pixel.prefetch(c, _BAND * strides[3])
                window.prefetch(c)
                if backward:
                    grads = [pixel[c] for pixel in pixels]
                    for tap, values in window.each_tap(c):
                        products = grads[0] * values[0]
                        for grad, value in zip(grads[1:], values[1:]):
                            products = maths.fma(grad, value, products)
                        at = c.shifted(tap * channels)
                        sums[at] = sums[at] + products
                else:
                    totals = [Variable(factors[c.shifted(count * channels)]) for _ in pixels]
                    for tap, values in window.each_tap(c):
                        weight = factors[c.shifted(tap * channels)]
                        for result, value in zip(totals, values):
                            result.set(maths.fma(value, weight, result.get()))
                    alarm.note(seen, totals[0].get())
                    for pixel, result in reversed(list(zip(pixels, totals))):
                        pixel[c] = result.get()
        if backward:
            for c in lanes(count * channels):
                alarm.note(seen, sums[c])
        alarm.check(seen.get())
    return alarm.result()


def suits(problem: Correlation, dtype: np.dtype) -> bool:
    out, x, w, *_ = problem
    last = out.strides[1] == x.strides[1] == dtype.itemsize and problem.positions[-1] > 2
    return last and w.shape[1:3] == (1, 1) and math.prod(problem.taps) <= _MOST_TAPS


def _launcher(problem: Correlation, dtype: np.dtype, backward: bool) -> tuple[Any, int]:
    """The kernel, and how many tasks it has."""
    out, x, w, *spacings = problem
    step, length = problem.stride[-1], problem.taps[-1]
    shares = step <= 2 and problem.dilation[-1] == 1 and 1 < length <= _BAND
    fixed = Fixed((backward, type_for(dtype), *((step, length) if shares else (1, 1))))
    total = out.shape[0] * math.prod(problem.positions[:2]) * pieces(problem.positions[2], _BAND)
    share = even_piece(total, max(_TILES, pieces(total, _MOST_SHARES)) if backward else _TILES)
    outs = out.offset, out.shape, (out.strides[0], *out.strides[2:])
    xs = x.shape[2:], (x.strides[0], *x.strides[2:])
    ws = w.offset, problem.taps, (w.strides[0], *w.strides[-DIMS:])
    return bound(filter_pixels, outs, xs, ws, tuple(spacings), share, fixed), pieces(total, share)


def forward(problems: Sequence[Correlation], dtype: np.dtype) -> Run:
    launches = [_launcher(problem, dtype, False)[0] for problem in problems]
    zeros = np.zeros(problems[0].w.shape[0], dtype)
    shape = 1 + max(math.prod(problem.taps) for problem in problems), len(zeros)

    def run(out: np.ndarray, x: np.ndarray, w: np.ndarray, bias: np.ndarray) -> bool:
        arrays = [out, x, w, buffers.empty(shape, dtype), zeros, bias]
        return any([launch(arrays) for launch in launches])  # noqa: C419 (each must run)

    return run


def weight_gradient(problem: Correlation, dtype: np.dtype) -> Run:
    """The run tells if its results are not finite, and so may be wrong."""
    (launch, tasks), zeros = _launcher(problem, dtype, True), np.zeros(problem.w.shape[0], dtype)
    shape = tasks, math.prod(problem.taps), len(zeros)

    def run(grad: np.ndarray, x: np.ndarray, w: np.ndarray, _: np.ndarray) -> Any:
        spoiled = launch([grad, x, w, sums := buffers.empty(shape, dtype), zeros, zeros])
        w[...] = np.add.reduce(sums, 0).T.reshape(w.shape)
        return spoiled

    return run
