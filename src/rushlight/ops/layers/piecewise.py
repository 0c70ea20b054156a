"""The nonlinearities that are made of straight or parabolic pieces."""

from __future__ import annotations

from typing import Any

from ...core import dtypes
from ...core.dtypes import FLOAT, INTEGER, dtype
from ...core.generator import Generator
from ...core.state import local
from ...core.tensor import Tensor
from ...jit import maths
from ..activations import check_floating_input, leaky_relu, threshold_backward
from ..family import Family, pointwise
from ..namespace import function, public
from ..signs import flat
from .defining import in_parts

_REALS = (INTEGER, FLOAT)


def _between(x: Any, low: Any, high: Any) -> Any:
    return (x > low) & (x < high)


def clipped(x: Any, low: Any, high: Any) -> Any:
    return maths.where(x < low, low, maths.where(x > high, high, x))


hardtanh_backward: Family = pointwise(
    "hardtanh_backward(Tensor grad_output, Tensor self, Scalar min_val, Scalar max_val)",
    lambda grad, x, low, high: maths.where(_between(x, low, high), grad, 0),
    None,
    kinds=(FLOAT,),
    mutable=False,
    grad_output=lambda grad, self, min_val, max_val: hardtanh_backward(
        grad, self, min_val, max_val
    ),
    self=flat,
)

_hardtanh = pointwise(
    "hardtanh(Tensor self, Scalar min_val=-1, Scalar max_val=1)",
    clipped,
    None,
    kinds=_REALS,
    self=lambda grad, self, min_val, max_val: hardtanh_backward(grad, self, min_val, max_val),
)


def form(family: Family, inplace: bool) -> Any:
    return family.in_place if inplace else family.function


def hardtanh(
    input: Tensor, min_val: float = -1.0, max_val: float = 1.0, inplace: bool = False
) -> Tensor:
    """`input` clamped to [min_val, max_val]. The gradient at either end is 0."""
    if min_val > max_val:
        raise ValueError(f"min_val cannot be greater than max_val: {min_val} > {max_val}")
    if isinstance(input, Tensor) and input._rl_dtype._category == INTEGER:
        min_val, max_val = int(min_val), int(max_val)
        if min_val < 0 and not input._rl_dtype.is_signed:
            raise RuntimeError("cannot do hardtanh on an unsigned type with negative limits")
        limits = dtypes.iinfo(input._rl_dtype)
        min_val, max_val = max(min_val, limits.min), min(max_val, limits.max)
    return form(_hardtanh, inplace)(input, min_val, max_val)


hardsigmoid_backward: Family = pointwise(
    "hardsigmoid_backward(Tensor grad_output, Tensor self)",
    lambda grad, x: maths.where(_between(x, -3, 3), grad / 6, 0),
    None,
    kinds=(FLOAT,),
    mutable=False,
    grad_output=lambda grad, self: hardsigmoid_backward(grad, self),
    self=flat,
)

_hardsigmoid = pointwise(
    "hardsigmoid(Tensor self)",
    lambda x: clipped(x + 3, 0, 6) / 6,
    None,
    kinds=(FLOAT,),
    self=lambda grad, self: hardsigmoid_backward.of_two(grad, self),
)


def hardsigmoid(input: Tensor, inplace: bool = False) -> Tensor:
    """`clamp(input / 6 + 1 / 2, 0, 1)`."""
    return form(_hardsigmoid, inplace)(input)


hardswish_backward: Family = pointwise(
    "hardswish_backward(Tensor grad_output, Tensor self)",
    lambda grad, x: maths.where(x <= -3, 0, maths.where(x >= 3, grad, grad * (x / 3 + 0.5))),
    None,
    kinds=(FLOAT,),
    mutable=False,
    grad_output=lambda grad, self: hardswish_backward(grad, self),
    self=lambda grad, grad_output, self: hardtanh_backward(grad * grad_output / 3, self, -3, 3),
)

_hardswish = pointwise(
    "hardswish(Tensor self)",
    lambda x: x * clipped(x + 3, 0, 6) / 6,
    None,
    kinds=(FLOAT,),
    self=lambda grad, self: hardswish_backward.of_two(grad, self),
)


def hardswish(input: Tensor, inplace: bool = False) -> Tensor:
    """`input * hardsigmoid(input)`."""
    return form(_hardswish, inplace)(input)


def _beyond(values: Any, x: Any, lambd: Any) -> Any:
    return maths.where((x >= -lambd) & (x <= lambd), 0, values)


shrink_backward: Family = pointwise(
    "softshrink_backward(Tensor grad_output, Tensor self, Scalar lambd)",
    _beyond,
    None,
    kinds=(FLOAT,),
    mutable=False,
    grad_output=lambda grad, self, lambd: shrink_backward(grad, self, lambd),
    self=flat,
)

_hardshrink = pointwise(
    "hardshrink(Tensor self, Scalar lambd=0.5)",
    lambda x, lambd: _beyond(x, x, lambd),
    None,
    kinds=(FLOAT,),
    check=check_floating_input,
    mutable=False,
    self=lambda grad, self, lambd: shrink_backward(grad, self, lambd),
)


