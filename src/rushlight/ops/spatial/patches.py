"""Sliding patches of an image as columns, and columns summed back into an image."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from ...core.geometry import Shape
from ...core.op import Op
from ...core.tensor import Spec, Tensor
from ...kernels import buffers
from ...kernels.pointwise import copy
from ..planes import check_planes, compute_type, each_dim, per_plane

_WINDOW = "int[2] kernel_size, int[2] dilation, int[2] padding, int[2] stride"
im2col: Op = per_plane(f"im2col(Tensor self, {_WINDOW}) -> Tensor", 2)
col2im: Op = per_plane(f"col2im(Tensor self, SymInt[2] output_size, {_WINDOW}) -> Tensor", 1)


def _counts(name: str, sizes: Shape, *window: Shape) -> list[int]:
    """How many patches fit down and across."""
    roles = {"kernel_size": 1, "dilation": 1, "padding": 0, "stride": 1}
    for role, values in (("output_size", sizes), *zip(roles, window)):
        if len(values) != 2:
            raise RuntimeError(f"{name}: It is expected {role} equals to 2, but got {list(values)}")
        if role in roles:
            each_dim(f"{name}: {role}", values, 2, roles[role])
    counts = [
        (size + 2 * pad - gap * (taps - 1) - 1) // step + 1
        for size, taps, gap, pad, step in zip(sizes, *window)
    ]
    if any(count < 1 for count in counts) or any(size < 0 for size in sizes):
        given = ", ".join(f"{role}={values}" for role, values in zip(roles, window))
        raise RuntimeError(
            f"{name}: Given spatial size {tuple(sizes)}, {given}, calculated shape of the array of "
            f"sliding blocks as {tuple(counts)}, which is too small (non-positive)"
        )
    return counts


def _canvas(images: np.ndarray, padding: Shape, dtype: np.dtype) -> tuple[np.ndarray, np.ndarray]:
    """Zeros that are the size of the images with their padding, and the part inside that."""
    (height, width), (top, left) = images.shape[-2:], padding
    canvas = buffers.empty((*images.shape[:-2], height + 2 * top, width + 2 * left), dtype)
    canvas.fill(0)
    return canvas, canvas[..., top : top + height, left : left + width]


def _patches(canvas: np.ndarray, taps: Shape, dilation: Shape, stride: Shape) -> np.ndarray:
    """A view whose last indices are a tap's row and column, then a patch's row and column."""
    counts = _counts("im2col", canvas.shape[-2:], taps, dilation, (0, 0), stride)
    shape = (*taps, *counts)
    # A step that is never taken may be too large for NumPy's strides.
    moves = [
        step * size * (count > 1)
        for step, size, count in zip(dilation + stride, canvas.strides[-2:] * 2, shape)
    ]
    return as_strided(canvas, canvas.shape[:-2] + shape, (*canvas.strides[:-2], *moves))


@im2col.meta
def _(x: Tensor, *window: Shape) -> Spec:
    check_planes("im2col", x._rl_shape, 2)
    *batch, channels, height, width = x._rl_shape
    down, across = _counts("im2col", (height, width), *window)
    return Spec((*batch, channels * math.prod(window[0]), down * across), x._rl_dtype)


@im2col.kernel
def _(out: np.ndarray, x: np.ndarray, taps: Shape, dilation: Shape, *rest: Shape) -> None:
    padding, stride = rest
    if any(padding):
        canvas, inside = _canvas(x, padding, x.dtype)
        copy(inside, x)
        x = canvas
    patches = _patches(x, taps, dilation, stride)
    out.reshape(patches.shape)[...] = patches


im2col.vjp(
    self=lambda grad, self_spec, kernel_size, dilation, padding, stride: col2im.apply(
        grad, self_spec.shape[-2:], kernel_size, dilation, padding, stride
    )
)
im2col.linear()


@col2im.meta
def _(x: Tensor, sizes: Shape, *window: Shape) -> Spec:
    down, across = _counts("col2im", sizes, *window)
    check_planes("col2im", x._rl_shape, 1)
    *batch, depth, length = x._rl_shape
    taps = math.prod(window[0])
    if depth % taps != 0:
        raise RuntimeError(
            "col2im: Expected size of input's dimension 1 to be divisible by the product of "
            f"kernel_size, but got input.size(1)={depth} and kernel_size={window[0]}"
        )
    if length != down * across:
        raise RuntimeError(
            f"col2im: Given output_size={sizes}, expected size of input's dimension 2 to match the "
            f"calculated number of sliding blocks {down} * {across} = {down * across}, but got "
            f"input.size(2)={length}"
        )
    return Spec((*batch, depth // taps, *sizes), x._rl_dtype)


@col2im.kernel
def _(out: np.ndarray, x: np.ndarray, _: Any, taps: Shape, dilation: Shape, *rest: Shape) -> None:
    padding, stride = rest
    canvas, inside = _canvas(out, padding, compute_type(out))
    patches = _patches(canvas, taps, dilation, stride)
    columns = x.reshape(patches.shape)
    # Nothing overlaps within one tap, or within one patch. Loop over whichever are fewer.
    by_tap = math.prod(taps) <= math.prod(patches.shape[-2:])
    for index in np.ndindex(taps if by_tap else patches.shape[-2:]):
        part: Any = (..., *index, *[slice(None)] * (2 * by_tap))
        np.add(patches[part], columns[part], out=patches[part])
    copy(out, inside)


col2im.vjp(
    self=lambda grad, kernel_size, dilation, padding, stride: im2col.apply(
        grad, kernel_size, dilation, padding, stride
    )
)
col2im.linear()
