"""Exponentials, logarithms and their kin on vectors. See Note [Polynomial forms]."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import NamedTuple

from .builder import active
from .values import Type, Value, float32, float64, int32, int64, select
from .vector_maths import (
    at_least,
    at_most,
    c_library,
    copysign,
    except_where,
    fitted,
    fma,
    fraction_bits,
    in_two_parts,
    polynomial,
    rint,
    sqrt,
    within,
)

_LN2 = Fraction("0.69314718055994530941723212145817657")
_LOG10_2 = Fraction("0.30102999566398119521373889472449303")
#: The Bernoulli numbers of even index, from the second.
BERNOULLI = (1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6, -3617 / 510)


class _Format(NamedTuple):
    integer: Type
    bias: int
    overflow: float  # exp of this is infinite
    underflow: float  # exp of this is zero
    short_bits: int  # a constant of this many bits has exact products with exponents
    exp_terms: int
    log_terms: int


_FORMATS = {
    float32: _Format(int32, 127, 89.0, -104.0, 12, 6, 4),
    float64: _Format(int64, 1023, 710.0, -746.0, 32, 12, 10),
}


def _split_exp(x: Value, low: Value | None = None) -> tuple[Value, Value]:
    """n and e such that exp(x + low) = 2**n * (1 + e), for x not far beyond exp's range."""
    format, places = _FORMATS[x.type], fraction_bits(x.type)
    ln2_high, ln2_low = in_two_parts(_LN2, format.short_bits)
    rounder = 1.5 * 2**places  # adding it leaves a small number rounded, in the low bits
    rounder_bits = (format.bias + places << places) + (1 << places - 1)
    shifted = fma(x if low is None else x + low, float(1 / _LN2), rounder)
    whole = shifted - rounder
    rest = fma(whole, -ln2_high, x)
    rest = fma(whole, -ln2_low, rest) if low is None else rest + fma(whole, -ln2_low, low)
    series = polynomial(rest, [1 / math.factorial(k + 2) for k in range(format.exp_terms)])
    return shifted.view(format.integer) - rounder_bits, fma(rest * rest, series, rest)


def _power_of_two(n: Value, type: Type) -> Value:
    return ((n + _FORMATS[type].bias) << fraction_bits(type)).view(type)


def _scaled(x: Value, n: Value) -> Value:
    """x * 2**n, rounded once."""
    if x.type == float32 and x.lanes == 16 and active().target.may_use("avx512f"):
        every_lane, usual_rounding = ("i16", "-1"), ("i32", "4")
        operands = x.argument, n.to(float32).argument, x.argument, every_lane, usual_rounding
        return Value(
            active().call("llvm.x86.avx512.mask.scalef.ps.512", x.llvm, *operands), x.type, 16
        )
    # Two factors, so that neither leaves the normal range before the result does.
    return x * _power_of_two(n >> 1, x.type) * _power_of_two(n - (n >> 1), x.type)


@within(float32=1.5, float64=1.5)
def exp(x: Value) -> Value:
    format = _FORMATS[x.type]
    n, excess = _split_exp(at_most(at_least(x, format.underflow), format.overflow))
    return _scaled(excess + 1, n)


def decay(x: Value, subnormal: bool = False) -> Value:
    """exp(x) for x up to about zero, within 2 ulp, in two thirds of the steps of `exp`.

    Results near the smallest normal number and below it are zero, unless `subnormal` is set.
    """
    format, places = _FORMATS[x.type], fraction_bits(x.type)
    lift = 2 * places if subnormal else 0
    # At the floor the exponent's field is zero, and so is the scale.
    x = at_least(x, -(format.bias + lift) * float(_LN2))
    rounder = 1.5 * 2**places + format.bias + lift  # leaves that field in the low bits
    shifted = fma(x, float(1 / _LN2), rounder)
    whole, (ln2_high, ln2_low) = shifted - rounder, in_two_parts(_LN2, format.short_bits)
    rest = fma(whole, -ln2_low, fma(whole, -ln2_high, x))
    if x.type == float32:
        series = [1.0, *fitted(lambda r: math.expm1(r) / r, -0.35, 0.35, 6)]
    else:
        series = [1 / math.factorial(k) for k in range(format.exp_terms + 2)]
    result = polynomial(rest, series) * (shifted.view(format.integer) << places).view(x.type)
    return result * 2.0**-lift if subnormal else result


