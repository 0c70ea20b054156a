"""Copies between arrays whose neighbours in memory lie along different axes or directions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..jit import maths
from ..jit.language import (
    Array,
    Lanes,
    kernel,
    loop,
    parallel,
    transposed,
    vector_width,
)
from . import buffers, casts, folds, pointwise

_BLOCK = 64  # rows and columns in one task
_NARROWEST = 16  # the side of the largest tile
WORDS = {size: np.dtype(f"i{size}") for size in (1, 2, 4, 8)}


@kernel
def transpose(out: Array, x: Array) -> None:
    """out[a, b, r, c] = x[a, b, c, r], a square of vectors at a time"""
    outer, inner, rows, columns = out.shape
    step = min(vector_width(), 64 // x.element.size, _NARROWEST)
    down, across = (rows + _BLOCK - 1) // _BLOCK, (columns + _BLOCK - 1) // _BLOCK
    for task in parallel(outer * inner * down * across, outer * inner * rows * columns):
        batch, top, left = task // (down * across), task // across % down, task % across
        a, b = batch // inner, batch % inner
        for r in loop(top * _BLOCK, maths.minimum((top + 1) * _BLOCK, rows), step):
            for c in loop(left * _BLOCK, maths.minimum((left + 1) * _BLOCK, columns), step):
                # A tile at an edge moves back to overlap its neighbour, so none needs a mask.
                i, j = maths.minimum(r, rows - step), maths.minimum(c, columns - step)
                tile = transposed([x[a, b, j + k, Lanes(i, step)] for k in range(step)])
                for k, vector in enumerate(tile):
                    out[a, b, i + k, Lanes(j, step)] = vector


@kernel
def reverse(out: Array, x: Array) -> None:
    """out[a, b] = x[a, b, ::-1]"""
    (outer, inner, width), step = out.shape, vector_width()
    for task in parallel(outer * inner, outer * inner * width):
        target, source = (array.row(task // inner, task % inner) for array in (out, x))
        for c in loop(0, width - step + 1, step):
            target[Lanes(c, step)] = source[Lanes(width - step - c, step)].pick(*range(step)[::-1])
        for c in loop(width - width % step, width):
            target[c] = source[width - 1 - c]


def copy(out: np.ndarray, source: np.ndarray) -> None:
    """Broadcast and convert `source` into `out`, which does not overlap it."""
    same = out.size >= pointwise.LARGE and (out.shape, out.dtype) == (source.shape, source.dtype)
    if not (same and out.strides != source.strides and _reordered(out, source)):
        pointwise.copy(out, source)


def dense(x: np.ndarray) -> np.ndarray:
    """`pointwise.dense`, for an array that is likely to be transposed."""
    if x.flags.c_contiguous:
        return x
    copy(packed := buffers.empty(x.shape, x.dtype), x)
    return packed


def _assign(out: np.ndarray, source: np.ndarray) -> None:
    out[...] = source


def copy_launch(out: np.ndarray, source: np.ndarray) -> Callable[..., Any]:
    """`copy`, for any arrays that are laid out like these."""
    if out.size < pointwise.LARGE:
        return _assign if out.dtype == source.dtype else casts.assign
    if out.shape == source.shape and out.strides != source.strides:
        columns = pointwise.merge_axes(out.shape, [out.strides, source.strides])[-1]
        if columns[0] < folds.NARROW or columns[2] != source.itemsize:
            return copy
    return pointwise.compiled_launch(pointwise.identity, out, [source], [source.dtype]) or copy


def _reordered(out: np.ndarray, source: np.ndarray) -> bool:
    word = WORDS.get(out.itemsize)
    if word is None or not casts.compiled(word):
        return False
    # Each axis is its size, its stride in `out` and its stride in `source`.
    *others, columns = pointwise.merge_axes(out.shape, [out.strides, source.strides])

    def view(side: int, *axes: list[int]) -> np.ndarray:
        shape, strides = ([axis[n] for axis in axes] for n in (0, side))
        return np.lib.stride_tricks.as_strided((out, source)[side - 1].view(word), shape, strides)

    if columns[0] < folds.NARROW:  # such as colours: each is copied as one long run
        for target, run in zip(view(1, columns, *others), view(2, columns, *others)):
            pointwise.copy(target, run)
        return True
    if columns[1:] == [word.itemsize, -word.itemsize] and len(others) <= 2:
        axes = *[[1, 0, 0]] * (2 - len(others)), *others, columns
        reverse(view(1, *axes), view(2, *axes)[..., ::-1])
        return True
    rows = next((axis for axis in others if axis[2] == word.itemsize), None)
    if rows is None or columns[1] != word.itemsize or min(rows[0], columns[0]) < _NARROWEST:
        return False
    others.remove(rows)
    if len(others) > 2:
        return False
    batches = [[1, 0, 0]] * (2 - len(others)) + others
    transpose(view(1, *batches, rows, columns), view(2, *batches, columns, rows))
    return True
