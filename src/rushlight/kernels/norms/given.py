"""Batch norm by known statistics in one call, with the arithmetic of `split.forward`."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from ...jit.language import Array, Value, float64, kernel, lanes, loop, parallel, scratch
from ...jit.maths import maximum, minimum
from .problem import inverse_deviation
from .split import scale_and_shift

#: The terms of this many channels fit on the stack.
MOST_CHANNELS = 4096
_TASK = 1 << 13  # elements


@kernel
def scale_channels(
    x: Array, out: Array, vectors: tuple[Array, ...], width: Value, eps: Value, last: bool
) -> None:
    """out = weight * (x - mean) / sqrt(variance + eps) + bias, on rows of `width` elements

    A row is one channel's positions, or if channels are `last`, one position's channels.
    """
    (mean, variance, weight, bias), size = vectors, x.shape[0]
    terms = pivots, scales, shifts = [scratch(x.type, MOST_CHANNELS) for _ in range(3)]
    for c in lanes(channels := mean.shape[0]):
        scale = inverse_deviation(variance[c].to(float64), eps) * weight[c].to(float64)
        pivots[c], scales[c] = mean[c], scale
        shifts[c] = (mean[c] - mean[c]).to(float64) * scale + bias[c].to(float64)
    source, target = x.row(), out.row()
    for task in parallel((size + _TASK - 1) // _TASK, size):
        start, stop = task * _TASK, minimum((task + 1) * _TASK, size)
        for row in loop(start // width, (stop + width - 1) // width):
            left = row * width
            each: list[Any] = terms if last else [term[row % channels] for term in terms]
            for i in lanes(maximum(start - left, 0), minimum(stop - left, width)):
                at = i.shifted(left)
                source.prefetch(at)
                pivot, factor, shift = [term[i] for term in each] if last else each
                target.stream(at, scale_and_shift(source[at], pivot, factor, shift, None), size)


@cache
def native(dtype: np.dtype, channels_last: bool) -> Callable[..., Any]:
    """Call it with flat input and output, the four vectors, the width of a row and eps."""
    flat = np.empty(2, dtype)
    return scale_channels.specialise(flat, flat, (flat,) * 4, 1, 0.0, channels_last)
