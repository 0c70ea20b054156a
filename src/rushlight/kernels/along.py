"""Compiled gathers and scatters along one axis, at positions that have been checked.

The kernels see three axes. The indexed one is the middle one, or else the `last`, which keeps the
innermost loop long. Negative positions count from the end. An index that repeats along the last
axis moves whole vectors.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..jit import maths
from ..jit.language import Array, Value, int64, kernel, lanes, loop, parallel
from . import casts
from .folds import FORMULAS
from .transposing import WORDS

_PIECE = 2048  # elements that one task gathers
_STRIP = 256  # columns that one task scatters


def _from_front(position: Value, size: Value) -> Value:
    position = position.to(int64)
    return position + (size & (position >> 63))


@kernel
def gather_along(out: Array, x: Array, index: Array, last: bool) -> None:
    """out[b, n, c] = x[b, index[b, n, c], c]"""
    outer, count, width = out.shape
    size, height = x.shape[2 if last else 1], (_PIECE + width - 1) // width
    bands, pieces = (count + height - 1) // height, (width + _PIECE - 1) // _PIECE
    for task in parallel(outer * bands * pieces, outer * count * width):
        b, top, left = task // (bands * pieces), task // pieces % bands * height, task % pieces
        columns = left * _PIECE, maths.minimum((left + 1) * _PIECE, width)
        for n in loop(top, maths.minimum(top + height, count)):
            target, places = out.row(b, n), index.row(b, n)
            if index.spacing == "zero" and not last:
                source = x.row(b, _from_front(places[0], size))
                for part in lanes(*columns):
                    target[part] = source[part]
            else:
                for c in loop(*columns):
                    place = _from_front(places[c], size)
                    target[c] = x[b, n, place] if last else x[b, place, c]


@kernel
def scatter_along(
    combine: Callable[..., Any] | None, out: Array, index: Array, source: Array, last: bool
) -> None:
    """out[b, index[b, n, c], c] = combine(itself, source[b, n, c]), in order, as places repeat"""
    outer, count, width = index.shape
    size = out.shape[2 if last else 1]
    strips = 1 if last else (width + _STRIP - 1) // _STRIP

    def write(place: Any, value: Value) -> None:
        out[place] = value if combine is None else combine(out[place], value)

    for task in parallel(outer * strips, outer * count * width):
        b, left = task // strips, task % strips * _STRIP
        columns = left, width if last else maths.minimum(left + _STRIP, width)
        for n in loop(count):
            values, places = source.row(b, n), index.row(b, n)
            if index.spacing == "zero" and out.spacing != "zero" and not last:
                row = _from_front(places[0], size)
                for part in lanes(*columns):
                    write((b, row, part), values[part])
            else:
                for c in loop(*columns):
                    place = _from_front(places[c], size)
                    write((b, n, place) if last else (b, place, c), values[c])


def three_axes(x: np.ndarray, start: int, stop: int, copy: bool | None = None) -> Any:
    """`x` with the axes before, within and after a range merged. None if that needs a `copy`."""
    parts = x.shape[:start], x.shape[start:stop], x.shape[stop:]
    try:
        return x.reshape(tuple(map(math.prod, parts)), copy=copy)
    except ValueError:
        return None


def _oriented(*arrays: np.ndarray) -> list[Any]:
    """The arrays as the kernels take them, and then `last`."""
    if arrays[0].shape[2] > 1:
        return [*arrays, False]
    return [*(array.swapaxes(1, 2) for array in arrays), True]


def gather(out: np.ndarray, x: np.ndarray, index: np.ndarray) -> bool:
    """Gather along the middle one of three axes, unless the dtype has no kernel."""
    word = WORDS.get(x.itemsize)
    if word is None or not casts.compiled(word):
        return False
    gather_along(*_oriented(out.view(word), x.view(word), index))
    return True


def scatter(ufunc: np.ufunc | None, out: np.ndarray, index: np.ndarray, source: np.ndarray) -> bool:
    """Scatter along the middle one of three axes, unless the dtype has no kernel."""
    if ufunc is None and out.itemsize in WORDS:
        out, source = out.view(WORDS[out.itemsize]), source.view(WORDS[out.itemsize])
    if out.dtype.kind == "b" or not casts.compiled(out.dtype):
        return False
    scatter_along(ufunc and FORMULAS[ufunc], *_oriented(out, index, source))
    return True
