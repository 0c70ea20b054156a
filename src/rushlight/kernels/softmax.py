"""Softmax and its logarithm along one axis, forward and backward."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ..jit import maths
from ..jit.language import (
    Array,
    Lanes,
    Pointer,
    Reduction,
    Sum,
    Value,
    kernel,
    lanes,
    loop,
    parallel,
    scratch,
)
from ..jit.vector_exponentials import decay
from . import casts, transposing
from .blocks import vectors_over
from .pointwise import MEDIUM

_COST = 4  # an element takes about as long as this many of a simple pointwise op
#: The most rows in a band.
BAND = 16
_BAND_ELEMENTS = 2048  # stay in the nearest cache between passes
_STRIP = 1024  # columns in a task; with fewer, cores prefetch each other's part of a row


def bands(rows: Value, width: Value) -> Iterator[tuple[Value, Value]]:
    """Share rows among the threads, as the first and the count of a few at a time.

    Each pass over a short row waits for the last one's reduction. Passes over a band overlap.
    """
    height = maths.minimum(_BAND_ELEMENTS // (width + 1) + 1, BAND)
    for band in parallel((rows + height - 1) // height, _COST * rows * (width + BAND)):
        yield band * height, maths.minimum(rows - band * height, height)


def _larger(peak: Value, x: Value) -> Any:
    """It passes over NaN, which reaches the sum of the exponentials anyway."""
    return maths.where(x > peak, x, peak)


def row_peaks(x: Array, top: Value, count: Value) -> Pointer:
    """The largest element of each row of a band."""
    peaks = scratch(x.type, BAND)
    for r in loop(count):
        row, largest = x.row(top + r), Reduction(x.type, _larger, -math.inf, copies=4)
        for c in lanes(x.shape[1], unroll=4):
            largest.include(row[c])
        peaks[r] = largest.result()
    return peaks


def _keeps_exponentials(out: Array, log: bool) -> bool:
    """A narrow result would round them twice, so they are computed again for it."""
    return not log and out.element.size >= 4


def _factor(total: Value, log: bool) -> Any:
    return maths.log(total) if log else 1 / total


def _finish(
    source: Pointer, result: Pointer, c: Lanes, peak: Value, factor: Value, log: bool
) -> None:
    if log:
        result[c] = source[c] - peak - factor
    elif result.element.size >= 4:
        result[c] = result[c] * factor
    else:
        result[c] = decay(source[c] - peak, subnormal=True) * factor


@kernel
def softmax_rows(x: Array, out: Array, log: bool) -> None:
    """out[r] = exp(x[r]) / sum(exp(x[r])), or its logarithm"""
    rows, width = x.shape
    for top, count in bands(rows, width):
        peaks, factors = row_peaks(x, top, count), scratch(x.type, BAND)
        for r in loop(count):
            source, result, peak, total = x.row(top + r), out.row(top + r), peaks[r], Sum(x.type)
            for c in lanes(width):
                exponential = decay(source[c] - peak, subnormal=not log)
                total += exponential
                if _keeps_exponentials(out, log):
                    result[c] = exponential
                source.prefetch(c, count * x.strides[0])
            factors[r] = total.result()
        for c in lanes(count):
            factors[c] = _factor(factors[c], log)
        for r in loop(count):
            source, result, peak, factor = x.row(top + r), out.row(top + r), peaks[r], factors[r]
            for c in lanes(width):
                _finish(source, result, c, peak, factor, log)


def _term(grad: Value, y: Value, log: bool) -> Value:
    return grad if log else grad * y


def _slope(grad: Value, y: Value, total: Value, log: bool) -> Any:
    return grad - maths.exp(y) * total if log else y * (grad - total)


@kernel
def softmax_backward_rows(grad: Array, y: Array, out: Array, log: bool) -> None:
    """out[r] = y[r] * (grad[r] - grad[r]·y[r]), or grad[r] - exp(y[r]) * sum(grad[r]) for logs"""
    rows, width = y.shape
    for top, count in bands(rows, width):
        totals = scratch(y.type, BAND)
        for r in loop(count):
            g, p, terms = grad.row(top + r), y.row(top + r), Sum(y.type, copies=4)
            for c in lanes(width, unroll=4):
                terms += _term(g[c], p[c], log)
            totals[r] = terms.result()
        for r in loop(count):
            g, p, result, total = grad.row(top + r), y.row(top + r), out.row(top + r), totals[r]
            for c in lanes(width):
                result[c] = _slope(g[c], p[c], total, log)
                g.prefetch(c, count * grad.strides[0])


def _strips(like: Array) -> Iterator[tuple[Value, Callable[[Array, Value], Pointer]]]:
    """Share columns among the threads, as a strip's width and what finds its rows in an array."""
    outer, length, inner = like.shape
    strips = (inner + _STRIP - 1) // _STRIP
    for task in parallel(outer * strips, _COST * outer * length * inner):
        n, left = task // strips, task % strips * _STRIP
        yield maths.minimum(inner - left, _STRIP), lambda x, k: x.row(n, k).at(left)  # noqa: B023


