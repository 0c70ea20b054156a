"""Dropout, of elements or of whole channels."""

from __future__ import annotations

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
