"""Cross entropy from logits and class labels, without storing the log-probabilities."""

from __future__ import annotations

import math

from ..jit import maths
from ..jit.language import (
    Array,
    Reduction,
    Sum,
    Value,
    Variable,
    kernel,
    lanes,
    loop,
    parallel,
    when,
)

_COST = 4  # an element takes about as long as this many of a simple pointwise op


@kernel
def class_losses(
    x: Array, labels: Array, ignored: Value, averaged: Value, loss: Array, saved: Array
) -> Value:
    """loss = the sum or mean over rows of logsumexp(x[r]) - x[r, labels[r]]

    saved[r] is the row's largest logit, the rest of its logsumexp, and its weight in the loss.
    Returns the first row whose label is out of range, with nothing computed, or else -1.
    """
    rows, width = x.shape
    stray, count, total = Variable(-1), Variable(0.0), Variable(0.0)
    for r in loop(rows):
        with when(labels[r] != ignored):
            count.set(count.get() + 1)
            with when(((labels[r] < 0) | (labels[r] >= width)) & (stray.get() < 0)):
                stray.set(r)
    with when(stray.get() < 0):
        for r in parallel(rows, _COST * rows * width):
            largest, exponentials = Reduction(x.type, maths.maximum, -math.inf), Sum(x.type)
            for c in lanes(width):
                largest.include(x[r, c])
            peak = largest.result()
            for c in lanes(width):
                exponentials += maths.exp(x[r, c] - peak)
            saved[r, 0], saved[r, 1] = peak, maths.log(exponentials.result())
        share = maths.where(averaged != 0, 1 / count.get(), 1.0)
        for r in loop(rows):
            label = labels[r]  # checked again, as another thread may have written it meanwhile
            counted = (label != ignored) & (label >= 0) & (label < width)
            saved[r, 2] = maths.where(counted, share, 0.0)
            with when(counted):
                total.set(total.get() + (saved[r, 1] - (x[r, label] - saved[r, 0])))
        loss.row()[0] = total.get() * share
    return stray.get()


@kernel
def class_loss_gradient(grad: Array, x: Array, labels: Array, saved: Array, out: Array) -> None:
    """out[r] = grad * weight * (softmax(x[r]) - one_hot(labels[r]))"""
    rows, width = x.shape
    for r in parallel(rows, _COST * rows * width):
        peak, rest, weight, label = saved[r, 0], saved[r, 1], saved[r, 2], labels[r]
        scale = maths.where(weight == 0, 0.0, grad.row()[0].to(x.type) * weight)
        for c in lanes(width):
            chance = maths.exp(x[r, c] - peak - rest)
            out[r, c] = maths.where(c.positions == label, chance - 1, chance) * scale
