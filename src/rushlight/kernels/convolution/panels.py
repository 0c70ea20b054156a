"""Moving values between arrays of any layout and panels, whose channels are neighbours.

Everything here is traced into kernels. Places and strides are in bytes.
"""

# ruff: noqa: B023 (the body of a kernel's loop runs once)
from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ...jit.builder import active
from ...jit.language import (
    ArrayHeader,
    Lanes,
    List,
    Pointer,
    Type,
    Value,
    Variable,
    as_value,
    first_lanes,
    fold,
    int64,
    lanes,
    loop,
    repeat_while,
    scratch,
    transposed,
    when,
)
from ...jit.routines import routine
from ...jit.values import intrinsic, lane_numbers, select
from ..products.tiles import register_lanes
from .problems import Axis

Place = Callable[[Any], Value]

#: Entries of a table that are written together, and scattered positions that are moved together.
RUN = 4
#: Entries past the end of a table that may be written or read.
_SLACK = 16
#: Positions of a box that are moved at a time.
_STRETCH = 256


def least(a: Any, b: Any) -> Value:
    return intrinsic("smin", a, b)


def most(a: Any, b: Any) -> Value:
    return intrinsic("smax", a, b)


def addresses(arrays: List, count: int) -> list[Value]:
    return [ArrayHeader(arrays[n]).data for n in range(count)]


def elements(arrays: List, index: int, type: Type) -> Pointer:
    """A one-dimensional array of the list."""
    header = ArrayHeader(arrays[index])
    return Pointer(header.data, type, "any", header.strides[0])


def digits(number: Value, sizes: Sequence[Any]) -> list[Value]:
    """The index at which `number` falls, given the size of each axis but the outermost."""
    found = []
    for size in reversed(sizes):
        found.append(number % size)
        number = number // size
    return [number, *reversed(found)]


def dot(indices: Sequence[Any], strides: Sequence[Any]) -> Any:
    return sum(index * stride for index, stride in zip(indices, strides, strict=True))


def zero(address: Value, type: Type, count: Any) -> None:
    for index in lanes(count):
        Pointer(address, type)[index] = 0


class Alarm:
    """Tells a kernel's caller that some thread saw a value that is not finite."""

    def __init__(self) -> None:
        self._flag = scratch(int64, 1)
        self._flag[0] = 0

    @staticmethod
    def note(seen: Variable, vector: Value) -> Value:
        """`vector`, after adding it to a total that is to be checked."""
        seen.set(seen.get() + vector)
        return vector

    def check(self, vector: Value) -> None:
        with when(fold(vector * 0) != 0):
            self._flag.atomic("xchg", 0, 1)

    def result(self) -> Value:
        return self._flag[0]


