"""Products of int4 codes and float inputs, a register of codes at a time.

A register is a vector of words, and each lane sums the products of its own word. Inputs are
arranged beforehand to suit. Nibbles are read as unsigned, which is each code plus 8.

Where the CPU multiplies bytes, each input becomes three signed bytes, in a unit that the inputs of
one lane share. That is 24 bits of the largest of them, as float32 has, for about two thirds of the
instructions. Elsewhere a nibble is masked where it lies in its half word, and converted to a float;
its input is divided to make up for its place.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from functools import reduce
from typing import TypeAlias

from ...jit import maths
from ...jit.language import (
    Value,
    as_value,
    dot,
    dot_types,
    evens_first,
    float32,
    int32,
    pair_dots,
    vector_width,
)
from ...jit.values import int8, int16, uint8, uint32
from .formats import TINY

#: For each row of inputs, what gives its arranged vectors by number.
Inputs: TypeAlias = list[Callable[[int], Value]]
#: A row of weights, a row of inputs, and each lane's sum of their products.
Sums: TypeAlias = Iterator[tuple[int, int, Value]]

# Just under the most that three signed bytes hold. Sixteen products of it and 15 fit int32.
_LARGEST_DIGITS = 8e6


def _has_byte_dots() -> bool:
    return dot_types()[0].bits == 8


def _uses_digits() -> bool:
    return _has_byte_dots() or vector_width() > 4


def layout(group: int) -> tuple[int, int]:
    """How many registers of codes to take at a time, and how many vectors `arranged` then gives."""
    if not _uses_digits():
        return 1, 9
    registers = 1 if group % (16 * vector_width()) or vector_width() > 8 else 2
    return registers, 2 + 6 * registers


def arranged(vectors: list[Value]) -> list[Value]:
    """Inputs as each lane's sum, and then either eight floats, or a unit and planes of digits."""
    by_register = [vectors[n : n + 8] for n in range(0, len(vectors), 8)]
    vectors = [x for own in by_register for x in evens_first(evens_first(evens_first(own)))]
    total = reduce(operator.add, vectors)
    if not _uses_digits():
        return [total, *(x * 16.0 ** -(j % 4) for j, x in enumerate(vectors))]
    unit = maths.maximum(reduce(maths.maximum, map(abs, vectors)) / _LARGEST_DIGITS, TINY)
    digits = [(maths.round(x / unit).to(int32) + 0x808080) ^ 0x808080 for x in vectors]
    # The inputs that meet the low nibbles of a register, and those that meet the high ones.
    halves = [digits[n + odd : n + 8 : 2] for n in range(0, len(digits), 8) for odd in (0, 1)]
    planes = [
        reduce(operator.or_, ((d >> shift & 255) << 8 * n for n, d in enumerate(half)))
        for shift in (16, 8, 0)
        for half in halves
    ]
    return [total, unit, *(plane.view(float32) for plane in planes)]


def _add_plane(total: Value, halves: list[Value], digits: list[Value]) -> Value:
    if _has_byte_dots():
        for half, own in zip(halves, digits):
            total = dot(total, half.regrouped(dot_types()[0]), own)
        return total
    pairs = reduce(operator.add, map(pair_dots, (h.regrouped(uint8) for h in halves), digits))
    return dot(total, pairs, as_value(1, int16).spread(pairs.lanes))


def _sums_of_digits(words: list[list[Value]], inputs: Inputs) -> Sums:
    halves = [[(w >> shift) & 0x0F0F0F0F for w in row for shift in (0, 4)] for row in words]
    count = len(halves[0])
    for r, vector in enumerate(inputs):
        totals = [as_value(0, int32).spread(vector_width())] * len(words)
        for plane in range(3):  # all rows in step, since each is one long chain
            digits = [vector(2 + plane * count + n).regrouped(int8) for n in range(count)]
            totals = [_add_plane(total << 8, own, digits) for total, own in zip(totals, halves)]
        yield from ((c, r, total.to(float32) * vector(1)) for c, total in enumerate(totals))


def _sums_of_floats(words: list[list[Value]], inputs: Inputs) -> Sums:
    for c, (word,) in enumerate(words):
        totals = [as_value(-0.0, float32)] * len(inputs)
        for j in range(8):
            nibble = ((word >> j // 4 * 16) & 15 << j % 4 * 4).to(int32).to(float32)
            totals = [maths.fma(nibble, vector(1 + j), t) for vector, t in zip(inputs, totals)]
        yield from ((c, r, total) for r, total in enumerate(totals))


def sums(codes: list[list[Value]], inputs: Inputs) -> Sums:
    """The products of each row's registers of `codes`, plus 8, with each row of inputs."""
    words = [[register.regrouped(uint32) ^ 0x88888888 for register in row] for row in codes]
    return (_sums_of_digits if _uses_digits() else _sums_of_floats)(words, inputs)
