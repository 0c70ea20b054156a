"""Padding layers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from ...core.tensor import Tensor
from .. import functional as F
from .module import Module
from .utils import _repeated, _settings

__all__ = [
    "CircularPad1d", "CircularPad2d", "CircularPad3d", "ConstantPad1d", "ConstantPad2d",
    "ConstantPad3d", "ReflectionPad1d", "ReflectionPad2d", "ReflectionPad3d", "ReplicationPad1d",
    "ReplicationPad2d", "ReplicationPad3d", "ZeroPad1d", "ZeroPad2d", "ZeroPad3d",
]  # fmt: skip


class _PadNd(Module):
    """`padding` is one amount for all sides, or two for each dimension, from the last."""

    _rl_dims: ClassVar[int]
    _rl_mode: ClassVar[str]

    def __init__(self, padding: int | Sequence[int]) -> None:
        super().__init__()
        self.padding = _repeated(2 * self._rl_dims, padding)

    def forward(self, input: Tensor) -> Tensor:
        return F.pad(input, self.padding, self._rl_mode)

    def extra_repr(self) -> str:
        return str(self.padding)


class _CircularPadNd(_PadNd):
    _rl_mode = "circular"

    def forward(self, input: Tensor) -> Tensor:
        dims = self._rl_dims
        if input.ndim not in (dims + 1, dims + 2):
            raise ValueError(f"expected {dims + 1}D or {dims + 2}D input (got {input.ndim}D input)")
        return super().forward(input)


class _ConstantPadNd(_PadNd):
    def __init__(self, padding: int | Sequence[int], value: float) -> None:
        super().__init__(padding)
        self.value = value

    def forward(self, input: Tensor) -> Tensor:
        return F.pad(input, self.padding, "constant", self.value)

    def extra_repr(self) -> str:
        return _settings(self, "padding", "value")


class _ZeroPadNd(_ConstantPadNd):
    def __init__(self, padding: int | Sequence[int]) -> None:
        super().__init__(padding, 0.0)

    def extra_repr(self) -> str:
        return str(self.padding)


class ConstantPad1d(_ConstantPadNd):
    """Pads a sequence with `value`."""

    _rl_dims = 1


class ConstantPad2d(_ConstantPadNd):
    """Pads an image with `value`."""

    _rl_dims = 2


class ConstantPad3d(_ConstantPadNd):
    """Pads a volume with `value`."""

    _rl_dims = 3


class ZeroPad1d(_ZeroPadNd, ConstantPad1d):
    """Pads a sequence with zeros."""


class ZeroPad2d(_ZeroPadNd, ConstantPad2d):
    """Pads an image with zeros."""


class ZeroPad3d(_ZeroPadNd, ConstantPad3d):
    """Pads a volume with zeros."""


class CircularPad1d(_CircularPadNd):
    """Pads a sequence by continuing each side with the opposite one."""

    _rl_dims = 1


class CircularPad2d(_CircularPadNd):
    """Pads an image by continuing each side with the opposite one."""

    _rl_dims = 2


class CircularPad3d(_CircularPadNd):
    """Pads a volume by continuing each side with the opposite one."""

    _rl_dims = 3


class ReflectionPad1d(_PadNd):
    """Pads a sequence with its mirror image."""

    _rl_dims, _rl_mode = 1, "reflect"


class ReflectionPad2d(_PadNd):
    """Pads an image with its mirror image."""

    _rl_dims, _rl_mode = 2, "reflect"


class ReflectionPad3d(_PadNd):
    """Pads a volume with its mirror image."""

    _rl_dims, _rl_mode = 3, "reflect"


class ReplicationPad1d(_PadNd):
    """Pads a sequence by repeating its edges."""

    _rl_dims, _rl_mode = 1, "replicate"


class ReplicationPad2d(_PadNd):
    """Pads an image by repeating its edges."""

    _rl_dims, _rl_mode = 2, "replicate"


class ReplicationPad3d(_PadNd):
    """Pads a volume by repeating its edges."""

    _rl_dims, _rl_mode = 3, "replicate"
