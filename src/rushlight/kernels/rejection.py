"""Samplers that take as many numbers from the stream as they turn out to need.

Each is written once, against `Flow`, and runs either compiled or as plain Python. They are the
published methods that PyTorch uses, so that a seed gives its samples. See Note [The random stream].
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..jit import loader, maths
from ..jit.language import Array, Variable, float64, int64, kernel, repeat_while, when
from .twister import Stream

_BLOCK = 16_384
#: How many samples a process draws in Python, before loading the compiler is worth its time.
_PATIENCE = 2_000
_drawn = 0


class _Cell:
    def __init__(self, value: Any, kind: Any) -> None:
        self.value = value

    def get(self) -> Any:
        return self.value

    def set(self, value: Any) -> None:
        self.value = value


class Flow:
    """Control flow and random numbers for a sampler. Past the end of `fractions`, loops stop."""

    def __init__(self, compiled: bool, fractions: Any, spare: Any) -> None:
        self.compiled, self.fractions = compiled, fractions
        self.cell: Any = Variable if compiled else _Cell
        self.used, self.spare = self.cell(0, int64), self.cell(spare, float64)

    def real(self, value: Any = 0.0) -> Any:
        return self.cell(value, float64)

    def when(self, condition: Any, body: Callable[[], Any]) -> None:
        if self.compiled:
            with when(condition):
                body()
        elif condition:
            body()

    def supplied(self) -> Any:
        return self.used.get() <= self.fractions.shape[0]

    def repeat(self, condition: Callable[[], Any], body: Callable[[], Any]) -> None:
        if self.compiled:
            with repeat_while(lambda: condition() & self.supplied()):
                body()
        else:
            while condition() and self.supplied():
                body()

    def until_accepted(self, attempt: Callable[[Callable[[Any], None]], Any]) -> Any:
        """Call `attempt(accept)` until it accepts a value, which must not be negative."""
        result = self.real(-1.0)
        self.repeat(lambda: result.get() < 0, lambda: attempt(result.set))
        return result.get()

    def uniform(self) -> Any:
        position, last = self.used.get(), self.fractions.shape[0] - 1
        self.used.set(position + 1)
        return self.fractions[(maths.minimum if self.compiled else min)(position, last)]

    def normal(self) -> Any:
        """Box-Muller. The second of each pair waits in `spare`, which otherwise holds NaN."""
        result = self.real(self.spare.get())
        self.spare.set(math.nan)

        def pair() -> None:
            angle = self.uniform() * math.tau
            radius = maths.sqrt(-2 * maths.log1p(-self.uniform()))
            result.set(radius * maths.cos(angle))
            self.spare.set(radius * maths.sin(angle))

        self.when(result.get() != result.get(), pair)
        return result.get()


Sampler = Callable[[Flow, Any, Any], Any]


def gamma(flow: Flow, shape: Any, _: Any) -> Any:
    """Marsaglia and Tsang (2000). A shape below 1 is raised by 1, and the sample scaled down."""
    result, scale, raised = flow.real(shape), flow.real(1.0), flow.real(shape)

    def boost() -> None:
        scale.set(maths.pow(1 - flow.uniform(), 1 / shape))
        raised.set(shape + 1)

    def draw() -> None:
        flow.when(shape < 1, boost)
        d = raised.get() - float(np.float32(1 / 3))
        c = 1 / maths.sqrt(9 * d)

        def attempt(accept: Any) -> None:
            x = flow.normal()
            root = 1 + c * x

            def test() -> None:
                v, u = root * root * root, 1 - flow.uniform()
                likely = u < 1 - 0.0331 * x * x * x * x
                fits = maths.log(u) < 0.5 * x * x + d * (1 - v + maths.log(v))
                flow.when(likely | fits, lambda: accept(d * v))

            flow.when(root > 0, test)

        result.set(flow.until_accepted(attempt) * scale.get())

    flow.when((shape > 0) & (shape < math.inf), draw)
    return result.get()


def _transformed_rejection(
    flow: Flow, hat: tuple[Any, ...], limit: Any, log_mass: Callable[[Any], Any]
) -> Any:
    """Hörmann (1993): a count up to `limit`, from under a hat that an inverse can draw from."""
    a, b, centre, height, surely_below = hat

    def attempt(accept: Any) -> None:
        u, v = flow.uniform() - 0.5, flow.uniform()
        margin = 0.5 - abs(u)
        k = maths.floor((2 * a / margin + b) * u + centre)

        def test() -> None:
            fits = maths.log(v * height / (a / (margin * margin) + b)) <= log_mass(k)
            flow.when(fits, lambda: accept(k))

        inside = (k >= 0) & (k <= limit)
        flow.when(inside & (margin >= 0.07) & (v <= surely_below), lambda: accept(k))
        flow.when(inside & ((margin < 0.07) | (v > surely_below)), test)

    return flow.until_accepted(attempt)


def poisson(flow: Flow, rate: Any, _: Any) -> Any:
    result = flow.real(rate)

    def by_products() -> None:
        product, floor = flow.real(flow.uniform()), maths.exp(-rate)
        result.set(0.0)

        def step() -> None:
            result.set(result.get() + 1)
            product.set(product.get() * flow.uniform())

        flow.repeat(lambda: product.get() > floor, step)

    def by_rejection() -> None:
        b = 0.931 + 2.53 * maths.sqrt(rate)
        height, surely_below = 1.1239 + 1.1328 / (b - 3.4), 0.9277 - 3.6224 / (b - 2)
        hat = -0.059 + 0.02483 * b, b, rate + 0.43, height, surely_below

        def log_mass(k: Any) -> Any:
            return k * maths.log(rate) - rate - maths.lgamma(k + 1)

        result.set(_transformed_rejection(flow, hat, math.inf, log_mass))

    flow.when((rate > 0) & (rate < 10), by_products)
    flow.when((rate >= 10) & (rate < math.inf), by_rejection)
    return result.get()


def binomial(flow: Flow, count: Any, chance: Any) -> Any:
    """It counts the rarer outcome."""
    rarer, p = flow.real(), maths.minimum(chance, 1 - chance)

    def by_waiting() -> None:
        trials = flow.real()
        rarer.set(-1.0)

        def step() -> None:
            trials.set(trials.get() + maths.ceil(maths.log(flow.uniform()) / maths.log1p(-p)))
            rarer.set(rarer.get() + 1)

        flow.repeat(lambda: trials.get() <= count, step)

    def by_rejection() -> None:
        spread, mode = maths.sqrt(count * p * (1 - p)), maths.floor((count + 1) * p)
        b = 1.15 + 2.53 * spread
        a, height = -0.0873 + 0.0248 * b + 0.01 * p, (2.83 + 5.1 / b) * spread

        def log_mass(k: Any) -> Any:
            ways = [maths.lgamma(n + 1) + maths.lgamma(count - n + 1) for n in (mode, k)]
            return ways[0] - ways[1] + (k - mode) * maths.log(p / (1 - p))

        hat = a, b, count * p + 0.5, height, 0.92 - 4.2 / b
        rarer.set(_transformed_rejection(flow, hat, count, log_mass))

    flow.when((count > 0) & (p > 0) & (count * p < 10), by_waiting)
    flow.when((p > 0) & (count * p >= 10) & (count < math.inf), by_rejection)
    flow.when((p != p) | (count != count) | (count == math.inf), lambda: rarer.set(math.nan))
    return maths.where(chance > 0.5, maths.maximum(count, 0.0) - rarer.get(), rarer.get())


def _fill(sampler: Sampler, flow: Flow, out: Any, a: Any, b: Any, progress: Any) -> None:
    """Sample until `out` is full or the fractions run out.

    `progress` holds the samples finished, the fractions that those took, and the spare normal.
    """
    done = flow.cell(0, int64)

    def step() -> None:
        i = done.get()
        out[i] = sampler(flow, a[i], b[i])

        def keep() -> None:
            done.set(i + 1)
            progress[0], progress[1], progress[2] = i + 1, flow.used.get(), flow.spare.get()

        flow.when(flow.supplied(), keep)

    flow.repeat(lambda: done.get() < out.shape[0], step)


@kernel
def fill(sampler: Any, fractions: Array, out: Array, a: Array, b: Array, progress: Array) -> None:
    _fill(sampler, Flow(True, fractions, progress[2]), out, a, b, progress)


def sample(stream: Stream, sampler: Sampler, out: np.ndarray, a: np.ndarray, b: np.ndarray) -> None:
    """Fill a dense float64 vector, from two more that hold the parameters."""
    global _drawn
    _drawn += out.size
    done, slack = 0, 32
    while done < out.size:
        # Draw more than enough, and then go back to just after the last one that was used.
        place, spare = stream.tell(), stream.spare_normal
        fractions = stream.fractions(min(4 * (out.size - done), _BLOCK) + slack, double=True)
        progress = np.array([0, 0, math.nan if spare is None else spare])
        rest = out[done:], a[done:], b[done:], progress
        if _drawn > _PATIENCE and loader.available():
            fill(sampler, fractions, *rest)
        else:
            _fill(sampler, Flow(False, fractions, progress[2]), *rest)
        stream.seek(np.asarray(place[0]).tolist(), place[1])
        stream.words(2 * int(progress[1]))
        stream.spare_normal = None if math.isnan(progress[2]) else float(progress[2])
        done, slack = done + int(progress[0]), slack if progress[0] else 2 * slack
