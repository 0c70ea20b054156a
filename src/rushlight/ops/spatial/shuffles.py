"""Moving elements between channels, and between channels and positions."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core import geometry
from ...core.op import Op, composite
from ...core.tensor import Spec, Tensor
from ..namespace import function
from ..planes import laid_out_like

_shuffle: Op = Op("pixel_shuffle(Tensor self, int upscale_factor) -> Tensor")
_unshuffle: Op = Op("pixel_unshuffle(Tensor self, int downscale_factor) -> Tensor")


def _check(op: Op, ndim: int, factor: int) -> None:
    if ndim < 3:
        raise RuntimeError(
            f"{op._opname} expects input to have at least 3 dimensions, "
            f"but got input with {ndim} dimension(s)"
        )
    if not 0 < factor < 2**31:
        raise RuntimeError(
            f"{op._opname} expects a positive {op._schema.names[1]} below 2**31, but got {factor}"
        )


def _matching_parts(deep: np.ndarray, wide: np.ndarray, factor: int) -> Any:
    """Views of the images with more channels and those with more pixels, in pairs of one shape."""
    if not deep.size:
        return []
    *batch, _, height, width = deep.shape
    deep = np.moveaxis(deep.reshape(*batch, -1, factor, factor, height, width), (-4, -3), (-3, -1))
    wide = wide.reshape(deep.shape)
    if factor > width:
        return [(deep, wide)]
    # NumPy is slow on short innermost loops, so each column of a block is copied apart.
    return [(deep[..., column], wide[..., column]) for column in range(factor)]


@_shuffle.meta
def _(x: Tensor, factor: int) -> Spec:
    _check(_shuffle, x.ndim, factor)
    *batch, channels, height, width = x._rl_shape
    if channels % factor**2 != 0:
        raise RuntimeError(
            "pixel_shuffle expects its input's 'channel' dimension to be divisible by the square "
            f"of upscale_factor, but input.size(-3)={channels} is not divisible by {factor**2}"
        )
    return laid_out_like(x, (*batch, channels // factor**2, height * factor, width * factor), 2)


@_shuffle.kernel
def _(out: np.ndarray, x: np.ndarray, factor: int) -> None:
    for source, target in _matching_parts(x, out, factor):
        target[...] = source


@_unshuffle.meta
def _(x: Tensor, factor: int) -> Spec:
    _check(_unshuffle, x.ndim, factor)
    *batch, channels, height, width = x._rl_shape
    for role, size in (("height", height), ("width", width)):
        if size % factor != 0:
            raise RuntimeError(
                f"pixel_unshuffle expects {role} to be divisible by downscale_factor, "
                f"but {size} is not divisible by {factor}"
            )
    return laid_out_like(x, (*batch, channels * factor**2, height // factor, width // factor), 2)


@_unshuffle.kernel
def _(out: np.ndarray, x: np.ndarray, factor: int) -> None:
    for target, source in _matching_parts(out, x, factor):
        target[...] = source


def _add_rules(op: Op) -> None:
    op.linear()

    @op.batch
    def _(x: Tensor, factor: int) -> Any:
        _check(op, x.ndim - 1, factor)
        return op.apply(x, factor)


_shuffle.vjp(self=lambda grad, upscale_factor: _unshuffle.apply(grad, upscale_factor))
_unshuffle.vjp(self=lambda grad, downscale_factor: _shuffle.apply(grad, downscale_factor))
_add_rules(_shuffle)
_add_rules(_unshuffle)


@function()
def pixel_shuffle(input: Tensor, upscale_factor: int) -> Tensor:
    """Lay each run of `upscale_factor ** 2` channels out as a square of pixels."""
    return _shuffle(input, upscale_factor)


@function()
def pixel_unshuffle(input: Tensor, downscale_factor: int) -> Tensor:
    """Stack each square of pixels as `downscale_factor ** 2` channels."""
    return _unshuffle(input, downscale_factor)


@composite("channel_shuffle(Tensor self, SymInt groups) -> Tensor")
def _channel_shuffle(x: Tensor, groups: int) -> Tensor:
    if x.ndim < 3:
        raise RuntimeError(
            f"channel_shuffle expects input with > 2 dims, but got input with sizes {list(x.shape)}"
        )
    channels = x._rl_shape[1]
    if groups <= 0:
        raise RuntimeError(
            f"Number of groups to divide channels in must be positive. Value of groups: {groups}"
        )
    if channels % groups != 0:
        raise RuntimeError(
            f"Number of channels must be divisible by groups. Got {channels} channels and "
            f"{groups} groups."
        )
    format = geometry.suggest_format(x._rl_shape, x._rl_strides)
    dim = 1 if format is geometry.contiguous_format else x.ndim - 1
    dealt = x.movedim(1, dim).unflatten(dim, (groups, channels // groups)).transpose(dim, dim + 1)
    packed = dealt.clone(memory_format=geometry.contiguous_format)
    return packed.flatten(dim, dim + 1).movedim(dim, 1)


@function("channel_shuffle", "native_channel_shuffle")
def channel_shuffle(input: Tensor, groups: int) -> Tensor:
    """Split the channels into `groups` runs, and interleave those."""
    return _channel_shuffle(input, groups)
