"""Means over windows."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .. import casts
from .layout import remembered
from .mixing import Launch, Taps, divided, mix, mix_launch, runs, transposed

#: Along one axis: where each window starts, where it stops, and what its sum is divided by.
Windows = tuple[np.ndarray, np.ndarray, np.ndarray]
Build = Callable[..., Windows]


def regular_windows(
    size: int, count: int, taps: int, stride: int, pad: int, padded: bool
) -> Windows:
    """Evenly spaced windows. If `padded`, the padding counts towards the divisor."""
    origins = np.arange(count) * stride - pad
    ends = np.minimum(origins + taps, size + pad)
    starts, stops = np.maximum(origins, 0), np.minimum(ends, size)
    return starts, stops, ends - origins if padded else stops - starts


def adaptive_windows(size: int, count: int) -> Windows:
    """`count` windows that cover `size` as evenly as they can."""
    edges = np.arange(count + 1) * size
    starts, stops = edges[:-1] // count, -(-edges[1:] // count)
    return starts, stops, stops - starts


@remembered
def _taps(build: Build, axis: Any, divisor: int | None, dtype: np.dtype, backward: bool) -> Taps:
    starts, stops, divisors = build(*axis)
    taps = runs(starts, stops - starts, dtype)
    if dtype.kind == "f":
        scales = divisors if divisor is None else np.full(len(starts), divisor)
        taps = taps._replace(scales=scales.astype(dtype))
    return transposed(taps, axis[0]) if backward else taps


def _tables(build: Build, axes: Any, divisor: int | None, dtype: np.dtype, backward: bool) -> Any:
    tables: list[Taps | None] = []
    for n, axis in enumerate(axes, 1):
        share = divisor if n == len(axes) or divisor is None else 1
        taps = _taps(build, axis, share, dtype, backward)
        idle = n < len(axes) and axis[:2] == (1, 1) and (share or build(*axis)[2][0]) == 1
        tables.append(None if idle else taps)  # as the height of a sequence is
    return tables


def _truncated(x: np.ndarray, build: Build, axes: Any, divisor: int | None) -> np.ndarray:
    divisors = divisor or math.prod(np.ix_(*[build(*axis)[2] for axis in axes]))
    return (x - np.fmod(x, divisors)) // divisors


def average(
    out: np.ndarray,
    x: np.ndarray,
    build: Build,
    axes: Sequence[Any],
    divisor: int | None,
    compute: np.dtype,
) -> None:
    """The mean of each window, or its sum over `divisor`. `build(*axis)` gives the windows."""
    tables = _tables(build, axes, divisor, compute, False)
    if compute.kind == "f":
        mix(out, x, tables, divided)
    else:
        mix(totals := np.empty(out.shape, compute), casts.cast(x, compute), tables)
        casts.assign(out, _truncated(totals, build, axes, divisor))


def average_launch(
    out: np.ndarray,
    x: np.ndarray,
    build: Build,
    axes: Sequence[Any],
    divisor: int | None,
    compute: np.dtype,
) -> Launch | None:
    """`average`, for any floats that are laid out like these."""
    if compute.kind != "f" or not (x.size and out.size):
        return None
    return mix_launch(out, x, _tables(build, axes, divisor, compute, False), divided)


def average_gradient(
    out: np.ndarray,
    grad: np.ndarray,
    build: Build,
    axes: Sequence[Any],
    divisor: int | None,
    compute: np.dtype,
) -> None:
    if compute.kind != "f":
        grad = _truncated(casts.cast(grad, compute), build, axes, divisor)
    mix(out, grad, _tables(build, axes, divisor, compute, True))