def _whole(c: Lanes) -> Lanes:
    return Lanes(c.start, c.width)


@kernel
def softmax_columns(x: Array, out: Array, log: bool) -> None:
    """`softmax_rows` along the middle of three axes"""
    for width, row in _strips(x):
        peaks, totals = scratch(x.type, _STRIP), scratch(x.type, _STRIP)
        for c in vectors_over(width):
            peaks[c], totals[c] = -math.inf, 0
        for k in loop(x.shape[1]):
            for c in lanes(width):
                peaks[_whole(c)] = _larger(peaks[_whole(c)], row(x, k)[c])
        for k in loop(x.shape[1]):
            for c in lanes(width):
                exponential = decay(row(x, k)[c] - peaks[_whole(c)], subnormal=not log)
                totals[_whole(c)] += exponential
                if _keeps_exponentials(out, log):
                    row(out, k)[c] = exponential
        for c in lanes(width):
            totals[c] = _factor(totals[c], log)
        for k in loop(x.shape[1]):
            for c in lanes(width):
                _finish(row(x, k), row(out, k), c, peaks[_whole(c)], totals[_whole(c)], log)


@kernel
def softmax_backward_columns(grad: Array, y: Array, out: Array, log: bool) -> None:
    """`softmax_backward_rows` along the middle of three axes"""
    for width, row in _strips(y):
        totals = scratch(y.type, _STRIP)
        for c in vectors_over(width):
            totals[c] = 0
        for k in loop(y.shape[1]):
            for c in lanes(width):
                totals[_whole(c)] += _term(row(grad, k)[c], row(y, k)[c], log)
        for k in loop(y.shape[1]):
            for c in lanes(width):
                row(out, k)[c] = _slope(row(grad, k)[c], row(y, k)[c], totals[_whole(c)], log)


def _suits_kernel(x: np.ndarray) -> bool:
    return x.size >= MEDIUM and casts.compiled(x.dtype)


def _around(x: np.ndarray, axis: int) -> np.ndarray:
    """`x` with one axis before `axis`, and one after it unless that would be of size 1."""
    if not x.flags.c_contiguous and x.strides[-1] not in (0, x.itemsize):
        x = transposing.dense(x)
    inner = math.prod(x.shape[axis + 1 :])
    return x.reshape(-1, x.shape[axis]) if inner == 1 else x.reshape(-1, x.shape[axis], inner)


def softmax(out: np.ndarray, x: np.ndarray, axis: int, log: bool) -> None:
    """Fill the contiguous `out`."""
    if _suits_kernel(x):
        x, out = _around(x, axis), _around(out, axis)
        (softmax_rows if x.ndim == 2 else softmax_columns)(x, out, log)
    elif x.itemsize < 4:
        wide = np.empty(x.shape, np.float32)
        softmax(wide, casts.widened(x), axis, log)
        casts.assign(out, wide)
    elif x.size:
        np.subtract(x, np.maximum.reduce(x, axis, keepdims=True), out)
        if log:
            out -= np.log(np.add.reduce(np.exp(out), axis, keepdims=True))
        else:
            out /= np.add.reduce(np.exp(out, out), axis, keepdims=True)


def softmax_backward(
    out: np.ndarray, grad: np.ndarray, y: np.ndarray, axis: int, log: bool
) -> None:
    """Fill the contiguous `out` with the gradient of the input, from `y` and its gradient."""
    if _suits_kernel(y) and casts.compiled(out.dtype):
        grad, y, out = _around(grad, axis), _around(y, axis), _around(out, axis)
        (softmax_backward_rows if y.ndim == 2 else softmax_backward_columns)(grad, y, out, log)
    elif out.itemsize < 4:
        wide = np.empty(y.shape, np.float32)
        softmax_backward(wide, casts.widened(grad), casts.widened(y), axis, log)
        casts.assign(out, wide)
    elif log:
        np.exp(y, out)
        out *= np.add.reduce(grad, axis, keepdims=True)
        np.subtract(grad, out, out)
    else:
        np.subtract(grad, np.add.reduce(grad * y, axis, keepdims=True), out)
        out *= y
