"""Scaled dot-product attention."""

from __future__ import annotations

import math
from typing import Any

from ..core import dtypes, geometry
from ..core.op import composite
from ..core.tensor import Tensor
from . import tiled_attention
from .attention_weights import NAME, check_mask_shape, scores_of, shared_heads, weights_of
from .dropout import dropout


def _check(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> None:
    operands, dtype = (query, key, value), query.dtype
    if key.dtype is not dtype or value.dtype is not dtype or not dtype.is_floating_point:
        raise RuntimeError(
            f"{NAME}: Expected query, key, and value to have the same dtype, a floating-point "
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
            f"{NAME}: Expected attn_mask dtype to be bool or float or to match query dtype, but "
            f"got {mask.dtype} and {dtype}"
        )
    else:
        return
    raise RuntimeError(f"{NAME}: {problem}, but got shapes {[list(t.shape) for t in operands]}")


def _usual_scale(query: Tensor) -> float:
    scale: float = max(query.shape[-1], 1) ** -0.5
    return scale


def _follows_query(query: Tensor, key: Tensor, value: Tensor, mask: Any, dropout_p: float) -> bool:
    """Whether the result is laid out like the query, as it is where PyTorch has a fused kernel."""
    return (
        query._rl_strides is not None
        and query.ndim == key.ndim == value.ndim == 4
        and query.shape[::3] == value.shape[::3] == key.shape[::3]
        and query.shape[1] >= max(key.shape[1], value.shape[1])
        and not dropout_p
        and (mask is None or not mask.requires_grad)
    )


def _as_heads(t: Tensor, outer: geometry.Shape) -> Tensor:
    """`t` with four dimensions, where all before its last three broadcast to `outer`."""
    if t.ndim < 4 and all(size == 1 for size in outer):
        return t.view((1,) * (4 - t.ndim) + t._rl_shape)
    last = ((1,) * 3 + t._rl_shape)[-3:]
    wanted = (math.prod(outer), *last)
    return t if t._rl_shape == wanted else t.expand(*outer, *last).reshape(wanted)


def _in_tiles(
    query: Tensor, key: Tensor, value: Tensor, mask: Any, dropout_p: float, is_causal: bool,
    scale: float, grouped: bool,
) -> Tensor | None:  # fmt: skip
    """The result from the kernels, with the operands brought to their shapes, if they can be."""
    like_query = _follows_query(query, key, value, mask, dropout_p)
    q, k, v = query._rl_shape, key._rl_shape, value._rl_shape
    if k[:-2] != v[:-2] or 0 in v or (grouped and min(len(q), len(k)) < 3):
        return None
    lead = q[:-2]
    if lead != k[:-2]:
        if grouped and q[-3] % k[-3]:
            return None
        lead = geometry.broadcast(lead, (*k[:-3], q[-3]) if grouped else k[:-2])
        query = query if lead == q[:-2] else query.expand(*lead, *q[-2:])
    outer = lead[:-1]
    if mask is not None:
        check_mask_shape(mask, (*lead, q[-2], k[-2]))
        alike = all(size == 1 for size in mask._rl_shape[:-3])
        mask = _as_heads(mask, (1,) * max(mask.ndim - 3, 0) if alike else outer)
    query, key, value = (_as_heads(t, outer) for t in (query, key, value))
    options = float(scale), bool(is_causal), float(dropout_p), like_query
    out = tiled_attention.attend(query, key, value, mask, *options)
    return out if len(lead) == 2 else out.view(*lead, *out._rl_shape[2:])


def _laid_out_like(query: Tensor, out: Tensor) -> Tensor:
    strides = tiled_attention.strides_like(query)
    if strides is None:
        return out
    order = [*sorted(range(3), key=lambda dim: -strides[dim]), 3]
    return out.permute(order).contiguous().permute([order.index(dim) for dim in range(4)])


@composite(
    f"{NAME}(Tensor query, Tensor key, Tensor value, Tensor? attn_mask=None, float dropout_p=0., "
    "bool is_causal=False, *, float? scale=None, bool enable_gqa=False) -> Tensor"
)
def attention(
    query: Tensor, key: Tensor, value: Tensor, mask: Any, dropout_p: float, is_causal: bool,
    scale: float | None, enable_gqa: bool,
) -> Tensor:  # fmt: skip
    _check(query, key, value, mask)
    scale = _usual_scale(query) if scale is None else scale
    if tiled_attention.applies(query, key, value, mask) and tiled_attention.pays(
        query.numel() * key.shape[-2], dropout_p
    ):
        out = _in_tiles(query, key, value, mask, dropout_p, is_causal, scale, enable_gqa)
        if out is not None:
            return out
    given, like_query = query, _follows_query(query, key, value, mask, dropout_p)
    query, key, value = (t.to(given.dtype._compute) for t in (query, key, value))
    if enable_gqa:
        key, value = (shared_heads(t, query.size(-3)) for t in (key, value))
    weights, blind = weights_of(query, key, mask, is_causal, scale)
    out = dropout(weights, dropout_p, True).matmul(value)
    out = (out if blind is None else out.masked_fill(blind, 0)).to(given.dtype)
    return _laid_out_like(given, out) if like_query else out


def attention_with_weights(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, dropout_p: float
) -> tuple[Tensor, Tensor]:
    """`attention`, and the weights that it gives the values. A query that sees no key gets NaN."""
    _check(query, key, value, mask)
    dtype = query.dtype
    query, key = query.to(dtype._compute), key.to(dtype._compute)
    weights = dropout(scores_of(query, key, mask, _usual_scale(query)).softmax(-1), dropout_p, True)
    return weights.matmul(value.to(weights.dtype)).to(dtype), weights.to(dtype)
