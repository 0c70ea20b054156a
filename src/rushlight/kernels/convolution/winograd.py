"""3x3 convolutions of stride 1 in 16 products for each 2x2 tile of results, instead of 36.

This is Winograd's F(2x2, 3x3). Its transforms only add and halve, so it is about as accurate as the
direct sum, and each result depends on its own window alone. Larger tiles have neither property.
Infinities would cancel to NaN, so the kernels tell when a result is not finite, and the caller then
starts again by the direct path.

A task keeps three sets of 16 planes in a workspace, one plane for each product. Each plane is a
matrix with rows of `_STRIP` values: tiles by channels, channels by filters, or tiles by filters.
"""

# ruff: noqa: B023 (the body of a kernel's loop runs once)
from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from ...jit.language import (
    Fixed,
    Lanes,
    List,
    Pointer,
    Value,
    Variable,
    int64,
    kernel,
    loop,
    parallel_ranges,
    repeat_while,
    scratch,
    when,
)
from ...jit.language import float32 as real
from ...jit.pool import thread_count
from ...jit.values import select
from .. import buffers
from ..blocks import pieces
from ..products import tiles
from ..products.tiles import ROWS
from . import canvases
from .panels import Alarm, Walk, addresses, digits, dot, elements, least, move, zero
from .problems import Correlation, Run, bound, even_piece
from .sums import add_products, tile_vectors

Transform = Callable[..., Sequence[Value]]

#: The channels or filters of a task, and its most tiles. The planes fit in 1 MiB of cache.
_STRIP, _TILES = 64, 60
#: A plane has spare rows for a ragged tile, and a line more, so that planes use different sets.
_PLANE = (_STRIP + 2) * _STRIP + 16
_SET = 16 * _PLANE
#: A workspace starts with whether it is in use, and which filters it holds.
_HEADER, _BUSY, _HELD = 32, 0, 1
#: Transformed weights are kept from task to task for up to this many strips of channels.
_MOST_KEPT = 8
#: Below these sizes, the transforms cost more than they save.
_FEWEST_CHANNELS, _FEWEST_TILES = 24, 16
_TASKS = 16


def _of_input(a: Value, b: Value, c: Value, d: Value) -> Sequence[Value]:
    return a - c, b + c, c - b, b - d


def _of_weight(a: Value, b: Value, c: Value) -> Sequence[Value]:
    ends, middle = (a + c) * 0.5, b * 0.5
    return a, ends + middle, ends - middle, c


def _to_output(a: Value, b: Value, c: Value, d: Value) -> Sequence[Value]:
    return a + b + c, b - c - d


def _of_output(a: Value, b: Value) -> Sequence[Value]:
    """The transpose of `_to_output`."""
    return a, a + b, a - b, -b


def _to_weight(a: Value, b: Value, c: Value, d: Value) -> Sequence[Value]:
    """The transpose of `_of_weight`."""
    ends = (b + c) * 0.5
    return a + ends, (b - c) * 0.5, ends + d


def _both_ways(transform: Transform, square: Sequence[Value]) -> list[Value]:
    """Transform the rows of a square, and then its columns."""
    side = math.isqrt(len(square))
    rows = [transform(*square[n : n + side]) for n in range(0, len(square), side)]
    return [value for row in zip(*map(transform, *rows)) for value in row]


def _transform_planes(
    transform: Transform, count: int, planes: Pointer, rows: Value, columns: Value,
    finish: Callable[[Value, Value], Value] = lambda value, column: value,
) -> None:  # fmt: skip
    """Replace the first `count` planes with their transform."""
    width = tiles.register_lanes(real)
    for row in loop(rows):
        for column in loop(0, columns, width):
            at = Lanes(row * _STRIP + column, width)
            square = [planes.at(n * _PLANE)[at] for n in range(count)]
            for n, value in enumerate(_both_ways(transform, square)):
                planes.at(n * _PLANE)[at] = finish(value, column)


