"""Trigonometry on float32 vectors. See Note [Polynomial forms]."""

from __future__ import annotations

import math
from fractions import Fraction

from .values import Operand, Value, float32, float64, int32, int64, select, unify
from .vector_maths import (
    c_library,
    copysign,
    except_where,
    fitted,
    fma,
    in_two_parts,
    polynomial,
    sqrt,
    within,
)

_HALF_PI = Fraction("1.57079632679489661923132169163975144")
# Below this, the number of quarter turns times 32 places of pi / 2 is exact in float64.
_LARGEST_REDUCED = 2.0**20
_ROUNDER = 1.5 * 2**52  # adding it leaves a small float64 rounded, in the low bits


def _quarter_turns(x: Value) -> tuple[Value, Value, Value]:
    """n, sin(r) and cos(r) such that |x| = n * pi / 2 + r, with |r| <= pi / 4."""
    size = abs(x).to(float64)
    high, low = in_two_parts(_HALF_PI, 32)
    shifted = fma(size, 2 / math.pi, _ROUNDER)
    whole = shifted - _ROUNDER
    r = fma(whole, -low, fma(whole, -high, size)).to(float32)
    square, reach = r * r, (math.pi / 4) ** 2
    odd = fitted(lambda z: (math.sin(z**0.5) / z**0.5 - 1) / z, 0, reach, 4)
    even = fitted(lambda z: (math.cos(z**0.5) - 1) / z, 0, reach, 4)
    sine = fma(r * square, polynomial(square, odd), r)
    return shifted.view(int64).to(int32), sine, fma(square, polynomial(square, even), 1)


def _flipped(x: Value, bits: Value) -> Value:
    """`x`, negated where the top one of `bits` is set."""
    return (x.view(int32) ^ (bits & -(2**31))).view(float32)


def _unless_huge(name: str, x: Value, result: Value) -> Value:
    return except_where(abs(x) >= _LARGEST_REDUCED, result, lambda: c_library(name, x))


@within(float32=2)
def sin(x: Value) -> Value:
    n, sine, cosine = _quarter_turns(x)
    size = select((n & 1) == 0, sine, cosine)
    return _unless_huge("sin", x, _flipped(size, (n << 30) ^ x.view(int32)))


@within(float32=2)
def cos(x: Value) -> Value:
    n, sine, cosine = _quarter_turns(x)
    return _unless_huge("cos", x, _flipped(select((n & 1) == 0, cosine, sine), (n + 1) << 30))


@within(float32=4)
def tan(x: Value) -> Value:
    n, sine, cosine = _quarter_turns(x)
    even = (n & 1) == 0
    ratio = select(even, sine, cosine) / select(even, cosine, -sine)
    return _unless_huge("tan", x, _flipped(ratio, x.view(int32)))


def _small_arcsine(x: Value) -> tuple[Value, Value]:
    """Whether |x| <= 1/2; and asin(|x|) if so, or else acos(|x|) / 2."""
    size = abs(x)
    small = size <= 0.5
    square = select(small, size * size, (1 - size) * 0.5)
    sine = select(small, size, sqrt(square))
    series = fitted(lambda z: (math.asin(z**0.5) / z**0.5 - 1) / z, 0, 0.25, 6)
    return small, fma(sine * square, polynomial(square, series), sine)


@within(float32=3)
def asin(x: Value) -> Value:
    small, angle = _small_arcsine(x)
    return copysign(select(small, angle, fma(angle, -2, math.pi / 2)), x)


@within(float32=2)
def acos(x: Value) -> Value:
    small, angle = _small_arcsine(x)
    far = select(x < 0, fma(angle, -2, math.pi), angle * 2)
    return select(small, math.pi / 2 - copysign(angle, x), far)


@within(float32=2.5)
def atan(x: Value) -> Value:
    size = abs(x)
    slope = select(size > 1, 1 / size, size)
    square = slope * slope
    series = fitted(lambda z: (math.atan(z**0.5) / z**0.5 - 1) / z, 0, 1, 10)
    angle = fma(slope * square, polynomial(square, series), slope)
    return copysign(select(size > 1, math.pi / 2 - angle, angle), x)


def atan2(rise: Operand, run: Operand) -> Value:
    """Within 3 ulp in float32."""
    y, x = unify(rise, run)
    if x.type != float32:
        return c_library("atan2", y, x)
    level = select(x == 0, 0.0, 1.0)  # in place of 0 / 0 and inf / inf
    angle = atan(select(abs(y) == abs(x), level, abs(y / x)))
    return copysign(select(x.view(int32) < 0, math.pi - angle, angle), y)


def hypot(first: Operand, second: Operand) -> Value:
    """Within 1 ulp: the squares of float32 values are exact in float64."""
    a, b = unify(first, second)
    if a.type != float32:
        return c_library("hypot", a, b)
    x, y = a.to(float64), b.to(float64)
    infinite = (abs(a) == math.inf) | (abs(b) == math.inf)
    return select(infinite, math.inf, sqrt(fma(x, x, y * y)).to(float32))
