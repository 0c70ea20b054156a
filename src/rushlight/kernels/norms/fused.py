"""Kernels that reduce a unit and then normalize it, while it is still in the cache.

Arrays are (samples, channels, positions), contiguous along positions.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from ...jit import maths
from ...jit.language import (
    Array,
    Lanes,
    Sum,
    Type,
    Value,
    Variable,
    as_value,
    first_lanes,
    float64,
    fold,
    kernel,
    lanes,
    loop,
    parallel,
    repeat_while,
    vector_width,
    when,
)
from .problem import gradient_terms, inverse_deviation

_RUN = 512  # elements that are added in their own type before the total moves to float64
_ROWS_A_RUN = 32  # likewise, for the gradients of a positional weight and bias

Rows = Iterable[tuple[Any, Any]]


def sum_rows(
    rows: Rows,
    start: Any,
    stop: Any,
    type: Type,
    count: int,
    terms: Callable[[Any, Any, Lanes], Sequence[Value]],
) -> list[Value]:
    """The float64 totals of `count` terms over positions start:stop of (sample, channel) rows."""
    totals = [Variable(0.0, float64, vector_width()) for _ in range(count)]
    runs, pending = [Sum(type) for _ in totals], Variable(0)
    for n, c in rows:
        for first in loop(start, stop, _RUN):
            with when(pending.get() >= _RUN):
                pending.set(0)
                for total, run in zip(totals, runs):
                    total.set(total.get() + run.vector().to(float64))
                    run.reset()
            last = maths.minimum(first + _RUN, stop)
            pending.set(pending.get() + last - first + vector_width())
            for i in lanes(first, last):
                for run, term in zip(runs, terms(n, c, i)):
                    run.include(term)
    return [fold(total.get() + run.vector().to(float64)) for total, run in zip(totals, runs)]


class _Unit:
    """The rows that share one mean and variance."""

    def __init__(self, kind: str, x: Array, groups: Value, number: Value) -> None:
        self.kind, (self._samples, channels, self.width) = kind, x.shape
        self.first: tuple[Any, Any] = number, 0
        self.size, self._total = self.width, self._samples * channels * self.width
        # Short rows of a channel lie far apart, and what follows each is the next channels'.
        self._ahead = [maths.minimum(2 * self.width * x.element.size, 2048)] * (kind == "batch")
        if kind == "batch":
            self.first, self.size = (0, number), self._samples * self.width
        elif kind == "group":
            self._channels = channels // groups
            self.first = number // groups, number % groups * self._channels
            self.size = self._channels * self.width

    def prefetch(self, n: Any, c: Any, i: Lanes, *arrays: Array) -> None:
        for array in arrays:
            array.row(n, c).prefetch(i, *self._ahead)

    def store(self, out: Array, n: Any, c: Any, i: Lanes, value: Value) -> None:
        out.row(n, c).stream(i, value, self._total, *self._ahead)

    def channels(self) -> Iterable[Any]:
        first = self.first[1]
        return loop(first, first + self._channels) if self.kind == "group" else [first]

    def rows(self, channel: Any = None) -> Iterator[tuple[Any, Any]]:
        for c in self.channels() if channel is None else [channel]:
            for n in loop(self._samples) if self.kind == "batch" else [self.first[0]]:
                yield n, c


def _moments(x: Array, unit: _Unit) -> tuple[Value, Value, Value]:
    """A pivot near the mean, the mean's distance from it, and the variance.

    Deviations from the pivot are squared in the element type, which is accurate only if the pivot
    is within about a standard deviation of the mean. The first few elements nearly always give
    such a pivot. If they do not, the sums are taken again around the mean that they found.
    """
    share = 1 / unit.size.to(float64)
    if unit.kind == "rms":

        def square(n: Any, c: Any, i: Lanes) -> list[Value]:
            unit.prefetch(n, c, i, x)
            return [x[n, c, i] * x[n, c, i]]

        (squares,) = sum_rows(unit.rows(), 0, unit.width, x.type, 1, square)
        return as_value(0.0, x.type), as_value(0.0, float64), squares * share

    head = x[(*unit.first, first_lanes(0, unit.width))]
    guess = Variable(fold(head) / maths.minimum(unit.width, vector_width()).to(x.type))
    pivot, drift, variance = Variable(0.0, x.type), Variable(0.0), Variable(0.0)
    tries = Variable(3)
    with repeat_while(lambda: tries.get() > 0):
        centre = guess.get()

        def terms(n: Any, c: Any, i: Lanes) -> list[Value]:
            unit.prefetch(n, c, i, x)
            deviation = x[n, c, i] - centre
            return [deviation, deviation * deviation]

        first, second = (s * share for s in sum_rows(unit.rows(), 0, unit.width, x.type, 2, terms))
        pivot.set(centre)
        drift.set(first)
        variance.set(maths.maximum(second - first * first, 0.0))
        guess.set(centre + first)
        tries.set(maths.where(first * first > variance.get(), tries.get() - 1, 0))
    return pivot.get(), drift.get(), variance.get()


def _entry(vector: Array | None, index: Any, default: float, type: Type) -> Any:
    return default if vector is None else vector[index].to(type)


@kernel
def normalize(
    kind: str,
    x: Array,
    weight: Array | None,
    bias: Array | None,
    out: Array,
    statistics: tuple[Array, Array, Array] | None,
    groups: Value,
    eps: Value,
) -> None:
    """out = weight * (x - mean) * invstd + bias. Statistics are mean, invstd, unbiased variance."""
    samples, channels, width = x.shape
    units = {"batch": channels, "group": samples * groups}.get(kind, samples)
    total = samples * channels * width
    for number in parallel(units, total):
        unit = _Unit(kind, x, groups, number)
        pivot, drift, variance = _moments(x, unit)
        invstd, size = inverse_deviation(variance, eps), unit.size.to(float64)
        values = pivot + drift, invstd, variance * size / (size - 1)
        for statistic, value in zip(statistics or (), values):
            statistic[number] = value

        if kind in ("layer", "rms"):
            scale, shift = invstd.to(x.type), (-drift * invstd).to(x.type)
            for i in lanes(width):
                y = x[number, 0, i]
                y = y * scale if kind == "rms" else maths.fma(y - pivot, scale, shift)
                y = y * _entry(weight, i, 1.0, x.type)
                out.row(number, 0).stream(i, y if bias is None else y + bias[i].to(x.type), total)
                x.row(number + 1, 0).prefetch(i, 0)
            continue
        for c in unit.channels():
            factor = invstd * _entry(weight, c, 1.0, float64)
            scale = factor.to(x.type)
            shift = (_entry(bias, c, 0.0, float64) - drift * factor).to(x.type)
            for n, _ in unit.rows(c):
                for i in lanes(width):
                    unit.store(out, n, c, i, maths.fma(x[n, c, i] - pivot, scale, shift))


@kernel
def channel_gradients(
    kind: str,
    grad: Array,
    x: Array,
    weight: Array | None,
    means: Array,
    invstds: Array,
    x_grad: Array | None,
    sums: Array,
    groups: Value,
) -> None:
    """The backward of batch and group norm.

    sums[0, n, c] and sums[1, n, c] are sample n's share of the weight's and the bias's gradient;
    for batch norm, n is 0 and stands for all samples.
    """
    samples, channels, width = x.shape
    for number in parallel(means.shape[0], samples * channels * width):
        unit = _Unit(kind, x, groups, number)
        mean, invstd, n = means[number].to(x.type), invstds[number].to(float64), unit.first[0]

        def terms(n: Any, c: Any, i: Lanes, mean: Value = mean, unit: _Unit = unit) -> list[Value]:
            unit.prefetch(n, c, i, x, grad)
            deviation = x[n, c, i] - mean
            return [deviation, grad[n, c, i], grad[n, c, i] * deviation]

        totals = [Variable(0.0) for _ in range(3)]
        for c in unit.channels():
            d, g, gd = sum_rows(unit.rows(c), 0, width, x.type, 3, terms)
            sums[0, n, c], sums[1, n, c] = gd, g
            w = _entry(weight, c, 1.0, float64)
            for total, term in zip(totals, (d, g * w, gd * w)):
                total.set(total.get() + term)
        drift, mean_g, mean_gd = (total.get() / unit.size.to(float64) for total in totals)
        slope, offset = (t.to(x.type) for t in gradient_terms(invstd, drift, mean_g, mean_gd))

        for c in unit.channels():
            sums[0, n, c] = (sums[0, n, c] - drift * sums[1, n, c]) * invstd
            if x_grad is None:
                continue
            scale = (invstd * _entry(weight, c, 1.0, float64)).to(x.type)
            for row, _ in unit.rows(c):
                for i in lanes(width):
                    rest = maths.fma(x[row, c, i] - mean, slope, offset)
                    unit.store(x_grad, row, c, i, maths.fma(grad[row, c, i], scale, rest))


@kernel
def positional_gradients(
    kind: str,
    grad: Array,
    x: Array,
    weight: Array | None,
    means: Array,
    invstds: Array,
    x_grad: Array | None,
    runs: tuple[Array | None, Array | None],
    sums: tuple[Array | None, Array | None],
    tasks: Value,
) -> None:
    """The backward of layer and RMS norm.

    Task t adds its rows' share of the weight's and the bias's gradient to row t of `sums`, by
    way of `runs`, which have the same shape in the element type. All start at zero.
    """
    rows, _, width = x.shape
    for task in parallel(tasks, rows * width):
        stop = rows * (task + 1) // tasks
        for first in loop(rows * task // tasks, stop, _ROWS_A_RUN):
            for r in loop(first, maths.minimum(first + _ROWS_A_RUN, stop)):
                partial = [run and run.row(task) for run in runs]
                _row_gradients(kind, grad, x, weight, means[r], invstds[r], x_grad, partial, r)
            for run, total in zip(runs, sums):
                if run is not None and total is not None:
                    for i in lanes(width):
                        total[task, i], run[task, i] = total[task, i] + run[task, i], 0.0


def _row_gradients(
    kind: str,
    grad: Array,
    x: Array,
    weight: Array | None,
    mean: Value,
    invstd: Value,
    x_grad: Array | None,
    runs: list[Any],
    r: Value,
) -> None:
    width, centred = x.shape[2], kind == "layer"
    mean, scale = mean.to(x.type), invstd.to(x.type)

    def deviation(i: Lanes) -> Value:
        return x[r, 0, i] - mean if centred else x[r, 0, i]

    def weighted(i: Lanes) -> Value:
        return grad[r, 0, i] * _entry(weight, i, 1.0, x.type)

    def terms(n: Any, c: Any, i: Lanes) -> list[Value]:
        return [weighted(i) * deviation(i), deviation(i), weighted(i)]

    share = 1 / width.to(float64)
    means = [s * share for s in sum_rows([(r, 0)], 0, width, x.type, 3 if centred else 1, terms)]
    mean_gd, drift, mean_g = means if centred else (means[0], 0.0, 0.0)
    slope, offset = (
        t.to(x.type) for t in gradient_terms(invstd.to(float64), drift, mean_g, mean_gd)
    )
    shift = (-drift * invstd.to(float64)).to(x.type)
    weight_run, bias_run = runs
    for i in lanes(width):
        g, d, gw = grad[r, 0, i], deviation(i), weighted(i)
        if weight_run is not None:
            weight_run[i] = maths.fma(g, maths.fma(d, scale, shift), weight_run[i])
        if bias_run is not None:
            bias_run[i] = bias_run[i] + g
        if x_grad is not None:
            result = maths.fma(gw, scale, maths.fma(d, slope, offset))
            x_grad.row(r, 0).stream(i, result, x.shape[0] * width)
        for array in (x, grad):
            array.row(r + 1, 0).prefetch(i, 0)
