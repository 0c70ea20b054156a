"""Normalization in two passes: sums for each channel, then one pointwise kernel.

Arrays are (samples, channels, positions), contiguous along either of the last two. A mask is
(samples, 1, positions). Sums are taken in float64, around a pivot.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ...jit import maths
from ...jit.language import (
    Array,
    Lanes,
    Value,
    Variable,
    float64,
    kernel,
    lanes,
    loop,
    parallel,
)
from ..pointwise import run_compiled
from .fused import sum_rows
from .problem import Problem, gradient_terms, inverse_deviation

_TASK = 1 << 14  # elements in one task, about
_BLOCK = 16  # rows whose sums stay in registers
_MOST_SLABS = 64
# Sums are taken again if the pivot turns out this many variances from the mean, squared.
_FAR = 1e4


def _terms(x: Value, grad: Any, pivot: Value, keep: Any) -> list[Value]:
    """d and d * d, or else d, g * d and g, for the deviation d from the pivot."""
    d = x.to(pivot.type) - pivot
    terms = [d, d * d] if grad is None else [d, grad.to(d.type) * d, grad.to(d.type)]
    return terms if keep is None else [maths.where(keep, term, 0.0) for term in terms]


@kernel
def plane_sums(
    x: Array, grad: Array | None, mask: Array | None, pivots: Array, sums: Array, depth: Value
) -> None:
    """sums[:, b, k, c] covers piece k of the positions of channel c, in `depth` samples."""
    samples, channels, width = x.shape
    _, blocks, pieces, _ = sums.shape
    for task in parallel(blocks * channels * pieces, samples * channels * width):
        b, c, k = task // (channels * pieces), task // pieces % channels, task % pieces
        pivot = pivots[b % pivots.shape[0], c]

        def terms(n: Any, c: Any, i: Lanes, pivot: Value = pivot) -> list[Value]:
            for array in filter(None, (x, grad)):
                array.row(n, c).prefetch(i)
            return _terms(x[n, c, i], grad and grad[n, c, i], pivot, mask and mask[n, 0, i])

        rows = ((n, c) for n in loop(b * depth, maths.minimum((b + 1) * depth, samples)))
        stop = maths.minimum((k + 1) * _TASK, width)
        totals = sum_rows(rows, k * _TASK, stop, float64, 2 if grad is None else 3, terms)
        for term, total in enumerate(totals):
            sums[term, b, k, c] = total


@kernel
def column_sums(
    x: Array, grad: Array | None, mask: Array | None, pivots: Array, sums: Array, depth: Value
) -> None:
    """The same for (samples, positions, channels): sums[:, n, k, c] covers `depth` positions."""
    samples, rows, channels = x.shape
    slabs, count = sums.shape[2], 2 if grad is None else 3
    # A gradient's pivot is the mean, so nothing cancels, and a block's sums need not be wide.
    type = float64 if grad is None else x.type
    for turn in parallel(samples * slabs, samples * rows * channels):
        task = samples * slabs - 1 - turn  # so that the next pass starts on what is in the cache
        n, k = task // slabs, task % slabs
        stop = maths.minimum((k + 1) * depth, rows)
        for top in loop(k * depth, stop, _BLOCK):
            for c in lanes(channels):
                pivot, runs = (
                    pivots[n, c].to(type),
                    [Variable(0, type, c.width) for _ in range(count)],
                )
                for r in loop(top, maths.minimum(top + _BLOCK, stop)):
                    terms = _terms(
                        x[n, r, c], grad and grad[n, r, c], pivot, mask and mask[n, r, 0]
                    )
                    for run, value in zip(runs, terms):
                        run.set(run.get() + value)
                    for array in filter(None, (x, grad)):  # a later block, in the order of memory
                        place = c.start * _BLOCK + (r - top) * c.width
                        array.row(n, top + _BLOCK).prefetch(place, 4096, cache=2)
                for term, run in enumerate(runs):
                    sums[term, n, k, c] = sums[term, n, k, c] + run.get().to(float64)


def _channel_sums(problem: Problem, x: Any, grad: Any, mask: Any, pivots: np.ndarray) -> np.ndarray:
    """The totals of `_terms`, as (terms, samples or 1, channels). Pivots are for each unit."""
    samples, channels, positions = x.shape
    count, units = 2 if grad is None else 3, problem.units[0]
    pivots = np.repeat(pivots.astype(np.float64), channels // problem.groups, 1)
    if problem.channels_last:
        arrays = [
            a if a is None else a.swapaxes(1, 2).reshape(units, -1, a.shape[1])
            for a in (x, grad, mask)
        ]
        rows = samples * positions // units
        depth = max(_TASK // channels, 64, -(-rows * units // _MOST_SLABS))
        sums = np.zeros((count, units, -(-rows // depth), channels))
        column_sums(*arrays, pivots, sums, depth)
    else:
        depth = max(_TASK // positions, 1) if problem.across_samples else 1
        sums = np.empty((count, -(-samples // depth), -(-positions // _TASK), channels))
        plane_sums(x, grad, mask, pivots, sums, depth)
    return np.asarray(sums.reshape(count, units, -1, channels).sum(2))


def _by_unit(problem: Problem, sums: np.ndarray, mask: Any) -> tuple[np.ndarray, Any]:
    """Sums for each channel as means for each unit, and the units' sizes."""
    width = problem.channels // problem.groups
    if mask is None:
        size = problem.size // (problem.units[0] * problem.groups)
    else:
        size = width * mask.reshape(problem.units[0], -1).sum(1, keepdims=True)
    totals = sums if width == 1 else sums.reshape(len(sums), *problem.units, width).sum(-1)
    return totals / np.maximum(size, 1), size