@within(float32=1.5, float64=1.5)
def exp2(x: Value) -> Value:
    reach = _FORMATS[x.type].bias + fraction_bits(x.type) + 3.0  # beyond it, zero or infinite
    x = at_most(at_least(x, -reach), reach)
    whole = rint(x)
    n, excess = _split_exp((x - whole) * float(_LN2))
    return _scaled(excess + 1, n + whole.to(int32).to(n.type))


@within(float32=2.5, float64=2.5)
def expm1(x: Value) -> Value:
    n, excess = _split_exp(at_most(at_least(x, -40.0), _FORMATS[x.type].overflow))
    half = _power_of_two(n - 1, x.type)  # 2**n itself may overflow
    return copysign(select(n == 0, excess, fma(half, excess, half - 0.5) * 2), x)


@within(float32=3, float64=3)
def tanh(x: Value) -> Value:
    n, excess = _split_exp(at_most(abs(x), 20.0) * 2)
    scale = _power_of_two(n, x.type)
    grown = fma(scale, excess, scale - 1)  # exp(2|x|) - 1, without cancellation
    return copysign(grown / (grown + 2), x)


def _half_exp(size: Value) -> Value:
    n, excess = _split_exp(at_most(size, _FORMATS[size.type].overflow + 1))
    return _scaled(excess + 1, n - 1)


@within(float32=2, float64=2)
def sinh(x: Value) -> Value:
    size, square = abs(x), x * x
    terms = 4 if x.type == float32 else 8
    series = polynomial(square, [1 / math.factorial(2 * k + 3) for k in range(terms)])
    half = _half_exp(size)
    return copysign(select(size < 1, fma(size * square, series, size), half - 0.25 / half), x)


@within(float32=2, float64=2)
def cosh(x: Value) -> Value:
    half = _half_exp(abs(x))
    return half + 0.25 / half


def _split_log(x: Value) -> tuple[Value, Value]:
    """n and log(m) such that x = 2**n * m, with m between sqrt(1/2) and sqrt(2)."""
    format, places = _FORMATS[x.type], fraction_bits(x.type)
    tiny = x < 2.0 ** (1 - format.bias)
    bits = select(tiny, x * 2.0**places, x).view(format.integer)
    root_half_bits = (format.bias - 1 << places) + int((math.sqrt(2) - 1) * 2**places)
    exponent = (bits - root_half_bits) >> places
    excess = (bits - (exponent << places)).view(x.type) - 1
    n = exponent.to(int32).to(x.type)
    # log(1 + e) = 2 atanh(s) for s = e / (2 + e), and 2s = e - se.
    s = excess / (excess + 2)
    series = s * s * polynomial(s * s, [2 / (2 * k + 3) for k in range(format.log_terms)])
    return select(tiny, n - places, n), fma(s, series - excess, excess)


def _plus_multiple(rest: Value, n: Value, constant: Fraction) -> Value:
    high, low = in_two_parts(constant, _FORMATS[n.type].short_bits)
    return fma(n, high, fma(n, low, rest))


def _log_or_edge(x: Value, result: Value) -> Value:
    edge = select(x == 0, -math.inf, select(x < 0, math.nan, x))
    return select((x > 0) & (x < math.inf), result, edge)


@within(float32=2, float64=2)
def log(x: Value) -> Value:
    n, rest = _split_log(x)
    return _log_or_edge(x, _plus_multiple(rest, n, _LN2))


@within(float32=2.5, float64=2.5)
def log2(x: Value) -> Value:
    n, rest = _split_log(x)
    return _log_or_edge(x, fma(rest, float(1 / _LN2), n))


@within(float32=3, float64=3)
def log10(x: Value) -> Value:
    n, rest = _split_log(x)
    return _log_or_edge(x, _plus_multiple(rest * float(_LOG10_2 / _LN2), n, _LOG10_2))


@within(float32=2.5, float64=2.5)
def log1p(x: Value) -> Value:
    total = x + 1
    n, rest = _split_log(total)
    lost = (x - (total - 1)) / total  # what rounding the sum took from its logarithm
    return copysign(_log_or_edge(total, _plus_multiple(rest + lost, n, _LN2)), x)


