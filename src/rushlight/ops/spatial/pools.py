"""The pooling functions that are at the top level too. A sequence is an image of one row."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...core import geometry
from ...core.tensor import Tensor
from ..checks import check_tensor
from ..namespace import function
from ..planes import check_planes
from ..pooling import ADAPTIVE_AVERAGE, AVERAGE
from .max_pooling import ADAPTIVE_MAX, MAX

Sizes = int | Sequence[int]


def _as_image(name: str, input: Tensor) -> Tensor:
    check_tensor(name, input)
    check_planes(name, input._rl_shape, 1)
    return input.unsqueeze(-2)


def _for_row(name: str, role: str, size: Any, neutral: int = 1) -> tuple[int, int]:
    """A sequence's setting as an image's, with `neutral` for the height."""
    sizes = size if isinstance(size, tuple | list) else (size,)
    if len(sizes) != 1:
        raise RuntimeError(
            f"{name}() argument '{role}' should contain one int, but got {len(sizes)}"
        )
    return neutral, sizes[0]


def _row_window(name: str, kernel_size: Sizes, stride: Sizes | None, padding: Sizes) -> Any:
    stride = kernel_size if stride is None or stride in ((), []) else stride
    return (
        _for_row(name, "kernel_size", kernel_size),
        _for_row(name, "stride", stride),
        _for_row(name, "padding", padding, 0),
    )


@function()
def max_pool1d_with_indices(
    input: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
) -> tuple[Tensor, Tensor]:
    """The maximum of each window, and where it is in its sequence."""
    name = "max_pool1d"
    window = *_row_window(name, kernel_size, stride, padding), _for_row(name, "dilation", dilation)
    values, indices = MAX[2](_as_image(name, input), *window, ceil_mode)
    return values.squeeze(-2), indices.squeeze(-2)


def max_pool(dims: int, input: Tensor, kernel_size: Sizes, stride: Any, *rest: Any) -> Any:
    """The maxima and their indices, in any number of dimensions."""
    pool: Any = max_pool1d_with_indices if dims == 1 else MAX[dims]
    return pool(input, kernel_size, () if stride is None else stride, *rest)


def _publish_max_pool(dims: int) -> None:
    def pool(
        input: Tensor,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        dilation: Sizes = 1,
        ceil_mode: bool = False,
    ) -> Tensor:
        """The maximum of each window."""
        return max_pool(dims, input, kernel_size, stride, padding, dilation, ceil_mode)[0]

    pool.__name__ = pool.__qualname__ = f"max_pool{dims}d"
    function()(pool)


for _dims in (1, 2, 3):
    _publish_max_pool(_dims)


@function()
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
    return AVERAGE[2](image, *window, ceil_mode, count_include_pad).squeeze(-2)


def adaptive_average(dims: int, input: Tensor, output_size: Sizes) -> Tensor:
    """The means of windows that cover an image or a volume evenly."""
    pool = ADAPTIVE_AVERAGE[dims]
    input, counts = pool.bind(input, output_size)
    if counts != (1,) * dims:
        return pool.apply(input, counts)
    check_planes(f"adaptive_avg_pool{dims}d", shape := input._rl_shape, dims)
    means = input.mean(tuple(range(-dims, 0)), keepdim=True)
    format = geometry.suggest_format(input._rl_shape, input._rl_strides)
    if format is geometry.contiguous_format or input.ndim != dims + 2:
        return means
    return means.view(shape[0], *counts, shape[1]).movedim(-1, 1)


@function()
def adaptive_avg_pool1d(input: Tensor, output_size: Sizes) -> Tensor:
    """The means of windows that cover the sequence evenly."""
    name = "adaptive_avg_pool1d"
    sizes = _for_row(name, "output_size", output_size)
    return adaptive_average(2, _as_image(name, input), sizes).squeeze(-2)


@function()
def adaptive_max_pool1d(input: Tensor, output_size: Sizes) -> tuple[Tensor, Tensor]:
    """The maxima of windows that cover the sequence evenly, and where they are."""
    name = "adaptive_max_pool1d"
    sizes = _for_row(name, "output_size", output_size)
    values, indices = ADAPTIVE_MAX[2](_as_image(name, input), sizes)
    return values.squeeze(-2), indices.squeeze(-2)