def _by_channel(problem: Problem, statistic: Any) -> np.ndarray:
    """A statistic for each unit, repeated for each channel."""
    width = problem.channels // problem.groups
    return np.asarray(statistic if width == 1 else np.repeat(statistic, width, 1))


def scale_and_shift(x: Any, pivot: Any, scale: Any, shift: Any, keep: Any) -> Any:
    y = maths.fma(x - pivot, scale, shift)
    return y if keep is None else maths.where(keep, y, 0.0)


def combine_gradients(x: Any, g: Any, mean: Any, scale: Any, b: Any, c: Any, keep: Any) -> Any:
    y = g * scale if x is None else maths.fma(g, scale, maths.fma(x - mean, b, c))
    return y if keep is None else maths.where(keep, y, 0.0)


def _apply(
    formula: Callable[..., Any], out: Any, full: list[Any], each: list[Any], mask: Any
) -> None:
    """Run a formula on whole arrays, then coefficients for each channel, then the mask."""
    compute = np.dtype(np.float64 if out.itemsize == 8 else np.float32)
    coefficients = [c if c is None else c.astype(compute, copy=False)[..., None] for c in each]
    types = [compute] * (len(full) + len(each)) + [np.dtype(bool)]
    run_compiled(formula, out, [*full, *coefficients, mask], types)


def _moments(problem: Problem, x: np.ndarray, mask: Any) -> tuple[Any, Any, Any]:
    """The mean, variance and size of each unit."""
    firsts = x[: problem.units[0], :: problem.channels // problem.groups, 0].astype(np.float64)
    mean = firsts if mask is None else np.where(np.isfinite(firsts), firsts, 0.0)
    for _ in range(4):
        means, size = _by_unit(problem, _channel_sums(problem, x, None, mask, mean), mask)
        drift = means[0]
        variance = np.maximum(means[1] - drift * drift, 0.0)
        mean = mean + drift
        if not (drift * drift > _FAR * variance).any():
            break
    return mean, variance, size


def forward(
    problem: Problem, x: Any, weight: Any, bias: Any, mask: Any, given: Any, eps: float, out: Any
) -> tuple[Any, Any, Any]:
    """Fill `out`, and return the mean, invstd and unbiased variance of each unit."""
    if given is None:
        mean, variance, size = _moments(problem, x, mask)
        unbiased = variance * size / np.maximum(size - 1, 0)
    else:
        mean, variance = (statistic.astype(np.float64)[None] for statistic in given)
        unbiased = variance
    invstd = inverse_deviation(variance, eps)
    centre, scale = _by_channel(problem, mean), _by_channel(problem, invstd)
    scale = scale if weight is None else scale * weight.astype(np.float64)
    pivot = centre if out.itemsize == 8 else centre.astype(np.float32)
    shift = (pivot - centre) * scale
    shift = shift if bias is None else shift + bias.astype(np.float64)
    _apply(scale_and_shift, out, [x], [pivot, scale, shift], mask)
    return mean, invstd, unbiased


def backward(
    problem: Problem,
    grad: Any,
    x: Any,
    weight: Any,
    mask: Any,
    mean: Any,
    invstd: Any,
    x_grad: Any,
    affine: bool,
) -> Any:
    """Fill `x_grad`, if any. If `affine`, return the gradients of the weight and the bias."""
    mean, invstd = mean.reshape(problem.units), invstd.reshape(problem.units).astype(np.float64)
    spread = _by_channel(problem, invstd)
    factor = 1.0 if weight is None else weight.astype(np.float64)
    if problem.kind != "given" or affine:
        d, gd, g = _channel_sums(problem, x, grad, mask, mean)
    if problem.kind == "given":
        full, each = [None, grad], [None, spread * factor, None, None]
    else:
        drift, mean_gd, mean_g = _by_unit(problem, np.array([d, gd * factor, g * factor]), mask)[0]
        gd = gd - _by_channel(problem, drift) * g
        b, c = (_by_channel(problem, t) for t in gradient_terms(invstd, drift, mean_g, mean_gd))
        full, each = [x, grad], [_by_channel(problem, mean), spread * factor, b, c]
    if x_grad is not None:
        _apply(combine_gradients, x_grad, full, each, mask)
    return ((gd * spread).sum(0), g.sum(0)) if affine else (None, None)
