"""The compiled Fourier transform, which runs one signal in each lane of a vector.

A group of signals is loaded into a buffer whose slot 2k holds the real parts of their kth points,
and slot 2k + 1 the imaginary parts. Every butterfly is then plain vector arithmetic. The passes
work in place, and leave the frequencies in a shuffled order that the store undoes.
"""

from __future__ import annotations

import math
from collections.abc import Callable

from ..jit import maths
from ..jit.complex_values import pairs_of, parts_of
from ..jit.language import (
    Array,
    Lanes,
    Operand,
    Pointer,
    Value,
    as_value,
    int64,
    kernel,
    loop,
    parallel,
    transposed,
    vector_width,
    when,
)

RADICES = (4, 2, 3, 5, 7)
#: The most lanes of any target. A call needs this many signals, and this many floats in each.
WIDEST = 16

Point = tuple[Value, Value]


def _plus(a: Point, b: Point) -> Point:
    return a[0] + b[0], a[1] + b[1]


def _minus(a: Point, b: Point) -> Point:
    return a[0] - b[0], a[1] - b[1]


def _times(a: Point, b: Point) -> Point:
    return maths.fma(a[0], b[0], -(a[1] * b[1])), maths.fma(a[0], b[1], a[1] * b[0])


def _plus_turned(a: Point, b: Point, sign: Value) -> Point:
    """a + sign * i * b"""
    return maths.fma(b[1], -sign, a[0]), maths.fma(b[0], sign, a[1])


def _plus_scaled(a: Point | None, b: Point, factor: float) -> Point:
    if a is None:
        return b[0] * factor, b[1] * factor
    return maths.fma(b[0], factor, a[0]), maths.fma(b[1], factor, a[1])


