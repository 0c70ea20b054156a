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

from . import vector_maths, vector_powers
from .values import Value, intrinsic, select, unify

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
                return on_tensors(name, *operands)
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
sqrt = function("sqrt", np.sqrt, partial(intrinsic, "sqrt"))
exp = function("exp", np.exp, vector_maths.exp)
log = function("log", np.log, vector_maths.log)
tanh = function("tanh", np.tanh, vector_maths.tanh)
sin = function("sin", np.sin)
cos = function("cos", np.cos)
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
    kind = np.result_type(base, exponent).kind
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
