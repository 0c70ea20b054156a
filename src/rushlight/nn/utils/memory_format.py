"""Changing the layout of convolutions' weights alone."""

from __future__ import annotations

from typing import Any, TypeVar

from ..modules import conv
from ..modules.module import Module

__all__ = ["convert_conv2d_weight_memory_format", "convert_conv3d_weight_memory_format"]

M = TypeVar("M", bound=Module)


def _convert(module: M, kinds: Any, memory_format: Any) -> M:
    layer: Any
    for layer in module.modules():
        if isinstance(layer, kinds):
            layer.weight.data = layer.weight.detach().clone(memory_format=memory_format)
    return module


def convert_conv2d_weight_memory_format(module: M, memory_format: Any) -> M:
    """Lay out the weight of every 2-D convolution in `module` in that format."""
    return _convert(module, (conv.Conv2d, conv.ConvTranspose2d), memory_format)


def convert_conv3d_weight_memory_format(module: M, memory_format: Any) -> M:
    """Lay out the weight of every 3-D convolution in `module` in that format."""
    return _convert(module, (conv.Conv3d, conv.ConvTranspose3d), memory_format)
