"""Cross entropy from logits and class labels, without storing the log-probabilities.

A row's target gives `smoothing` evenly to all the classes, and the rest to its label.
`saved` has four rows: each sample's largest logit, the rest of its logsumexp, its weight in the
result, and how far the logits that its target picks lie from the largest.
"""

from __future__ import annotations

from ..jit import maths
from ..jit.language import Array, Sum, Value, Variable, int32, kernel, lanes, loop, when
from ..jit.values import lane_numbers
from ..jit.vector_exponentials import decay
from .softmax import bands, row_peaks


def _is_class(label: Value, width: Value) -> Value:
    return (label >= 0) & (label < width)


@kernel
def class_losses(
    x: Array, labels: Array, weight: Array | None, ignored: Value, averaged: Value,
    smoothing: Value | None, losses: Array, saved: Array,
) -> Value:  # fmt: skip
    """losses[r] = weight[labels[r]] * (logsumexp(x[r]) - target[r]·x[r]), or their sum or mean

    Returns the first row whose label is out of range, with nothing computed, or else -1.
    """
    rows, width = x.shape
    stray, count, total = Variable(-1), Variable(0.0), Variable(0.0)
    for r in loop(rows):
        label, saved[2, r] = labels[r], 0
        with when((label != ignored) & _is_class(label, width)):
            saved[2, r] = 1 if weight is None else weight[label]
            count.set(count.get() + saved[2, r].to(count.type))
        with when((label != ignored) & ~_is_class(label, width) & (stray.get() < 0)):
            stray.set(r)
    with when(stray.get() < 0):
        for top, height in bands(rows, width):
            peaks = row_peaks(x, top, height)
            for r in loop(top, top + height):
                row, peak, exponentials, logits = x.row(r), peaks[r - top], Sum(x.type), Sum(x.type)
                for c in lanes(width):
                    exponentials += decay(row[c] - peak)
                    if smoothing is not None:
                        logits += row[c] - peak
                    row.prefetch(c, height * x.strides[0])
                saved[0, r], saved[1, r] = peak, exponentials.result()
                label = labels[r]  # checked again, as another thread may have written it meanwhile
                hit = row[maths.where(_is_class(label, width), label, 0)] - peak
                if smoothing is not None:
                    hit = (1 - smoothing) * hit + smoothing * logits.result() / width
                saved[3, r] = hit
            for c in lanes(top, top + height):
                saved[1, c] = maths.log(saved[1, c])
        share = maths.where(averaged != 0, 1 / count.get(), 1.0)
        for r in loop(rows):
            counted, own = labels[r] != ignored, saved[2, r]
            loss = maths.where(counted, (saved[1, r] - saved[3, r]) * own, 0)
            saved[2, r] = maths.where(counted, own * share.to(own.type), 0)
            total.set(total.get() + loss.to(total.type))
            if losses.shape:
                losses[r] = loss
        if not losses.shape:
            losses.row()[0] = total.get() * share
    return stray.get()


@kernel
def class_loss_gradient(
    grad: Array, x: Array, labels: Array, saved: Array, smoothing: Value, out: Array
) -> None:
    """out[r] = grad[r] * weight * (softmax(x[r]) - target[r])"""
    rows, width = x.shape
    even = (smoothing / width).to(x.type)
    on_label = even + (1 - smoothing).to(x.type)
    for top, height in bands(rows, width):
        for r in loop(top, top + height):
            peak, rest, weight, label = saved[0, r], saved[1, r], saved[2, r], labels[r]
            scale = maths.where(weight == 0, 0.0, grad.row()[r].to(x.type) * weight)
            source, result = x.row(r), out.row(r)
            for c in lanes(width):
                hit = lane_numbers(c.width) == (label - c.start).to(int32)
                chance = decay(source[c] - peak - rest, subnormal=True)
                result[c] = (chance - maths.where(hit, on_label, even)) * scale
                source.prefetch(c)
                result.prefetch(c)
