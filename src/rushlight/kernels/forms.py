"""What the special functions are built from. Each part runs on arrays and on a kernel's values."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..jit import maths
from ..jit.values import Value
from ..jit.vector_maths import except_where
from . import buffers
from .pointwise import Formula, run_compiled

_NODES = 96  # more than any fit needs for float64


def is_single(x: Any) -> bool:
    return bool(x.type.bits == 32 if isinstance(x, Value) else x.dtype == np.float32)


def rarely(condition: Any, compute: Callable[[], Any], usual: Any) -> Any:
    """`where(condition, compute(), usual)`, which computes only if some element needs it."""
    if isinstance(condition, Value):
        return except_where(condition, usual, compute)
    return np.where(condition, compute(), usual) if condition.any() else usual


def always_compiled(formula: Formula) -> Formula:
    """For a formula of one operand that is too long to run through NumPy even on small arrays."""

    @functools.wraps(formula)
    def apply(x: Any) -> Any:
        if not isinstance(x, Value):
            flat = np.ravel(x)
            out = buffers.empty(flat.shape, flat.dtype)
            if flat.size and run_compiled(formula, out, [flat], [flat.dtype]):
                return out.reshape(x.shape)
        return formula(x)

    return apply


class Fit:
    """A smooth function on [-1, 1] as a Chebyshev series, as long as its operand's dtype needs.

    The coefficients are worked out on first use from `target`, which may be slow.
    """

    def __init__(self, target: Callable[[float], float]) -> None:
        self._target = target

    @functools.cached_property
    def _coefficients(self) -> list[float]:
        def wave(k: int, node: int) -> float:
            return math.cos(math.pi * (k * (2 * node + 1) % (4 * _NODES)) / (2 * _NODES))

        heights = [self._target(wave(1, node)) for node in range(_NODES)]
        mean = math.fsum(heights) / _NODES  # taken out first, so that it adds no rounding error
        waves = [
            2 * math.fsum((h - mean) * wave(k, node) for node, h in enumerate(heights)) / _NODES
            for k in range(1, _NODES)
        ]
        return [mean, *waves]

    def __call__(self, t: Any) -> Any:
        first, *rest = self._coefficients
        negligible = abs(first) * (2.0**-26 if is_single(t) else 2.0**-53)
        count = next(k for k in range(_NODES) if max(map(abs, rest[k : k + 3])) < negligible)
        twice, newer, older = t + t, rest[count - 1], 0.0
        for coefficient in reversed(rest[: count - 1]):  # Clenshaw's recurrence
            newer, older = maths.fma(twice, newer, coefficient - older), newer
        return maths.fma(t, newer, first - older)


def fit_between(low: float, high: float, target: Callable[[float], float]) -> Formula:
    middle, radius = (low + high) / 2, (high - low) / 2
    fit = Fit(lambda t: target(middle + radius * t))
    return lambda x: fit((x - middle) * (1 / radius))


def fit_to_infinity(middle: float, target: Callable[[float], float]) -> Formula:
    """From 0 up, for a function that has a limit. Half of the nodes lie below `middle`."""
    fit = Fit(lambda t: target(middle * (1 + t) / (1 - t)))
    return lambda x: fit(1 - 2 * middle / (x + middle))
