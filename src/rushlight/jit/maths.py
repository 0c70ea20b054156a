"""The functions that formulas are written with.

A formula is stated once and runs on three kinds of operand: a kernel's `Value`s, where it emits
code; NumPy arrays and Python numbers, where it computes; and tensors, where it calls their ops.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from . import loader, vector_exponentials, vector_maths, vector_powers, vector_trigonometry
from .control import lanes
from .kernel import kernel
from .memory import Array
from .values import Value, select, unify

_NUMERIC = (np.ndarray, np.generic, int, float, complex)

#: Applies an op by name to tensors and numbers. The ops layer provides it.
on_tensors: Callable[..., Any]


def function(
    name: str, on_arrays: Callable[..., Any], on_values: Callable[..., Value] | None = None
) -> Callable[..., Any]:
    """Make a function for formulas. In a kernel it defaults to C's function of that name."""
    emitter = on_values or partial(vector_maths.c_library, name)

    def apply(*operands: Any) -> Any:
        arrays = False
        for operand in operands:
            if isinstance(operand, Value):
                return emitter(*operands)
            if not isinstance(operand, _NUMERIC):
                return on_tensors(name, *operands)  # noqa: F821 (bound by the ops layer)
            arrays = arrays or isinstance(operand, np.ndarray | np.generic)
        # Python numbers stay Python numbers, so that they never widen an array.
        return on_arrays(*operands) if arrays else on_arrays(*operands).item()

    apply.__name__ = name
    return apply


def _extreme(wins: Callable[[Value, Value], Value], a: Any, b: Any) -> Value:
    x, y = unify(a, b)
    return select(wins(x, y) | (x != x), x, y)


where = function("where", np.where, select)
#: These two give NaN if either operand is NaN.
maximum = function("maximum", np.maximum, partial(_extreme, Value.__gt__))
minimum = function("minimum", np.minimum, partial(_extreme, Value.__lt__))
fma = function("fma", lambda a, b, c: np.add(a * b, c), vector_maths.fma)
sqrt = function("sqrt", np.sqrt, vector_maths.sqrt)
exp = function("exp", np.exp, vector_exponentials.exp)
exp2 = function("exp2", np.exp2, vector_exponentials.exp2)
expm1 = function("expm1", np.expm1, vector_exponentials.expm1)
log = function("log", np.log, vector_exponentials.log)
log1p = function("log1p", np.log1p, vector_exponentials.log1p)
log2 = function("log2", np.log2, vector_exponentials.log2)
log10 = function("log10", np.log10, vector_exponentials.log10)
sinh = function("sinh", np.sinh, vector_exponentials.sinh)
cosh = function("cosh", np.cosh, vector_exponentials.cosh)
tanh = function("tanh", np.tanh, vector_exponentials.tanh)
asinh = function("asinh", np.asinh, vector_exponentials.asinh)
acosh = function("acosh", np.acosh, vector_exponentials.acosh)
atanh = function("atanh", np.atanh, vector_exponentials.atanh)
sin = function("sin", np.sin, vector_trigonometry.sin)
cos = function("cos", np.cos, vector_trigonometry.cos)
tan = function("tan", np.tan, vector_trigonometry.tan)
asin = function("asin", np.asin, vector_trigonometry.asin)
acos = function("acos", np.acos, vector_trigonometry.acos)
atan = function("atan", np.atan, vector_trigonometry.atan)
atan2 = function("atan2", np.atan2, vector_trigonometry.atan2)
hypot = function("hypot", np.hypot, vector_trigonometry.hypot)
copysign = function("copysign", np.copysign, vector_maths.copysign)
floor = function("floor", np.floor, vector_maths.floor)
ceil = function("ceil", np.ceil, vector_maths.ceil)
trunc = function("trunc", np.trunc, vector_maths.trunc)
round = function("round", np.round, vector_maths.rint)
fmod = function("fmod", np.fmod, vector_maths.fmod)
floor_divide = function("floor_divide", np.floor_divide, vector_maths.floored_quotient)
isnan = function("isnan", np.isnan, lambda x: x != x)
isinf = function("isinf", np.isinf, lambda x: abs(x) == math.inf)
isfinite = function("isfinite", np.isfinite, lambda x: abs(x) < math.inf)
#: In these two, a negative or overlong shift moves every bit out.
left_shift = function("bitwise_left_shift", np.left_shift, vector_maths.left_shift)
right_shift = function("bitwise_right_shift", np.right_shift, vector_maths.right_shift)


def _sign_of_array(x: Any) -> Any:
    x = np.asarray(x)
    if x.dtype.kind == "b":
        return x
    return np.where(x == x, np.sign(x), 0) if x.dtype.kind == "f" else np.sign(x)


#: Zero for NaN.
sign = function("sgn", _sign_of_array, lambda x: (x > 0).to(x.type) - (x < 0).to(x.type))


def _power_of_arrays(base: Any, exponent: Any) -> Any:
    usual = type(exponent) is float and type(base) is np.ndarray and base.dtype.kind == "f"
    kind = "f" if usual else np.result_type(base, exponent).kind
    if kind == "i":  # NumPy refuses negative exponents
        negative = np.less(exponent, 0)
        whole = np.power(base, np.where(negative, exponent & 1, exponent))
        return np.where(negative & (np.abs(base) != 1), 0, whole)
    if kind in "fc" and not isinstance(exponent, np.ndarray) and isinstance(base, np.ndarray):
        quick = vector_powers.QUICK_POWERS.get(exponent)
        if quick is not None:
            return quick(base, np.sqrt)
    return np.power(base, exponent)


pow = function("pow", _power_of_arrays, vector_powers.pow)


def _truncated_quotient_of_arrays(a: Any, b: Any) -> Any:
    if np.result_type(a, b).kind == "f":
        return np.trunc(np.divide(a, b))
    return np.floor_divide(a - np.fmod(a, b), b)


#: Not for tensors, whose op takes a rounding mode.
trunc_divide = function(
    "trunc_divide", _truncated_quotient_of_arrays, vector_maths.truncated_quotient
)


@kernel
def _each(on_values: Callable[[Value], Value], x: Array, out: Array) -> None:
    for i in lanes(x.shape[0]):
        out[i] = on_values(x[i])


def _beyond_numpy(
    name: str, on_number: Callable[[float], float], on_values: Callable[[Value], Value]
) -> Callable[..., Any]:
    """A function that NumPy lacks. Arrays of any size use its kernel, unless the JIT is off."""

    def on_arrays(values: Any) -> Any:
        x = np.asarray(values, np.result_type(values, 0.0), order="C")
        out = np.empty(x.shape, x.dtype)
        if loader.available():
            _each(on_values, x.reshape(-1), out.reshape(-1))
        else:
            out.reshape(-1)[:] = [on_number(number) for number in x.reshape(-1).tolist()]
        return out

    return function(name, on_arrays, on_values)


def _lgamma_of_number(x: float) -> float:
    try:
        return math.lgamma(x)
    except (ValueError, OverflowError):  # at a pole, or too large
        return math.inf


erf = _beyond_numpy("erf", math.erf, vector_exponentials.erf)
erfc = _beyond_numpy("erfc", math.erfc, vector_exponentials.erfc)
lgamma = _beyond_numpy("lgamma", _lgamma_of_number, vector_exponentials.lgamma)
