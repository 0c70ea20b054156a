"""Scaled dot-product attention."""

from __future__ import annotations

import math
from typing import Any

from ..core import dtypes, geometry
from ..core.op import composite
from ..core.tensor import Tensor
from .dropout import dropout
from .namespace import FUNCTIONS

_NAME = "scaled_dot_product_attention"


def _check(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> None:
    operands, dtype = (query, key, value), query.dtype
    if key.dtype is not dtype or value.dtype is not dtype or not dtype.is_floating_point:
        raise RuntimeError(
            f"{_NAME}: Expected query, key, and value to have the same dtype, a floating-point "
            f"one, but got {dtype}, {key.dtype} and {value.dtype}"
        )
    if min(t.ndim for t in operands) < 2:
        problem = "Expected query, key, and value to all be at least 2 dimensional"
    elif query.shape[-1] != key.shape[-1]:
        problem = "query and key must have the same last dimension"
    elif key.shape[-2] != value.shape[-2]:
        problem = "key and value must have the same length"
    elif mask is not None and mask.dtype not in (dtypes.bool_, dtypes.float32, dtype):
        raise RuntimeError(
            f"{_NAME}: Expected attn_mask dtype to be bool or float or to match query dtype, but "
            f"got {mask.dtype} and {dtype}"
        )
    else:
        return
    raise RuntimeError(f"{_NAME}: {problem}, but got shapes {[list(t.shape) for t in operands]}")


def _shared_heads(t: Tensor, heads: int) -> Tensor:
    """Keys or values with each head repeated for its group of query heads."""
    own = t.size(-3)
    if own == heads:
        return t
    if own == 0 or heads % own:
        raise RuntimeError(
            f"{_NAME}: Number of heads in key and value must divide the number of heads in query, "
            f"but got {own} and {heads}"
        )
    return t.unsqueeze(-3).expand(*t.shape[:-2], heads // own, *t.shape[-2:]).flatten(-4, -3)


def _as_bias(mask: Tensor, scores: Tensor) -> Tensor:
    """What a mask adds to the scores."""
    if geometry.broadcast(scores._rl_shape, mask._rl_shape) != scores._rl_shape:
        raise RuntimeError(
            f"{_NAME}: attn_mask of shape {list(mask.shape)} does not broadcast to the scores' "
            f"shape {list(scores.shape)}"
        )
    if mask.dtype is not dtypes.bool_:
        return mask.to(scores.dtype)
    return mask.new_zeros((), dtype=scores.dtype).where(mask, -math.inf)


def _weights(
    query: Tensor, key: Tensor, mask: Tensor | None, is_causal: bool, scale: float | None
) -> tuple[Tensor, Tensor | None]:
    """The softmax of the scores, and which queries may see no key at all."""
    if scale is None:
        scale = max(query.shape[-1], 1) ** -0.5
    scores = (query * scale).matmul(key.mT)
    bias = None if mask is None else _as_bias(mask, scores)
    if is_causal:
        rows, columns = (FUNCTIONS["arange"](n, device=scores.device) for n in scores.shape[-2:])
        past = columns <= rows.unsqueeze(1)
        bias = _as_bias(past, scores) if bias is None else bias.where(past, -math.inf)
    blind = None
    if bias is not None:
        if mask is not None:
            # A query that may see no key yields zeros. Its softmax must stay finite all the same,
            # or NaN would reach the gradients.
            blind = (bias == -math.inf).all(-1, True)
            bias = bias.masked_fill(blind, 0)
        scores = scores + bias
    return scores.softmax(-1), blind


@composite(
    f"{_NAME}(Tensor query, Tensor key, Tensor value, Tensor? attn_mask=None, float dropout_p=0., "
    "bool is_causal=False, *, float? scale=None, bool enable_gqa=False) -> Tensor"
)
def attention(
    query: Tensor, key: Tensor, value: Tensor, mask: Any, dropout_p: float, is_causal: bool,
    scale: float | None, enable_gqa: bool,
) -> Tensor:  # fmt: skip
    _check(query, key, value, mask)
    dtype = query.dtype
    query, key, value = (t.to(dtype._compute) for t in (query, key, value))
    if enable_gqa:
        key, value = (_shared_heads(t, query.size(-3)) for t in (key, value))
    weights, blind = _weights(query, key, mask, is_causal, scale)
    out = dropout(weights, dropout_p, True).matmul(value)
    return (out if blind is None else out.masked_fill(blind, 0)).to(dtype)


def attention_with_weights(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, dropout_p: float
) -> tuple[Tensor, Tensor]:
    """`attention`, and the weights that it gives the values."""
    _check(query, key, value, mask)
    dtype = query.dtype
    weights, blind = _weights(query.to(dtype._compute), key.to(dtype._compute), mask, False, None)
    weights = dropout(weights if blind is None else weights.masked_fill(blind, 0), dropout_p, True)
    return weights.matmul(value.to(weights.dtype)).to(dtype), weights.to(dtype)