class Walk:
    """Tables of where a stretch of a walk over some axes falls in each of two arrays."""

    def __init__(self, capacity: int) -> None:
        self.first, self.second = (scratch(int64, capacity + _SLACK) for _ in range(2))

    def fill(self, axes: Sequence[Axis], start: Any, count: Any) -> None:
        """Entries a few past `count` repeat the first, so a ragged tile reads nothing new."""
        sizes, *strides = zip(*axes)
        index = [Variable(digit) for digit in digits(as_value(start, int64), sizes[1:])]
        done = Variable(0, int64)
        with repeat_while(lambda: done.get() < count):
            at, here = done.get(), [digit.get() for digit in index]
            run = least(sizes[-1] - here[-1], count - at)
            origins = [dot(here, steps) for steps in strides]
            for n in loop(0, run, RUN):
                for table, origin, steps in zip((self.first, self.second), origins, strides):
                    ramp = lane_numbers(RUN, int64) * steps[-1]
                    table[Lanes(at + n, RUN)] = ramp + (origin + n * steps[-1])
            done.set(at + run)
            index[-1].set(0)
            carry: Any = 1
            for digit, value, size in list(zip(index, here, sizes))[-2::-1]:
                wraps = value + carry == size
                digit.set(select(wraps, 0, value + carry))
                carry = wraps.to(int64)
        self.first[Lanes(count, _SLACK // 2)] = self.first[0]


def _transpose(type: Type, source: Place, target: Place, height: Value, width: Value) -> None:
    """Turn `height` rows of `width` elements about. Neither is more than a register holds."""
    size, start = register_lanes(type), as_value(0, int64)
    whole = Lanes(start, size)
    full = (height == size) & (width == size)
    with when(full):
        for n, column in enumerate(
            transposed([Pointer(source(n), type)[whole] for n in range(size)])
        ):
            Pointer(target(n), type)[whole] = column
    with when(~full):
        across, down = first_lanes(start, width, size), first_lanes(start, height, size)
        columns = transposed(
            [Pointer(source(least(n, height - 1)), type)[across] for n in range(size)]
        )

        def store(index: Lanes) -> None:
            # Spare columns land on the last, which is written after them.
            for n in reversed(range(size)):
                Pointer(target(least(n, width - 1)), type)[index] = columns[n]

        if active().target.width == 16:
            store(down)
        else:  # masked stores may be slow
            with when(height == size):
                store(whole)
            with when(height < size):
                store(down)


def evenly(capacity: int, count: Any, pitch: int) -> Pointer:
    """A table of `count` offsets that are `pitch` apart."""
    table = scratch(int64, capacity + _SLACK)
    for n in loop(0, count, RUN):
        table[Lanes(n, RUN)] = lane_numbers(RUN, int64) * pitch + n * pitch
    return table


def move(
    panel: Pointer, offsets: Pointer, origin: Value, table: Pointer, count: Any, channels: Any,
    stride: Value, inward: bool,
) -> None:  # fmt: skip
    """Copy the channels of `count` positions into a panel, or out of it.

    Position j is `offsets[j]` into the panel, and at `origin + table[j]`, where its channels are
    `stride` apart.
    """
    places = panel.address, offsets.address, origin, table.address
    _move[panel.type, inward](*places, count, channels, stride)


@routine
def _move(
    fixed: tuple[Type, bool], panel: Value, offsets_at: Value, origin: Value, table_at: Value,
    count: Value, channels: Value, stride: Value,
) -> None:  # fmt: skip
    (type, inward), offsets, table = fixed, Pointer(offsets_at, int64), Pointer(table_at, int64)
    size, width = type.bits // 8, register_lanes(type)

    def copy(row: Pointer, spread: Pointer, index: Any) -> None:
        target, source = (row, spread) if inward else (spread, row)
        target[index] = source[index]

    def move_run(j: Value, c: Value, live: Value) -> Value:
        """Move some channels of the positions from j that are neighbours, and count those."""
        first, numbers = table[j], lane_numbers(width)
        follows = table[Lanes(j, width)] == lane_numbers(width, int64) * size + first
        run = least(fold(select(follows, width, numbers), least).to(int64), count - j)
        corner = origin + first + c * stride
        rows, planes = (
            (lambda n: panel + offsets[j + n] + c * size),
            (lambda n: corner + n * stride),
        )
        square = run * live > 2 * width
        with when(square):
            _transpose(type, *((planes, rows, live, run) if inward else (rows, planes, run, live)))
        with when(~square):
            some = [least(n, count - j - 1) for n in range(RUN)]
            pairs = [(Pointer(rows(n), type), origin + table[j + n] + c * stride) for n in some]
            for index in loop(live):
                for row, place in pairs:
                    copy(row, Pointer(place, type, "any", stride), index)
        return select(square, run, RUN)

    with when(stride == size):
        for j in loop(count):
            row, spread = Pointer(panel + offsets[j], type), Pointer(origin + table[j], type)
            for index in lanes(channels):
                copy(row, spread, index)
    with when(stride != size):
        for c in loop(0, channels, width):
            live, done = least(channels - c, width), Variable(0, int64)
            with repeat_while(lambda: done.get() < count):
                done.set(done.get() + move_run(done.get(), c, live))


def _box_rows(sizes: Sequence[Value], strides: Sequence[Any]) -> Iterator[Value]:
    for d in loop(sizes[0]):
        for h in loop(sizes[1]):
            yield d * strides[0] + h * strides[1]


def fill_box(
    type: Type,
    canvas: Value,
    source: Value,
    axes: Sequence[Axis],
    corner: Sequence[Value],
    extent: Sequence[Value],
    channels: Value,
    stride: Value,
) -> None:
    """Copy a box of a volume to `canvas`, with zeros where it overhangs and in spare channels.

    `axes` has the volume's sizes, the canvas's strides and its own.
    """
    sizes, pitches, strides = zip(*axes)
    for row in _box_rows(extent, pitches):
        zero(canvas + row, type, extent[-1] * pitches[-1] // (type.bits // 8))
    firsts = [most(start, 0) for start in corner]
    counts = [
        most(least(a + n, size) - b, 0) for a, n, size, b in zip(corner, extent, sizes, firsts)
    ]
    target = canvas + dot([first - start for first, start in zip(firsts, corner)], pitches)
    origin, total, walk = source + dot(firsts, strides), math.prod(counts), Walk(_STRETCH)
    for start in loop(0, total, _STRETCH):
        count = least(total - start, _STRETCH)
        walk.fill(list(zip(counts, pitches, strides)), start, count)
        move(Pointer(target, type), walk.first, origin, walk.second, count, channels, stride, True)
