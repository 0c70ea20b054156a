"""Padding with a constant."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core import geometry
from ..core.geometry import Shape
from ..core.op import Op
from ..core.promotion import check_fits
from ..core.tensor import Spec, Tensor
from ..kernels import pointwise as kernels
from .namespace import function


def _margins(pad: Shape, ndim: int) -> list[tuple[int, int]]:
    """What is added before and after each dimension. `pad` starts from the last."""
    if len(pad) % 2:
        raise RuntimeError(f"Length of pad must be even but instead it equals {len(pad)}")
    if len(pad) > 2 * ndim:
        raise RuntimeError(
            "Length of pad should be no more than twice the number of dimensions of the input. "
            f"Pad length is {len(pad)} while the input has {ndim} dimensions."
        )
    return [(0, 0)] * (ndim - len(pad) // 2) + list(zip(pad[-2::-2], pad[::-2]))


_pad = Op("constant_pad_nd(Tensor self, SymInt[] pad, Scalar value=0) -> Tensor")
_pad.vjp(self=lambda grad, pad: _pad.apply(grad, tuple([-size for size in pad]), 0))
_pad.jvp(lambda tangents, out, x, pad, value: _pad.apply(tangents[0], pad, 0))


@_pad.meta
def _(x: Tensor, pad: Shape, value: Any) -> Spec:
    check_fits(value, x._rl_dtype)
    margins = _margins(pad, x.ndim)
    shape = tuple([size + before + after for size, (before, after) in zip(x._rl_shape, margins)])
    if any(size < 0 for size in shape):
        raise RuntimeError(
            f"pad: the input size {list(x.shape)}, plus negative padding {list(pad)}, "
            "resulted in a negative output size, which is invalid"
        )
    format = geometry.suggest_format(x._rl_shape, x._rl_strides)
    return Spec(shape, x._rl_dtype, geometry.format_strides(shape, format))


@_pad.kernel
def _(out: np.ndarray, x: np.ndarray, pad: Shape, value: Any) -> None:
    kernels.fill(out, value)
    kept: list[Any] = [...]  # so that a 0-dim array stays an array
    places: list[Any] = [...]
    for size, (before, after) in zip(x.shape, _margins(pad, x.ndim)):
        start, stop = max(-before, 0), size + min(after, 0)
        if start >= stop:
            return
        kept.append(slice(start, stop))
        places.append(slice(start + before, stop + before))
    kernels.copy(out[tuple(places)], x[tuple(kept)])


@_pad.batch
def _(x: Tensor, pad: Shape, value: Any) -> Any:
    _margins(pad, x.ndim - 1)  # so that the batch is never padded
    return _pad.apply(x, pad, value)


@function()
def constant_pad_nd(input: Tensor, pad: Sequence[int], value: Any = 0) -> Tensor:
    """Add `pad[0]` and `pad[1]` elements around the last dimension, and so on. Negatives crop."""
    return _pad(input, pad, value)