@public(out=True)
def hardshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    """`input`, with zeros wherever it is within `lambd` of zero."""
    return _hardshrink(input, lambd)


def _check_shrinkage(common: dtype, x: Tensor, lambd: float) -> None:
    check_floating_input(common, x)
    largest = dtypes.finfo(common).max
    if not 0 <= lambd <= largest:
        raise RuntimeError(
            f"softshrink: lambda must be in range [0, {largest:g}] for input dtype "
            f"{common._label}, but found {lambd}"
        )


_softshrink = pointwise(
    "softshrink(Tensor self, Scalar lambd=0.5)",
    lambda x, lambd: x - clipped(x, -lambd, lambd),
    None,
    kinds=(FLOAT,),
    check=_check_shrinkage,
    mutable=False,
    self=lambda grad, self, lambd: shrink_backward(grad, self, lambd),
)


def softshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    """`input` moved towards zero by `lambd`, but not past it."""
    return _softshrink(input, lambd)


replace_low = pointwise(
    "threshold(Tensor self, Scalar threshold, Scalar value)",
    lambda x, threshold, value: maths.where(x <= threshold, value, x),
    None,
    kinds=_REALS,
    self=lambda grad, self, threshold: threshold_backward(grad, self, threshold),
)


@function(out=True)
def threshold(input: Tensor, threshold: float, value: float) -> Tensor:
    """`input` where it is above `threshold`, and `value` elsewhere."""
    return replace_low(input, threshold, value)


@function()
def threshold_(input: Tensor, threshold: float, value: float) -> Tensor:
    """`threshold` in place."""
    return replace_low.in_place(input, threshold, value)


_prelu_kernel: Family = pointwise(
    "_prelu_kernel(Tensor self, Tensor weight)",
    lambda x, slope: maths.where(x > 0, x, x * slope),
    None,
    kinds=(FLOAT,),
    mutable=False,
    self=lambda grad, self, weight: grad.where(self > 0, grad * weight),
    weight=lambda grad, self: (grad * self).masked_fill(self > 0, 0),
)


@in_parts("prelu(Tensor self, Tensor weight) -> Tensor")
def _prelu(x: Tensor, weight: Tensor) -> Tensor:
    if weight._rl_dtype is not x._rl_dtype:
        raise RuntimeError(
            f"prelu: Type promoting not supported. Got {x.dtype._label} and {weight.dtype._label}"
        )
    if weight.ndim > 1:
        raise RuntimeError(
            f"prelu: Expected `weight` to be a scalar or 1D tensor, but got: ndim = {weight.ndim}"
        )
    if weight.numel() == 1:
        return _prelu_kernel(x, weight.view(()))
    if x.ndim == 0:
        raise RuntimeError("prelu: Not allow zero-dim input tensor. It has no channels.")
    channels = x.shape[1] if x.ndim > 1 else 1
    if weight.numel() != channels:
        raise RuntimeError(
            "prelu: Mismatch of parameter numbers and input channel size. Found "
            f"{weight.numel()} slopes for {channels} channels."
        )
    return _prelu_kernel(x, weight.view(channels, *[1] * (x.ndim - 2)))


@public()
def prelu(input: Tensor, weight: Tensor) -> Tensor:
    """`leaky_relu` with learned slopes: one for each channel (dimension 1), or one for all."""
    return _prelu(input, weight)


def _random_slopes(x: Tensor, lower: float, upper: float, generator: Generator | None) -> Tensor:
    leaks = x <= 0
    if local.state.intercepted or x._rl_array is None:
        # How many elements leak may be unknown, or differ within a batch: draw for all.
        return x.new_empty(x.shape).uniform_(lower, upper, generator=generator).where(leaks, 1)
    draws = x.new_empty(int(leaks.sum()), dtype=dtypes.float64)
    slopes = x.new_ones(x.shape)
    slopes[leaks] = draws.uniform_(lower, upper, generator=generator).to(x.dtype)
    return slopes


def random_leak(
    x: Tensor, lower: float, upper: float, training: bool, generator: Any, inplace: bool
) -> Tensor:
    if lower > upper:
        raise RuntimeError(
            f"rrelu: Lower bound should be less than or equal to the upper bound: {lower} > {upper}"
        )
    if not training:
        return leaky_relu(x, (lower + upper) / 2, inplace)
    check_floating_input(x.dtype, x)
    slopes = _random_slopes(x.detach(), lower, upper, generator)
    return x.mul_(slopes) if inplace else x * slopes


@function()
def rrelu(
    input: Tensor,
    lower: float = 1 / 8,
    upper: float = 1 / 3,
    training: bool = False,
    generator: Generator | None = None,
) -> Tensor:
    """`leaky_relu` with slopes drawn from [lower, upper) in training, or else their mean."""
    return random_leak(input, lower, upper, training, generator, False)


@function()
def rrelu_(
    input: Tensor,
    lower: float = 1 / 8,
    upper: float = 1 / 3,
    training: bool = False,
    generator: Generator | None = None,
) -> Tensor:
    """`rrelu` in place."""
    return random_leak(input, lower, upper, training, generator, True)
