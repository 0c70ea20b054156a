"""Moving values between arrays of any layout and panels, whose channels are neighbours.

Everything here is traced into kernels. Places and strides are in bytes.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ...jit.language import (
    ArrayHeader,
    Lanes,
    List,
    Pointer,
    Type,
    Value,
    Variable,
    as_value,
    fold,
    int64,
    lanes,
    loop,
    repeat_while,
    scratch,
    shuffle,
    when,
)
from ...jit.values import intrinsic, lane_numbers, select
from ..products.tiles import register_lanes
from .problems import Axis

Place = Callable[[Value], Value]

#: Positions that are transposed together. Short runs are common, and longer ones gain little.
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

    def check(self, vector: Value) -> None:
        with when(fold(vector * 0) != 0):
            self._flag.atomic("xchg", 0, 1)

    def result(self) -> Value:
        return self._flag[0]


class Walk:
    """Tables of where a stretch of a walk over some axes falls in each of two arrays."""

    def __init__(self, capacity: int) -> None:
        self.first, self.second = (scratch(int64, capacity + _SLACK) for _ in range(2))

    def fill(self, axes: Sequence[Axis], start: Any, count: Value) -> None:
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


def _turned(vectors: list[Value]) -> list[Value]:
    """Transpose each square of `RUN` lanes."""
    width = vectors[0].lanes

    def mixed(a: Value, b: Value, *picks: int) -> Value:
        order = [s + n % RUN + n // RUN * width for s in range(0, width, RUN) for n in picks]
        return shuffle(a, b, order)

    low = [mixed(*vectors[n : n + 2], 0, 4, 1, 5) for n in (0, 2)]
    high = [mixed(*vectors[n : n + 2], 2, 6, 3, 7) for n in (0, 2)]
    return [mixed(*half, *picks) for half in (low, high) for picks in ((0, 1, 4, 5), (2, 3, 6, 7))]


def _transpose(rows: list[Pointer], planes: list[Pointer], inward: bool) -> None:
    start = as_value(0, int64)
    run, across = Lanes(start, RUN), Lanes(start, len(planes))
    if inward:
        runs = [plane[run] for plane in planes]
        if len(runs) > RUN:
            runs = [shuffle(a, b, range(2 * RUN)) for a, b in zip(runs, runs[RUN:])]
        for row, vector in zip(rows, _turned(runs)):
            row[across] = vector
    else:
        for n, vector in enumerate(_turned([row[across] for row in rows])):
            for first in range(0, len(planes), RUN):
                planes[first + n][run] = vector.pick(*range(first, first + RUN))


def move(
    type: Type, panel: Place, array: Place, count: Any, channels: Any, stride: Value, inward: bool
) -> None:
    """Copy the channels of `count` positions into a panel, or out of it.

    Position j is at `panel(j)` and at `array(j)`, where its channels are `stride` apart.
    """
    size, width = type.bits // 8, 2 * RUN if register_lanes(type) > RUN else RUN

    def copy(row: Pointer, spread: Pointer, index: Any) -> None:
        target, source = (row, spread) if inward else (spread, row)
        target[index] = source[index]

    with when(stride == size):
        for j in loop(count):
            row, spread = Pointer(panel(j), type), Pointer(array(j), type)
            for index in lanes(channels):
                copy(row, spread, index)
    with when(stride != size):
        for c in loop(0, channels, width):
            whole, done = c + width <= channels, Variable(0, int64)
            with repeat_while(lambda: done.get() < count):  # noqa: B023
                j = done.get()
                place = array(j)
                runs = whole & (j + RUN <= count)
                for n in range(1, RUN):
                    runs = runs & (array(j + n) == place + n * size)
                spread = Pointer(place, type, "any", stride).at(c)
                with when(runs):
                    rows = [Pointer(panel(j + n), type).at(c) for n in range(RUN)]
                    planes = [Pointer(spread.at(n).address, type) for n in range(width)]
                    _transpose(rows, planes, inward)
                    done.set(j + RUN)
                with when(~runs):
                    row = Pointer(panel(j), type).at(c)
                    with when(whole):
                        for n in range(width):
                            copy(row, spread, n)
                    with when(~whole):
                        for index in loop(channels - c):  # type: ignore[assignment]
                            copy(row, spread, index)
                    done.set(j + 1)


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
        panel, array = (lambda j: target + walk.first[j]), (lambda j: origin + walk.second[j])
        move(type, panel, array, count, channels, stride, True)
