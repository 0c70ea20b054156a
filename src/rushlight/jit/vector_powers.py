"""Powers of vectors."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from .control import Variable, loop, when
from .values import Operand, Value, boolean, float32, float64, select, unify
from .vector_exponentials import exp, log
from .vector_maths import c_library, copysign, rint, sqrt

#: For each usual exponent, the power as `(x, sqrt)` gives it.
QUICK_POWERS: dict[float, Callable[[Any, Callable[[Any], Any]], Any]] = {
    2: lambda x, sqrt: x * x,
    3: lambda x, sqrt: x * x * x,
    0.5: lambda x, sqrt: sqrt(x),
    -0.5: lambda x, sqrt: 1 / sqrt(x),
    -1: lambda x, sqrt: 1 / x,
    -2: lambda x, sqrt: 1 / (x * x),
}


def _whole_power(base: Value, exponent: Value) -> Value:
    """By squaring. A negative exponent gives the quotient, truncated."""
    result, square = Variable(1, base.type, base.lanes), Variable(base)
    for bit in loop(base.type.bits):
        chosen = ((exponent >> bit.to(base.type)) & 1) != 0
        result.set(select(chosen, result.get() * square.get(), result.get()))
        square.set(square.get() * square.get())
    if base.type.kind == "u":
        return result.get()
    return select((exponent < 0) & (abs(base) != 1), 0, result.get())


def _float_power(base: Value, exponent: Value) -> Value:
    """Within 1 ulp: float32 goes through float64's exp and log."""
    if base.type != float32:
        return c_library("pow", base, exponent)
    size = exp(exponent.to(float64) * log(abs(base).to(float64))).to(float32)
    size = select((exponent == 0) | ((abs(base) == 1) & (exponent == exponent)), 1, size)
    whole = rint(exponent) == exponent
    odd = whole & (rint(exponent * 0.5) != exponent * 0.5)
    undefined = (base < 0) & (base > -math.inf) & ~whole
    signed = select(undefined, math.nan, select(odd, copysign(size, base), size))
    return select(base == 1, 1, signed)


def pow(base: Operand, exponent: Operand) -> Value:
    """A scalar exponent is looked up in `QUICK_POWERS` as the kernel runs."""
    x, y = unify(base, exponent)
    floats = x.type.kind == "f"
    general = _float_power if floats else _whole_power
    if x.lanes == 1 or (isinstance(exponent, Value) and exponent.lanes > 1):
        return general(x, y)
    result, pending, scalar = Variable(x), Variable(True, boolean), y.pick(0)
    for usual, quick in QUICK_POWERS.items():
        if floats or usual > 1:
            with when(scalar == usual):
                result.set(quick(x, sqrt))
                pending.set(False)
    with when(pending.get()):
        result.set(general(x, y))
    return result.get()