def _butterfly(x: list[Point], sign: Value) -> list[Point]:
    """The transform of 2, 4 or an odd number of points."""
    radix = len(x)
    if radix == 2:
        return [_plus(*x), _minus(*x)]
    if radix == 4:
        (a, b), (c, d) = _butterfly(x[::2], sign), _butterfly(x[1::2], sign)
        return [_plus(a, c), _plus_turned(b, d, sign), _minus(a, c), _plus_turned(b, d, -sign)]
    half = range(1, radix // 2 + 1)
    sums, gaps = [_plus(x[j], x[-j]) for j in half], [_minus(x[j], x[-j]) for j in half]
    out = [x[0]] * radix
    for k in half:
        even, odd = x[0], None
        for j, total, gap in zip(half, sums, gaps):
            angle = math.tau * (j * k % radix) / radix
            even = _plus_scaled(even, total, math.cos(angle))
            odd = _plus_scaled(odd, gap, math.sin(angle))
        assert odd is not None
        out[0] = _plus(out[0], sums[k - 1])
        out[k], out[-k] = _plus_turned(even, odd, sign), _plus_turned(even, odd, -sign)
    return out


class _Group:
    """The buffer that holds as many signals as a register has lanes."""

    def __init__(self, memory: Pointer) -> None:
        self.memory, self.width = memory, vector_width() * 32 // memory.type.bits

    def vector_at(self, start: Operand) -> Lanes:
        return Lanes(as_value(start, int64), self.width)

    def slot(self, index: Operand) -> Lanes:
        return self.vector_at(index * self.width)

    def __getitem__(self, k: Operand) -> Point:
        return self.memory[self.slot(2 * k)], self.memory[self.slot(2 * k + 1)]

    def __setitem__(self, k: Operand, point: Point) -> None:
        self.memory[self.slot(2 * k)], self.memory[self.slot(2 * k + 1)] = point

    def from_row(self, row: Pointer, first: Value) -> Point:
        """A vector of complex numbers, from number `first` on."""
        return parts_of(*(row[self.vector_at(2 * first + n)] for n in (0, self.width)))

    def to_row(self, row: Pointer, first: Value, point: Point) -> None:
        for n, pairs in zip((0, self.width), pairs_of(*point)):
            row[self.vector_at(2 * first + n)] = pairs


def _load(group: _Group, x: Array, plane: Value, first: Value, along_rows: bool) -> None:
    if not along_rows:
        for k in loop(x.shape[1]):
            group[k] = group.from_row(x.row(plane, k), first)
        return
    for block in loop(0, x.shape[2], group.width):
        start = maths.minimum(block, x.shape[2] - group.width)  # the last block overlaps
        square = [x[plane, first + n, group.vector_at(start)] for n in range(group.width)]
        for n, vector in enumerate(transposed(square)):
            group.memory[group.slot(start + n)] = vector


def _store(
    group: _Group,
    result: Callable[[Value], Point],
    out: Array,
    plane: Value,
    first: Value,
    along_rows: bool,
) -> None:
    if not along_rows:
        for k in loop(out.shape[1]):
            group.to_row(out.row(plane, k), first, result(k))
        return
    for block in loop(0, out.shape[2], group.width):
        start = maths.minimum(block, out.shape[2] - group.width)
        square = [part for n in range(group.width // 2) for part in result((start >> 1) + n)]
        for n, vector in enumerate(transposed(square)):
            out[plane, first + n, group.vector_at(start)] = vector


def _run_passes(group: _Group, passes: Array, roots: Array, sign: Value) -> None:
    for number in loop(passes.shape[0]):
        wanted, start, stop, gap, turn = (passes[number, n] for n in range(5))
        for radix in RADICES:
            with when(wanted == radix):
                for block in loop(start, stop, gap * radix):
                    for j in loop(gap):
                        places = [block + j + gap * q for q in range(radix)]
                        first, *rest = _butterfly([group[place] for place in places], sign)
                        group[places[0]] = first
                        for q, point in enumerate(rest, 1):
                            k = j * turn * q
                            group[places[q]] = _times(point, (roots[k, 0], roots[k, 1]))


def _mix_mirrored(group: _Group, n: Value, place: Callable[[Value], Value], turns: Array) -> None:
    """Pass between the spectrum of 2n real points and that of the n complex ones that they form."""
    for k in loop(turns.shape[0]):
        low, high = place(k), place(n - k)
        a, (real, imag) = group[low], group[high]
        even = _plus(a, (real, -imag))
        odd = _times(_minus(a, (real, -imag)), (turns[k, 0], turns[k, 1]))
        group[high] = even[0] - odd[0], odd[1] - even[1]
        group[low] = _plus(even, odd)


@kernel
def fourier(
    kind: str,
    reads_rows: bool,
    writes_rows: bool,
    x: Array,
    out: Array,
    factors: Array | None,
    buffers: Array,
    passes: Array,
    places: Array,
    roots: Array,
    turns: Array,
    sign: Value,
    scale: Value,
) -> None:
    """Transform the rows or columns of each plane of `x`. See kernels/fourier.py for the plan.

    `kind` is "c2c", "r2c" or "c2r". Complex numbers are pairs along the last dimension. `factors`
    multiplies each plane of a result that is written as columns.
    """
    n, tasks = roots.shape[0], buffers.shape[0]
    signals = x.shape[1] if reads_rows else x.shape[2] >> 1
    for task in parallel(tasks, work=x.shape[0] * signals * n):
        group = _Group(buffers.row(task))
        in_plane = (signals + group.width - 1) // group.width
        groups = x.shape[0] * in_plane
        for number in loop(groups * task // tasks, groups * (task + 1) // tasks):
            # The last group overlaps its neighbour, and writes the same values there.
            first = maths.minimum(number % in_plane * group.width, signals - group.width)
            _load(group, x, number // in_plane, first, reads_rows)
            if kind == "c2r":
                for end in (0, n):
                    group.memory[group.slot(2 * end + 1)] = 0.0
                _mix_mirrored(group, n, lambda k: k, turns)
            _run_passes(group, passes, roots, sign.to(x.type))
            if kind == "r2c":
                group[n] = group[0]
                _mix_mirrored(group, n, places.__getitem__, turns)

            def result(k: Value, group: _Group = group, first: Value = first) -> Point:
                real, imag = group[places[k]]
                if factors is not None:
                    real, imag = _times((real, imag), group.from_row(factors.row(k), first))
                return real * scale, imag * scale

            _store(group, result, out, number // in_plane, first, writes_rows)