def _log1p_or_doubled(size: Value, excess: Value) -> Value:
    """log(1 + excess), or its limit log(2 * size) where the squares in `excess` may overflow."""
    huge = size > 2.0**60
    return log1p(select(huge, size, excess)) + select(huge, float(_LN2), 0.0)


@within(float32=3, float64=3)
def asinh(x: Value) -> Value:
    size, square = abs(x), x * x
    return copysign(_log1p_or_doubled(size, size + square / (1 + sqrt(1 + square))), x)


@within(float32=3.5, float64=3.5)
def acosh(x: Value) -> Value:
    above = x - 1
    return select(x < 1, math.nan, _log1p_or_doubled(x, above + sqrt(above * (x + 1))))


@within(float32=3.5, float64=3.5)
def atanh(x: Value) -> Value:
    size = abs(x)
    return copysign(0.5 * log1p(2 * size / (1 - size)), x)


@within(float32=6)
def lgamma(x: Value) -> Value:
    """Stirling's series at x + 8, in float64, so that the zeros at 1 and 2 survive cancellation."""
    wide = x.to(float64)
    pair = wide * (wide + 7)
    rising = pair * (pair + 6) * (pair + 10) * (pair + 12)  # x (x + 1) ... (x + 7)
    z = wide + 8
    inverse = 1 / z
    weights = [b / (2 * k * (2 * k - 1)) for k, b in enumerate(BERNOULLI, 1)]
    series = fma(inverse, polynomial(inverse * inverse, weights), math.log(math.tau) / 2)
    result = (fma(z - 0.5, log(z), series - z) - log(rising)).to(float32)
    result = select((x == 1) | (x == 2), 0, result)
    unusual = (x < 0) | (x > 2.0**100)  # Windows' float32 form is far off near its zeros
    return except_where(unusual, result, lambda: c_library("lgamma", wide).to(float32))


@within(float32=2)
def erf(x: Value) -> Value:
    size = at_most(abs(x), 4.0)  # erf(4) rounds to 1
    near = fitted(lambda z: math.erf(z**0.5) / z**0.5 - 1, 0, 1, 7)
    far = fitted(lambda u: math.log(math.erfc(u + 1)), 0, 3, 9)
    n, excess = _split_exp(polynomial(size - 1, far))
    scale = _power_of_two(n, x.type)
    small = fma(size, polynomial(size * size, near), size)
    return copysign(select(size < 1, small, 1 - fma(scale, excess, scale)), x)


def _tail_ratio(t: float) -> float:
    size = 4 / t - 4
    return math.erfc(size * math.sqrt(0.5)) * math.exp(size * size / 2) / (2 * t)


def normal(x: Value) -> tuple[Value, Value]:
    """The normal distribution function of float32 `x`, and exp(-x²/2), in half the steps of `erfc`.

    Each is within 7 + x² ulp, and zero where it would be near the smallest normal number or below.
    """
    # The power of two reaches -127 at the limit, where its exponent's field is zero.
    size, rounder = at_most(abs(x), 13.27), 1.5 * 2**23 + 127
    rate = size * float(-1 / (2 * _LN2))
    shifted = fma(rate, size, rounder)
    rest = fma(rate, size, rounder - shifted)
    series = [1.0, *fitted(lambda r: math.expm1(r * math.log(2)) / r, -0.5, 0.5, 6)]
    bell = polynomial(rest, series) * (shifted.view(int32) << 23).view(float32)
    t = 4 / (size + 4)
    tail = polynomial(t, fitted(_tail_ratio, 0.23, 1, 9)) * t * bell
    return select(x > 0, 1 - tail, tail), bell


def _erfc_factor(t: float) -> float:
    size = 2 * t / (1 - t)
    return math.erfc(size) * math.exp(size * size) * (size + 2)


@within(float32=6)
def erfc(x: Value) -> Value:
    size = at_most(abs(x), 10.1)  # erfc(10.1) rounds to 0
    # exp would magnify a rounded square's error a hundredfold, so square 12 bits exactly.
    high = (size.view(int32) & -4096).view(float32)
    n, excess = _split_exp(-high * high, (high - size) * (high + size))
    t = size / (size + 2)
    around_half = fitted(lambda u: _erfc_factor(u + 0.5), -0.5, 0.335, 11)
    factor = polynomial(t - 0.5, around_half) / (size + 2)
    tail = _scaled(fma(factor, excess, factor), n)
    return select(x < 0, 2 - tail, select(x == 0, 1, tail))
