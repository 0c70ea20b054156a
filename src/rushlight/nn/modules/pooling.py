"""Pooling layers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from ...core.tensor import Tensor
from .. import functional as F
from ..functional.pooling import OutputSize, Sizes
from .module import Module
from .utils import _repeated, _settings

__all__ = [
    "AdaptiveAvgPool1d", "AdaptiveAvgPool2d", "AdaptiveAvgPool3d", "AdaptiveMaxPool1d",
    "AdaptiveMaxPool2d", "AdaptiveMaxPool3d", "AvgPool1d", "AvgPool2d", "AvgPool3d",
    "FractionalMaxPool2d", "FractionalMaxPool3d", "LPPool1d", "LPPool2d", "LPPool3d", "MaxPool1d",
    "MaxPool2d", "MaxPool3d", "MaxUnpool1d", "MaxUnpool2d", "MaxUnpool3d",
]  # fmt: skip


class _Pool(Module):
    _rl_dims: ClassVar[int]
    _rl_pool: ClassVar[Callable[..., Any]]


class _Windowed(_Pool):
    def __init__(self, kernel_size: Sizes, stride: Sizes | None, padding: Sizes) -> None:
        super().__init__()
        self.kernel_size, self.padding = kernel_size, padding
        self.stride = kernel_size if stride is None else stride

    def extra_repr(self) -> str:
        return _settings(self, "kernel_size", "stride", "padding")


class _MaxPoolNd(_Windowed):
    def __init__(
        self, kernel_size: Sizes, stride: Sizes | None = None, padding: Sizes = 0,
        dilation: Sizes = 1, return_indices: bool = False, ceil_mode: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(kernel_size, stride, padding)
        self.dilation, self.return_indices, self.ceil_mode = dilation, return_indices, ceil_mode

    def forward(self, input: Tensor) -> Any:
        window = self.kernel_size, self.stride, self.padding, self.dilation
        return type(self)._rl_pool(input, *window, self.ceil_mode, self.return_indices)

    def extra_repr(self) -> str:
        return f"{super().extra_repr()}, {_settings(self, 'dilation', 'ceil_mode')}"


class _MaxUnpoolNd(_Windowed):
    def __init__(self, kernel_size: Sizes, stride: Sizes | None = None, padding: Sizes = 0) -> None:
        window = kernel_size, kernel_size if stride is None else stride, padding
        super().__init__(*(_repeated(self._rl_dims, setting) for setting in window))

    def forward(
        self, input: Tensor, indices: Tensor, output_size: Sequence[int] | None = None
    ) -> Tensor:
        window = self.kernel_size, self.stride, self.padding
        return type(self)._rl_pool(input, indices, *window, output_size)


class _AvgPoolNd(_Windowed):
    def __init__(
        self, kernel_size: Sizes, stride: Sizes | None = None, padding: Sizes = 0,
        ceil_mode: bool = False, count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> None:  # fmt: skip
        super().__init__(kernel_size, stride, padding)
        self.ceil_mode, self.count_include_pad = ceil_mode, count_include_pad
        self.divisor_override = divisor_override

    def forward(self, input: Tensor) -> Tensor:
        window = self.kernel_size, self.stride, self.padding, self.ceil_mode
        return type(self)._rl_pool(input, *window, self.count_include_pad, self.divisor_override)


class _LPPoolNd(_Pool):
    def __init__(
        self, norm_type: float, kernel_size: Sizes, stride: Sizes | None = None,
        ceil_mode: bool = False,
    ) -> None:  # fmt: skip
        super().__init__()
        self.norm_type, self.kernel_size = norm_type, kernel_size
        self.stride, self.ceil_mode = stride, ceil_mode

    def forward(self, input: Tensor) -> Tensor:
        window = self.kernel_size, self.stride, self.ceil_mode
        return type(self)._rl_pool(input, float(self.norm_type), *window)

    def extra_repr(self) -> str:
        return _settings(self, "norm_type", "kernel_size", "stride", "ceil_mode")


class _AdaptiveAvgPoolNd(_Pool):
    def __init__(self, output_size: OutputSize) -> None:
        super().__init__()
        self.output_size = output_size

    def forward(self, input: Tensor) -> Tensor:
        return type(self)._rl_pool(input, self.output_size)

    def extra_repr(self) -> str:
        return _settings(self, "output_size")


class _AdaptiveMaxPoolNd(_Pool):
    def __init__(self, output_size: OutputSize, return_indices: bool = False) -> None:
        super().__init__()
        self.output_size, self.return_indices = output_size, return_indices

    def forward(self, input: Tensor) -> Any:
        return type(self)._rl_pool(input, self.output_size, self.return_indices)

    def extra_repr(self) -> str:
        return _settings(self, "output_size")


class _FractionalMaxPoolNd(_Pool):
    def __init__(
        self, kernel_size: Sizes, output_size: Sizes | None = None,
        output_ratio: float | Sequence[float] | None = None, return_indices: bool = False,
        _random_samples: Tensor | None = None,
    ) -> None:  # fmt: skip
        super().__init__()
        dims = self._rl_dims
        self.kernel_size, self.return_indices = _repeated(dims, kernel_size), return_indices
        self.output_size = None if output_size is None else _repeated(dims, output_size)
        self.output_ratio = None if output_ratio is None else _repeated(dims, output_ratio)
        self.register_buffer("_random_samples", _random_samples)
        if output_size is None and output_ratio is None:
            raise ValueError(
                f"{type(self).__name__} requires specifying either an output size, "
                "or a pooling ratio"
            )
        if output_size is not None and output_ratio is not None:
            raise ValueError("only one of output_size and output_ratio may be specified")
        if not all(0 < ratio < 1 for ratio in self.output_ratio or ()):
            raise ValueError(f"output_ratio must be between 0 and 1 (got {output_ratio})")
        if any(size <= 0 for size in self.kernel_size):
            raise ValueError(f"kernel_size must be greater than 0, but got {kernel_size}")

    def forward(self, input: Tensor) -> Any:
        sizes = self.kernel_size, self.output_size, self.output_ratio
        return type(self)._rl_pool(input, *sizes, self.return_indices, self._random_samples)


class AvgPool1d(_AvgPoolNd):
    """The mean of each window of a sequence."""

    def __init__(
        self, kernel_size: Sizes, stride: Sizes | None = None, padding: Sizes = 0,
        ceil_mode: bool = False, count_include_pad: bool = True,
    ) -> None:  # fmt: skip
        window = kernel_size, kernel_size if stride is None else stride, padding
        taps, step, pad = (_repeated(1, setting) for setting in window)
        super().__init__(taps, step, pad, ceil_mode, count_include_pad)

    def forward(self, input: Tensor) -> Tensor:
        window = self.kernel_size, self.stride, self.padding
        return F.avg_pool1d(input, *window, self.ceil_mode, self.count_include_pad)


class AvgPool2d(_AvgPoolNd):
    """The mean of each window of an image."""

    _rl_pool = F.avg_pool2d


class AvgPool3d(_AvgPoolNd):
    """The mean of each window of a volume."""

    _rl_pool = F.avg_pool3d


class MaxPool1d(_MaxPoolNd):
    """The maximum of each window of a sequence."""

    _rl_pool = F.max_pool1d


class MaxPool2d(_MaxPoolNd):
    """The maximum of each window of an image."""

    _rl_pool = F.max_pool2d


class MaxPool3d(_MaxPoolNd):
    """The maximum of each window of a volume."""

    _rl_pool = F.max_pool3d


class MaxUnpool1d(_MaxUnpoolNd):
    """Puts pooled maxima back in their places, in a sequence of zeros."""

    _rl_dims, _rl_pool = 1, F.max_unpool1d


class MaxUnpool2d(_MaxUnpoolNd):
    """Puts pooled maxima back in their places, in an image of zeros."""

    _rl_dims, _rl_pool = 2, F.max_unpool2d


class MaxUnpool3d(_MaxUnpoolNd):
    """Puts pooled maxima back in their places, in a volume of zeros."""

    _rl_dims, _rl_pool = 3, F.max_unpool3d


class LPPool1d(_LPPoolNd):
    """The `norm_type`-norm of each window of a sequence."""

    _rl_pool = F.lp_pool1d


class LPPool2d(_LPPoolNd):
    """The `norm_type`-norm of each window of an image."""

    _rl_pool = F.lp_pool2d


class LPPool3d(_LPPoolNd):
    """The `norm_type`-norm of each window of a volume."""

    _rl_pool = F.lp_pool3d


class AdaptiveAvgPool1d(_AdaptiveAvgPoolNd):
    """Averages a sequence of any size down to `output_size`."""

    _rl_pool = F.adaptive_avg_pool1d


class AdaptiveAvgPool2d(_AdaptiveAvgPoolNd):
    """Averages an image of any size down to `output_size`."""

    _rl_pool = F.adaptive_avg_pool2d


class AdaptiveAvgPool3d(_AdaptiveAvgPoolNd):
    """Averages a volume of any size down to `output_size`."""

    _rl_pool = F.adaptive_avg_pool3d


class AdaptiveMaxPool1d(_AdaptiveMaxPoolNd):
    """Takes a sequence of any size down to `output_size`, by the maxima of windows."""

    _rl_pool = F.adaptive_max_pool1d


class AdaptiveMaxPool2d(_AdaptiveMaxPoolNd):
    """Takes an image of any size down to `output_size`, by the maxima of windows."""

    _rl_pool = F.adaptive_max_pool2d


class AdaptiveMaxPool3d(_AdaptiveMaxPoolNd):
    """Takes a volume of any size down to `output_size`, by the maxima of windows."""

    _rl_pool = F.adaptive_max_pool3d


class FractionalMaxPool2d(_FractionalMaxPoolNd):
    """The maxima of windows at random strides across an image."""

    _rl_dims, _rl_pool = 2, F.fractional_max_pool2d


class FractionalMaxPool3d(_FractionalMaxPoolNd):
    """The maxima of windows at random strides across a volume."""

    _rl_dims, _rl_pool = 3, F.fractional_max_pool3d
