"""Convolution as a matrix product whose left operand is never built.

The input's element for a position and a tap lies at the sum of two offsets, one for each. The
kernel broadcasts it from there, against vectors of filters. Exchanging the two walks, with the
output's gradient in the place of the weight, gives the weight's gradient.
"""

# ruff: noqa: B023 (the body of a kernel's loop runs once)
from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...jit.language import (
    Fixed,
    List,
    Pointer,
    Type,
    Value,
    int64,
    kernel,
    loop,
    parallel,
    scratch,
    when,
)
from ...jit.values import select
from .. import buffers
from ..blocks import pieces
from ..products import tiles
from ..products.tiles import ROWS, vectors_at
from . import canvases
from .panels import (
    RUN,
    Alarm,
    Walk,
    addresses,
    digits,
    dot,
    elements,
    evenly,
    least,
    most,
    move,
    zero,
)
from .problems import (
    DIMS,
    Axis,
    Correlation,
    Run,
    View,
    bound,
    even_piece,
    merged,
    register_lanes,
    type_for,
)
from .sums import add_products, tile_vectors, unrolling

#: A panel stays in the first-level cache, and the sums of a task in the second.
_MOST_STEPS = 128
_SUMS_BYTES = 64 << 10
#: Rows of a task. Packing costs about as much as ten rows.
_MOST_ROWS, _FEWEST_ROWS = 576, 96
_ROW_UNIT = math.lcm(ROWS, RUN)
#: An input that this many strips of filters read is worth copying, to leave out what none uses.
_MANY_STRIPS = 16
#: Work is cut until there are this many tasks, whatever the number of threads.
_TASKS = 16
#: How many rows further on the input is asked for.
_AHEAD = 30
#: A sum is shared among tasks only if each gets this many of its terms.
_FEWEST_STEPS = 512


class _Sizes(NamedTuple):
    rows: Any
    steps: Any
    columns: Any
    groups: Any
    task_rows: Any
    task_steps: Any
    panel_steps: Any


