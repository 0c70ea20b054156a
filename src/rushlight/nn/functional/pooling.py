"""Pooling. A sequence is pooled as an image of one row."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...core import geometry
from ...core.tensor import Tensor
from ...ops import pooling

__all__ = [
    "adaptive_avg_pool1d", "adaptive_avg_pool2d", "avg_pool1d", "avg_pool2d", "max_pool1d",
    "max_pool2d",
]  # fmt: skip

Sizes = int | Sequence[int]


def _as_image(name: str, input: Tensor) -> Tensor:
    if not isinstance(input, Tensor):
        raise TypeError(f"{name}(): argument 'input' must be Tensor, not {type(input).__name__}")
    if input.ndim not in (2, 3):
        raise RuntimeError(f"{name}() Expected 2D or 3D input tensor, but got {list(input.shape)}")
    return input.unsqueeze(-2)


def _for_row(name: str, role: str, size: Any, neutral: int) -> tuple[int, int]:
    """A sequence's setting as an image's, with `neutral` for the height."""
    sizes = size if isinstance(size, tuple | list) else (size,)
    if len(sizes) != 1:
        raise RuntimeError(
            f"{name}() {role} must be an int or an int list of size 1 but got size {len(sizes)}"
        )
    return neutral, sizes[0]


def _row_window(name: str, kernel_size: Sizes, stride: Sizes | None, padding: Sizes) -> Any:
    stride = kernel_size if stride is None or stride in ((), []) else stride
    return (
        _for_row(name, "kernel_size", kernel_size, 1),
        _for_row(name, "stride", stride, 1),
        _for_row(name, "padding", padding, 0),
    )


def max_pool2d(
    input: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Any:
    """The maximum of each window and, with `return_indices`, where it is in its plane."""
    stride = () if stride is None else stride
    results = pooling.max_pool(input, kernel_size, stride, padding, dilation, ceil_mode)
    return results if return_indices else results[0]


def max_pool1d(
    input: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Any:
    """The maximum of each window and, with `return_indices`, where it is in its sequence."""
    name = "max_pool1d"
    window = (
        *_row_window(name, kernel_size, stride, padding),
        _for_row(name, "dilation", dilation, 1),
    )
    values, indices = pooling.max_pool(_as_image(name, input), *window, ceil_mode)
    return (values.squeeze(-2), indices.squeeze(-2)) if return_indices else values.squeeze(-2)


def avg_pool2d(
    input: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Tensor:
    """The mean of each window, or its sum over `divisor_override`."""
    window = kernel_size, () if stride is None else stride, padding
    return pooling.average_pool(input, *window, ceil_mode, count_include_pad, divisor_override)


def avg_pool1d(
    input: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
) -> Tensor:
    """The mean of each window."""
    image = _as_image("avg_pool1d", input)
    window = _row_window("avg_pool1d", kernel_size, stride, padding)
    return pooling.average_pool(image, *window, ceil_mode, count_include_pad).squeeze(-2)


def adaptive_avg_pool2d(input: Tensor, output_size: int | Sequence[int | None]) -> Tensor:
    """The means of windows that cover the image evenly. A size of None keeps the input's."""
    listed = isinstance(output_size, tuple | list)
    sizes: Any = output_size if listed else (output_size,) * 2
    if listed and isinstance(input, Tensor) and input.ndim <= len(sizes):
        raise ValueError(
            f"Input dimension should be at least {len(sizes) + 1} for output_size {list(sizes)}, "
            f"but the input has shape {list(input.shape)}"
        )
    if len(sizes) == 2 and isinstance(input, Tensor) and input.ndim in (3, 4):
        shape = input._rl_shape
        sizes = tuple([own if size is None else size for size, own in zip(sizes, shape[-2:])])
        if sizes == (1, 1) and all(size > 0 for size in shape[-3:]):
            means = input.mean((-2, -1), keepdim=True)
            format = geometry.suggest_format(shape, input._rl_strides)
            if format is geometry.channels_last:
                return means.view(shape[0], 1, 1, shape[1]).permute(0, 3, 1, 2)
            return means
    return pooling.adaptive_pool(input, sizes)


def adaptive_avg_pool1d(input: Tensor, output_size: Sizes) -> Tensor:
    """The means of windows that cover the sequence evenly."""
    name = "adaptive_avg_pool1d"
    sizes = _for_row(name, "output_size", output_size, 1)
    return adaptive_avg_pool2d(_as_image(name, input), sizes).squeeze(-2)
