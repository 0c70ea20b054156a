"""Formulas for the normal distribution's functions and the modified Bessel functions.

Each fits a slowly varying factor of its function. The slow, exact forms that are fitted come first.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..jit import maths
from .forms import always_compiled, fit_between, fit_to_infinity, rarely

ROOT_HALF = math.sqrt(0.5)
_ROOT_PI = math.sqrt(math.pi)


def _series(ratio: Callable[[int], float]) -> float:
    """1 + ratio(1) + ratio(1) * ratio(2) + ..., until a term is negligible."""
    terms = [1.0]
    while abs(terms[-1]) > 1e-19:
        terms.append(terms[-1] * ratio(len(terms)))
    return math.fsum(terms)


def _exact_erfcx(x: float) -> float:
    if x > 10:
        return _series(lambda k: (0.5 - k) / (x * x)) / (x * _ROOT_PI)
    high = round(x * 2**20) / 2**20  # so that its square is exact
    return math.erfc(x) * math.exp(high * high) * math.exp((x - high) * (x + high))


def _exact_erfinv_ratio(depth: float) -> float:
    """erfinv(x) / x, where `depth` is -log(1 - x²). Newton's method, on log(erfc)."""
    x, y = math.sqrt(-math.expm1(-depth)), math.sqrt(depth)
    for _ in range(8):
        scaled = _exact_erfcx(y)
        if x < 0.5:
            y += (x - math.erf(y)) * math.exp(y * y) * _ROOT_PI / 2
        else:
            y += (math.log(scaled) - y * y + depth + math.log1p(x)) * scaled * _ROOT_PI / 2
    return y / x


def _exact_scaled_bessel(order: int, x: float) -> float:
    if x > 25:
        total = _series(lambda k: ((2 * k - 1) ** 2 - 4 * order) / (8 * k * x))
        return total / math.sqrt(math.tau * x)
    return _series(lambda k: x * x / (4 * k * (k + order))) * (x / 2) ** order * math.exp(-x)


_erfcx_factor = fit_to_infinity(4, lambda x: _exact_erfcx(x) * (x + 0.5))
_SHALLOW, _DEEPEST = 6.0, 746.0  # the smallest float64 has a depth of 743
_shallow_ratio = fit_between(0, _SHALLOW, _exact_erfinv_ratio)
_deep_factor = fit_between(
    math.log(_SHALLOW),
    math.log(_DEEPEST),
    lambda u: _exact_erfinv_ratio(math.exp(u)) / math.exp(u / 2),
)
_i0_factor = fit_to_infinity(6, lambda x: _exact_scaled_bessel(0, x) * math.sqrt(x + 0.25))
_i1_factor = fit_to_infinity(6, lambda x: _exact_scaled_bessel(1, x) * (x + 1) ** 1.5 / x)


def _positive_erfcx(x: Any) -> Any:
    return _erfcx_factor(x) / (x + 0.5)


@always_compiled
def erfcx(x: Any) -> Any:
    right = maths.where(x == 0, 1, _positive_erfcx(abs(x)))
    return rarely(x < 0, lambda: 2 * maths.exp(x * x) - right, right)


def ndtr(x: Any) -> Any:
    return 0.5 * maths.erfc(x * -ROOT_HALF)


@always_compiled
def log_ndtr(x: Any) -> Any:
    factor, exponent = 0.5 * _positive_erfcx(abs(x) * ROOT_HALF), -0.5 * x * x
    upper = maths.log1p(-factor * maths.exp(exponent))
    return maths.where(x < 0, maths.log(factor) + exponent, upper)


def _erfinv(x: Any, gap: Any) -> Any:
    """`gap` is 1 - x², which the caller can find without cancellation."""
    depth = -maths.log(gap)

    def deep() -> Any:
        ratio = _deep_factor(maths.log(depth)) * maths.sqrt(depth)
        return maths.where(gap == 0, math.inf, ratio)

    return x * rarely(depth > _SHALLOW, deep, _shallow_ratio(depth))


@always_compiled
def erfinv(x: Any) -> Any:
    return _erfinv(x, (1 - x) * (1 + x))


@always_compiled
def ndtri(p: Any) -> Any:
    return math.sqrt(2) * _erfinv(2 * p - 1, 4 * p * (1 - p))


@always_compiled
def i0e(x: Any) -> Any:
    return maths.where(x == 0, 1, _i0_factor(abs(x)) / maths.sqrt(abs(x) + 0.25))


@always_compiled
def i1e(x: Any) -> Any:
    above = abs(x) + 1
    share = maths.where(above == math.inf, maths.sign(x), x / above)
    return _i1_factor(abs(x)) * share / maths.sqrt(above)


def i0(x: Any) -> Any:
    return i0e(x) * maths.exp(abs(x))


def i1(x: Any) -> Any:
    return i1e(x) * maths.exp(abs(x))


def from_scipy(name: str, public_name: str) -> Callable[..., Any]:
    """The formula that calls one of `scipy.special`'s functions, in float64."""

    def formula(*operands: Any) -> Any:
        try:
            import scipy.special
        except ImportError as error:
            raise ImportError(
                f'{public_name} needs SciPy: pip install "rushlight[scipy]"'
            ) from error
        result = getattr(scipy.special, name)(*(np.asarray(x, np.float64) for x in operands))
        first = result[0] if isinstance(result, tuple) else result
        return first.astype(np.result_type(*operands))

    return formula
