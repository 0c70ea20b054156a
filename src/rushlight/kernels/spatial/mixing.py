"""Weighted sums of neighbours along each axis in turn.

Average pooling, interpolation, and the gradients of those and of padding, are all such sums. They
differ only in their tables of `Taps`.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...jit import maths
from ...jit.language import Array, Fixed, Value, Variable, kernel, loop, parallel
from .. import buffers, casts
from .layout import as_blocks, tiles, worth_compiling

#: Rows that share each look-up in the table, where neighbours along a row are mixed.
_ROWS = 8
#: The fewest channels for which one pass over two axes beats two passes.
_WIDE = 8
#: The most channels that are quicker one at a time than in a vector.
_NARROW = 3

Finish = Callable[[Any, Any], Any]
#: Takes the result and the input.
Launch = Callable[[np.ndarray, np.ndarray], Any]
#: The shape and dtype of a pass's result, and what fills it.
_Pass = tuple[tuple[int, ...], np.dtype, Launch]


class Taps(NamedTuple):
    """A sparse matrix. Output `i` sums the taps from `starts[i]` up to `starts[i + 1]`."""

    starts: np.ndarray
    sources: np.ndarray
    weights: np.ndarray
    #: For each output, what the `finish` of `mix` is given with its sum.
    scales: np.ndarray | None = None

    @property
    def outputs(self) -> int:
        return len(self.starts) - 1


def _starts(lengths: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(lengths)])


def runs(firsts: np.ndarray, lengths: np.ndarray, dtype: np.dtype) -> Taps:
    """Taps of weight 1, on a run of neighbours for each output."""
    starts = _starts(lengths)
    sources = np.arange(starts[-1]) + np.repeat(firsts - starts[:-1], lengths)
    return Taps(starts, sources, np.ones(len(sources), dtype))


def targets(taps: Taps) -> np.ndarray:
    """The output that each tap belongs to."""
    return np.repeat(np.arange(taps.outputs), np.diff(taps.starts))


def transposed(taps: Taps, size: int) -> Taps:
    """The taps that take a gradient back to `size` inputs. Scales are taken for divisors."""
    order, owners = np.argsort(taps.sources, kind="stable"), targets(taps)
    weights = taps.weights if taps.scales is None else taps.weights / taps.scales[owners]
    starts = _starts(np.bincount(taps.sources, minlength=size))
    return Taps(starts, owners[order], weights[order])


def divided(total: Any, divisor: Any) -> Any:
    return total / divisor


def rounded_to_byte(total: Any, bits: Any) -> Any:
    """A fixed-point sum with that many bits of fraction, as the nearest uint8."""
    return maths.minimum(maths.maximum(((total >> (bits - 1)) + 1) >> 1, 0), 255)


def _each_tap(table: Any, output: Value) -> Iterator[tuple[Any, Any]]:
    if table is None:
        yield output, 1
        return
    starts, sources, weights, _ = table
    for tap in loop(starts[output], starts[output + 1]):
        yield sources[tap], weights[tap]


@kernel
def mix_blocks(x: Array, out: Array, rows: Any, columns: Any, finish: Finish | None) -> None:
    """out[n, i, j] = Σ rows[i, r] * columns[j, k] * x[n, r, k], each a run of channels"""
    outer, height, width, inner = out.shape
    type = rows[2].type
    work = outer * inner * (height * width + x.shape[1] * x.shape[2])
    for line in parallel(outer * height, work):
        n, i = line // height, line % height
        for j in loop(width):
            for tile in tiles(inner):
                totals = [Variable(0, type, c.width) for c in tile]
                for r, down in _each_tap(rows, i):
                    for k, across in _each_tap(columns, j):
                        source, weight = x.row(n, r, k), down * across
                        for total, c in zip(totals, tile):
                            total.set(total.get() + source[c].to(type) * weight)
                for total, c in zip(totals, tile):
                    result = total.get()
                    if finish:
                        result = finish(result, rows[3][i] * (columns[3][j] if columns else 1))
                    out[n, i, j, c] = result


@kernel
def mix_rows(x: Array, out: Array, columns: Any, finish: Finish | None, band: Fixed) -> None:
    """out[r, j] = Σ columns[j, k] * x[r, k]"""
    height, width = out.shape
    type, step = columns[2].type, len(band)
    for block in parallel((height + step - 1) // step, height * (width + x.shape[1])):
        lines = [maths.minimum(block * step + n, height - 1) for n in band]
        sources, results = [x.row(r) for r in lines], [out.row(r) for r in lines]
        for j in loop(width):
            totals = [Variable(0, type) for _ in band]
            for k, weight in _each_tap(columns, j):
                for total, source in zip(totals, sources):
                    total.set(total.get() + source[k].to(type) * weight)
            scale = columns[3][j] if finish else None
            for total, result in zip(totals, results):
                result[j] = finish(total.get(), scale) if finish else total.get()


def _mix_numpy(out: np.ndarray, x: np.ndarray, taps: Taps, finish: Finish | None) -> None:
    terms = casts.widened(x).take(taps.sources, 1) * taps.weights[:, None]
    used = taps.starts[:-1] < taps.starts[1:]
    totals = np.zeros(out.shape, terms.dtype)
    totals[:, used] = np.add.reduceat(terms, taps.starts[:-1][used], 1, terms.dtype)
    casts.assign(out, totals if finish is None else finish(totals, np.c_[taps.scales]))


def _pass(out: np.ndarray, x: np.ndarray, axes: Sequence[int], tables: Any, finish: Any) -> Launch:
    """What mixes dense arrays like these along one axis, or two neighbouring ones."""
    first, last = axes[0], axes[-1]
    outer, inner = math.prod(x.shape[:first]), math.prod(x.shape[last + 1 :])
    rows, columns = tuple(tables[first]), tuple(tables[last]) if first != last else None
    parts = [part for part in rows + (columns or ()) if part is not None]
    if columns or (inner > _NARROW and worth_compiling(x, out)):
        wide, mixed = (
            (outer, a.shape[first], a.shape[last] if columns else 1, inner) for a in (x, out)
        )
        blocks = mix_blocks.specialise(x.reshape(wide), out.reshape(mixed), rows, columns, finish)
        return lambda out, x: blocks(x.reshape(wide), out.reshape(mixed), *parts)
    before, after = ((outer, a.shape[first], inner) for a in (x, out))
    if not worth_compiling(x, out):
        taps = tables[first]
        return lambda out, x: _mix_numpy(out.reshape(after), x.reshape(before), taps, finish)
    band = Fixed(range(_ROWS if 2 * outer >= _ROWS else 1))
    planes = x.reshape(before)[..., 0], out.reshape(after)[..., 0]
    native = mix_rows.specialise(*planes, rows, finish, band)

    def by_channel(out: np.ndarray, x: np.ndarray) -> None:
        x, out = x.reshape(before), out.reshape(after)
        for channel in range(inner):
            native(x[..., channel], out[..., channel], *parts)

    return by_channel


def _plan(out: np.ndarray, x: np.ndarray, tables: dict[int, Taps]) -> list[tuple[int, ...]]:
    """The axes of each pass. The innermost is the dearest, so it goes where there is least data."""
    passes: list[tuple[int, ...]] = [(axis,) for axis in tables]
    if x.shape[-1] >= _WIDE and len(tables) > 1 and worth_compiling(x, out):
        *rest, a, b = tables
        down, across = len(tables[a].sources), len(tables[b].sources)
        apart = down * x.shape[b] + across * out.shape[a]
        if b == a + 1 and down * across <= 1.5 * apart:
            passes = [*[(axis,) for axis in rest], (a, b)]
    shrinking = [axes for axes in passes if out.shape[axes[0]] < x.shape[axes[0]]]
    return shrinking + [axes for axes in passes[::-1] if axes not in shrinking]


def _passes(out: np.ndarray, x: np.ndarray, axes: Any, finish: Finish | None) -> list[_Pass]:
    tables = {axis: taps for axis, taps in enumerate(axes, 1) if taps is not None}
    if not tables:
        return []
    between = np.result_type(casts.widened(x[:0]), next(iter(tables.values())).weights)
    if finish is rounded_to_byte:  # each pass rounds, so their order is part of the result
        order: list[Any] = [(axis,) for axis in reversed(tables)]
        between = x.dtype
    else:
        order = _plan(out, x, tables)
    passes = []
    for mixed in order:
        shape = tuple([(out if axis in mixed else x).shape[axis] for axis in range(x.ndim)])
        result = out if mixed is order[-1] else buffers.empty(shape, between)
        passes.append((shape, between, _pass(result, x, mixed, tables, finish)))
        x = result
    return passes


def _run(passes: list[_Pass], out: np.ndarray, x: np.ndarray) -> None:
    if not passes:
        out[...] = x
        return
    for shape, dtype, launch in passes[:-1]:
        launch(result := buffers.empty(shape, dtype), x)
        x = result
    passes[-1][2](out, x)


def mix(
    out: np.ndarray, x: np.ndarray, axes: Sequence[Taps | None], finish: Finish | None = None
) -> None:
    """Apply a table along each of the last dimensions. None leaves its dimension as it is."""
    if not (x.size and out.size):
        out.fill(0)
        return
    out, x = as_blocks(len(axes), out, x)
    _run(_passes(out, x, axes, finish), out, x)


def mix_launch(
    out: np.ndarray, x: np.ndarray, axes: Sequence[Taps | None], finish: Finish | None = None
) -> Launch:
    """`mix`, for any arrays that are laid out like these. They may not be empty."""
    dims = len(axes)
    out, x = as_blocks(dims, out, x)
    passes = _passes(out, x, axes, finish)
    return lambda out, x: _run(passes, *as_blocks(dims, out, x))
