"""Convolutions with too few filters in a group to fill a vector, on images whose rows are dense.

Vectors run along the rows. Masks stand in for the padding, except in the weight's gradient.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...jit import target
from ...jit.language import (
    Fixed,
    Lanes,
    List,
    Pointer,
    Type,
    Value,
    Variable,
    fold,
    int32,
    kernel,
    loop,
    parallel,
    shuffle,
    when,
)
from ...jit.values import lane_numbers, select, uint32, uint64
from .. import buffers
from ..blocks import pieces
from ..products import tiles
from ..products.tiles import Tile
from . import canvases
from .panels import Alarm, addresses, digits, dot, elements, least
from .problems import Correlation, Run, bound, even_piece, register_lanes, type_for

#: Rows of a tile. Seven divides the heights that most networks use, and leaves enough pointers.
_MOST_ROWS = 7
#: Tiles down a task.
_BANDS = 8
#: How many tiles further down memory is asked for.
_AHEAD = 2
#: Positions in a share of the weight's gradient.
_SUMMED = 2048


class _Form(NamedTuple):
    """What a kernel is compiled for."""

    type: Type
    #: The filters and the rows of a tile.
    block: int
    band: int
    #: Elements between windows along a row, and between their results.
    step: int
    spacing: int
    #: Rows of a filter that share each load. Windows are then `step` rows apart too.
    shared: int


def _row(type: Type, plane: Value, pitch: Value, rows: Value, zeros: Value, y: Value) -> Pointer:
    return Pointer(select(y.to(uint64) < rows, plane + y * pitch, zeros), type)


def _weights(type: Type, filters: Sequence[Value], strides: Any, *tap: Value) -> list[Value]:
    return [Pointer(start + dot(tap, strides), type)[0] for start in filters]


def _live(left: Value, size: Value, width: int) -> Value:
    """Which lanes of a vector at `left` are inside a row."""
    return (lane_numbers(width) + left.to(int32)).view(uint32) < size.to(uint32)


def _load(row: Pointer, places: Sequence[Lanes]) -> Value:
    """One vector, or the even lanes of two."""
    first, *second = [row[place] for place in places]
    return shuffle(first, second[0], range(0, 2 * first.lanes, 2)) if second else first


def _store(row: Pointer, left: Value, count: Value, vector: Value, spacing: int) -> None:
    """row[(left + n) * spacing] = vector[n], within a row of `count` such elements"""
    width = vector.lanes
    if spacing == 1:
        with when(left + width <= count):
            row[Lanes(left, width)] = vector
        with when(left + width > count):
            row[Lanes(left, width, _live(left, count, width))] = vector
        return
    for half in range(2):
        at = 2 * left + half * width
        live = _live(at, 2 * count, width) & (lane_numbers(width) & 1 == 0)
        row[Lanes(at, width, live)] = vector.pick(*[(half * width + n) // 2 for n in range(width)])


def _add_plane(
    tile: Tile, row: Callable[[Value], Pointer], weights: Callable[[Value, Value], list[Value]],
    corner: Any, size: Value, taps: Any, spacings: Any, form: _Form,
) -> None:  # fmt: skip
    """Add one plane's products to a tile. `corner` is where its first window starts."""
    (down, gaps), width, reused = spacings, tile.lanes, form.shared > 1
    for j in loop(0, taps[0], form.shared):
        top = corner[0] + j * gaps[0]
        count = (form.band - 1) * form.step + form.shared if reused else form.band
        rows = [row(top + r * (1 if reused else down)) for r in range(count)]
        for k in loop(taps[1]):
            starts = [corner[1] + k * gaps[1] + half * width for half in range(form.step)]
            places = [Lanes(start, width, _live(start, size, width)) for start in starts]
            vectors = [_load(source, places) for source in rows]
            for n in range(form.shared):
                tile.add_outer(
                    weights(j + n, k), vectors[n :: form.step if reused else 1][: form.band]
                )


