"""The windows of pooling, and the primitives that average over them, on images and volumes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..core import dtypes
from ..core.geometry import Shape
from ..core.op import Op
from ..core.tensor import Tensor
from .planes import (
    check_kind,
    check_planes,
    compute_type,
    each_dim,
    gradient_spec,
    laid_out_like,
    per_plane,
)


def window(dims: int, taps: Shape, stride: Shape, padding: Shape) -> tuple[Shape, Shape, Shape]:
    """The kernel size, stride and padding along each dimension."""
    taps = each_dim("pooling: kernel_size", taps, dims)
    stride = each_dim("pooling: stride", stride, dims) if stride else taps
    padding = each_dim("pooling: pad", padding, dims, 0)
    if any(2 * pad > size for pad, size in zip(padding, taps)):
        raise RuntimeError(
            "pad should be at most half of effective kernel size, but got "
            f"pad={list(padding)} and kernel_size={list(taps)}"
        )
    return taps, stride, padding


def pooled_shape(
    name: str, x: Tensor, taps: Shape, stride: Shape, padding: Shape, dilation: Shape, ceil: bool
) -> Shape:
    dims = len(taps)
    check_planes(name, x._rl_shape, dims)
    check_kind(name, x, (dtypes.INTEGER, dtypes.FLOAT))
    counts = []
    for size, length, step, pad, gap in zip(x._rl_shape[-dims:], taps, stride, padding, dilation):
        room = size + 2 * pad - gap * (length - 1) - 1
        count = (room + (step - 1 if ceil else 0)) // step + 1
        starts_outside = ceil and (count - 1) * step >= size + pad
        counts.append(count - 1 if starts_outside else count)
    if any(count < 1 for count in counts):
        raise RuntimeError(
            f"{name}: Invalid computed output size: {min(counts)}. Given input size: "
            f"{list(x.shape)}. Calculated output size: {counts}. Output size is too small"
        )
    return (*x._rl_shape[:-dims], *counts)


def adaptive_shape(name: str, x: Tensor, counts: Shape, dims: int) -> Shape:
    if len(counts) != dims:
        raise RuntimeError(f"{name}: output_size must be {dims} values, but got {list(counts)}")
    if any(count < 0 for count in counts):
        raise RuntimeError(
            f"{name}: Trying to create tensor with negative dimension: elements of output_size "
            f"must be greater than or equal to 0, but got {list(counts)}"
        )
    check_planes(name, x._rl_shape, dims)
    check_kind(name, x, (dtypes.FLOAT,))
    return (*x._rl_shape[:-dims], *counts)


def _add_kernels(forward: Op, backward: Op, dims: int, windows: Callable[..., Any]) -> None:
    """`windows(kernels, sizes, counts, *settings)` says what the kernels are to average over."""

    @forward.kernel
    def _(out: np.ndarray, x: np.ndarray, *settings: Any) -> None:
        from ..kernels.spatial import averages

        if out.size:
            build, axes, divisor = windows(averages, x.shape[-dims:], out.shape[-dims:], *settings)
            averages.average(out, x, build, axes, divisor, compute_type(x))

    @forward.launcher
    def _(out: np.ndarray, x: np.ndarray, *settings: Any) -> Any:
        from ..kernels.spatial import averages

        build, axes, divisor = windows(averages, x.shape[-dims:], out.shape[-dims:], *settings)
        return averages.average_launch(out, x, build, axes, divisor, compute_type(x))

    @backward.kernel
    def _(out: np.ndarray, grad: np.ndarray, x: np.ndarray, *settings: Any) -> None:
        from ..kernels.spatial import averages

        if grad.size:
            build, axes, divisor = windows(averages, x.shape[-dims:], grad.shape[-dims:], *settings)
            averages.average_gradient(out, grad, build, axes, divisor, compute_type(x))
        else:
            out.fill(0)


def _regular_windows(kernels: Any, sizes: Shape, counts: Shape, *settings: Any) -> Any:
    *spacing, _, padded, divisor = settings
    axes = [(*axis, padded) for axis in zip(sizes, counts, *spacing)]
    return kernels.regular_windows, axes, divisor


def _adaptive_windows(kernels: Any, sizes: Shape, counts: Shape, *_: Any) -> Any:
    return kernels.adaptive_windows, list(zip(sizes, counts)), None


def _define_average(dims: int) -> Op:
    name, sizes = f"avg_pool{dims}d", f"int[{dims}]"
    pool = per_plane(
        f"{name}(Tensor self, {sizes} kernel_size, {sizes} stride=[], {sizes} padding=0, bool "
        "ceil_mode=False, bool count_include_pad=True, int? divisor_override=None) -> Tensor",
        dims,
    )
    backward = per_plane(
        f"{name}_backward(Tensor grad_output, Tensor self, {sizes} kernel_size, {sizes} stride, "
        f"{sizes} padding, bool ceil_mode, bool count_include_pad, int? divisor_override) "
        "-> Tensor",
        dims,
    )

    def shape(x: Tensor, *settings: Any) -> Shape:
        taps, stride, padding, ceil, _, divisor = settings
        if divisor == 0:
            raise RuntimeError(f"{name}: divisor must be not zero")
        return pooled_shape(name, x, taps, stride, padding, (1,) * dims, ceil)

    pool.normalize(lambda x, *rest: (x, *window(dims, *rest[:3]), *rest[3:]))
    pool.meta(lambda x, *settings: laid_out_like(x, shape(x, *settings), dims))
    pool.vjp(
        self=lambda grad, self, kernel_size, stride, padding, ceil_mode, count_include_pad,
        divisor_override: backward.apply(
            grad, self, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override
        )
    )  # fmt: skip
    pool.linear()

    backward.normalize(lambda grad, x, *rest: (grad, x, *window(dims, *rest[:3]), *rest[3:]))
    backward.meta(lambda grad, x, *rest: gradient_spec(grad, x, shape(x, *rest), dims))
    backward.vjp(
        grad_output=lambda grad, kernel_size, stride, padding, ceil_mode, count_include_pad,
        divisor_override: pool.apply(
            grad, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override
        )
    )  # fmt: skip
    backward.linear()
    _add_kernels(pool, backward, dims, _regular_windows)
    return pool


def _define_adaptive(dims: int) -> Op:
    name = f"adaptive_avg_pool{dims}d"
    pool = per_plane(f"_{name}(Tensor self, SymInt[{dims}] output_size) -> Tensor", dims)
    backward = per_plane(f"_{name}_backward(Tensor grad_output, Tensor self) -> Tensor", dims)

    pool.meta(lambda x, counts: laid_out_like(x, adaptive_shape(name, x, counts, dims), dims))
    pool.vjp(self=lambda grad, self: backward.apply(grad, self))
    pool.linear()

    backward.meta(
        lambda grad, x: gradient_spec(
            grad, x, adaptive_shape(name, x, grad._rl_shape[-dims:], dims), dims
        )
    )
    backward.vjp(
        grad_output=lambda grad, grad_output_spec: pool.apply(grad, grad_output_spec.shape[-dims:])
    )
    backward.linear()
    _add_kernels(pool, backward, dims, _adaptive_windows)
    return pool


#: These are indexed by the number of pooled dimensions.
AVERAGE = {dims: _define_average(dims) for dims in (2, 3)}
ADAPTIVE_AVERAGE = {dims: _define_adaptive(dims) for dims in (2, 3)}
