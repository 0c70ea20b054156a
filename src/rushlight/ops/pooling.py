"""The primitives of max and average pooling, on images."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..core import dtypes, geometry
from ..core.execute import map_results
from ..core.geometry import Shape
from ..core.op import Op
from ..core.tensor import Spec, Tensor
from ..kernels import pooling as kernels

_LARGEST = 2**31 - 1  # of any setting, so that no position overflows


def _pair(name: str, values: Shape, least: int) -> Shape:
    if len(values) not in (1, 2):
        raise RuntimeError(
            f"pooling: {name} must either be a single int, or a tuple of two ints, "
            f"but got {list(values)}"
        )
    if min(values) < least or max(values) > _LARGEST:
        wanted = "should be greater than zero" if least else "must be non-negative"
        raise RuntimeError(f"pooling: {name} {wanted} and below 2**31, but got {list(values)}")
    return values * 2 if len(values) == 1 else values


def _window(taps: Shape, stride: Shape, padding: Shape) -> tuple[Shape, Shape, Shape]:
    taps, padding = _pair("kernel size", taps, 1), _pair("pad", padding, 0)
    if any(2 * pad > size for pad, size in zip(padding, taps)):
        raise RuntimeError(
            "pad should be at most half of effective kernel size, but got "
            f"pad={list(padding)} and kernel_size={list(taps)}"
        )
    return taps, _pair("stride", stride or taps, 1), padding


def _check_images(name: str, x: Tensor, kinds: Sequence[int]) -> None:
    shape = x._rl_shape
    if len(shape) not in (3, 4) or any(size == 0 for size in shape[-3:]):
        raise RuntimeError(
            f"{name}: Expected 3D or 4D (batch mode) tensor with optional 0 dim batch size for "
            f"input, but got: {list(shape)}"
        )
    if x._rl_dtype._category not in kinds:
        raise NotImplementedError(f"\"{name}\" not implemented for '{x._rl_dtype._label}'")


def _pooled_shape(
    name: str, x: Tensor, taps: Shape, stride: Shape, padding: Shape, dilation: Shape, ceil: bool
) -> Shape:
    _check_images(name, x, (dtypes.INTEGER, dtypes.FLOAT))
    counts = []
    for size, length, step, pad, gap in zip(x._rl_shape[-2:], taps, stride, padding, dilation):
        room = size + 2 * pad - gap * (length - 1) - 1
        count = (room + (step - 1 if ceil else 0)) // step + 1
        starts_outside = ceil and (count - 1) * step >= size + pad
        counts.append(count - 1 if starts_outside else count)
    if min(counts) < 1:
        raise RuntimeError(
            f"{name}: Given input size: {list(x.shape)}. Calculated output size: {counts}. "
            "Output size is too small"
        )
    return (*x._rl_shape[:-2], *counts)


def _laid_out_like(x: Tensor, shape: Shape, dtype: dtypes.dtype | None = None) -> Spec:
    format = geometry.suggest_format(x._rl_shape, x._rl_strides)
    return Spec(shape, dtype or x._rl_dtype, geometry.format_strides(shape, format))


def _check_matches(role: str, t: Tensor, shape: Shape, dtype: dtypes.dtype) -> None:
    if t._rl_shape != shape or t._rl_dtype is not dtype:
        raise RuntimeError(
            f"pooling: expected {role} of size {list(shape)} and {dtype}, "
            f"but got {list(t.shape)} and {t.dtype}"
        )


def _gradient_spec(grad: Tensor, x: Tensor, pooled: Shape) -> Spec:
    _check_matches("grad_output", grad, pooled, x._rl_dtype)
    return _laid_out_like(x, x._rl_shape)


def _as_batches(*arrays: np.ndarray) -> Any:
    return [array if array.ndim == 4 else array[None] for array in arrays]


def _compute_type(array: np.ndarray) -> np.dtype:
    if array.dtype.kind in "iu":
        return np.dtype(np.int64)
    return dtypes.from_numpy(array.dtype)._compute._numpy


def _pooling(schema: str) -> Op:
    """An op that treats each plane alone, so that a batch of calls is one larger call."""
    op = Op(schema)

    @op.batch
    def _(first: Tensor, *rest: Any) -> Any:
        if first.ndim < 4:
            raise RuntimeError(
                f"{op._opname}: Expected 3D or 4D input, not {list(first.shape[1:])}"
            )
        if first.ndim == 4:
            return op.apply(first, *rest)
        results = op.apply(*op.map_tensors(lambda t: t.flatten(0, 1), (first, *rest)))
        return map_results(lambda t: t.unflatten(0, first.shape[:2]), results)

    return op


def _max_settings(taps: Shape, stride: Shape, padding: Shape, dilation: Shape) -> tuple[Shape, ...]:
    return *_window(taps, stride, padding), _pair("dilation", dilation, 1)


def _at_maxima(t: Tensor, indices: Tensor) -> Tensor:
    picked = t.flatten(-2).gather(-1, indices.flatten(-2).clamp_min(0))
    return picked.reshape(indices.shape).masked_fill(indices < 0, 0)


max_pool = _pooling(
    "max_pool2d_with_indices(Tensor self, int[2] kernel_size, int[2] stride=[], int[2] padding=0, "
    "int[2] dilation=1, bool ceil_mode=False) -> (Tensor, Tensor)"
)
max_pool.normalize(lambda x, *rest: (x, *_max_settings(*rest[:4]), rest[4]))
max_pool.kernel(lambda outs, x, *rest: kernels.max_pool(*_as_batches(*outs, x), *rest[:4]))
max_pool.jvp(lambda tangents, outs, *args: (_at_maxima(tangents[0], outs[1]), None))
max_pool.vjp(
    self=lambda grad, self, kernel_size, stride, padding, dilation, ceil_mode, out1: (
        _max_backward.apply(grad, self, kernel_size, stride, padding, dilation, ceil_mode, out1)
    )
)


@max_pool.meta
def _(x: Tensor, *settings: Any) -> tuple[Spec, Spec]:
    shape = _pooled_shape("max_pool2d", x, *settings)
    return _laid_out_like(x, shape), _laid_out_like(x, shape, dtypes.int64)


_max_backward: Op = _pooling(
    "max_pool2d_with_indices_backward(Tensor grad_output, Tensor self, int[2] kernel_size, "
    "int[2] stride, int[2] padding, int[2] dilation, bool ceil_mode, Tensor indices) -> Tensor"
)
_max_backward.normalize(lambda grad, x, *rest: (grad, x, *_max_settings(*rest[:4]), *rest[4:]))
_max_backward.vjp(grad_output=lambda grad, indices: _at_maxima(grad, indices))
_max_backward.linear()


@_max_backward.meta
def _(grad: Tensor, x: Tensor, *rest: Any) -> Spec:
    pooled = _pooled_shape("max_pool2d", x, *rest[:-1])
    _check_matches("indices", rest[-1], pooled, dtypes.int64)
    return _gradient_spec(grad, x, pooled)


@_max_backward.kernel
def _(out: np.ndarray, grad: np.ndarray, *rest: Any) -> None:
    out, grad, indices = _as_batches(out, grad, rest[-1])
    kernels.max_pool_gradient(out, grad, indices, _compute_type(out))


def _add_average_kernels(forward: Op, backward: Op, windows: Callable[..., Any]) -> None:
    """`windows(sizes, counts, *settings)` gives the rows' windows, the columns' and the divisor."""

    @forward.kernel
    def _(out: np.ndarray, x: np.ndarray, *settings: Any) -> None:
        if out.size:
            rows, columns, divisor = windows(x.shape[-2:], out.shape[-2:], *settings)
            out, x = _as_batches(out, x)
            kernels.average_pool(out, x, rows, columns, divisor, _compute_type(x))

    @backward.kernel
    def _(out: np.ndarray, grad: np.ndarray, x: np.ndarray, *settings: Any) -> None:
        if not grad.size:
            out.fill(0)
            return
        rows, columns, divisor = windows(x.shape[-2:], grad.shape[-2:], *settings)
        out, grad = _as_batches(out, grad)
        kernels.average_pool_gradient(out, grad, rows, columns, divisor, _compute_type(x))


def _average_shape(x: Tensor, *settings: Any) -> Shape:
    taps, stride, padding, ceil, _, divisor = settings
    if divisor == 0:
        raise RuntimeError("avg_pool2d: divisor must be not zero")
    return _pooled_shape("avg_pool2d", x, taps, stride, padding, (1, 1), ceil)


def _regular_windows(sizes: Shape, counts: Shape, *settings: Any) -> tuple[Any, ...]:
    *window, _, padded, divisor = settings
    return *map(kernels.regular_windows, sizes, counts, *window, [padded] * 2), divisor


average_pool = _pooling(
    "avg_pool2d(Tensor self, int[2] kernel_size, int[2] stride=[], int[2] padding=0, "
    "bool ceil_mode=False, bool count_include_pad=True, int? divisor_override=None) -> Tensor"
)
average_pool.normalize(lambda x, *rest: (x, *_window(*rest[:3]), *rest[3:]))
average_pool.meta(lambda x, *settings: _laid_out_like(x, _average_shape(x, *settings)))
average_pool.linear()
average_pool.vjp(
    self=lambda grad, self, kernel_size, stride, padding, ceil_mode, count_include_pad,
    divisor_override: _average_backward.apply(
        grad, self, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override
    )
)  # fmt: skip

_average_backward: Op = _pooling(
    "avg_pool2d_backward(Tensor grad_output, Tensor self, int[2] kernel_size, int[2] stride, "
    "int[2] padding, bool ceil_mode, bool count_include_pad, int? divisor_override) -> Tensor"
)
_average_backward.normalize(lambda grad, x, *rest: (grad, x, *_window(*rest[:3]), *rest[3:]))
_average_backward.meta(lambda grad, x, *rest: _gradient_spec(grad, x, _average_shape(x, *rest)))
_average_backward.linear()
_average_backward.vjp(
    grad_output=lambda grad, kernel_size, stride, padding, ceil_mode, count_include_pad,
    divisor_override: average_pool.apply(
        grad, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override
    )
)  # fmt: skip
_add_average_kernels(average_pool, _average_backward, _regular_windows)


def _adaptive_shape(x: Tensor, counts: Shape) -> Shape:
    _check_images("adaptive_avg_pool2d", x, (dtypes.FLOAT,))
    if len(counts) != 2 or min(counts) < 0:
        raise RuntimeError(
            "adaptive_avg_pool2d: output_size must be 2 values, and elements of output_size must "
            f"be greater than or equal to 0, but got {list(counts)}"
        )
    return (*x._rl_shape[:-2], *counts)


adaptive_pool = _pooling("_adaptive_avg_pool2d(Tensor self, SymInt[2] output_size) -> Tensor")
adaptive_pool.meta(lambda x, counts: _laid_out_like(x, _adaptive_shape(x, counts)))
adaptive_pool.vjp(self=lambda grad, self: _adaptive_backward.apply(grad, self))
adaptive_pool.linear()

_adaptive_backward: Op = _pooling(
    "_adaptive_avg_pool2d_backward(Tensor grad_output, Tensor self) -> Tensor"
)
_adaptive_backward.meta(
    lambda grad, x: _gradient_spec(grad, x, _adaptive_shape(x, grad._rl_shape[-2:]))
)
_adaptive_backward.vjp(
    grad_output=lambda grad, grad_output_spec: adaptive_pool.apply(
        grad, grad_output_spec.shape[-2:]
    )
)
_adaptive_backward.linear()
_add_average_kernels(
    adaptive_pool,
    _adaptive_backward,
    lambda sizes, counts, *_: (*map(kernels.adaptive_windows, sizes, counts), None),
)