@kernel
def filter_rows(outs: Any, xs: Any, ws: Any, spacings: Any, fixed: Fixed, arrays: List) -> Value:
    """The correlation. The result tells if some row was not finite, as one is if a weight is not.

    Each operand is an offset, a shape and strides.
    """
    type, block, band, step, spacing, _ = form = _Form(*fixed)
    (out, x, w, zeros), bias, alarm = addresses(arrays, 4), elements(arrays, 4, type), Alarm()
    (images, _, depth, height, length), (groups, filters, channels, *taps) = outs[1], ws[1]
    (stride, before, dilation), sizes, width = spacings, xs[1][2:], tiles.register_lanes(type)
    counts = groups, depth, pieces(height, band * _BANDS), pieces(filters, block)
    work = math.prod(outs[1]) * channels * math.prod(taps) // 8
    for task in parallel(images * math.prod(counts), work):
        n, group, d, part, strip = digits(task, counts)
        # A short block repeats its last filter.
        fs = [least(strip * block + f, filters - 1) for f in range(block)]
        source, pitch = x + dot((n, group * channels), xs[2][:2]), xs[2][3]
        factors = [w + ws[0] + dot((group, f), ws[2][:2]) for f in fs]
        results = [out + outs[0] + dot((n, group * filters + f, d), outs[2][:3]) for f in fs]
        end, seen = least((part + 1) * band * _BANDS, height), Variable(0, type, width)
        for top in loop(part * band * _BANDS, end, band):
            for left in loop(0, length, width):
                tile = Tile(type, block, band)
                corner = top * stride[1] - before[1], left * step - before[2]
                for c in loop(channels):
                    for i in loop(taps[0]):
                        z = d * stride[0] + i * dilation[0] - before[0]
                        plane = source + dot((c, z), xs[2][1:3])
                        rows = select(z.to(uint64) < sizes[0].to(uint64), sizes[1], 0).to(uint64)
                        row = partial(_row, type, plane, pitch, rows, zeros)
                        weights = partial(_weights, type, factors, ws[2][2:], c, i)
                        if block == 1:  # there is too little arithmetic to hide the wait
                            for r, half in itertools.product(range(band * step), range(step)):
                                ahead = (corner[0] + _AHEAD * band * step + r) * pitch
                                Pointer(plane, type).prefetch(corner[1] + half * width, ahead)
                        gaps = stride[1], dilation[1:]
                        _add_plane(tile, row, weights, corner, sizes[2], taps[1:], gaps, form)
                for f, result, totals in zip(fs, results, tile.values()):
                    alarm.note(seen, totals[0])
                    shift = bias[group * filters + f]
                    for r, total in enumerate(totals):
                        with when(top + r < height):
                            line = Pointer(result + (top + r) * outs[2][3], type)
                            line.prefetch(left * spacing, _AHEAD * band * outs[2][3])
                            _store(line, left, length, total + shift, spacing)
        alarm.check(seen.get())
    return alarm.result()


def suits(problem: Correlation, dtype: np.dtype) -> bool:
    """Whether rows are dense, and fill vectors better than filters or channels would."""
    out, x, w, stride, before, _ = problem
    size, lanes, (_, height, length) = dtype.itemsize, register_lanes(dtype), problem.positions
    if x.strides[-1] != size or out.strides[-1] not in (size, 2 * size) or stride[-1] > 2:
        return False
    if x.shape[-1] + problem.reach(problem.positions)[-1] + abs(before[-1]) >= 2**29:
        return False
    band = _tile(problem)[1]
    used = length * height / (pieces(length, lanes) * lanes * pieces(height, band) * band)
    if w.shape[1:3] == (1, 1):
        return used > 0.6 * min(w.shape[0] / lanes, 1)
    return used / stride[-1] > 1.25 * w.shape[1] / lanes


