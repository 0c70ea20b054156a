"""Convolutions in which each channel has one filter of its own.

A task copies a box of a few channels to its stack, padded and with the channels last, so that one
kernel fills its vectors for every layout, stride and size of plane.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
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
    kernel,
    loop,
    parallel,
    scratch,
    when,
)
from .. import buffers
from ..blocks import pieces
from ..products import tiles
from ..products.tiles import vectors_at
from .panels import (
    Alarm,
    Walk,
    addresses,
    digits,
    dot,
    elements,
    evenly,
    fill_box,
    least,
    most,
    move,
    zero,
)
from .problems import (
    DIMS,
    Correlation,
    Run,
    Shape,
    bound,
    dense_strides,
    even_piece,
    merged,
    type_for,
)

#: The channels of a task fill a cache line.
_LINE_BYTES = 64
#: Positions of the canvas, of the results between their trips to memory, and taps.
_CANVAS, _STRETCH, _MOST_TAPS = 1280, 96, 384


def _sum_products(
    sums: Pointer, canvas: Value, rows: Pointer, height: Any, steps: Pointer, count: Any,
    factors: Pointer, initial: Pointer | None,
) -> None:  # fmt: skip
    """sums[i] = (initial or sums[i]) + Σ canvas[rows[i] + steps[j]] * factors[j], each a line"""
    type = sums.type
    width, lanes = _LINE_BYTES * 8 // type.bits, tiles.register_lanes(type)
    across = width // lanes
    # Five rows at a time waste little on the taps of 3x3, 5x5 and 7x7 filters.
    band = 2 if across > 2 else 6 if initial else 5
    for i in loop(0, height, band):
        bases = [canvas + rows[i + r] for r in range(band)]
        starts = vectors_at(initial, 0, across) if initial else [0] * across
        totals = [[Variable(start, type, lanes) for start in starts] for _ in bases]
        for j in loop(count):
            step, scales = steps[j], vectors_at(factors, j * width, across)
            for base, row in zip(bases, totals):
                values = vectors_at(Pointer(base + step, type), 0, across)
                for total, value, scale in zip(row, values, scales):
                    total.set(maths.fma(value, scale, total.get()))
        corner = i * width
        for n, total in enumerate(total for row in totals for total in row):
            at = Lanes(corner + n * lanes, lanes)
            sums[at] = total.get() if initial else sums[at] + total.get()


@kernel
def filter_channels(
    sizes: Any, outs: Any, xs: Any, ws: Any, taps: Any, axes: Any, fixed: Fixed, arrays: List
) -> Value:
    """The correlation, or else each box's share of the weight's gradient.

    Each operand has its offset and its strides between images, or else shares, and channels. The
    result tells if the first position of some box was not finite, as it is if a weight is not.
    """
    (type, backward), (images, channels, channels_inside), alarm = fixed, sizes, Alarm()
    (out, x, w), bias = addresses(arrays, 3), elements(arrays, 3, type)
    positions, box, out_strides, shape, strides, stride, before, spans, pitches = axes
    width, count = _LINE_BYTES * 8 // type.bits, math.prod(axis[0] for axis in taps)
    counts = [pieces(size, piece) for size, piece in zip(positions, box)]
    boxes, strips = math.prod(counts), pieces(channels, width)
    for task in parallel(images * strips * boxes, images * channels * math.prod(positions) * 4):
        n, rest = digits(task, [strips * boxes])
        strip = maths.where(channels_inside != 0, rest % strips, rest // boxes)
        number = maths.where(channels_inside != 0, rest // strips, rest % boxes)
        left = strip * width
        live = least(channels - left, width)
        firsts = [index * piece for index, piece in zip(digits(number, counts[1:]), box)]
        lengths = [least(piece, size - first) for piece, size, first in zip(box, positions, firsts)]
        corner = [first * step - pad for first, step, pad in zip(firsts, stride, before)]
        extent = [(length - 1) * step + span for length, step, span in zip(lengths, stride, spans)]

        canvas = scratch(type, _CANVAS * width).address
        source, volume = x + dot((1, n, left), xs), list(zip(shape, pitches, strides))
        fill_box(type, canvas, source, volume, corner, extent, live, xs[2])

        weights, lines = (scratch(type, (size + 8) * width) for size in (_MOST_TAPS, _STRETCH))
        window, walk, initial = Walk(_MOST_TAPS), Walk(_STRETCH), scratch(type, width)
        window.fill(taps, 0, count)
        filters = w + dot((1, n * boxes + number, left), ws)
        result = out + dot((1, n, left), outs) + dot(firsts, out_strides)
        offsets = evenly(_MOST_TAPS, most(count, _STRETCH), _LINE_BYTES)
        at_taps = weights, offsets, filters, window.second
        at_positions = lines, offsets, result, walk.second
        zero(weights.address, type, (count + 8) * width)
        if backward:
            with when(live < width):
                zero(lines.address, type, _STRETCH * width)
        else:
            move(*at_taps, count, live, ws[2], True)
            zero(initial.address, type, width)
            for c in loop(live):
                initial[c] = bias[left + c]

        moves, total = [a * b for a, b in zip(stride, pitches)], math.prod(lengths)
        for start in loop(0, total, _STRETCH):
            height = least(total - start, _STRETCH)
            walk.fill(list(zip(lengths, moves, out_strides)), start, height)
            if backward:
                move(*at_positions, height, live, outs[2], True)
                _sum_products(weights, canvas, window.first, count, walk.first, height, lines, None)
            else:
                _sum_products(
                    lines, canvas, walk.first, height, window.first, count, weights, initial
                )
                move(*at_positions, height, live, outs[2], False)
        if backward:
            for j in loop(count):
                for c in loop(live):
                    Pointer(filters + window.second[j], type)[c] = weights[j * width + c]
        else:
            alarm.check(lines[Lanes(left * 0, width)])
    return alarm.result()


def suits(problem: Correlation) -> bool:
    """Whether channels are filtered alone, by a window that fits on the stack."""
    fits = (
        math.prod(problem.reach((1,) * DIMS)) <= _CANVAS and math.prod(problem.taps) <= _MOST_TAPS
    )
    return problem.w.shape[1:3] == (1, 1) and fits


def _box(problem: Correlation) -> Shape:
    """The positions of a task: as many as the canvas serves, in long rows if that is cheap."""
    box = list(problem.positions)
    while math.prod(reach := problem.reach(box)) > _CANVAS:
        spans = problem.reach((1,) * DIMS)
        # Cutting an axis repeats its overlap, and cutting the last one also breaks up the rows.
        costs = [(span + 8 * (n == DIMS - 1)) / reach[n] for n, span in enumerate(spans)]
        axis = min((n for n in range(DIMS) if box[n] > 1), key=costs.__getitem__)
        box[axis] = even_piece(problem.positions[axis], max(box[axis] * 7 // 8, 1))
    return tuple(box)


def _launcher(problem: Correlation, box: Shape, dtype: np.dtype, share: int) -> Any:
    out, x, w, stride, before, dilation = problem
    pitches = dense_strides(problem.reach(box), _LINE_BYTES)
    gaps = [a * b for a, b in zip(dilation, pitches)]
    sizes = (*out.shape[:2], int(x.strides[1] == dtype.itemsize))
    operands = (out.offset, *out.strides[:2]), (0, *x.strides[:2]), (w.offset, share, w.strides[0])
    taps = merged(zip(problem.taps, gaps, w.strides[-DIMS:]), DIMS)
    axes = (
        *(problem.positions, box, out.strides[2:], x.shape[2:], x.strides[2:]),
        *(stride, before, problem.reach((1,) * DIMS), pitches),
    )
    return bound(filter_channels, sizes, *operands, taps, axes, Fixed((type_for(dtype), share > 0)))


def forward(problems: Sequence[Correlation], dtype: np.dtype) -> Run:
    launches = [_launcher(problem, _box(problem), dtype, 0) for problem in problems]
    return lambda *arrays: any([launch(list(arrays)) for launch in launches])  # noqa: C419


def weight_gradient(problem: Correlation, dtype: np.dtype) -> Run:
    box, channels = _box(problem), problem.w.shape[0]
    shares = problem.out.shape[0] * math.prod(map(pieces, problem.positions, box))
    shape = (shares, *problem.taps, channels)
    share, *pitches, size = dense_strides(shape, dtype.itemsize)
    problem = problem._replace(w=problem.w._replace(strides=(size, 0, 0, *pitches)))
    launch = _launcher(problem, box, dtype, share)

    def run(grad: np.ndarray, x: np.ndarray, w: np.ndarray, zeros: np.ndarray) -> None:
        launch([grad, x, sums := buffers.empty(shape, dtype), zeros])
        w[...] = np.add.reduce(sums.reshape(shares, -1, channels), 0).T.reshape(w.shape)

    return run
