"""Pooling, of sequences (1d), images (2d) and volumes (3d), with or without a batch."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

from ...core.tensor import Tensor
from ...ops.checks import check_tensor
from ...ops.namespace import FUNCTIONS
from ...ops.planes import check_planes, each_dim
from ...ops.pooling import AVERAGE
from ...ops.spatial import pools
from ...ops.spatial.max_pooling import ADAPTIVE_MAX, FRACTIONAL_MAX, UNPOOL
from ...ops.spatial.pools import Sizes, adaptive_avg_pool1d, avg_pool1d

__all__ = [
    "adaptive_avg_pool1d", "adaptive_avg_pool2d", "adaptive_avg_pool3d", "adaptive_max_pool1d",
    "adaptive_max_pool1d_with_indices", "adaptive_max_pool2d", "adaptive_max_pool2d_with_indices",
    "adaptive_max_pool3d", "adaptive_max_pool3d_with_indices", "avg_pool1d", "avg_pool2d",
    "avg_pool3d", "fractional_max_pool2d", "fractional_max_pool2d_with_indices",
    "fractional_max_pool3d", "fractional_max_pool3d_with_indices", "lp_pool1d", "lp_pool2d",
    "lp_pool3d", "max_pool1d", "max_pool1d_with_indices", "max_pool2d", "max_pool2d_with_indices",
    "max_pool3d", "max_pool3d_with_indices", "max_unpool1d", "max_unpool2d", "max_unpool3d",
]  # fmt: skip

#: A size of None keeps the input's.
OutputSize = int | Sequence[int | None] | None


def _listed(size: Any, dims: int) -> tuple[Any, ...]:
    sizes = tuple(size) if isinstance(size, tuple | list) else (size,)
    return sizes * dims if len(sizes) == 1 else sizes


def _chosen(results: tuple[Tensor, Tensor], return_indices: bool) -> Any:
    return results if return_indices else results[0]


def _output_size(dims: int, input: Tensor, output_size: OutputSize) -> Any:
    check_tensor("adaptive pooling", input)
    if not isinstance(output_size, tuple | list):
        return input._rl_shape[-dims:] if output_size is None else output_size
    if input.ndim <= len(output_size):
        raise ValueError(
            f"Input dimension should be at least {len(output_size) + 1} for output_size "
            f"{list(output_size)}, but the input has shape {list(input.shape)}"
        )
    own = input._rl_shape[-len(output_size) :]
    return [kept if size is None else size for size, kept in zip(output_size, own)]


def _fractional(dims: int, input: Tensor, kernel_size: Sizes, *rest: Any) -> tuple[Tensor, Tensor]:
    name, (size, ratio, samples) = f"fractional_max_pool{dims}d", rest
    check_tensor(name, input)
    check_planes(name, input._rl_shape, dims)
    if size is None:
        if ratio is None:
            raise ValueError(f"{name} requires specifying either an output_size or an output_ratio")
        if len(ratios := _listed(ratio, dims)) != dims:
            raise ValueError(f"{name} requires 1 or {dims} values in output_ratio, not {ratio}")
        size = [int(own * share) for own, share in zip(input._rl_shape[-dims:], ratios)]
    if samples is None:
        shape = (1, *input._rl_shape[:-dims], dims)[-3:]
        samples = FUNCTIONS["rand"](shape, dtype=input.dtype, device=input.device)
    return FRACTIONAL_MAX[dims](input, _listed(kernel_size, dims), size, samples)


def _power_mean(dims: int, input: Tensor, power: float, *window: Any) -> Tensor:
    check_tensor(f"lp_pool{dims}d", input)
    kernel_size, stride, ceil_mode = window
    if power in (math.inf, -math.inf):
        signed = input.abs() if power > 0 else -input.abs()
        peaks = pools.max_pool(dims, signed, kernel_size, stride, 0, 1, ceil_mode)[0]
        return peaks if power > 0 else -peaks
    average: Any = avg_pool1d if dims == 1 else AVERAGE[dims]
    means = average(input.pow(power), kernel_size, () if stride is None else stride, 0, ceil_mode)
    # The root has no finite slope at zero. The mask gives such a window a gradient of zero.
    sums = means.where(means != 0, 0) * math.prod(_listed(kernel_size, dims))
    return sums.pow(1 / power)


def _unpool(dims: int, input: Tensor, indices: Tensor, *window: Any) -> Tensor:
    name, (kernel_size, stride, padding, size) = f"max_unpool{dims}d", window
    check_tensor(name, input)
    check_tensor(name, indices, "indices")
    check_planes(name, input._rl_shape, dims)
    spacing = kernel_size, kernel_size if stride is None else stride, padding
    taps, steps, pads = (
        each_dim(f"{name}: {role}", _listed(value, dims), dims, least)
        for role, value, least in zip(("kernel_size", "stride", "padding"), spacing, (1, 1, 0))
    )
    axes = zip(input._rl_shape[-dims:], taps, steps, pads)
    usual = [(count - 1) * step + length - 2 * pad for count, length, step, pad in axes]
    if size is not None and len(size) - dims not in (0, 1, 2):
        raise ValueError(
            f"output_size should be a sequence containing {dims} or {dims + 2} elements, "
            f"but it has a length of '{len(size)}'"
        )
    sizes = usual if size is None else list(size[-dims:])
    for dim, (wanted, default, step) in enumerate(zip(sizes, usual, steps)):
        if wanted < 0 or not default - step < wanted < default + step:
            raise ValueError(
                f'invalid output_size "{sizes}" (dim {dim} must be between {default - step} and '
                f"{default + step}, and non-negative)"
            )
    if dims == 1:
        return UNPOOL[2](input.unsqueeze(-1), indices.unsqueeze(-1), [*sizes, 1]).squeeze(-1)
    return UNPOOL[dims](input, indices, sizes, *((steps, pads) if dims == 3 else ()))


def _with_indices(pool: Callable[..., Any]) -> Callable[..., tuple[Tensor, Tensor]]:
    """A max pooling function that returns the indices, whatever `return_indices` says."""
    place = pool.__code__.co_varnames.index("return_indices")

    @wraps(pool)
    def paired(*args: Any, **kwargs: Any) -> Any:
        if len(args) > place:
            return pool(*args[:place], True, *args[place + 1 :], **kwargs)
        return pool(*args, **{**kwargs, "return_indices": True})

    paired.__name__ = paired.__qualname__ = f"{pool.__name__}_with_indices"
    del paired.__wrapped__
    return paired


def max_pool1d(
    input: Tensor, kernel_size: Sizes, stride: Sizes | None = None, padding: Sizes = 0,
    dilation: Sizes = 1, ceil_mode: bool = False, return_indices: bool = False,
) -> Any:  # fmt: skip
    """The maximum of each window and, with `return_indices`, where it is in its sequence."""
    results = pools.max_pool(1, input, kernel_size, stride, padding, dilation, ceil_mode)
    return _chosen(results, return_indices)


def max_pool2d(
    input: Tensor, kernel_size: Sizes, stride: Sizes | None = None, padding: Sizes = 0,
    dilation: Sizes = 1, ceil_mode: bool = False, return_indices: bool = False,
) -> Any:  # fmt: skip
    """The maximum of each window and, with `return_indices`, where it is in its image."""
    results = pools.max_pool(2, input, kernel_size, stride, padding, dilation, ceil_mode)
    return _chosen(results, return_indices)


def max_pool3d(
    input: Tensor, kernel_size: Sizes, stride: Sizes | None = None, padding: Sizes = 0,
    dilation: Sizes = 1, ceil_mode: bool = False, return_indices: bool = False,
) -> Any:  # fmt: skip
    """The maximum of each window and, with `return_indices`, where it is in its volume."""
    results = pools.max_pool(3, input, kernel_size, stride, padding, dilation, ceil_mode)
    return _chosen(results, return_indices)


def avg_pool2d(
    input: Tensor, kernel_size: Sizes, stride: Sizes | None = None, padding: Sizes = 0,
    ceil_mode: bool = False, count_include_pad: bool = True, divisor_override: int | None = None,
) -> Tensor:  # fmt: skip
    """The mean of each window, or its sum over `divisor_override`."""
    window = kernel_size, () if stride is None else stride, padding
    return AVERAGE[2](input, *window, ceil_mode, count_include_pad, divisor_override)


def avg_pool3d(
    input: Tensor, kernel_size: Sizes, stride: Sizes | None = None, padding: Sizes = 0,
    ceil_mode: bool = False, count_include_pad: bool = True, divisor_override: int | None = None,
) -> Tensor:  # fmt: skip
    """The mean of each window, or its sum over `divisor_override`."""
    window = kernel_size, () if stride is None else stride, padding
    return AVERAGE[3](input, *window, ceil_mode, count_include_pad, divisor_override)


def adaptive_avg_pool2d(input: Tensor, output_size: OutputSize) -> Tensor:
    """The means of windows that cover the image evenly. A size of None keeps the input's."""
    return pools.adaptive_average(2, input, _output_size(2, input, output_size))


