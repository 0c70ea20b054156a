"""What the elementary functions on vectors are built from, and the exact ones among them.

Note [Polynomial forms]
A function reduces its argument to a short interval, and evaluates a polynomial there. The
coefficients are a Taylor series', or `fitted` while the kernel is traced. `within` states each
form's largest error, which the tests check. Other types call the C library a lane at a time.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from fractions import Fraction

import numpy as np

from .builder import active
from .control import Variable, when
from .values import Operand, Type, Value, boolean, emit, float32, float64, intrinsic, select, unify

Unary = Callable[[Value], Value]

#: By function and then by type: the largest error of a polynomial form, in units in the last place.
BOUNDS: dict[str, dict[str, float]] = {}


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


def within(**bounds: float) -> Callable[[Unary], Unary]:
    """Declare the types that a polynomial form is for, each with its bound in ulp."""

    def declare(form: Unary) -> Unary:
        BOUNDS[form.__name__] = bounds

        @functools.wraps(form)
        def apply(x: Value) -> Value:
            if f"float{x.type.bits}" not in bounds:
                return c_library(form.__name__, x)
            result = form(x)
            result.weak = x.weak
            return result

        return apply

    return declare


def except_where(rare: Value, usual: Value, compute: Callable[[], Value]) -> Value:
    """`select(rare, compute(), usual)`, which runs `compute` only if some lane needs it."""
    result = Variable(usual)
    with when(rare if rare.lanes == 1 else _lane_bits(rare).to(boolean)):
        result.set(select(rare, compute(), usual))
    return result.get()


def _lane_bits(mask: Value) -> Value:
    return emit(f"bitcast {mask.llvm} {mask.ref} to i{mask.lanes}", Type("u", mask.lanes))


def fma(a: Operand, b: Operand, c: Operand) -> Value:
    """a * b + c, rounded once where the CPU can."""
    return intrinsic("fmuladd", a, b, c)


def copysign(size: Operand, sign: Operand) -> Value:
    return intrinsic("copysign", size, sign)


def sqrt(x: Value) -> Value:
    return intrinsic("sqrt", x)


def at_most(x: Value, limit: float) -> Value:
    """NaN stays NaN."""
    return select(x > limit, limit, x)


def at_least(x: Value, limit: float) -> Value:
    """NaN stays NaN."""
    return select(x < limit, limit, x)


def polynomial(x: Value, coefficients: Sequence[float]) -> Value:
    """Horner's rule, with the constant term first."""
    result = fma(x, coefficients[-1], coefficients[-2])
    for coefficient in reversed(coefficients[:-2]):
        result = fma(result, x, coefficient)
    return result


def fitted(target: Callable[[float], float], low: float, high: float, terms: int) -> list[float]:
    """The float32 polynomial through `target` at an interval's Chebyshev nodes.

    For smooth functions that is within a bit or so of the best polynomial with as many terms.
    """
    angles = [math.pi * (k + 0.5) / terms for k in range(terms)]
    nodes = [(low + high + (high - low) * math.cos(angle)) / 2 for angle in angles]
    exact = np.linalg.solve(np.vander(nodes, increasing=True), [target(node) for node in nodes])
    return [float(coefficient) for coefficient in exact.astype(np.float32)]


def in_two_parts(constant: Fraction, bits: int) -> tuple[float, float]:
    """A part with `bits` binary places, so that its small multiples are exact, and the rest."""
    high = Fraction(round(constant * 2**bits), 2**bits)
    return float(high), float(constant - high)


def fraction_bits(type: Type) -> int:
    return 23 if type == float32 else 52


def _rounding(instruction: str, from_nearest: Callable[[Value, Value], Value]) -> Unary:
    def apply(x: Value) -> Value:
        if x.type.kind != "f":
            return x
        if active().target.rounds_vectors:
            return intrinsic(instruction, x)
        whole = 2.0 ** fraction_bits(x.type)  # from here on, every number is an integer
        nearest = copysign(select(abs(x) < whole, abs(x) + whole - whole, x), x)
        return copysign(from_nearest(nearest, x), x)

    return apply


floor = _rounding("floor", lambda nearest, x: select(nearest > x, nearest - 1, nearest))
ceil = _rounding("ceil", lambda nearest, x: select(nearest < x, nearest + 1, nearest))
trunc = _rounding("trunc", lambda n, x: select(abs(n) > abs(x), abs(n) - 1, n))
#: Halves go to the even neighbour.
rint = _rounding("rint", lambda nearest, x: nearest)


def left_shift(value: Operand, distance: Operand) -> Value:
    x, n = unify(value, distance)
    return select((n >= 0) & (n < x.type.bits), x << n, 0)


def right_shift(value: Operand, distance: Operand) -> Value:
    x, n = unify(value, distance)
    emptied = x >> (x.type.bits - 1) if x.type.kind == "i" else 0
    return select((n >= 0) & (n < x.type.bits), x >> n, emptied)


def truncated_quotient(dividend: Operand, divisor: Operand) -> Value:
    """Integers never trap: a divisor of zero gives an arbitrary result, and overflow wraps."""
    a, b = unify(dividend, divisor)
    if a.type.kind == "f":
        return trunc(a / b)
    if a.type.kind != "i":
        return a // select(b == 0, 1, b)
    return select(b == -1, -a, a // select((b == 0) | (b == -1), 1, b))


def fmod(dividend: Operand, divisor: Operand) -> Value:
    a, b = unify(dividend, divisor)
    if a.type.kind != "f":
        return a - truncated_quotient(a, b) * b
    if a.type != float32:
        return c_library("fmod", a, b)
    # In float64, a quotient this small has the right whole part, and an exact product.
    x, y = a.to(float64), b.to(float64)
    quotient = trunc(x / y)
    usual = (abs(quotient) < 2.0**27) & (abs(b) < math.inf)
    rest = copysign((x - quotient * y).to(float32), a)
    return except_where(~usual, rest, lambda: c_library("fmod", a, b))


def floored_quotient(dividend: Operand, divisor: Operand) -> Value:
    """Python's `//`: the floor of the exact quotient, not of the rounded one."""
    a, b = unify(dividend, divisor)
    rest = fmod(a, b)
    overshoots = ((rest != 0) & ((rest < 0) != (b < 0))).to(a.type)
    if a.type.kind != "f":
        return truncated_quotient(a, b) - overshoots
    nearly = (a - rest) / b - overshoots
    whole = select(nearly - floor(nearly) > 0.5, floor(nearly) + 1, floor(nearly))
    return select(b == 0, a / b, copysign(whole, a / b))
