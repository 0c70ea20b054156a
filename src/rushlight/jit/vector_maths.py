"""Elementary functions on vectors.

float32 has polynomial forms, with the stated bounds on their error. Other cases call the C
library one lane at a time.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from .builder import active
from .values import Operand, Value, emit, float32, int32, intrinsic, select, unify


def c_library(name: str, *operands: Operand) -> Value:
    """Apply one of C's maths functions to each lane."""
    values = unify(*operands)
    type, lanes = values[0].type, values[0].lanes
    symbol = name + ("f" if type == float32 else "")

    def call(scalars: Sequence[Value]) -> Value:
        arguments = (scalar.argument for scalar in scalars)
        return Value(active().call(symbol, type.llvm(), *arguments, pure=True), type)

    if lanes == 1:
        result = call(values)
    else:
        result = Value("poison", type, lanes)
        for lane in range(lanes):
            one = call([value.pick(lane) for value in values])
            result = emit(f"insertelement {result.typed} {one.typed} i32 {lane}", type, lanes)
    result.weak = values[0].weak
    return result


def fma(a: Operand, b: Operand, c: Operand) -> Value:
    """a * b + c, rounded once where the CPU can."""
    return intrinsic("fmuladd", a, b, c)


def polynomial(x: Value, coefficients: Sequence[float]) -> Value:
    """Horner's rule, with the constant term first."""
    result = fma(x, coefficients[-1], coefficients[-2])
    for coefficient in reversed(coefficients[:-2]):
        result = fma(result, x, coefficient)
    return result


def left_shift(value: Operand, distance: Operand) -> Value:
    x, n = unify(value, distance)
    return select((n >= 0) & (n < x.type.bits), x << n, 0)


def right_shift(value: Operand, distance: Operand) -> Value:
    x, n = unify(value, distance)
    emptied = x >> (x.type.bits - 1) if x.type.kind == "i" else 0
    return select((n >= 0) & (n < x.type.bits), x >> n, emptied)


# ln 2 in two parts. The first has few enough bits for its products with exponents to be exact.
_LN2_HIGH = 355 / 512
_LN2_LOW = math.log(2) - _LN2_HIGH
_ROUNDER = 1.5 * 2**23  # adding it leaves a small float32 rounded, in the low bits


def _split_exp(x: Value) -> tuple[Value, Value]:
    """n and e such that exp(x) = 2**n * (1 + e), for |x| < 128."""
    shifted = fma(x, 1 / math.log(2), _ROUNDER)
    whole = shifted - _ROUNDER
    rest = fma(whole, -_LN2_LOW, fma(whole, -_LN2_HIGH, x))
    series = polynomial(rest, [1 / math.factorial(k) for k in range(2, 8)])
    return shifted.view(int32) - 0x4B400000, fma(rest * rest, series, rest)


def _power_of_two(n: Value) -> Value:
    return ((n + 127) << 23).view(float32)


def exp(x: Value) -> Value:
    """Within 1.5 ulp."""
    if x.type != float32:
        return c_library("exp", x)
    n, excess = _split_exp(select(x > 89.0, 89.0, select(x < -104.0, -104.0, x)))
    # Two factors, so that neither leaves the normal range before the result does.
    return (excess + 1) * _power_of_two(n >> 1) * _power_of_two(n - (n >> 1))


def tanh(x: Value) -> Value:
    """Within 3 ulp."""
    if x.type != float32:
        return c_library("tanh", x)
    size = abs(x)
    n, excess = _split_exp(select(size > 10.0, 10.0, size) * 2)
    scale = _power_of_two(n)
    grown = fma(scale, excess, scale - 1)  # exp(2|x|) - 1, without cancellation
    return intrinsic("copysign", grown / (grown + 2), x)


def log(x: Value) -> Value:
    """Within 2 ulp."""
    if x.type != float32:
        return c_library("log", x)
    tiny = x < 2.0**-126
    bits = select(tiny, x * 2.0**23, x).view(int32)
    exponent = (bits - 0x3F3504F3) >> 23  # leaves a mantissa between sqrt(1/2) and sqrt(2)
    excess = (bits - (exponent << 23)).view(float32) - 1
    n = exponent.to(float32) - select(tiny, 23.0, x * 0)
    # log(1 + e) = 2 atanh(s) for s = e / (2 + e), and 2s = e - se.
    s = excess / (excess + 2)
    series = s * s * polynomial(s * s, [2 / k for k in (3, 5, 7, 9)])
    result = fma(n, _LN2_HIGH, fma(n, _LN2_LOW, fma(s, series - excess, excess)))
    edge = select(x == 0, -math.inf, select(x < 0, math.nan, x))
    return select((x > 0) & (x < math.inf), result, edge)