def adaptive_avg_pool3d(input: Tensor, output_size: OutputSize) -> Tensor:
    """The means of windows that cover the volume evenly. A size of None keeps the input's."""
    return pools.adaptive_average(3, input, _output_size(3, input, output_size))


def adaptive_max_pool1d(input: Tensor, output_size: Sizes, return_indices: bool = False) -> Any:
    """The maxima of windows that cover the sequence evenly, and perhaps where they are."""
    return _chosen(pools.adaptive_max_pool1d(input, output_size), return_indices)


def adaptive_max_pool2d(
    input: Tensor, output_size: OutputSize, return_indices: bool = False,
) -> Any:  # fmt: skip
    """The maxima of windows that cover the image evenly, and perhaps where they are."""
    return _chosen(ADAPTIVE_MAX[2](input, _output_size(2, input, output_size)), return_indices)


def adaptive_max_pool3d(
    input: Tensor, output_size: OutputSize, return_indices: bool = False,
) -> Any:  # fmt: skip
    """The maxima of windows that cover the volume evenly, and perhaps where they are."""
    return _chosen(ADAPTIVE_MAX[3](input, _output_size(3, input, output_size)), return_indices)


def fractional_max_pool2d(
    input: Tensor, kernel_size: Sizes, output_size: Sizes | None = None,
    output_ratio: float | Sequence[float] | None = None, return_indices: bool = False,
    _random_samples: Tensor | None = None,
) -> Any:  # fmt: skip
    """The maxima of windows at random strides across an image, and perhaps where they are."""
    results = _fractional(2, input, kernel_size, output_size, output_ratio, _random_samples)
    return _chosen(results, return_indices)


