"""Window functions, which taper a stretch of a signal."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from ...core import devices, dtypes
from ...core.schema import as_dtype, integer
from ...core.tensor import Tensor
from ..creation import Device, leaf
from ..namespace import FUNCTIONS, function

#: The heights at the float64 positions `k`, of a window that runs from 0 to `span`.
Shape = Callable[[Tensor, int], Tensor]

BLACKMAN, HANN = (0.42, 0.5, 0.08), (0.5, 0.5)


def window(
    name: str,
    shape: Shape,
    length: int,
    periodic: bool,
    dtype: dtypes.dtype | None,
    layout: devices.layout | None,
    device: Device | None,
    requires_grad: bool,
    pin_memory: bool = False,
) -> Tensor:
    """A periodic window is a symmetric one that is a point longer, less its last point."""
    dtype = as_dtype(dtype or dtypes.defaults.floating)
    if not dtype._differentiable:
        raise RuntimeError(f"{name} expects floating point dtypes, got: {dtype}")
    if integer(length) < 0:
        raise RuntimeError(
            f"{name} requires non-negative window_length, got window_length={length}"
        )
    where = {"layout": layout, "device": device, "pin_memory": pin_memory}
    k = FUNCTIONS["arange"](length, dtype=dtypes.float64, **where)
    return leaf(
        shape(k, length if periodic and length > 1 else length - 1).to(dtype), requires_grad
    )


def _from_middle(k: Tensor, span: int) -> Tensor:
    """From -1 to 1. A lone point is in the middle."""
    return (2 * k - span) / max(span, 1)


def triangle(k: Tensor, span: int) -> Tensor:
    return 1 - _from_middle(k, span).abs()


def sine(k: Tensor, span: int) -> Tensor:
    return ((k + 0.5) * math.pi / (span + 1)).sin()


def cosines(weights: Sequence[float]) -> Shape:
    def shape(k: Tensor, span: int) -> Tensor:
        if span == 0:
            return k + 1
        angle, total = _from_middle(k, span) * math.pi, k * 0 + weights[0]
        for multiple, weight in enumerate(weights[1:], 1):
            total = total + weight * (angle * multiple).cos()
        return total

    return shape


def decay(center: float | None, tau: float) -> Shape:
    return lambda k, span: ((k - (span / 2 if center is None else center)).abs() / -tau).exp()


def bell(std: float) -> Shape:
    return lambda k, span: (((k - span / 2) / std).square() / -2).exp()


def kaiser(beta: float) -> Shape:
    def shape(k: Tensor, span: int) -> Tensor:
        from .special_functions import i0e  # scaled, so that a large beta does not overflow

        peak = k.new_full((), abs(beta))
        argument = (1 - _from_middle(k, span).square()).sqrt() * peak
        return i0e(argument) / i0e(peak) * (argument - peak).exp()

    return shape


@function()
def bartlett_window(
    window_length: int,
    periodic: bool = True,
    *,
    dtype: dtypes.dtype | None = None,
    layout: devices.layout | None = None,
    device: Device | None = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """A triangle that reaches zero at both ends."""
    options = dtype, layout, device, requires_grad, pin_memory
    return window("bartlett_window", triangle, window_length, periodic, *options)


@function()
def blackman_window(
    window_length: int,
    periodic: bool = True,
    *,
    dtype: dtypes.dtype | None = None,
    layout: devices.layout | None = None,
    device: Device | None = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """Blackman's sum of three cosines."""
    options = dtype, layout, device, requires_grad, pin_memory
    return window("blackman_window", cosines(BLACKMAN), window_length, periodic, *options)


@function()
def hamming_window(
    window_length: int,
    periodic: bool = True,
    alpha: float = 0.54,
    beta: float = 0.46,
    *,
    dtype: dtypes.dtype | None = None,
    layout: devices.layout | None = None,
    device: Device | None = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """`alpha`, less a cosine of height `beta`."""
    options = dtype, layout, device, requires_grad, pin_memory
    return window("hamming_window", cosines([alpha, beta]), window_length, periodic, *options)


@function()
def hann_window(
    window_length: int,
    periodic: bool = True,
    *,
    dtype: dtypes.dtype | None = None,
    layout: devices.layout | None = None,
    device: Device | None = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """A raised cosine that ends at zero."""
    options = dtype, layout, device, requires_grad, pin_memory
    return window("hann_window", cosines(HANN), window_length, periodic, *options)


@function()
def kaiser_window(
    window_length: int,
    periodic: bool = True,
    beta: float = 12.0,
    *,
    dtype: dtypes.dtype | None = None,
    layout: devices.layout | None = None,
    device: Device | None = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """Kaiser's window, which narrows as `beta` grows."""
    options = dtype, layout, device, requires_grad, pin_memory
    return window("kaiser_window", kaiser(beta), window_length, periodic, *options)
