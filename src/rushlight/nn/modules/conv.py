"""Convolution layers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from ...core.tensor import Tensor
from .. import functional as F
from .linear import _reset_affine
from .module import Module
from .utils import _empty_parameter, _repeated, _settings

__all__ = ["Conv1d", "Conv2d", "Conv3d"]

Sizes = int | Sequence[int]


def _check_channels(in_channels: int, out_channels: int, groups: int) -> None:
    if groups <= 0:
        raise ValueError(f"groups must be a positive integer, but got {groups}")
    for name, count in (("in_channels", in_channels), ("out_channels", out_channels)):
        if count % groups:
            raise ValueError(f"{name} must be divisible by groups, but got {count} and {groups}")


def _check_padding(padding: Any, mode: str, stride: Sequence[int]) -> None:
    if isinstance(padding, str) and padding not in ("same", "valid"):
        raise ValueError(f"Invalid padding string {padding!r}, should be 'same' or 'valid'")
    if padding == "same" and any(step != 1 for step in stride):
        raise ValueError("padding='same' is not supported for strided convolutions")
    if mode in ("reflect", "replicate", "circular"):
        raise NotImplementedError(f"padding_mode={mode!r} is not supported, only 'zeros'")
    if mode != "zeros":
        raise ValueError(f"padding_mode must be 'zeros', but got padding_mode={mode!r}")


class _ConvNd(Module):
    _rl_dims: ClassVar[int]
    _rl_convolve: ClassVar[Callable[..., Tensor]]

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Sizes | str = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        bias: bool = True,
        padding_mode: str = "zeros",
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        dims = self._rl_dims
        self.in_channels, self.out_channels, self.groups = in_channels, out_channels, groups
        self.kernel_size = _repeated(dims, kernel_size)
        self.stride, self.dilation = _repeated(dims, stride), _repeated(dims, dilation)
        self.padding = padding if isinstance(padding, str) else _repeated(dims, padding)
        self.padding_mode, self.transposed, self.output_padding = padding_mode, False, (0,) * dims
        _check_channels(in_channels, out_channels, groups)
        _check_padding(self.padding, padding_mode, self.stride)

        shape = (out_channels, in_channels // groups, *self.kernel_size)
        self.weight = _empty_parameter(shape, device, dtype)
        self.register_parameter(
            "bias", _empty_parameter(shape[:1], device, dtype) if bias else None
        )
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Draw new initial values."""
        _reset_affine(self.weight, self.bias)

    def _conv_forward(self, input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        if self.padding_mode != "zeros":
            _check_padding(self.padding, self.padding_mode, self.stride)
        settings = self.stride, self.padding, self.dilation, self.groups
        return type(self)._rl_convolve(input, weight, bias, *settings)

    def forward(self, input: Tensor) -> Tensor:
        return self._conv_forward(input, self.weight, self.bias)

    def extra_repr(self) -> str:
        zeros, ones = (0,) * len(self.padding), (1,) * len(self.dilation)
        settings = _settings(self, "kernel_size", "stride", padding=zeros, dilation=ones, groups=1)
        bias = ", bias=False" if self.bias is None else ""
        return f"{self.in_channels}, {self.out_channels}, {settings}{bias}"


class Conv1d(_ConvNd):
    """Slides learned filters along sequences of shape ([batch,] channels, length)."""

    _rl_dims, _rl_convolve = 1, F.conv1d


class Conv2d(_ConvNd):
    """Slides learned filters over images of shape ([batch,] channels, height, width)."""

    _rl_dims, _rl_convolve = 2, F.conv2d


class Conv3d(_ConvNd):
    """Slides learned filters through volumes of shape ([batch,] channels, depth, height, width)."""

    _rl_dims, _rl_convolve = 3, F.conv3d