def fractional_max_pool3d(
    input: Tensor, kernel_size: Sizes, output_size: Sizes | None = None,
    output_ratio: float | Sequence[float] | None = None, return_indices: bool = False,
    _random_samples: Tensor | None = None,
) -> Any:  # fmt: skip
    """The maxima of windows at random strides across a volume, and perhaps where they are."""
    results = _fractional(3, input, kernel_size, output_size, output_ratio, _random_samples)
    return _chosen(results, return_indices)


def lp_pool1d(
    input: Tensor, norm_type: float, kernel_size: Sizes, stride: Sizes | None = None,
    ceil_mode: bool = False,
) -> Tensor:  # fmt: skip
    """(Σ x ** norm_type) ** (1 / norm_type) over each window of a sequence."""
    return _power_mean(1, input, norm_type, kernel_size, stride, ceil_mode)


def lp_pool2d(
    input: Tensor, norm_type: float, kernel_size: Sizes, stride: Sizes | None = None,
    ceil_mode: bool = False,
) -> Tensor:  # fmt: skip
    """(Σ x ** norm_type) ** (1 / norm_type) over each window of an image."""
    return _power_mean(2, input, norm_type, kernel_size, stride, ceil_mode)


def lp_pool3d(
    input: Tensor, norm_type: float, kernel_size: Sizes, stride: Sizes | None = None,
    ceil_mode: bool = False,
) -> Tensor:  # fmt: skip
    """(Σ x ** norm_type) ** (1 / norm_type) over each window of a volume."""
    return _power_mean(3, input, norm_type, kernel_size, stride, ceil_mode)


def max_unpool1d(
    input: Tensor, indices: Tensor, kernel_size: Sizes, stride: Sizes | None = None,
    padding: Sizes = 0, output_size: Sequence[int] | None = None,
) -> Tensor:  # fmt: skip
    """Zeros, with each maximum of `max_pool1d` put back where `indices` says it was."""
    return _unpool(1, input, indices, kernel_size, stride, padding, output_size)


def max_unpool2d(
    input: Tensor, indices: Tensor, kernel_size: Sizes, stride: Sizes | None = None,
    padding: Sizes = 0, output_size: Sequence[int] | None = None,
) -> Tensor:  # fmt: skip
    """Zeros, with each maximum of `max_pool2d` put back where `indices` says it was."""
    return _unpool(2, input, indices, kernel_size, stride, padding, output_size)


def max_unpool3d(
    input: Tensor, indices: Tensor, kernel_size: Sizes, stride: Sizes | None = None,
    padding: Sizes = 0, output_size: Sequence[int] | None = None,
) -> Tensor:  # fmt: skip
    """Zeros, with each maximum of `max_pool3d` put back where `indices` says it was."""
    return _unpool(3, input, indices, kernel_size, stride, padding, output_size)


max_pool1d_with_indices = _with_indices(max_pool1d)
max_pool2d_with_indices = _with_indices(max_pool2d)
max_pool3d_with_indices = _with_indices(max_pool3d)
adaptive_max_pool1d_with_indices = _with_indices(adaptive_max_pool1d)
adaptive_max_pool2d_with_indices = _with_indices(adaptive_max_pool2d)
adaptive_max_pool3d_with_indices = _with_indices(adaptive_max_pool3d)
fractional_max_pool2d_with_indices = _with_indices(fractional_max_pool2d)
fractional_max_pool3d_with_indices = _with_indices(fractional_max_pool3d)