class _Tiles:
    """A stretch of the tiles, with a table of where their results fall in planes and in memory."""

    def __init__(self, sizes: Any, xs: Any, outs: Any, first: Value, count: Value) -> None:
        (height, length), self.count, self._pitches = sizes, count, xs[1:]
        self.sources, self.results = scratch(int64, _TILES), Walk(4 * _TILES)
        across, done, filled = pieces(length, 2), Variable(0, int64), Variable(0, int64)
        with repeat_while(lambda: done.get() < count):
            at = done.get()
            n, i, j = digits(first + at, (pieces(height, 2), across))
            run = least(across - j, count - at)
            for t in loop(run):
                self.sources[at + t] = dot((n, 2 * i, 2 * (j + t)), xs)
            for y in loop(least(height - 2 * i, 2)):
                start, columns = filled.get(), least(2 * run, length - 2 * j)
                for z in loop(columns):
                    place = (2 * y + (z & 1)) * _PLANE + (at + (z >> 1)) * _STRIP
                    self.results.first[start + z] = place * 4
                    self.results.second[start + z] = dot((n, 2 * i + y, 2 * j + z), outs)
                filled.set(start + columns)
            done.set(at + run)
        self.positions = filled.get()

    def transform_input(self, planes: Pointer, canvas: Value, channels: Value) -> None:
        width = tiles.register_lanes(real)
        for t in loop(self.count):
            corner = canvas + self.sources[t]
            for c in loop(0, channels, width):
                places = [corner + dot(divmod(n, 4), self._pitches) for n in range(16)]
                square = [Pointer(place, real)[Lanes(c, width)] for place in places]
                for n, value in enumerate(_both_ways(_of_input, square)):
                    planes.at(n * _PLANE)[Lanes(t * _STRIP + c, width)] = value


def _move(planes: Pointer, origin: Value, walk: Walk, *rest: Any) -> None:
    move(planes, walk.first, origin, walk.second, *rest)


def _move_taps(
    planes: Pointer, origin: Value, ws: Any, channels: Value, filters: Value, inward: bool
) -> None:
    """Between a weight and nine planes. `ws` is from `_taps`."""
    (first, offset, stride), axes, inside = ws
    counts = [select(inside == n, channels, axis[0]) for n, axis in enumerate(axes)]
    walk = Walk(9 * _STRIP)
    walk.fill([(count, a, b) for count, (_, a, b) in zip(counts, axes)], 0, 9 * channels)
    _move(planes.at(first), origin + offset, walk, 9 * channels, filters, stride, inward)


def _multiply(
    sums: Pointer, scalars: Pointer, moves: tuple[int, int], vectors: Pointer, sizes: Any,
    fresh: Value, across: int,
) -> None:  # fmt: skip
    """sums[i] (+)= Σ scalars[(i, j) · moves] * vectors[j], in each plane"""
    (height, depth, columns), zeros = sizes, scratch(real, _STRIP)
    zero(zeros.address, real, _STRIP)
    for plane in loop(0, _SET, _PLANE):
        for left in loop(0, columns, across * tiles.register_lanes(real)):
            totals, factors = sums.at(plane + left), vectors.at(plane + left)
            rows = (
                (lambda i: scalars.at(plane + least(i, height - 1) * moves[0]).address),
                (lambda j: 4 * moves[1] * j),
            )
            add_products(totals, zeros, fresh, *rows, factors, height, depth, _STRIP, across)


