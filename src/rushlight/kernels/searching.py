"""Binary search. NaN counts as the largest value, and goes after every other."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from ..jit import maths
from ..jit.language import (
    Array,
    Lanes,
    Pointer,
    Value,
    Variable,
    first_lanes,
    int32,
    int64,
    kernel,
    loop,
    parallel,
    vector_width,
)
from . import casts
from .pointwise import MEDIUM

_PIECE = 1024  # values in one task
_TOGETHER = 4  # vectors side by side, since each probe must wait for the last in its search


def _precedes(element: Any, value: Any, right: bool) -> Any:
    return (element <= value if right else element < value) | (value != value)


def _narrowed(sequence: Any, value: Any, low: Any, high: Any, last: Any, right: bool) -> Any:
    """One step of bisection, which leaves a finished search as it is. `sequence` reads."""
    middle = low + ((high - low) >> 1)
    passed = _precedes(sequence(maths.minimum(middle, last)), value, right) & (low < high)
    return maths.where(passed, middle + 1, low), maths.where(passed, high, middle)


class _Anywhere(Lanes):
    """Lanes whose `start` is a vector of their positions."""

    @property
    def positions(self) -> Value:
        return self.start


@kernel
def search_rows(out: Array, sequences: Array, values: Array, steps: Value, right: bool) -> None:
    """out[r, c] = how many of sequences[r], which is not empty, precede values[r, c]"""
    (rows, count), length, width = values.shape, sequences.shape[1].to(int32), vector_width()
    pieces = (count + _PIECE - 1) // _PIECE
    for task in parallel(rows * pieces, rows * count * steps):
        r, start = task // pieces, task % pieces * _PIECE
        row = Pointer(sequences.row(r).address, sequences.element, "any", sequences.element.size)

        def read(positions: Value, row: Pointer = row) -> Value:
            return row[_Anywhere(positions.to(int64), width)]

        for left in loop(start, maths.minimum(start + _PIECE, count), _TOGETHER * width):
            strip = [
                first_lanes(left + k * width, count - left - k * width) for k in range(_TOGETHER)
            ]
            searches = [
                (values[r, c], Variable(0, int32, width), Variable(length, lanes=width))
                for c in strip
            ]
            for _ in loop(steps):
                for value, low, high in searches:
                    bounds = _narrowed(read, value, low.get(), high.get(), length - 1, right)
                    low.set(bounds[0])
                    high.set(bounds[1])
            for c, (_, low, _) in zip(strip, searches):
                out[r, c] = low.get()


def search(out: np.ndarray, sequences: np.ndarray, values: np.ndarray, right: bool) -> None:
    """Where each row of `values` would go in that row of `sequences`."""
    length = sequences.shape[1]
    if not length:
        out[...] = 0
    elif out.size >= MEDIUM and length < 2**31 and casts.compiled(values.dtype):
        search_rows(out, np.ascontiguousarray(sequences), values, length.bit_length(), right)
    elif len(sequences) == 1:
        values = casts.widened(values)
        found = casts.widened(sequences[0]).searchsorted(values, "right" if right else "left")
        out[...] = np.where(values == values, found, length)
    else:
        read = partial(np.take_along_axis, casts.widened(sequences), axis=1)
        low, high = np.zeros(out.shape, np.int64), np.full(out.shape, length)
        for _ in range(length.bit_length()):
            low, high = _narrowed(read, casts.widened(values), low, high, length - 1, right)
        out[...] = low
