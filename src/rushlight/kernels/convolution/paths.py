"""Convolution and its gradients on arrays, each by the kernel that suits its shapes.

`settings` are the stride, padding, dilation and groups of the plain convolution. No size may be
zero, and results are dense.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np

from .. import buffers, casts
from ..pointwise import MEDIUM
from ..transposing import copy
from . import depthwise, direct, one_by_one, pixels, planar, problems, winograd
from .columns import Convolution
from .problems import DIMS, Correlation, Run

_PLANS = 1024
#: A transposed convolution is a launch for each remainder of its strides, up to this many.
_MOST_PHASES = 64

_FORWARD, _TRANSPOSED, _WEIGHT = range(3)


@cache
def _zeros(dtype: np.dtype) -> np.ndarray:
    """A bias for any number of channels, since its stride is 0."""
    return np.broadcast_to(np.zeros((), dtype), (2,))


def _fill(out: np.ndarray, bias: np.ndarray) -> None:
    per_channel = bias if bias.strides[0] else bias[:1]
    copy(out, per_channel.reshape(-1, *[1] * (out.ndim - 2)))


def _guarded(quick: Run, plan: Callable[[], Run]) -> Run:
    """`quick`, and then the planned run if its results were not finite."""
    careful = cache(plan)
    return lambda *arrays: quick(*arrays) and careful()(*arrays)


def _weight_gradient(problem: Correlation, dtype: np.dtype) -> Run:
    if depthwise.suits(problem):
        plan = partial(depthwise.weight_gradient, problem, dtype)
        if pixels.suits(problem, dtype):
            return _guarded(pixels.weight_gradient(problem, dtype), plan)
        if problem.w.shape[0] >= problems.register_lanes(dtype) // 2:
            return plan()
    else:
        plan = partial(direct.weight_gradient, problem, dtype)
    if planar.suits_gradient(problem, dtype):
        return planar.weight_gradient(problem, dtype)
    if winograd.suits(problem, dtype):
        return _guarded(winograd.weight_gradient(problem, dtype), plan)
    return plan()


def _correlate(parts: list[Correlation], dtype: np.dtype) -> Run:
    for path in (pixels, planar):
        if all(path.suits(part, dtype) for part in parts):
            return path.forward(parts, dtype)
    if len(parts) == 1 and winograd.suits(parts[0], dtype):
        return _guarded(winograd.forward(parts[0], dtype), partial(direct.forward, parts, dtype))
    return (depthwise if all(map(depthwise.suits, parts)) else direct).forward(parts, dtype)


def _transposed(plain: Correlation, dtype: np.dtype) -> Run | None:
    count = math.prod(map(min, plain.stride, plain.x.shape[-DIMS:]))
    if count > _MOST_PHASES or not (phases := problems.transposed(plain)):
        return None
    correlate = _correlate(phases, dtype)

    def run(grad: np.ndarray, out: np.ndarray, w: np.ndarray, bias: np.ndarray) -> Any:
        if len(phases) < count:
            _fill(out, bias)
        return correlate(out, grad, w, bias)

    return run


def _forward(problem: Correlation, dtype: np.dtype) -> Run:
    return _correlate([problem], dtype)


_PLANNERS = _forward, _transposed, _weight_gradient


def _better_in_rows(kind: int, rows: Correlation, dtype: np.dtype) -> bool:
    """Whether so few lanes would be used that it pays to copy the images to dense rows."""
    groups, filters, channels, *taps = rows.w.shape
    used = groups if filters == channels == 1 else channels if kind == _TRANSPOSED else filters
    if kind == _TRANSPOSED:
        rows = rows._replace(w=rows.w.swapped(1, 2))
    few = 4 * used <= problems.register_lanes(dtype) and math.prod(taps) >= 9
    return few and planar.suits(rows._replace(stride=(1,) * DIMS), dtype)


def _in_rows(kind: int, run: Run, copied: tuple[bool, bool], *arrays: np.ndarray) -> Any:
    """`run`, with dense copies in the place of the output, the input or both."""
    dense = list(arrays)
    for n in itertools.compress(range(2), copied):
        dense[n] = buffers.empty(arrays[n].shape, arrays[n].dtype)
        if n != kind:
            copy(dense[n], arrays[n])
    overflowed = run(*dense)
    if dense[kind] is not arrays[kind]:
        copy(arrays[kind], dense[kind])
    return overflowed


@lru_cache(_PLANS)
def _plan(kind: int, dtype: np.dtype, settings: Any, *layouts: Any) -> Run | None:
    """None leaves the work to the NumPy form."""
    if len(settings[0]) > DIMS or dtype.kind != "f" or not casts.compiled(dtype):
        return None
    problem = problems.correlation(list(zip(layouts[::2], layouts[1::2])), *settings)
    if problem.products < MEDIUM:
        return None
    rows = problem._replace(out=problem.out.dense(dtype), x=problem.x.dense(dtype))
    if rows != problem and _better_in_rows(kind, rows, dtype):
        run = _PLANNERS[kind](rows, dtype)
        return run and partial(_in_rows, kind, run, (rows.out != problem.out, rows.x != problem.x))
    return _PLANNERS[kind](problem, dtype)


def _widened(array: np.ndarray, compute: np.dtype, filled: bool) -> np.ndarray:
    """A dense array of `compute` with its axes in the same order in memory."""
    order = np.argsort([-stride for stride in array.strides], kind="stable")
    wide = buffers.empty(array.transpose(order).shape, compute).transpose(np.argsort(order))
    if filled:
        copy(wide, array)
    return wide


def _run(kind: int, arrays: Any, bias: Any, settings: Any, compute: np.dtype) -> None:
    """Fill the `kind`th of the plain convolution's output, input and weight from the other two."""
    out, x, w = arrays
    if x.dtype != compute:
        if (
            kind != _WEIGHT
            and x.itemsize == 2
            and compute.kind == "f"
            and one_by_one.suits(w, *settings)
        ):
            matrix = w.reshape(w.shape[:2])
            operands = (out, x, matrix) if kind == _FORWARD else (x, out, matrix.T)
            if one_by_one.mix_channels(*operands, bias):
                return None
        wide = [_widened(array, compute, n != kind) for n, array in enumerate(arrays)]
        _run(kind, wide, None if bias is None else casts.cast(bias, compute), settings, compute)
        return copy(arrays[kind], wide[kind])
    layouts = out.shape, out.strides, x.shape, x.strides, w.shape, w.strides
    if run := _plan(kind, compute, settings, *layouts):
        overflowed = run(out, x, w, _zeros(compute) if bias is None else bias)
        # The padding of a gradient is no part of its sums, so it must not meet an infinite weight.
        if not (overflowed and kind == _TRANSPOSED) or np.isfinite(w).all():
            return None
    columns = Convolution(x.shape, w.shape, out.shape, *settings, compute)  # type: ignore[call-arg]
    if kind == _FORWARD:
        return columns.forward(out, x, w, bias)
    grad_x, grad_w = (x, None) if kind == _TRANSPOSED else (None, w)
    return columns.backward(grad_x, grad_w, out, x, w, bias)


def forward(
    out: np.ndarray, x: np.ndarray, w: np.ndarray, bias: Any, settings: Any, compute: np.dtype
) -> None:
    _run(_FORWARD, (out, x, w), bias, settings, compute)


def forward_launch(
    out: np.ndarray, x: np.ndarray, w: np.ndarray, settings: Any, compute: np.dtype
) -> Callable[..., Any] | None:
    """`forward` for any output, input, weight and perhaps bias that lie like these."""
    layouts = out.shape, out.strides, x.shape, x.strides, w.shape, w.strides
    run = _plan(_FORWARD, compute, settings, *layouts) if x.dtype == compute else None
    return run and (lambda out, x, w, bias=_zeros(compute): run(out, x, w, bias))  # noqa: B008


def transposed(
    out: np.ndarray, grad: np.ndarray, w: np.ndarray, bias: Any, settings: Any, compute: np.dtype
) -> None:
    """The input's gradient, added to `bias`."""
    _run(_TRANSPOSED, (grad, out, w), bias, settings, compute)


def weight_gradient(
    out: np.ndarray, grad: np.ndarray, x: np.ndarray, settings: Any, compute: np.dtype
) -> None:
    _run(_WEIGHT, (grad, x, out), None, settings, compute)
