"""Copies in which each position names its source along each axis: padding, and nearest resizing."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...jit import maths
from ...jit.language import (
    Array,
    Value,
    Variable,
    int64,
    kernel,
    lanes,
    loop,
    parallel_ranges,
    when,
)
from .layout import as_blocks, remembered, worth_compiling
from .mixing import Taps, mix, transposed


class Picks(NamedTuple):
    """The source of each position. Those from `start` to `stop` are known to be neighbours."""

    sources: np.ndarray
    start: int = 0
    stop: int = 0


@kernel
def pick_blocks(
    x: Array, out: Array, rows: Array, columns: Array, run: tuple[Value, Value], inner: Value | None
) -> None:
    """out[n, i, j] = x[n, rows[i], columns[j]], each one element or else a run of `inner`"""
    outer, height, length = out.shape
    width, step = columns.shape[0], 1 if inner is None else inner

    def copy(target: Any, source: Any, count: Any) -> None:
        for c in lanes(count):
            target[c] = source[c]

    for first, last in parallel_ranges(outer * height, outer * height * length):
        previous = Variable(-1, int64)
        for line in loop(first, last):
            n, i = line // height, line % height
            source, target = x.row(n, rows[i]), out.row(n, i)
            repeats = source.address == previous.get()
            previous.set(source.address)
            with when(repeats):
                copy(target, target.at(-length), length)
            with when(~repeats):
                shift = columns[maths.minimum(run[0], width - 1)]
                copy(target.at(run[0] * step), source.at(shift * step), (run[1] - run[0]) * step)
                for start, stop in ((0, run[0]), (run[1], width)):
                    for j in loop(start, stop):
                        if inner is None:
                            target[j] = source[columns[j]]
                        else:
                            copy(target.at(j * inner), source.at(columns[j] * inner), inner)


def pick(out: np.ndarray, x: np.ndarray, build: Callable[..., Picks], axes: Sequence[Any]) -> None:
    """`build(*axis)` gives the picks along each of the last dimensions."""
    if not out.size:
        return
    *leading, columns = tables = [build(*axis) for axis in axes]
    out, x = as_blocks(len(tables), out, x)
    if x.itemsize > 8 or not worth_compiling(out.view(bits := f"u{x.itemsize}")):
        places: Any = slice(None), *np.ix_(*[table.sources for table in tables])
        out[...] = x[places]
        return
    rows = leading[-1].sources if leading else np.zeros(1, np.int64)
    if len(leading) == 2:
        rows = (leading[0].sources[:, None] * x.shape[2] + rows).reshape(-1)
    inner = x.shape[-1]
    x, out = (a.view(bits).reshape(len(a), -1, math.prod(a.shape[-2:])) for a in (x, out))
    pick_blocks(x, out, rows, columns.sources, columns[1:], inner if inner > 1 else None)


@remembered
def _returns(build: Callable[..., Picks], axis: Any, size: int, dtype: np.dtype) -> Taps:
    sources = build(*axis).sources
    count = len(sources)
    return transposed(Taps(np.arange(count + 1), sources, np.ones(count, dtype)), size)


def pick_gradient(
    out: np.ndarray, grad: np.ndarray, build: Callable[..., Picks], axes: Any, compute: np.dtype
) -> None:
    """Add each gradient to the position that it was picked from."""
    if out.size:
        sizes = out.shape[-len(axes) :]
        mix(out, grad, [_returns(build, axis, size, compute) for axis, size in zip(axes, sizes)])


@remembered
def padded(size: int, before: int, after: int, kind: str) -> Picks:
    """Beyond each edge comes its mirror image, the opposite side, or else the edge itself."""
    sources = np.arange(-before, size + after)
    if kind == "reflection":
        sources = size - 1 - abs(size - 1 - abs(sources))
    elif kind == "circular":
        sources %= size
    count = len(sources)
    start, stop = (min(max(edge, 0), count) for edge in (before, before + size))
    return Picks(sources.clip(0, size - 1), start, stop)


@remembered
def nearest(size: int, count: int, scale: float | None, exact: bool) -> Picks:
    """The input that holds each output's left edge or, if `exact`, its centre."""
    if size == count and scale in (None, 1):
        return Picks(np.arange(size), 0, size)
    # PyTorch works in float32 here for every dtype, and its rounding decides between neighbours.
    step = np.float32(1 / scale) if scale else np.float32(size) / np.float32(count)
    positions = ((np.arange(count) + 0.5 * exact) * np.float64(step)).astype(np.float32)
    return Picks(positions.astype(np.int64).clip(0, size - 1))
