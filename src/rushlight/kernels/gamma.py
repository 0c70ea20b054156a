"""Formulas for the derivatives of log-gamma."""

from __future__ import annotations

import math
from functools import cache
from typing import Any

import numpy as np

from ..jit import maths
from ..jit.vector_exponentials import BERNOULLI
from .forms import always_compiled, is_single, rarely
from .pointwise import MEDIUM, Formula

#: Above this, the series' factorials overflow.
HIGHEST_ORDER = 100


def _power(x: Any, n: int) -> Any:
    if n < 2:
        return x if n else 1.0
    root = _power(x, n // 2)
    return root * root * x if n % 2 else root * root


def _horner(x: Any, coefficients: Any) -> Any:
    """The highest power comes first."""
    result = coefficients[0]
    for coefficient in coefficients[1:]:
        result = result * x + coefficient
    return result


def _of_positive(n: int, x: Any) -> Any:
    """Steps up by the recurrence to where Stirling's series, differentiated, has converged."""
    steps, terms = (4 + n, 4) if is_single(x) else (12 + n, len(BERNOULLI))
    total = sum(_power(1 / (x + k), n + 1) for k in range(steps - 1, 0, -1))
    total = total + _power(1 / x, n + 1)  # apart, since adding 0 would lose the sign of -0
    inverse = 1 / (x + steps)
    weights = [
        BERNOULLI[k - 1] * (math.factorial(2 * k + n - 1) / math.factorial(2 * k))
        for k in range(terms, 0, -1)
    ]
    series = inverse * (math.factorial(n) / 2 + inverse * _horner(inverse * inverse, weights))
    leading = float(math.factorial(n - 1)) if n else -maths.log(x + steps)
    size = float(math.factorial(n)) * total + (leading + series) * _power(inverse, n)
    return size if n % 2 else -size


def _cotangent_derivative(n: int, x: Any) -> Any:
    """The `n`th derivative of pi * cot(pi * x), which is a polynomial in the cotangent."""
    coefficients: Any = np.array([math.pi, 0.0])
    for _ in range(n):
        coefficients = np.convolve(np.polyder(coefficients), [-math.pi, 0, -math.pi])
    offset = x - maths.round(x)
    cotangent = maths.where(abs(offset) == 0.5, 0, 1 / maths.tan(math.pi * offset))
    return _horner(cotangent, coefficients.tolist())


@cache
def _formula(n: int) -> Formula:
    def polygamma(x: Any) -> Any:
        right = _of_positive(n, maths.where(x < 0, 1 - x, x))

        def reflected() -> Any:
            at_pole = (-1) ** (n + 1) * math.inf if n else math.nan
            left = (-right if n % 2 else right) - _cotangent_derivative(n, x)
            return maths.where(x == maths.round(x), at_pole, left)

        return rarely(x < 0, reflected, right)

    return polygamma


digamma, _trigamma = always_compiled(_formula(0)), always_compiled(_formula(1))


def polygamma(n: int, x: Any) -> Any:
    """The `n`th derivative of digamma, of an array. The higher ones need float64's range."""
    if n < 2:
        return _trigamma(x) if n else digamma(x)
    formula = _formula(n) if x.size < MEDIUM else always_compiled(_formula(n))
    return np.asarray(formula(np.asarray(x, np.float64)), x.dtype)
