"""The derivatives of log-gamma, on NumPy arrays."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

#: Above this, the series' factorials overflow.
HIGHEST_ORDER = 100
_BERNOULLI = (1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6, -3617 / 510)


def _of_positive(n: int, x: Any) -> Any:
    """Steps up by the recurrence to where Stirling's series, differentiated, has converged."""
    steps = 12 + n
    first = x ** (-n - 1.0)  # apart, since adding 0 would lose the sign of -0
    total = float(math.factorial(n)) * sum(((x + k) ** (-n - 1.0) for k in range(1, steps)), first)
    inverse = 1 / (x + steps)
    series = math.factorial(n) / 2 * inverse
    for k, bernoulli in enumerate(_BERNOULLI, 1):
        weight = math.factorial(2 * k + n - 1) / math.factorial(2 * k)
        series = series + bernoulli * weight * inverse ** (2 * k)
    leading = float(math.factorial(n - 1)) if n else -np.log(x + steps)
    return (-1) ** (n + 1) * (total + (leading + series) * inverse**n)


def _cotangent_derivative(n: int, x: Any) -> Any:
    """The `n`th derivative of pi * cot(pi * x), which is a polynomial in the cotangent."""
    coefficients: Any = np.array([math.pi, 0.0])
    for _ in range(n):
        coefficients = np.convolve(np.polyder(coefficients), [-math.pi, 0, -math.pi])
    offset = x - np.rint(x)
    return np.polyval(coefficients, np.where(abs(offset) == 0.5, 0, 1 / np.tan(math.pi * offset)))


def polygamma(n: int, values: Any) -> np.ndarray:
    """The `n`th derivative of digamma, computed in float64."""
    x = np.asarray(values, np.float64)
    negative = x < 0
    result = _of_positive(n, np.where(negative, 1 - x, x))
    if negative.any():
        result = np.where(negative, (-1) ** n * result - _cotangent_derivative(n, x), result)
        at_pole = (-1) ** (n + 1) * math.inf if n else math.nan
        result = np.where(negative & (x == np.rint(x)), at_pole, result)
    return np.asarray(result, values.dtype)