def _in_workspace(space: Value, slots: Any, count: Value, work: Value) -> Iterator[Any]:
    """`parallel`, with a workspace for each thread, which tends to be the same one each time."""
    number, size = slots
    for slot in loop(number):
        header = Pointer(space + slot * size, int64)
        header[_BUSY], header[_HELD] = 0, -1
    for start, stop in parallel_ranges(count, work):
        chosen = Variable(((start + 1) * number - 1) // count)

        def mine() -> Pointer:
            return Pointer(space + chosen.get() * size, int64)

        with repeat_while(lambda: mine().atomic("xchg", _BUSY, 1) != 0):
            chosen.set((chosen.get() + 1) % number)
        header = mine()
        for task in loop(start, stop):
            yield task, header, Pointer(header.address, real).at(_HEADER)
        header.atomic("xchg", _BUSY, 0)


@kernel
def filter_tiles(
    sizes: Any, outs: Any, xs: Any, ws: Any, taps: Any, fixed: Fixed, slots: Any, arrays: List
) -> Value:
    """The correlation. The result tells if any of it is not finite."""
    (across,), alarm, width = fixed, Alarm(), tiles.register_lanes(real)
    (out, x, w, space), bias = addresses(arrays, 4), elements(arrays, 4, real)
    groups, filters, channels, total, block, keeps, *shape = sizes
    counts = pieces(filters, _STRIP), pieces(total, block)
    work = groups * filters * channels * total
    for task, header, room in _in_workspace(space, slots, groups * math.prod(counts), work):
        group, strip, number = digits(task, counts)
        left, inputs, sums = strip * _STRIP, room, room.at(_SET)
        columns, first = least(filters - left, _STRIP), number * block
        stretch = _Tiles(shape, xs, outs[2:], first, least(total - first, block))
        for c in loop(0, channels, _STRIP):
            depth, weights = least(channels - c, _STRIP), room.at((2 + c // _STRIP * keeps) * _SET)
            with when((keeps == 0) | (header[_HELD] != task // counts[1])):
                with when(columns % (across * width) != 0):
                    zero(weights.address, real, _SET)
                _move_taps(weights, w + dot((group, left, c), ws), taps, depth, columns, True)
                _transform_planes(_of_weight, 9, weights, depth, columns)
            stretch.transform_input(inputs, x + 4 * (group * channels + c), depth)
            lengths = stretch.count, depth, columns
            _multiply(sums, inputs, (_STRIP, 1), weights, lengths, c == 0, across)
        header[_HELD] = task // counts[1]

        shifts, seen = scratch(real, _STRIP), Variable(0, real, width)
        zero(shifts.address, real, _STRIP)
        for f in loop(columns):
            shifts[f] = bias[group * filters + left + f]

        def finish(value: Value, column: Value) -> Value:
            return alarm.note(seen, value) + shifts[Lanes(column, width)]

        _transform_planes(_to_output, 16, sums, stretch.count, columns, finish)
        alarm.check(seen.get())
        result = out + outs[0] + (group * filters + left) * outs[1]
        _move(sums, result, stretch.results, stretch.positions, columns, outs[1], False)
    return alarm.result()


@kernel
def sum_tiles(
    sizes: Any, outs: Any, xs: Any, ws: Any, taps: Any, fixed: Fixed, slots: Any, arrays: List
) -> Value:
    """Each part's share of the weight's gradient. The result tells if any is not finite."""
    (across,), alarm, width = fixed, Alarm(), tiles.register_lanes(real)
    grad, x, w, space = addresses(arrays, 4)
    groups, filters, channels, total, block, share, *shape = sizes
    counts = pieces(total, share), pieces(filters, _STRIP), pieces(channels, _STRIP)
    work = groups * filters * channels * total
    for task, _, room in _in_workspace(space, slots, groups * math.prod(counts), work):
        group, part, strip, number = digits(task, counts)
        left, c, inputs, sums, grads = (
            strip * _STRIP,
            number * _STRIP,
            *[room.at(n * _SET) for n in range(3)],
        )
        columns, rows = least(filters - left, _STRIP), least(channels - c, _STRIP)
        source = grad + outs[0] + (group * filters + left) * outs[1]
        start, end = part * share, least((part + 1) * share, total)
        for first in loop(start, end, block):
            stretch = _Tiles(shape, xs, outs[2:], first, least(end - first, block))
            with when((stretch.positions < 4 * stretch.count) | (columns % (across * width) != 0)):
                zero(grads.address, real, select(first == start, _SET, 4 * _PLANE))
            _move(grads, source, stretch.results, stretch.positions, columns, outs[1], True)
            _transform_planes(_of_output, 4, grads, stretch.count, columns)
            stretch.transform_input(inputs, x + 4 * (group * channels + c), rows)
            lengths = rows, stretch.count, columns
            _multiply(sums, inputs, (1, _STRIP), grads, lengths, first == start, across)
        seen = Variable(0, real, width)
        _transform_planes(_to_weight, 16, sums, rows, columns, lambda v, _: alarm.note(seen, v))
        alarm.check(seen.get())
        _move_taps(sums, w + dot((group, left, c, part), ws), taps, rows, columns, False)
    return alarm.result()


def _tile_count(problem: Correlation) -> int:
    return problem.out.shape[0] * math.prod(pieces(size, 2) for size in problem.positions)


def suits(problem: Correlation, dtype: np.dtype) -> bool:
    plain = problem.stride == problem.dilation == (1, 1, 1) and dtype == np.float32
    flat = problem.taps == (1, 3, 3) and problem.x.shape[2] == problem.positions[0] == 1
    wide = min(problem.w.shape[1:3]) >= _FEWEST_CHANNELS and _tile_count(problem) >= _FEWEST_TILES
    return plain and flat and wide and not problem.before[0] and min(problem.positions[1:]) > 1


def _taps(problem: Correlation) -> Any:
    """A walk through a filter's channels and taps in the order of memory, and through nine planes.

    Returns its starts and the stride between filters, its axes, and which of them is the channels.
    """
    _, filter, channel, _, *strides = problem.w.strides
    first, offset, axes = 0, problem.w.offset, [(0, 4 * _STRIP, channel)]
    for pitch, stride in zip((3 * _PLANE, _PLANE), strides):
        if stride < 0:
            first, offset, pitch, stride = first + 2 * pitch, offset + 2 * stride, -pitch, -stride
        axes.append((3, 4 * pitch, stride))
    axes.sort(key=lambda axis: -axis[2])
    return (first, offset, filter), tuple(axes), [axis[0] for axis in axes].index(0)


def _launcher(
    function: Any, problem: Correlation, dtype: np.dtype, cuts: Any, ws: Any, sets: int
) -> Callable[..., Any]:
    out, x, w, _, before, _ = problem
    extent = (1, *[pieces(size, 2) * 2 + 2 for size in problem.positions[1:]])
    canvas, make_canvas = canvases.channels_last(x, before, extent, dtype)
    sizes = (*w.shape[:3], _tile_count(problem), *cuts, *problem.positions[1:])
    outs = (out.offset, out.strides[1], out.strides[0], *out.strides[3:])
    xs, fixed = (canvas.strides[0], *canvas.strides[3:]), Fixed([tile_vectors(w.shape[1], dtype)])
    native = bound(function, sizes, outs, xs, ws, _taps(problem), fixed, later=[(0, 0)])

    def launch(out: np.ndarray, x: np.ndarray, w: np.ndarray, bias: np.ndarray) -> Any:
        space = buffers.empty((thread_count(), _HEADER + sets * _SET), dtype)
        return native(len(space), space.strides[0], [out, make_canvas(x), w, space, bias])

    return launch


def forward(problem: Correlation, dtype: np.dtype) -> Run:
    """The run tells if its results are not finite, and so may be wrong."""
    total, (groups, filters, channels) = _tile_count(problem), problem.w.shape[:3]
    block = even_piece(total, _TILES, ROWS)
    if groups * pieces(filters, _STRIP) * pieces(total, block) == 1:
        block = even_piece(total, pieces(total, 2), ROWS)
    strips = pieces(channels, _STRIP)
    keeps = total > block and strips <= _MOST_KEPT
    cuts, sets = (block, int(keeps)), 2 + (strips if keeps else 1)
    return _launcher(filter_tiles, problem, dtype, cuts, problem.w.strides[:3], sets)


def weight_gradient(problem: Correlation, dtype: np.dtype) -> Run:
    """As `forward`. The weight must be dense, in any order."""
    total, (groups, filters, channels) = _tile_count(problem), problem.w.shape[:3]
    tasks, size = (
        groups * pieces(filters, _STRIP) * pieces(channels, _STRIP),
        math.prod(problem.w.shape),
    )
    parts = min(pieces(_TASKS, tasks), max(total // (4 * _TILES), pieces(2, tasks)))
    share = pieces(total, parts)
    parts, ws = pieces(total, share), (*problem.w.strides[:3], 4 * size)
    launch = _launcher(sum_tiles, problem, dtype, (even_piece(share, _TILES), share), ws, 3)

    def run(grad: np.ndarray, x: np.ndarray, w: np.ndarray, zeros: np.ndarray) -> Any:
        sums = w if parts == 1 else buffers.empty((parts, size), dtype)
        spoiled = launch(grad, x, sums, zeros)
        if parts > 1 and not spoiled:
            np.add.reduce(sums, 0, out=w.ravel("K"))
        return spoiled

    return run
