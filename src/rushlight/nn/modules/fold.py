"""Layers that extract and combine sliding blocks."""

from __future__ import annotations

from ...core.tensor import Tensor
from .. import functional as F
from ..functional.convolutions import Sizes
from .module import Module
from .utils import _settings

__all__ = ["Fold", "Unfold"]

_WINDOW = ("kernel_size", "dilation", "padding", "stride")


class Unfold(Module):
    """Makes a column of each sliding block of an image."""

    def __init__(
        self, kernel_size: Sizes, dilation: Sizes = 1, padding: Sizes = 0, stride: Sizes = 1
    ) -> None:
        super().__init__()
        self.kernel_size, self.dilation = kernel_size, dilation
        self.padding, self.stride = padding, stride

    def forward(self, input: Tensor) -> Tensor:
        return F.unfold(input, self.kernel_size, self.dilation, self.padding, self.stride)

    def extra_repr(self) -> str:
        return _settings(self, *_WINDOW)


class Fold(Module):
    """Sums columns, such as `Unfold` makes, into an image of `output_size`."""

    def __init__(
        self,
        output_size: Sizes,
        kernel_size: Sizes,
        dilation: Sizes = 1,
        padding: Sizes = 0,
        stride: Sizes = 1,
    ) -> None:
        super().__init__()
        self.output_size, self.kernel_size, self.dilation = output_size, kernel_size, dilation
        self.padding, self.stride = padding, stride

    def forward(self, input: Tensor) -> Tensor:
        window = self.kernel_size, self.dilation, self.padding, self.stride
        return F.fold(input, self.output_size, *window)

    def extra_repr(self) -> str:
        return _settings(self, "output_size", *_WINDOW)