def _tile(problem: Correlation) -> tuple[int, int]:
    """The filters and the rows of a tile."""
    registers = target.current().registers
    block = even_piece(problem.w.shape[1], 4 if registers == 32 else 3)
    return block, min((registers - 3) // block - 1, _MOST_ROWS)


def forward(problems: Sequence[Correlation], dtype: np.dtype) -> Run:
    launches, zeros = [], np.zeros(problems[0].x.shape[-1], dtype)
    for problem in problems:
        out, x, w, *spacings = problem
        steps = problem.stride[-1], out.strides[-1] // dtype.itemsize
        (block, band), height = _tile(problem), problem.taps[1]
        square = problem.stride[1] == steps[0] and problem.dilation[1] == 1
        shared = height if block == 1 and square and height <= _MOST_ROWS else 1
        fixed = Fixed((type_for(dtype), block, band, *steps, shared))
        launches.append(bound(filter_rows, *map(tuple, (out, x, w, spacings)), fixed))

    def run(out: np.ndarray, x: np.ndarray, w: np.ndarray, bias: np.ndarray) -> bool:
        return any([launch([out, x, w, zeros, bias]) for launch in launches])  # noqa: C419

    return run


@kernel
def sum_rows(
    grads: Any, xs: Any, ws: Any, taps: Any, cuts: Any, fixed: Fixed, arrays: List
) -> None:
    """Each task's share of the weight's gradient, from an input whose padding is written out.

    `taps` are the axes of a filter, in the input and in the weight.
    """
    (type, block, band), (grad, x, w) = fixed, addresses(arrays, 3)
    ((images, depth, height, length), strides), (groups, filters, piece) = grads, cuts
    (sizes, reads, writes), width = zip(*taps), tiles.register_lanes(type)
    counts, count = (depth, pieces(height, piece), groups), math.prod(sizes)
    work = images * depth * height * length * groups * filters * count // 8
    for task in parallel(images * math.prod(counts), work):
        n, d, part, group = digits(task, counts)
        source, result = x + dot((1, group, n, d), xs[:4]), w + dot((task // groups, group), ws[:2])
        for first in loop(0, count, band):
            indices = [digits(least(first + r, count - 1), sizes[1:]) for r in range(band)]
            patches = [source + dot(index, reads) for index in indices]
            for left in loop(0, filters, block):
                fs = [least(left + f, filters - 1) for f in range(block)]
                planes = [grad + dot((n, group * filters + f, d), strides[:3]) for f in fs]
                tile = Tile(type, band, block)
                for y in loop(part * piece, least((part + 1) * piece, height)):
                    for column in loop(0, length, width):
                        at = Lanes(column, width, _live(column, length, width))
                        tile.add_outer(
                            [Pointer(patch + y * xs[4], type)[at] for patch in patches],
                            [Pointer(plane + y * strides[3], type)[at] for plane in planes],
                        )
                for index, totals in zip(indices, tile.values()):
                    for f, total in zip(fs, totals):
                        Pointer(result + f * ws[2] + dot(index, writes), type)[0] = fold(total)


def weight_gradient(problem: Correlation, dtype: np.dtype) -> Run:
    """For a stride of 1 along the rows. The weight must be dense, in any order."""
    out, x, w, stride, before, dilation = problem
    canvas, make_canvas = canvases.padded(x, before, problem.reach(problem.positions), dtype)
    (groups, filters, channels), (image, channel, *pitches) = w.shape[:3], canvas.strides
    (depth, height, length), size = problem.positions, math.prod(w.shape)
    piece = even_piece(height, pieces(_SUMMED, length))
    gaps = [gap * pitch for gap, pitch in zip(dilation, pitches)]
    taps = tuple(zip(w.shape[2:], (channel, *gaps), w.strides[2:]))
    grads = (out.shape[0], *problem.positions), out.strides[:4]
    xs = canvas.offset, channels * channel, image, stride[0] * pitches[0], stride[1] * pitches[1]
    ws, (block, band) = (size * dtype.itemsize, *w.strides[:2]), _tile(problem)
    fixed = Fixed((type_for(dtype), block, band))
    launch = bound(sum_rows, grads, xs, ws, taps, (groups, filters, piece), fixed)
    shape = out.shape[0] * depth * pieces(height, piece), size

    def run(grad: np.ndarray, x: np.ndarray, w: np.ndarray, zeros: np.ndarray) -> None:
        launch([grad, make_canvas(x), sums := buffers.empty(shape, dtype)])
        np.add.reduce(sums, 0, out=w.ravel("K"))

    return run


def suits_gradient(problem: Correlation, dtype: np.dtype) -> bool:
    """Whether `weight_gradient` serves, with shares that are no larger than the output."""
    dense = problem.stride[-1] == 1 and problem.out.strides[-1] == dtype.itemsize
    summed = min(math.prod(problem.positions[1:]), _SUMMED)
    return dense and summed >= max(math.prod(problem.w.shape[2:]), 256) and suits(problem, dtype)
