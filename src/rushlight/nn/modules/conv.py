"""Convolution layers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from ...core.tensor import Tensor
from .. import functional as F
from ..parameter import UninitializedParameter, is_lazy
from .lazy import LazyModuleMixin
from .linear import _reset_affine
from .module import Module
from .utils import _empty_parameter, _repeated, _reverse_repeat_tuple, _settings

__all__ = [
    "Conv1d", "Conv2d", "Conv3d", "ConvTranspose1d", "ConvTranspose2d", "ConvTranspose3d",
    "LazyConv1d", "LazyConv2d", "LazyConv3d", "LazyConvTranspose1d", "LazyConvTranspose2d",
    "LazyConvTranspose3d",
]  # fmt: skip

Sizes = int | Sequence[int]
_PADDING_MODES = ("zeros", "reflect", "replicate", "circular")


def _check_channels(in_channels: int, out_channels: int, groups: int) -> None:
    if groups <= 0:
        raise ValueError(f"groups must be a positive integer, but got {groups}")
    for name, count in (("in_channels", in_channels), ("out_channels", out_channels)):
        if count % groups:
            raise ValueError(f"{name} must be divisible by groups, but got {count} and {groups}")


def _check_padding(padding: Any, mode: str, stride: Sequence[int], transposed: bool) -> None:
    if isinstance(padding, str):
        if transposed or padding not in ("same", "valid"):
            wanted = "a number when transposed" if transposed else "'same' or 'valid'"
            raise ValueError(f"Invalid padding string {padding!r}, should be {wanted}")
        if padding == "same" and any(step != 1 for step in stride):
            raise ValueError("padding='same' is not supported for strided convolutions")
    if mode not in _PADDING_MODES:
        raise ValueError(
            f"padding_mode must be one of {_PADDING_MODES}, but got padding_mode={mode!r}"
        )
    if transposed and mode != "zeros":
        raise ValueError('Only "zeros" padding mode is supported for transposed convolutions')


def _margins(padding: Any, kernel_size: Sequence[int], dilation: Sequence[int]) -> Sequence[int]:
    """A convolution's padding, as `pad` takes it."""
    if not isinstance(padding, str):
        return _reverse_repeat_tuple(padding, 2)
    totals = [(padding == "same") * step * (taps - 1) for step, taps in zip(dilation, kernel_size)]
    return [side for total in totals[::-1] for side in (total // 2, total - total // 2)]


class _ConvNd(Module):
    """The settings and parameters of any convolution. Libraries derive their own from it."""

    def __init__(
        self, in_channels: int, out_channels: int, kernel_size: tuple[int, ...],
        stride: tuple[int, ...], padding: Any, dilation: tuple[int, ...], transposed: bool,
        output_padding: tuple[int, ...], groups: int, bias: bool, padding_mode: str,
        device: Any = None, dtype: Any = None,
    ) -> None:  # fmt: skip
        super().__init__()
        _check_channels(in_channels, out_channels, groups)
        _check_padding(padding, padding_mode, stride, transposed)
        self.in_channels, self.out_channels, self.groups = in_channels, out_channels, groups
        self.kernel_size, self.stride, self.dilation = kernel_size, stride, dilation
        self.padding, self.padding_mode = padding, padding_mode
        self.transposed, self.output_padding = transposed, output_padding
        self._reversed_padding_repeated_twice = _margins(padding, kernel_size, dilation)
        self.weight = _empty_parameter(self._rl_weight_shape(), device, dtype)
        self.register_parameter(
            "bias", _empty_parameter((out_channels,), device, dtype) if bias else None
        )
        self.reset_parameters()

    def _rl_weight_shape(self) -> tuple[int, ...]:
        if self.transposed:
            return self.in_channels, self.out_channels // self.groups, *self.kernel_size
        return self.out_channels, self.in_channels // self.groups, *self.kernel_size

    def reset_parameters(self) -> None:
        """Draw new initial values."""
        _reset_affine(self.weight, self.bias)

    def extra_repr(self) -> str:
        zeros, ones = (0,) * len(self.dilation), (1,) * len(self.dilation)
        usual = {"padding": zeros, "dilation": ones, "output_padding": zeros, "groups": 1}
        text = _settings(self, "kernel_size", "stride", **usual)
        text += ", bias=False" if self.bias is None else ""
        text += "" if self.padding_mode == "zeros" else f", padding_mode={self.padding_mode}"
        return f"{self.in_channels}, {self.out_channels}, {text}"


class _PlainConvNd(_ConvNd):
    _rl_dims: ClassVar[int]
    _rl_convolve: ClassVar[Callable[..., Tensor]]

    def __init__(
        self, in_channels: int, out_channels: int, kernel_size: Sizes, stride: Sizes = 1,
        padding: Sizes | str = 0, dilation: Sizes = 1, groups: int = 1, bias: bool = True,
        padding_mode: str = "zeros", device: Any = None, dtype: Any = None,
    ) -> None:  # fmt: skip
        dims = self._rl_dims
        super().__init__(
            in_channels, out_channels, _repeated(dims, kernel_size), _repeated(dims, stride),
            padding if isinstance(padding, str) else _repeated(dims, padding),
            _repeated(dims, dilation), False, (0,) * dims, groups, bias, padding_mode,
            device, dtype,
        )  # fmt: skip

    def _conv_forward(self, input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        padding = self.padding
        if self.padding_mode != "zeros":
            input = F.pad(input, self._reversed_padding_repeated_twice, self.padding_mode)
            padding = (0,) * self._rl_dims
        settings = self.stride, padding, self.dilation, self.groups
        return type(self)._rl_convolve(input, weight, bias, *settings)

    def forward(self, input: Tensor) -> Tensor:
        return self._conv_forward(input, self.weight, self.bias)


class Conv1d(_PlainConvNd):
    """Slides learned filters along sequences of shape ([batch,] channels, length)."""

    _rl_dims, _rl_convolve = 1, F.conv1d


class Conv2d(_PlainConvNd):
    """Slides learned filters over images of shape ([batch,] channels, height, width)."""

    _rl_dims, _rl_convolve = 2, F.conv2d


class Conv3d(_PlainConvNd):
    """Slides learned filters through volumes of shape ([batch,] channels, depth, height, width)."""

    _rl_dims, _rl_convolve = 3, F.conv3d


class _ConvTransposeNd(_ConvNd):
    def _output_padding(
        self, input: Tensor, output_size: Sequence[int] | None, stride: Sequence[int],
        padding: Sequence[int], kernel_size: Sequence[int], num_spatial_dims: int,
        dilation: Sequence[int] | None = None,
    ) -> Sequence[int]:  # fmt: skip
        """What to add after each dimension of the output, for it to have `output_size`."""
        if output_size is None:
            return self.output_padding
        dims = num_spatial_dims
        if len(output_size) not in (dims, input.ndim):
            raise ValueError(
                f"ConvTranspose{dims}D: for {input.ndim}D input, output_size must have {dims} or "
                f"{input.ndim} elements (got {len(output_size)})"
            )
        axes = zip(input.shape[-dims:], stride, padding, kernel_size, dilation or (1,) * dims)
        least = [
            (n - 1) * step - 2 * pad + gap * (taps - 1) + 1 for n, step, pad, taps, gap in axes
        ]
        extra = [wanted - size for wanted, size in zip(output_size[-dims:], least)]
        if not all(0 <= more < step for more, step in zip(extra, stride)):
            most = [size + step - 1 for size, step in zip(least, stride)]
            raise ValueError(
                f"requested an output size of {list(output_size[-dims:])}, but valid sizes range "
                f"from {least} to {most} (for an input of {list(input.shape[-dims:])})"
            )
        return extra


class _TransposedConvNd(_ConvTransposeNd):
    _rl_dims: ClassVar[int]
    _rl_convolve: ClassVar[Callable[..., Tensor]]

    def __init__(
        self, in_channels: int, out_channels: int, kernel_size: Sizes, stride: Sizes = 1,
        padding: Sizes = 0, output_padding: Sizes = 0, groups: int = 1, bias: bool = True,
        dilation: Sizes = 1, padding_mode: str = "zeros", device: Any = None, dtype: Any = None,
    ) -> None:  # fmt: skip
        dims = self._rl_dims
        super().__init__(
            in_channels, out_channels, _repeated(dims, kernel_size), _repeated(dims, stride),
            padding if isinstance(padding, str) else _repeated(dims, padding),
            _repeated(dims, dilation), True, _repeated(dims, output_padding), groups, bias,
            padding_mode, device, dtype,
        )  # fmt: skip

    def forward(self, input: Tensor, output_size: Sequence[int] | None = None) -> Tensor:
        """`output_size` chooses among the sizes that a strided convolution maps to the input's."""
        _check_padding(self.padding, self.padding_mode, self.stride, True)
        spacing = self.stride, self.padding
        extra = self._output_padding(
            input, output_size, *spacing, self.kernel_size, self._rl_dims, self.dilation
        )
        settings = *spacing, extra, self.groups, self.dilation
        return type(self)._rl_convolve(input, self.weight, self.bias, *settings)


class ConvTranspose1d(_TransposedConvNd):
    """Spreads each element of a sequence through learned filters: the transpose of `Conv1d`."""

    _rl_dims, _rl_convolve = 1, F.conv_transpose1d


class ConvTranspose2d(_TransposedConvNd):
    """Spreads each pixel of an image through learned filters: the transpose of `Conv2d`."""

    _rl_dims, _rl_convolve = 2, F.conv_transpose2d


class ConvTranspose3d(_TransposedConvNd):
    """Spreads each element of a volume through learned filters: the transpose of `Conv3d`."""

    _rl_dims, _rl_convolve = 3, F.conv_transpose3d


class _LazyConvNd(LazyModuleMixin, _ConvNd):
    """Takes the arguments of the layer that it becomes, but for `in_channels`."""

    def __init__(self, out_channels: int, kernel_size: Sizes, *args: Any, **kwargs: Any) -> None:
        super().__init__(0, out_channels, kernel_size, *args, **kwargs)
        for name, made in self._parameters.items():
            if made is not None:
                setattr(self, name, UninitializedParameter(device=made.device, dtype=made.dtype))

    def reset_parameters(self) -> None:
        if self.in_channels and not self.has_uninitialized_params():
            super().reset_parameters()

    def initialize_parameters(self, input: Tensor, *args: Any, **kwargs: Any) -> None:
        if not is_lazy(self.weight):  # it was loaded
            filters, depth = self.weight.shape[:2]
            self.in_channels = filters if self.transposed else depth * self.groups
            return
        dims = len(self.kernel_size)
        if input.ndim not in (dims + 1, dims + 2):
            raise RuntimeError(
                f"Expected {dims + 1}D (unbatched) or {dims + 2}D (batched) input to "
                f"{type(self).__name__}, but got input of size: {input.shape}"
            )
        _check_channels(input.shape[-dims - 1], self.out_channels, self.groups)
        self.in_channels = input.shape[-dims - 1]
        pending: Any = (self.weight, self._rl_weight_shape()), (self.bias, (self.out_channels,))
        for made, shape in pending:
            if is_lazy(made):
                made.materialize(shape)
        self.reset_parameters()


class LazyConv1d(_LazyConvNd, Conv1d):
    """A `Conv1d` that takes `in_channels` from its first input."""

    cls_to_become = Conv1d


class LazyConv2d(_LazyConvNd, Conv2d):
    """A `Conv2d` that takes `in_channels` from its first input."""

    cls_to_become = Conv2d


class LazyConv3d(_LazyConvNd, Conv3d):
    """A `Conv3d` that takes `in_channels` from its first input."""

    cls_to_become = Conv3d


class LazyConvTranspose1d(_LazyConvNd, ConvTranspose1d):
    """A `ConvTranspose1d` that takes `in_channels` from its first input."""

    cls_to_become = ConvTranspose1d


class LazyConvTranspose2d(_LazyConvNd, ConvTranspose2d):
    """A `ConvTranspose2d` that takes `in_channels` from its first input."""

    cls_to_become = ConvTranspose2d


class LazyConvTranspose3d(_LazyConvNd, ConvTranspose3d):
    """A `ConvTranspose3d` that takes `in_channels` from its first input."""

    cls_to_become = ConvTranspose3d
