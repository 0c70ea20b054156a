"""Padding with a tensor's own elements: mirrored, repeated or wrapped round."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core import dtypes
from ...core.geometry import Shape
from ...core.op import Op
from ...core.tensor import Tensor
from ..padding import constant_pad_nd
from ..planes import check_kind, check_planes, compute_type, gradient_spec, laid_out_like, per_plane


def _axes(shape: Shape, padding: Shape) -> list[tuple[int, int, int]]:
    """The size of each padded dimension, and what is added before and after it."""
    return list(zip(shape[-len(padding) // 2 :], padding[-2::-2], padding[::-2]))


def _padded_shape(name: str, x: Tensor, padding: Shape, dims: int, kind: str) -> Shape:
    if len(padding) != 2 * dims:
        raise RuntimeError(
            f"{name}: padding size is expected to be {2 * dims}, but got: {len(padding)}"
        )
    check_planes(name, x._rl_shape, dims)
    if kind != "circular":
        check_kind(name, x, (dtypes.INTEGER, dtypes.FLOAT, dtypes.COMPLEX))
    axes = _axes(x._rl_shape, padding)
    for dim, (size, before, after) in enumerate(axes, x.ndim - dims):
        if kind == "reflection" and (before >= size or after >= size):
            raise RuntimeError(
                f"{name}: Padding size should be less than the corresponding input dimension, but "
                f"got: padding ({before}, {after}) at dimension {dim} of input {list(x.shape)}"
            )
        if kind == "circular" and (before > size or after > size):
            raise RuntimeError(
                f"{name}: Padding value causes wrapping around more than once: ({before}, {after}) "
                f"at dimension {dim} of input {list(x.shape)}"
            )
    sizes = [size + before + after for size, before, after in axes]
    if any(size < 0 for size in sizes) or all(size == 0 for size in sizes):
        raise RuntimeError(
            f"{name}: input {list(x.shape)} is too small for padding {list(padding)}. "
            f"Calculated output size: {sizes}"
        )
    return (*x._rl_shape[:-dims], *sizes)


def _define(kind: str, dims: int) -> Op:
    name, namespace = f"{kind}_pad{dims}d", "rushlight" if kind == "circular" else "aten"
    rest = f"Tensor self, SymInt[{2 * dims}] padding) -> Tensor"
    pad = per_plane(f"{name}({rest}", dims, namespace)
    backward = per_plane(f"{name}_backward(Tensor grad_output, {rest}", dims, namespace)

    def shape(x: Tensor, padding: Shape) -> Shape:
        return _padded_shape(name, x, padding, dims, kind)

    def axes(x: np.ndarray, padding: Shape) -> list[Any]:
        return [(*axis, kind) for axis in _axes(x.shape, padding)]

    pad.meta(lambda x, padding: laid_out_like(x, shape(x, padding), dims))
    pad.vjp(self=lambda grad, self, padding: backward.apply(grad, self, padding))
    pad.linear()

    @pad.kernel
    def _(out: np.ndarray, x: np.ndarray, padding: Shape) -> None:
        from ...kernels.spatial import picking

        picking.pick(out, x, picking.padded, axes(x, padding))

    backward.meta(lambda grad, x, padding: gradient_spec(grad, x, shape(x, padding), dims))
    backward.vjp(grad_output=lambda grad, padding: pad.apply(grad, padding))
    backward.linear()

    @backward.kernel
    def _(out: np.ndarray, grad: np.ndarray, x: np.ndarray, padding: Shape) -> None:
        from ...kernels.spatial import picking

        picking.pick_gradient(out, grad, picking.padded, axes(x, padding), compute_type(out))

    return pad


#: These are indexed by the number of padded dimensions.
REFLECT = {dims: _define("reflection", dims) for dims in (1, 2, 3)}
REPLICATE = {dims: _define("replication", dims) for dims in (1, 2, 3)}
_CIRCULAR = {dims: _define("circular", dims) for dims in (1, 2, 3)}


def pad_circular(x: Tensor, padding: Shape) -> Tensor:
    """Continue each side with the opposite one. Negative padding crops first."""
    if any(amount < 0 for amount in padding):
        x = constant_pad_nd(x, [min(amount, 0) for amount in padding])
        padding = tuple([max(amount, 0) for amount in padding])
    return _CIRCULAR[len(padding) // 2].apply(x.contiguous(), padding)
