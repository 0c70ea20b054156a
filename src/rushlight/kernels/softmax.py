"""Softmax and its logarithm along one axis, forward and backward."""

from __future__ import annotations

import math

import numpy as np

from ..jit import maths
from ..jit.language import Array, Reduction, Sum, kernel, lanes, parallel
from . import casts
from .pointwise import MEDIUM

_COST = 4  # an element takes about as long as this many of a simple pointwise op


@kernel
def softmax_rows(x: Array, out: Array, log: bool) -> None:
    """out[r] = exp(x[r]) / sum(exp(x[r])), or its logarithm"""
    rows, width = x.shape
    # A narrow result would round the exponentials twice, so they are computed again for it.
    keeps_exponentials = not log and out.element.size >= 4
    for r in parallel(rows, _COST * rows * width):
        source, result = x.row(r), out.row(r)
        largest = Reduction(x.type, maths.maximum, -math.inf, copies=4)
        for c in lanes(width, unroll=4):
            largest.include(source[c])
        peak, total = largest.result(), Sum(x.type, copies=2)
        for c in lanes(width, unroll=2):
            exponential = maths.exp(source[c] - peak)
            total += exponential
            if keeps_exponentials:
                result[c] = exponential
        factor = maths.log(total.result()) if log else 1 / total.result()
        for c in lanes(width):
            if log:
                result[c] = source[c] - peak - factor
            elif keeps_exponentials:
                result[c] = result[c] * factor
            else:
                result[c] = maths.exp(source[c] - peak) * factor


@kernel
def softmax_backward_rows(grad: Array, y: Array, out: Array, log: bool) -> None:
    """out[r] = y[r] * (grad[r] - grad[r]·y[r]), or grad[r] - exp(y[r]) * sum(grad[r]) for logs"""
    rows, width = y.shape
    for r in parallel(rows, _COST * rows * width):
        g, p, result = grad.row(r), y.row(r), out.row(r)
        terms = Sum(y.type, copies=4)
        for c in lanes(width, unroll=4):
            terms += g[c] if log else g[c] * p[c]
        total = terms.result()
        for c in lanes(width):
            result[c] = g[c] - maths.exp(p[c]) * total if log else p[c] * (g[c] - total)


def _suits_kernel(x: np.ndarray, axis: int) -> bool:
    return x.size >= MEDIUM and axis == x.ndim - 1 and casts.compiled(x.dtype)


def _rows(x: np.ndarray) -> np.ndarray:
    return x if x.ndim == 2 else x.reshape(-1, x.shape[-1])


def softmax(out: np.ndarray, x: np.ndarray, axis: int, log: bool) -> None:
    """Fill the contiguous `out`."""
    if _suits_kernel(x, axis):
        softmax_rows(_rows(x), _rows(out), log)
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
    if _suits_kernel(y, axis) and casts.compiled(out.dtype):
        softmax_backward_rows(_rows(grad), _rows(y), _rows(out), log)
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
