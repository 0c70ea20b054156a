"""The primitives of max pooling, with regular, adaptive and fractional windows, and its inverse."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ...core import dtypes
from ...core.geometry import Shape
from ...core.op import Op
from ...core.tensor import Spec, Tensor
from ...kernels import casts
from ..planes import (
    check_matches,
    check_planes,
    compute_type,
    each_dim,
    gradient_spec,
    laid_out_like,
    merged_call,
    per_plane,
)
from ..pooling import adaptive_shape, pooled_shape, window

_PAIR = "(Tensor, Tensor)"


def _at_maxima(t: Tensor, indices: Tensor, dims: int) -> Tensor:
    picked = t.flatten(-dims).gather(-1, indices.flatten(-dims).clamp_min(0))
    return picked.reshape(indices.shape).masked_fill(indices < 0, 0)


def _add_rules(
    pool: Op,
    backward: Op,
    dims: int,
    shape: Callable[..., Shape],
    ranges: Callable[..., Any],
    regular: bool = False,
) -> None:
    """The rules that every kind of max pooling shares.

    `shape(grad, x, *settings)` gives the pooled shape from the arguments of `backward`, and
    `ranges(kernels, sizes, counts, *settings)` the windows from those of `pool`.
    """
    pool.jvp(lambda tangents, outs, *args: (_at_maxima(tangents[0], outs[1], dims), None))
    backward.vjp(grad_output=lambda grad, indices: _at_maxima(grad, indices, dims))
    backward.linear()

    @pool.kernel
    def _(outs: Any, x: np.ndarray, *settings: Any) -> None:
        from ...kernels.spatial import maxima

        out, indices = outs
        if out.size:
            axes = ranges(maxima, x.shape[-dims:], out.shape[-dims:], *settings)
            row = [setting[-1] for setting in settings[:3]] if regular else None
            maxima.maxima(out, indices, x, list(axes), row)

    @backward.meta
    def _(grad: Tensor, x: Tensor, *rest: Any) -> Spec:
        pooled = shape(grad, x, *rest[:-1])
        check_matches("indices", rest[-1], pooled, dtypes.int64)
        return gradient_spec(grad, x, pooled, dims)

    @backward.kernel
    def _(out: np.ndarray, grad: np.ndarray, *rest: Any) -> None:
        from ...kernels.spatial import scattering

        scattering.scatter(out, grad, rest[-1], dims, compute_type(out))


def _results(x: Tensor, shape: Shape, dims: int) -> tuple[Spec, Spec]:
    return laid_out_like(x, shape, dims), laid_out_like(x, shape, dims, dtypes.int64)


def _define_regular(dims: int) -> Op:
    name, sizes = f"max_pool{dims}d", f"int[{dims}]"
    pool = per_plane(
        f"{name}_with_indices(Tensor self, {sizes} kernel_size, {sizes} stride=[], "
        f"{sizes} padding=0, {sizes} dilation=1, bool ceil_mode=False) -> {_PAIR}",
        dims,
    )
    backward = per_plane(
        f"{name}_with_indices_backward(Tensor grad_output, Tensor self, {sizes} kernel_size, "
        f"{sizes} stride, {sizes} padding, {sizes} dilation, bool ceil_mode, Tensor indices) "
        "-> Tensor",
        dims,
    )

    def normalized(taps: Shape, stride: Shape, padding: Shape, dilation: Shape, *rest: Any) -> Any:
        spacing = window(dims, taps, stride, padding)
        return *spacing, each_dim("pooling: dilation", dilation, dims), *rest

    pool.normalize(lambda x, *settings: (x, *normalized(*settings)))
    pool.meta(lambda x, *settings: _results(x, pooled_shape(name, x, *settings), dims))
    pool.vjp(
        self=lambda grad, self, kernel_size, stride, padding, dilation, ceil_mode, out1: (
            backward.apply(grad, self, kernel_size, stride, padding, dilation, ceil_mode, out1)
        )
    )
    backward.normalize(lambda grad, x, *rest: (grad, x, *normalized(*rest)))
    _add_rules(
        pool,
        backward,
        dims,
        lambda grad, x, *settings: pooled_shape(name, x, *settings),
        lambda kernels, *axes: map(kernels.regular_ranges, *axes[:-1]),
        regular=True,
    )
    return pool


def _define_adaptive(dims: int) -> Op:
    name = f"adaptive_max_pool{dims}d"
    pool = per_plane(f"{name}(Tensor self, int[{dims}] output_size) -> {_PAIR}", dims)
    backward = per_plane(
        f"{name}_backward(Tensor grad_output, Tensor self, Tensor indices) -> Tensor", dims
    )
    pool.meta(lambda x, counts: _results(x, adaptive_shape(name, x, counts, dims), dims))
    pool.vjp(self=lambda grad, self, out1: backward.apply(grad, self, out1))
    _add_rules(
        pool,
        backward,
        dims,
        lambda grad, x: adaptive_shape(name, x, grad._rl_shape[-dims:], dims),
        lambda kernels, sizes, counts, _: map(kernels.adaptive_ranges, sizes, counts),
    )
    return pool


def _fractional_shape(name: str, x: Tensor, taps: Shape, counts: Shape, dims: int) -> Shape:
    if len(taps) != dims:
        raise RuntimeError(f"{name}: kernel_size must be {dims} values, but got {list(taps)}")
    each_dim(f"{name}: kernel_size", taps, dims)
    shape = adaptive_shape(name, x, counts, dims)
    for size, length, count in zip(x._rl_shape[-dims:], taps, counts):
        if count + length - 1 > size:
            raise RuntimeError(
                f"{name}: pool size {list(taps)} too large relative to input size "
                f"{list(x.shape[-dims:])}, for output size {list(counts)}"
            )
    return shape


def _fractional_ranges(kernels: Any, sizes: Shape, counts: Shape, *settings: Any) -> Any:
    taps, _, samples = settings
    by_axis = casts.widened(samples).reshape(-1, len(sizes)).T
    # As in PyTorch, an image's samples are for width and then height, but a volume's are in order.
    ordered = by_axis[::-1] if len(sizes) == 2 else by_axis
    return map(kernels.fractional_ranges, sizes, counts, taps, ordered)


def _define_fractional(dims: int) -> Op:
    name = f"fractional_max_pool{dims}d"
    sizes = f"int[{dims}] kernel_size, int[{dims}] output_size"
    pool = Op(f"{name}(Tensor self, {sizes}, Tensor random_samples) -> {_PAIR}")
    backward = per_plane(
        f"{name}_backward(Tensor grad_output, Tensor self, {sizes}, Tensor indices) -> Tensor", dims
    )

    @pool.normalize
    def _(x: Tensor, taps: Shape, counts: Shape, samples: Tensor) -> Any:
        images = x._rl_shape[0] if x.ndim == dims + 2 else 1
        spare = samples.ndim == 3 and samples._rl_shape[0] > images
        return x, taps, counts, samples.narrow(0, 0, images) if spare else samples

    @pool.meta
    def _(x: Tensor, taps: Shape, counts: Shape, samples: Tensor) -> tuple[Spec, Spec]:
        shape = _fractional_shape(name, x, taps, counts, dims)
        check_matches("_random_samples", samples, (1, *shape[:-dims], dims)[-3:], x._rl_dtype)
        return Spec(shape, x._rl_dtype), Spec(shape, dtypes.int64)

    @pool.batch
    def _(x: Tensor, taps: Shape, counts: Shape, samples: Tensor) -> Any:
        check_planes(name, x._rl_shape[1:], dims)
        if x.ndim == dims + 2:
            return pool.apply(x, taps, counts, samples.flatten(0, 1))
        return merged_call(pool, x, taps, counts, samples)

    pool.vjp(
        self=lambda grad, self, kernel_size, output_size, out1: backward.apply(
            grad, self, kernel_size, output_size, out1
        )
    )
    _add_rules(
        pool,
        backward,
        dims,
        lambda grad, x, taps, counts: _fractional_shape(name, x, taps, counts, dims),
        _fractional_ranges,
    )
    return pool


def _define_unpool(dims: int, unused: str) -> Op:
    name = f"max_unpool{dims}d"
    unpool = per_plane(
        f"{name}(Tensor self, Tensor indices, SymInt[{dims}] output_size{unused}) -> Tensor", dims
    )
    unpool.vjp(self=lambda grad, indices: _at_maxima(grad, indices, dims))
    unpool.linear()

    @unpool.meta
    def _(x: Tensor, indices: Tensor, sizes: Shape, *_: Any) -> Spec:
        shape = adaptive_shape(name, x, sizes, dims)
        check_matches("indices", indices, x._rl_shape, dtypes.int64)
        return laid_out_like(x, shape, dims)

    @unpool.kernel
    def _(out: np.ndarray, x: np.ndarray, indices: np.ndarray, *_: Any) -> None:
        from ...kernels.spatial import scattering

        scattering.scatter(out, x, indices, dims, None)

    return unpool


#: These are indexed by the number of pooled dimensions.
MAX = {dims: _define_regular(dims) for dims in (2, 3)}
ADAPTIVE_MAX = {dims: _define_adaptive(dims) for dims in (2, 3)}
FRACTIONAL_MAX = {dims: _define_fractional(dims) for dims in (2, 3)}
UNPOOL = {2: _define_unpool(2, ""), 3: _define_unpool(3, ", int[3] stride, int[3] padding")}
