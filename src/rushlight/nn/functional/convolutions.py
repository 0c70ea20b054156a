"""Convolutions, and sliding blocks."""

from __future__ import annotations

from ...core.tensor import Tensor
from ...ops.spatial.convolutions import (
    Sizes,
    conv1d,
    conv2d,
    conv3d,
    conv_tbc,
    conv_transpose1d,
    conv_transpose2d,
    conv_transpose3d,
)
from ...ops.spatial.patches import col2im, im2col

__all__ = [
    "conv1d", "conv2d", "conv3d", "conv_tbc", "conv_transpose1d", "conv_transpose2d",
    "conv_transpose3d", "fold", "unfold",
]  # fmt: skip


def unfold(
    input: Tensor, kernel_size: Sizes, dilation: Sizes = 1, padding: Sizes = 0, stride: Sizes = 1
) -> Tensor:
    """Each sliding block of the images, with all its channels, as one column."""
    return im2col(input, kernel_size, dilation, padding, stride)


def fold(
    input: Tensor,
    output_size: Sizes,
    kernel_size: Sizes,
    dilation: Sizes = 1,
    padding: Sizes = 0,
    stride: Sizes = 1,
) -> Tensor:
    """Images made of columns such as `unfold` gives. Where blocks overlap, they add up."""
    return col2im(input, output_size, kernel_size, dilation, padding, stride)
