"""Resampling and shuffling images."""

from __future__ import annotations

import math
import warnings
from collections.abc import Sequence
from typing import Any

from ...core.schema import integer
from ...core.tensor import Tensor
from ...ops.checks import check_tensor
from ...ops.spatial import grids, pools
from ...ops.spatial.pools import Sizes
from ...ops.spatial.shuffles import channel_shuffle, pixel_shuffle, pixel_unshuffle
from ...ops.spatial.upsampling import RESIZE

__all__ = [
    "affine_grid", "channel_shuffle", "grid_sample", "interpolate", "native_channel_shuffle",
    "pixel_shuffle", "pixel_unshuffle", "upsample", "upsample_bilinear", "upsample_nearest",
]  # fmt: skip

Scales = float | Sequence[float]
native_channel_shuffle = channel_shuffle

_UNALIGNED = ("nearest", "nearest-exact", "area")
_DIMS = {"linear": 1, "bilinear": 2, "bicubic": 2, "lanczos": 2, "trilinear": 3}


def _check_mode(mode: str, ndim: int, align_corners: bool | None, antialias: bool) -> None:
    if mode in _UNALIGNED and align_corners is not None:
        raise ValueError(
            "align_corners option can only be set with the interpolating modes: "
            "linear | bilinear | bicubic | trilinear"
        )
    if antialias and (mode, ndim - 2, True) not in RESIZE:
        raise ValueError(
            "Anti-alias option is restricted to bilinear, bicubic, and lanczos modes and requires "
            "a 4-D tensor as input"
        )
    if ndim not in (3, 4, 5) or mode not in (*_UNALIGNED, *_DIMS):
        raise NotImplementedError(
            f"Only 3D, 4D and 5D input Tensors supported (got {ndim}D), for the modes "
            f"{' | '.join([*_UNALIGNED, *_DIMS])} (got {mode})"
        )
    if mode in _DIMS and ndim != _DIMS[mode] + 2:
        raise NotImplementedError(
            f"Got {ndim}D input, but {mode} mode needs {_DIMS[mode] + 2}D input"
        )
    if mode == "lanczos" and (align_corners or not antialias):
        raise ValueError("Lanczos mode requires antialias=True, and no align_corners")


def _each_dim(role: str, value: Any, sizes: Sequence[int]) -> Sequence[Any]:
    if not isinstance(value, tuple | list):
        return [value] * len(sizes)
    if len(value) != len(sizes):
        raise ValueError(
            f"Input and {role} must have the same number of spatial dimensions, but got input with "
            f"spatial dimensions of {list(sizes)} and {role} of {value}"
        )
    return value


def _scaled(size: int, scale: float) -> int:
    if not math.isfinite(scale):
        raise RuntimeError(f"interpolate: scale_factor must be finite, but got {scale}")
    return size * int(scale) if scale.is_integer() else int(size * scale)  # symbolic if it can be


def interpolate(
    input: Tensor,
    size: Sizes | None = None,
    scale_factor: Scales | None = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> Tensor:
    """Resize a batch of sequences, images or volumes, to `size` or by `scale_factor`.

    `mode` is "nearest", "nearest-exact", "area", "linear", "bilinear", "trilinear", "bicubic" or
    "lanczos". With `recompute_scale_factor`, the factor only decides the size.
    """
    check_tensor("interpolate", input)
    sizes = input._rl_shape[2:]
    scales: Sequence[Any] = [None] * len(sizes)
    if size is not None:
        if scale_factor is not None:
            raise ValueError("only one of size or scale_factor should be defined")
        if recompute_scale_factor:
            raise ValueError("recompute_scale_factor is not meaningful with an explicit size.")
        counts = _each_dim("output", size, sizes)
    elif scale_factor is not None:
        factors = list(map(float, _each_dim("scale_factor", scale_factor, sizes)))
        counts = list(map(_scaled, sizes, factors))
        scales = scales if recompute_scale_factor else factors
    else:
        raise ValueError("either size or scale_factor should be defined")
    _check_mode(mode, input.ndim, align_corners, antialias)
    if mode == "area":
        if len(sizes) == 1:
            return pools.adaptive_avg_pool1d(input, counts)
        return pools.adaptive_average(len(sizes), input, counts)
    corners = () if mode in _UNALIGNED else (bool(align_corners),)
    return RESIZE[mode, len(sizes), bool(antialias)](input, counts, *corners, *scales)


def _deprecated(name: str) -> None:
    warnings.warn(
        f"`nn.functional.{name}` is deprecated. Use `nn.functional.interpolate` instead.",
        stacklevel=4,
    )


def upsample(
    input: Tensor,
    size: Sizes | None = None,
    scale_factor: Scales | None = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
) -> Tensor:
    """The old name of `interpolate`."""
    _deprecated("upsample")
    return interpolate(input, size, scale_factor, mode, align_corners)


def upsample_nearest(
    input: Tensor, size: Sizes | None = None, scale_factor: Scales | None = None
) -> Tensor:
    """The old form of `interpolate(mode="nearest")`."""
    _deprecated("upsample_nearest")
    return interpolate(input, size, scale_factor)


def upsample_bilinear(
    input: Tensor, size: Sizes | None = None, scale_factor: Scales | None = None
) -> Tensor:
    """The old form of `interpolate(mode="bilinear", align_corners=True)`."""
    _deprecated("upsample_bilinear")
    return interpolate(input, size, scale_factor, "bilinear", True)


def _number_of(role: str, choice: str, choices: Sequence[str]) -> int:
    if choice not in choices:
        raise ValueError(
            f"nn.functional.grid_sample(): expected {role} to be one of {choices}, "
            f"but got: {choice!r}"
        )
    return choices.index(choice)


def grid_sample(
    input: Tensor,
    grid: Tensor,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: bool | None = None,
) -> Tensor:
    """Read images or volumes at the points (x, y[, z]) of `grid`, which span them from -1 to 1.

    `mode` is "bilinear", "nearest" or "bicubic". `padding_mode`, which says what lies outside, is
    "zeros", "border" or "reflection".
    """
    interpolation = _number_of("mode", mode, grids.MODES)
    padding = _number_of("padding_mode", padding_mode, grids.PADDING_MODES)
    return grids.grid_sampler(input, grid, interpolation, padding, bool(align_corners))


def affine_grid(theta: Tensor, size: Sequence[int], align_corners: bool | None = None) -> Tensor:
    """The grid with which `grid_sample` applies affine maps, for a result of shape `size`."""
    check_tensor("affine_grid", theta, "theta")
    if not theta._rl_dtype.is_floating_point:
        raise ValueError(f"Expected theta to have floating point type, but got {theta.dtype}")
    size = list(map(integer, size))
    dims = len(size) - 2
    if dims not in (2, 3):
        raise NotImplementedError(f"affine_grid only supports 4D and 5D sizes, but got {size}")
    if theta._rl_shape[1:] != (dims, dims + 1):
        raise ValueError(
            f"Expected a batch of {dims}D affine matrices of shape Nx{dims}x{dims + 1} for size "
            f"{size}. Got {theta.shape}."
        )
    if any(count <= 0 for count in size):
        raise ValueError(f"Expected non-zero, positive output size. Got {size}")
    return grids.affine_grid_generator(theta, size, bool(align_corners))
