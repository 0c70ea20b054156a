"""Dropout, of elements or of whole channels."""

from __future__ import annotations

from ..core.dtypes import bool_
from ..core.execute import check_no_repeats, check_writable
from ..core.state import local
from ..core.tensor import Tensor
from ..core.views import check_in_place
from .namespace import function
from .sampling import bernoulli_like


def _drops_any(name: str, input: Tensor, p: float, train: bool) -> bool:
    if not isinstance(input, Tensor):
        raise TypeError(f"{name}(): argument 'input' must be Tensor, not {type(input).__name__}")
    if not 0 <= p <= 1:
        raise RuntimeError(f"dropout probability has to be between 0 and 1, but got {p}")
    return bool(train and p and input.numel())


def _overwrites(name: str, input: Tensor, p: float, train: bool) -> bool:
    """`_drops_any`, which also refuses a bad target before anything is drawn for it."""
    if not _drops_any(name, input, p, train):
        return False
    check_no_repeats(name, input)
    check_writable(name, input)
    if local.state.grad_enabled and input._rl_requires_grad:
        check_in_place(name, input)
    return True


def _mask(template: Tensor, p: float) -> Tensor:
    """Zeros with probability `p`, and otherwise the factor that keeps the mean at one."""
    if p == 1:
        return template.new_zeros(())
    if not template._rl_dtype.is_floating_point:
        raise RuntimeError(f"dropout needs a floating-point input, but got {template.dtype}")
    keep = 1 - float(p)
    kept: Tensor = bernoulli_like.apply(template.detach(), keep, None)
    return kept.div_(keep)


def _channel_mask(input: Tensor, p: float) -> Tensor:
    if input.ndim < 2:
        raise RuntimeError("Feature dropout requires at least 2 dimensions in the input")
    return _mask(input.new_empty(*input.shape[:2], *[1] * (input.ndim - 2)), p)


@function()
def dropout(input: Tensor, p: float, train: bool) -> Tensor:
    """If `train`, zero each element with probability `p`, and divide the rest by `1 - p`."""
    return input * _mask(input, p) if _drops_any("dropout", input, p, train) else input


@function()
def dropout_(input: Tensor, p: float, train: bool) -> Tensor:
    """`dropout`, in place."""
    return input.mul_(_mask(input, p)) if _overwrites("dropout_", input, p, train) else input


@function()
def feature_dropout(input: Tensor, p: float, train: bool) -> Tensor:
    """`dropout` of whole channels: one draw for each index of the first two dimensions."""
    drops = _drops_any("feature_dropout", input, p, train)
    return input * _channel_mask(input, p) if drops else input


@function()
def feature_dropout_(input: Tensor, p: float, train: bool) -> Tensor:
    """`feature_dropout`, in place."""
    drops = _overwrites("feature_dropout_", input, p, train)
    return input.mul_(_channel_mask(input, p)) if drops else input


#: What `selu` tends to for very negative inputs, negated.
_SELU_DEPTH = 1.7580993408473766


def drop_to_floor(input: Tensor, p: float, train: bool, channels: bool, inplace: bool) -> Tensor:
    """Set values to the floor of `selu`, then restore a mean of 0 and a variance of 1."""
    if not (_overwrites if inplace else _drops_any)("alpha_dropout", input, p, train):
        return input
    factors = _channel_mask(input, p) if channels else _mask(input, p)
    if p == 1:
        return input.mul_(factors) if inplace else input * factors
    scale = ((1 + p * _SELU_DEPTH**2) * (1 - p)) ** -0.5
    factors = factors.sign() * scale
    shifts = (factors - (1 - p) * scale) * _SELU_DEPTH
    return input.mul_(factors).add_(shifts) if inplace else input * factors + shifts


@function()
def alpha_dropout(input: Tensor, p: float, train: bool) -> Tensor:
    """The dropout for `selu` networks, which keeps a mean of 0 and a variance of 1."""
    return drop_to_floor(input, p, train, False, False)


@function()
def alpha_dropout_(input: Tensor, p: float, train: bool) -> Tensor:
    """`alpha_dropout`, in place."""
    return drop_to_floor(input, p, train, False, True)


@function()
def feature_alpha_dropout(input: Tensor, p: float, train: bool) -> Tensor:
    """`alpha_dropout` of whole channels."""
    return drop_to_floor(input, p, train, True, False)


@function()
def feature_alpha_dropout_(input: Tensor, p: float, train: bool) -> Tensor:
    """`feature_alpha_dropout`, in place."""
    return drop_to_floor(input, p, train, True, True)


@function()
def native_dropout(input: Tensor, p: float, train: bool | None) -> tuple[Tensor, Tensor]:
    """`dropout`, and a mask of the elements that it kept. None means that it is training."""
    if not _drops_any("native_dropout", input, p, train is None or train):
        return input.clone(), input.new_ones(input.shape, dtype=bool_)
    factors = _mask(input, p)
    return input * factors, factors.expand(input.shape) != 0