def _most_rows(row_bytes: int) -> int:
    return min(_SUMS_BYTES // row_bytes // _ROW_UNIT * _ROW_UNIT, _MOST_ROWS)


def _fetcher(
    type: Type, across: int, rows: tuple[Walk, Value], steps: tuple[Walk, Value], last: Value,
    source: Value, panel: Any, result: Any,
) -> Callable[[Value], Callable[[Value], None]]:  # fmt: skip
    """What the tiles of one panel prefetch: the next panel, later rows, and at `last` the results.

    `panel` and `result` are an origin and a stride between columns. Whether columns or entries of
    the walk are neighbours in memory, a diagonal through a square of them meets each of its lines.
    """
    (down, height), (along, count) = rows, steps
    width, line = across * tiles.register_lanes(type), 512 // type.bits
    copies, diagonal = unrolling(type, across), scratch(int64, _MOST_STEPS)
    for j in loop(count):
        diagonal[j] = along.second[j] + (j & (line - 1)) * panel[1]

    def each_tile(tile: Value) -> Callable[[Value], None]:
        with when(last):
            for r in range(ROWS):
                i = least(tile * ROWS + r, height - 1)
                place = Pointer(result[0] + down.second[i] + (i & (line - 1)) * result[1], type)
                for column in range(0, width, line):
                    place.prefetch(0, column * result[1], cache=2)
        share = least(tile, pieces(width, line) * copies - 1)
        factors = Pointer(panel[0] + share // copies * line * panel[1], type)
        later = Pointer(source + down.first[least(tile * ROWS + _AHEAD, height - 1)], type)
        hints, offsets = (
            diagonal.at(share % copies * (count // copies)),
            along.first.at(tile % copies),
        )

        def each_turn(turn: Value) -> None:
            factors.prefetch(0, hints[turn], cache=2)
            later.prefetch(0, offsets[turn * copies], cache=2)

        return each_turn

    return each_tile


@kernel
def multiply_patches(
    rows: Any, steps: Any, sizes: Any, outs: Any, xs: Any, factors: Any, fixed: Fixed, arrays: List
) -> Value:
    """out[i, f] = bias[f] + Σ x[rows[i] + steps[j]] * factor[j, f], for each group

    Each operand has its offset, and its strides between groups, columns and parts of the sum. The
    result tells if the first row of some task was not finite, as it is if a factor is not.
    """
    (type, across), s, alarm = fixed, _Sizes(*sizes), Alarm()
    (out, x, factor), bias = addresses(arrays, 3), elements(arrays, 3, type)
    lanes = tiles.register_lanes(type)
    width = across * lanes
    most_rows = _most_rows(width * type.bits // 8)
    counts = pieces(s.steps, s.task_steps), pieces(s.rows, s.task_rows), pieces(s.columns, width)
    work = s.groups * s.rows * counts[2] * (s.steps + width)
    for task in parallel(s.groups * math.prod(counts), work):
        group, part, block, strip = digits(task, counts)
        top, left = block * s.task_rows, strip * width
        height, columns = least(s.rows - top, s.task_rows), least(s.columns - left, width)
        source = x + dot((1, group), xs)
        origin = factor + dot((1, group, left), factors)
        result = out + dot((1, group, left, part), outs)
        sums, panel = scratch(type, most_rows * width), scratch(type, _MOST_STEPS * width)
        down, along = Walk(most_rows), Walk(_MOST_STEPS)
        down.fill(rows, top, height)
        offsets = evenly(_MOST_ROWS, most(height, s.panel_steps), width * type.bits // 8)

        initial = scratch(type, width)
        with when(columns < width):
            zero(panel.address, type, s.panel_steps * width)
            zero(initial.address, type, width)
        for f in loop(columns):
            initial[f] = bias[group * s.columns + left + f]

        begin, end = part * s.task_steps, least((part + 1) * s.task_steps, s.steps)
        for start in loop(begin, end, s.panel_steps):
            count = least(end - start, s.panel_steps)
            along.fill(steps, start, count)
            move(panel, offsets, origin, along.second, count, columns, factors[2], True)

            more = start + count < end
            following = digits(select(more, start + count, begin), [axis[0] for axis in steps[1:]])
            ahead = origin + dot(following, [axis[2] for axis in steps]) - along.second[0]
            ahead += select(more, 0, width * factors[2])
            places = source, (ahead, factors[2]), (result, outs[2])
            fetch = _fetcher(type, across, (down, height), (along, count), ~more, *places)
            patches = (lambda i: source + down.first[i]), along.first.__getitem__
            add_products(
                sums, initial, start == begin, *patches, panel, height, count, width, across, fetch
            )

        first, *others = vectors_at(sums, 0, across)
        alarm.check(sum(others, first))
        move(sums, offsets, result, down.second, height, columns, outs[2], False)
    return alarm.result()


def _launcher(
    rows: Sequence[Axis], steps: Sequence[Axis], problem: Correlation, dtype: np.dtype,
    operands: Any, splits: bool,
) -> tuple[Any, int]:  # fmt: skip
    """The kernel with its work cut up, and the number of parts that its sums come in."""
    groups, columns = problem.w.shape[:2]
    height, depth = (math.prod(axis[0] for axis in axes) for axes in (rows, steps))
    across = tile_vectors(columns, dtype)
    width = across * register_lanes(dtype)
    most_rows = _most_rows(width * dtype.itemsize)
    wanted = pieces(_TASKS, groups * pieces(columns, width))
    parts = min(wanted // pieces(height, most_rows), depth // _FEWEST_STEPS) if splits else 1
    task_steps = pieces(depth, max(parts, 1))
    parts = pieces(depth, task_steps)
    task_rows = min(max(pieces(height, pieces(wanted, parts)), _FEWEST_ROWS), most_rows)
    cuts = (
        even_piece(height, task_rows, _ROW_UNIT),
        task_steps,
        even_piece(task_steps, _MOST_STEPS, RUN),
    )
    walks = merged(rows, DIMS + 1), merged(steps, DIMS + 1)
    sizes, fixed = (height, depth, columns, groups, *cuts), Fixed((type_for(dtype), across))
    return bound(multiply_patches, *walks, sizes, *operands, fixed), parts


def _walks(problem: Correlation, canvas: View) -> tuple[list[Axis], list[Axis]]:
    """The axes of the positions, in the canvas and the output, and those of the weight's taps."""
    out, _, w, stride, _, dilation = problem
    image, channel, *pitches = canvas.strides
    moves, gaps = ([a * b for a, b in zip(steps, pitches)] for steps in (stride, dilation))
    positions = [(out.shape[0], image, out.strides[0]), *zip(out.shape[2:], moves, out.strides[2:])]
    taps = zip(w.shape[2:], (channel, *gaps), w.strides[2:])
    return positions, sorted(taps, key=lambda axis: -abs(axis[2]))


def _canvas(problems: Sequence[Correlation], dtype: np.dtype) -> tuple[list[View], Any]:
    """One padded input, and the view of it from which each problem starts."""
    before = tuple(map(max, zip(*[problem.before for problem in problems])))
    skips = [[a - b for a, b in zip(before, problem.before)] for problem in problems]
    ends = [map(sum, zip(skip, p.reach(p.positions))) for skip, p in zip(skips, problems)]
    view, make = canvases.padded(problems[0].x, before, tuple(map(max, zip(*ends))), dtype)
    return [view._replace(offset=view.offset + dot(skip, view.strides[2:])) for skip in skips], make


def _compacted(problem: Correlation, dtype: np.dtype) -> Correlation | None:
    """A strided 1x1 convolution as a plain one on a view, if that view is worth copying."""
    x, columns = problem.x, problem.w.shape[1]
    strips = pieces(columns, tile_vectors(columns, dtype) * register_lanes(dtype))
    scattered = problem.stride[-1] > 1 and x.strides[1] != dtype.itemsize
    pointwise = max(problem.taps) == 1 and not any(problem.before)
    if not (pointwise and scattered and strips >= _MANY_STRIPS):
        return None
    for axis, (count, step) in enumerate(zip(problem.positions, problem.stride), 2):
        x = x.sliced(axis, 0, count, step)
    return problem._replace(x=x, stride=(1,) * DIMS)


def _operands(problem: Correlation, canvas: View) -> tuple[Any, Any, Any]:
    out, w = problem.out, problem.w
    return (
        (out.offset, w.shape[1] * out.strides[1], out.strides[1]),
        (canvas.offset, w.shape[2] * canvas.strides[1]),
        (w.offset, *w.strides[:2]),
    )


def forward(problems: Sequence[Correlation], dtype: np.dtype) -> Run:
    """For correlations that share their input."""
    views, make_canvas = _canvas(problems, dtype)
    if len(problems) == 1 and (compact := _compacted(problems[0], dtype)):
        view, make_canvas = canvases.channels_last(compact.x, (0,) * DIMS, compact.positions, dtype)
        problems, views = [compact], [view]
    launches = []
    for problem, canvas in zip(problems, views):
        out, x, w = _operands(problem, canvas)
        positions, taps = _walks(problem, canvas)
        for n, (size, a, b) in enumerate(taps):
            if b < 0:  # weights are packed in runs, which must go forwards
                x, w = (x[0] + (size - 1) * a, *x[1:]), (w[0] + (size - 1) * b, *w[1:])
                taps[n] = size, -a, -b
        launches.append(_launcher(positions, taps, problem, dtype, ((*out, 0), x, w), False)[0])

    def run(out: np.ndarray, x: np.ndarray, w: np.ndarray, bias: np.ndarray) -> bool:
        arrays = [out, make_canvas(x), w, bias]
        return any([launch(arrays) for launch in launches])  # noqa: C419 (each must run)

    return run


def weight_gradient(problem: Correlation, dtype: np.dtype) -> Run:
    """The weight must be dense, in any order."""
    (canvas,), make_canvas = _canvas([problem], dtype)
    (positions, taps), (out, x, w) = _walks(problem, canvas), _operands(problem, canvas)
    size = math.prod(problem.w.shape)
    operands = (*w, size * dtype.itemsize), x, out
    launch, parts = _launcher(taps, positions, problem, dtype, operands, True)

    def run(grad: np.ndarray, x: np.ndarray, w: np.ndarray, zeros: np.ndarray) -> None:
        sums = w if parts == 1 else buffers.empty((parts, size), dtype)
        launch([sums, make_canvas(x), grad, zeros])
        if parts > 1:
            np.add.reduce(sums, 0, out=w.ravel("K"))

    return run
