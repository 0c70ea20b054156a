"""Copies of an input with its padding written out, so that the kernels need not look for edges."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ...jit import target
from ...jit.language import Fixed, Lanes, List, Pointer, kernel, loop, parallel, vector_width
from ...jit.values import lane_numbers, uint32
from .. import buffers
from ..blocks import pieces
from .panels import addresses, digits, dot, fill_box, least
from .problems import Shape, View, bound, dense_strides, even_piece, type_for

#: How the copy lies, and the function that makes it.
Canvas = tuple[View, Callable[[np.ndarray], np.ndarray]]

_LINE_BYTES = 64
#: What one task writes.
_BOX_BYTES = 64 << 10


@kernel
def pad_planes(
    shape: Any, strides: Any, before: Any, extent: Any, fixed: Fixed, arrays: List
) -> None:
    """Pad planes whose rows are dense. The rows of the result are at least a vector long."""
    (type,), (out, x), width = fixed, addresses(arrays, 2), vector_width()
    planes = shape[0] * shape[1] * extent[0]
    for plane in parallel(planes, planes * extent[1] * extent[2]):
        n, c, d = digits(plane, (shape[1], extent[0]))
        depth = d - before[0]
        for h in loop(extent[1]):
            height = h - before[1]
            inside = (depth >= 0) & (depth < shape[2]) & (height >= 0) & (height < shape[3])
            size = (shape[4] * inside).to(uint32)
            source = Pointer(x + dot((n, c, depth, height), strides), type)
            row = Pointer(out, type).at((plane * extent[1] + h) * extent[2])
            for w in loop(0, extent[2], width):
                at = least(w, extent[2] - width)  # the last vector overlaps the one before
                left = at - before[2]
                live = lane_numbers(width, uint32) + left.to(uint32) < size
                row[Lanes(at, width)] = source[Lanes(left, width, live)]


@kernel
def pad_boxes(
    shape: Any, strides: Any, before: Any, extent: Any, pitches: Any, box: Any, fixed: Fixed,
    arrays: List,
) -> None:  # fmt: skip
    """Pad volumes of any layout, and put their channels last."""
    (type,), (out, x) = fixed, addresses(arrays, 2)
    counts = [pieces(size, piece) for size, piece in zip(extent, box)]
    for task in parallel(shape[0] * math.prod(counts), shape[0] * shape[1] * math.prod(extent)):
        n, *index = digits(task, counts)
        firsts = [i * piece for i, piece in zip(index, box)]
        sizes = [least(piece, size - first) for piece, size, first in zip(box, extent, firsts)]
        corner = [first - pad for first, pad in zip(firsts, before)]
        canvas, axes = (
            out + dot((n, *firsts), pitches),
            list(zip(shape[2:], pitches[1:], strides[2:])),
        )
        fill_box(type, canvas, x + n * strides[0], axes, corner, sizes, shape[1], strides[1])


def _maker(launch: Any, shape: Shape, dtype: np.dtype) -> Callable[[np.ndarray], np.ndarray]:
    room = (math.prod(shape) + _LINE_BYTES // dtype.itemsize,)  # a vector may start at the last

    def make(x: np.ndarray) -> np.ndarray:
        launch([canvas := buffers.empty(room, dtype), x])
        return canvas

    return make


def channels_last(x: View, before: Shape, extent: Shape, dtype: np.dtype) -> Canvas:
    (images, channels), size = x.shape[:2], dtype.itemsize
    pitch = channels
    if pitch * size % (8 * _LINE_BYTES) == 0:  # or positions would crowd into a few cache sets
        pitch += _LINE_BYTES // size
    shape = (images, *extent, pitch)
    pitches = dense_strides(shape, size)[:-1]
    box = tuple([even_piece(n, max(_BOX_BYTES // step, 1)) for n, step in zip(extent, pitches[1:])])
    launch = bound(pad_boxes, *x[1:], before, extent, pitches, box, Fixed([type_for(dtype)]))
    view = View(0, (images, channels, *extent), (pitches[0], size, *pitches[1:]))
    return view, _maker(launch, shape, dtype)


def padded(x: View, before: Shape, extent: Shape, dtype: np.dtype) -> Canvas:
    """`extent` positions of `x` from `-before`, in whichever layout is the least work."""
    if all(pad <= 0 and n - pad <= size for pad, n, size in zip(before, extent, x.shape[2:])):
        return x._replace(offset=-dot(before, x.strides[2:])), lambda array: array
    width = target.current().width
    if x.strides[-1] != dtype.itemsize or x.shape[-1] + extent[-1] + abs(before[-1]) >= 2**30:
        return channels_last(x, before, extent, dtype)
    shape = (*x.shape[:2], *extent[:-1], max(extent[-1], width))
    launch = bound(pad_planes, x.shape, x.strides[:-1], before, shape[2:], Fixed([type_for(dtype)]))
    return View(0, shape, dense_strides(shape, dtype.itemsize)), _maker(launch, shape, dtype)
