"""Dropout, of elements or of whole channels."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np

from ..core.dtypes import bool_, dtype, int32
from ..core.execute import check_no_repeats, check_writable
from ..core.generator import default_generator
from ..core.op import Fused
from ..core.state import local
from ..core.tensor import Spec, Tensor, from_array
from ..core.views import check_in_place
from ..kernels import casts
from ..kernels.dropout import scale_kept
from ..kernels.twister import LOCK
from .namespace import FUNCTIONS, function
from .sampling import bernoulli_like

_SMALLEST = 2048  # elements; fewer are not worth compiling a kernel for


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


def _scale_on_ops(x: Tensor, kept: Tensor, factor: float) -> Tensor:
    bits = (kept.unsqueeze(1) >> FUNCTIONS["arange"](32, dtype=int32, device=kept.device)) & 1
    scaled: Tensor = x * (bits.flatten()[: x.numel()].view(x.shape).to(x.dtype) * factor)
    return scaled


#: The short cut for a product with `_mask`. Its backward keeps a bit for each element.
_scale_kept = Fused(
    "scale_kept(Tensor input, Tensor kept, float factor) -> Tensor", _scale_on_ops, "rushlight"
)
_scale_kept.node_name = "MulBackward0"
_scale_kept.vjp(input=lambda grad, kept, factor: _scale_kept.apply(grad.contiguous(), kept, factor))
_scale_kept.kernel(
    lambda out, x, kept, factor: scale_kept(x.reshape(-1), kept, float(factor), out.reshape(-1))
)


@_scale_kept.meta
def _(x: Tensor, kept: Tensor, factor: float) -> Spec:
    fits = kept._rl_dtype is int32 and kept._rl_shape == (-(-x.numel() // 32),)
    if not (fits and casts.compiled_float(x._rl_dtype._numpy)):
        raise RuntimeError(
            f"scale_kept: no kernel takes a {x.dtype} input of shape {list(x.shape)} with "
            f"{kept.dtype} bits of shape {list(kept.shape)}"
        )
    return Spec(x._rl_shape, x._rl_dtype)


@lru_cache(maxsize=64)
def _factor(keep: float, like: dtype) -> float:
    """What `_mask` holds for an element that is kept."""
    quotient = 1 / np.array([keep], like._compute._numpy)
    return float(casts.widened(casts.cast(quotient, like._numpy))[0])


def _dropped(x: Tensor, p: Any) -> Tensor:
    plain = local.state.unobserved and not local.state.tracer and x._rl_is_concrete()
    pays = plain and x.numel() >= _SMALLEST and p < 1
    if not (pays and casts.compiled_float(x._rl_dtype._numpy)):
        return x * _mask(x, p)
    strides = x._rl_strides
    if strides is not None:  # the draws follow the order of memory
        order = sorted(range(len(strides)), key=strides.__getitem__, reverse=True)
        dense = x.permute(order)
        if dense._rl_strides is not None:
            return x * _mask(x, p)
        turned = _dropped(dense, p).permute([order.index(dim) for dim in range(len(order))])
        if local.state.plain:
            turned._rl_view = None  # nothing else holds its base, and a view refuses some writes
        return turned
    keep = 1 - float(p)
    with LOCK:
        kept = from_array(default_generator._stream.trials(1, x.numel(), keep)[0])
    out: Tensor = _scale_kept.apply(x, kept, _factor(keep, x._rl_dtype))
    return out


@function()
def dropout(input: Tensor, p: float, train: bool) -> Tensor:
    """If `train`, zero each element with probability `p`, and divide the rest by `1 - p`."""
    return _dropped(input, p) if _drops_any("dropout", input, p, train) else input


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
