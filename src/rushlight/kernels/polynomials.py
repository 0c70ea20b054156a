"""The classical orthogonal polynomials, on NumPy arrays. Each element has its own degree."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

Form = Callable[[np.ndarray, np.ndarray], np.ndarray]
#: `step(k, x, p, q)` gives the polynomial of degree k + 1 from those of degrees k and k - 1.
Step = Callable[[int, Any, Any, Any], Any]

_LONGEST_RECURRENCE = 256  # above this degree, Chebyshev's polynomials use their closed forms


def on_operands(form: Form, x: Any, n: Any) -> np.ndarray:
    """Degrees are truncated. A negative one gives 0, as does one that no int64 can hold."""
    points, degrees = np.broadcast_arrays(np.asarray(x, np.float64), np.trunc(n))
    degrees = np.where(degrees < 2.0**63, degrees, -1)
    values = form(points.ravel(), degrees.ravel())
    return values.reshape(points.shape).astype(np.result_type(x, n))


def _by_recurrence(first: Callable[[Any], Any], step: Step, x: np.ndarray, n: np.ndarray) -> Any:
    out = (n == 0).astype(x.dtype)
    places = np.flatnonzero(n > 0)
    x, n = x[places], n[places]
    degree, newer, older = 1, first(x), np.ones_like(x)
    while places.size:
        done = (n == degree) | np.isnan(newer)
        if done.any():
            out[places[done]] = newer[done]
            places, x, n, newer, older = (a[~done] for a in (places, x, n, newer, older))
        degree, newer, older = degree + 1, step(degree, x, newer, older), newer
    return out


def _closed_chebyshev(kind: str, x: np.ndarray, n: np.ndarray) -> Any:
    """For x >= 0, as the cosine of an angle that is imaginary beyond 1."""
    inside, turns = x <= 1, n + {"t": 0, "u": 1}.get(kind, 0.5)
    angle = np.where(inside, np.acos(x), np.acosh(x))
    even, odd = (
        lambda k, f=f, g=g: np.where(inside, f(k * angle), g(k * angle))
        for f, g in ((np.cos, np.cosh), (np.sin, np.sinh))
    )
    if kind in "tv":
        return even(turns) / even(0.5 if kind == "v" else 0)
    unit = 0.5 if kind == "w" else 1
    return np.where(x == 1, turns / unit, odd(turns) / odd(unit))


_CHEBYSHEV_FIRSTS: dict[str, Callable[[Any], Any]] = {
    "t": lambda x: x,
    "u": lambda x: 2 * x,
    "v": lambda x: 2 * x - 1,
    "w": lambda x: 2 * x + 1,
}


def _chebyshev(kind: str, shifted: bool, x: np.ndarray, n: np.ndarray) -> Any:
    x, high = 2 * x - 1 if shifted else x, n > _LONGEST_RECURRENCE
    first = _CHEBYSHEV_FIRSTS[kind]
    out = _by_recurrence(first, lambda k, x, p, q: 2 * x * p - q, x, np.where(high, 0, n))
    if high.any():
        x, n = x[high], n[high].astype(np.float64)
        mirrored = _closed_chebyshev({"v": "w", "w": "v"}.get(kind, kind), -x, n)
        values = np.where(x < 0, (1 - n % 2 * 2) * mirrored, _closed_chebyshev(kind, x, n))
        # The recurrence ends in NaN once it overflows, here at lower degrees and in PyTorch at all.
        out[high] = np.where(np.isinf(values), np.nan, values)
    return out


def _legendre(x: np.ndarray, n: np.ndarray) -> Any:
    def step(k: int, x: Any, p: Any, q: Any) -> Any:
        return ((2 * k + 1) * x * p - k * q) / (k + 1)

    at_end = (abs(x) == 1) & (n > 0)  # where only the degree's parity matters
    return _by_recurrence(lambda x: x, step, x, np.where(at_end, n % 2, n))


def _laguerre(x: np.ndarray, n: np.ndarray) -> Any:
    def step(k: int, x: Any, p: Any, q: Any) -> Any:
        return ((2 * k + 1 - x) * p - k * q) / (k + 1)

    return _by_recurrence(lambda x: 1 - x, step, x, np.where((x == 0) & (n > 0), 0, n))


FORMS: dict[str, Form] = {
    **{
        f"{prefix}chebyshev_polynomial_{kind}": partial(_chebyshev, kind, bool(prefix))
        for prefix in ("", "shifted_")
        for kind in _CHEBYSHEV_FIRSTS
    },
    "hermite_polynomial_h": partial(
        _by_recurrence, lambda x: 2 * x, lambda k, x, p, q: 2 * x * p - 2 * k * q
    ),
    "hermite_polynomial_he": partial(_by_recurrence, lambda x: x, lambda k, x, p, q: x * p - k * q),
    "laguerre_polynomial_l": _laguerre,
    "legendre_polynomial_p": _legendre,
}
