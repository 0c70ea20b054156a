"""The functions that formulas are written with.

A formula is stated once and runs on three kinds of operand: a kernel's `Value`s, where it emits
code; NumPy arrays and Python numbers, where it computes; and tensors, where it calls their ops.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from . import vector_maths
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
pow = function("pow", np.power)
