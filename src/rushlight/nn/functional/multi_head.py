"""Multi-head attention: the projections and masks around `scaled_dot_product_attention`."""

from __future__ import annotations

import math
from typing import Any

from ...core import dtypes
from ...core.state import local
from ...core.tensor import Tensor
from ...ops import tiled_attention
from ...ops.attention import attention, attention_with_weights
from ...ops.linear import linear
from ...ops.namespace import FUNCTIONS

__all__ = ["multi_head_attention_forward"]


def _check_ranks(query: Tensor, key: Tensor, value: Tensor, padding: Any, mask: Any) -> None:
    rank = query.ndim
    if rank not in (2, 3):
        raise AssertionError(
            f"query should be unbatched 2D or batched 3D tensor but received {rank}-D query tensor"
        )
    if not key.ndim == value.ndim == rank:
        problem = f"`key` and `value` to be {rank}-D but found {key.ndim}-D and {value.ndim}-D"
    elif padding is not None and padding.ndim != rank - 1:
        problem = f"`key_padding_mask` to be `None` or {rank - 1}-D but found {padding.ndim}-D"
    elif mask is not None and mask.ndim not in (2, 3):
        problem = f"`attn_mask` to be `None`, 2-D or 3-D but found {mask.ndim}-D"
    else:
        return
    kind = "batched" if rank == 3 else "unbatched"
    raise AssertionError(f"For {kind} ({rank}-D) `query`, expected {problem} tensors instead")


def _check_sizes(query: Tensor, key: Tensor, value: Tensor, width: int, heads: int) -> None:
    if query.shape[-1] != width:
        raise AssertionError(
            f"was expecting embedding dimension of {width}, but got {query.shape[-1]}"
        )
    if heads <= 0 or width % heads:
        raise AssertionError(f"embed_dim {width} not divisible by num_heads {heads}")
    if key.shape[:-1] != value.shape[:-1]:
        raise AssertionError(f"key shape {key.shape} does not match value shape {value.shape}")
    if key.shape[1:-1] != query.shape[1:-1]:
        raise RuntimeError(
            f"query and key must have one batch size, but got {query.shape[1]} and {key.shape[1]}"
        )


def _project(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """`linear`, with no copy of an input that is a batch-first tensor transposed."""
    if x._rl_strides is not None and x.ndim == 3 and local.state.plain:
        swapped = x.transpose(0, 1)
        if swapped.is_contiguous():
            return linear(swapped, weight, bias).transpose(0, 1)
    return linear(x, weight, bias)


def _projected(inputs: list[Tensor], packed: Any, separate: Any, bias: Any) -> list[Tensor]:
    """Queries, keys and values."""
    if separate is None:
        if packed is None:
            raise AssertionError("use_separate_proj_weight is False but in_proj_weight is None")
        if inputs[0] is inputs[1] is inputs[2]:  # self-attention takes one product
            return list(_project(inputs[0], packed, bias).chunk(3, -1))
        separate = packed.chunk(3)
    for name, weight in zip("qkv", separate):
        if weight is None:
            raise AssertionError(f"use_separate_proj_weight is True but {name}_proj_weight is None")
    biases = (None,) * 3 if bias is None else bias.chunk(3)
    return list(map(_project, inputs, separate, biases))


def _memory(
    name: str, t: Tensor, extra: Any, static: Any, batch: int, heads: int, add_zero: bool
) -> Tensor:
    """Keys or values as (batch, heads, length, features), with the positions that options add."""
    features = t.shape[-1] // heads
    if extra is not None:
        if static is not None:
            raise AssertionError(f"bias cannot be added to static {name}.")
        t = FUNCTIONS["cat"]([t, extra.expand(1, batch, -1)])
    if static is None:
        t = _by_head(t, heads)
    elif static.ndim == 3 and static.shape[::2] == (batch * heads, features):
        t = static.unflatten(0, (batch, heads))
    else:
        raise AssertionError(
            f"expecting static_{name[0]}.size(0) of {batch * heads} and size(2) of {features}, but "
            f"got {list(static.shape)}"
        )
    return FUNCTIONS["constant_pad_nd"](t, (0, 0, 0, 1)) if add_zero else t


def _by_head(t: Tensor, heads: int) -> Tensor:
    return t.unflatten(2, (heads, t.shape[2] // heads)).permute(1, 2, 0, 3)


def _as_bias(name: str, mask: Tensor, dtype: dtypes.dtype) -> Tensor:
    """What a mask adds to the scores. True means hidden, unlike in `attention`."""
    if mask.dtype is dtypes.bool_:
        return mask.new_full((), -math.inf, dtype=dtype).where(mask, 0)
    if not mask.is_floating_point():
        raise AssertionError(f"only bool and floating types of {name} are supported")
    return mask.to(dtype)


def _canonical_mask(
    mask: Tensor | None, mask_name: str, other_type: Any, other_name: str,
    target_type: dtypes.dtype, check_other: bool = True,
) -> Tensor | None:  # fmt: skip
    """Layers copied from PyTorch's call this and `_none_or_dtype`. Masks may differ in dtype."""
    if mask is None or mask.is_floating_point():
        return mask
    return _as_bias(mask_name, mask, target_type)


def _none_or_dtype(input: Tensor | None) -> dtypes.dtype | None:
    return None if input is None else input.dtype


def _joint_bias(
    mask: Any, padding: Any, scores: tuple[int, ...], dtype: dtypes.dtype, added: int = 0
) -> Tensor | None:
    """Both masks as one that broadcasts to the scores. The `added` last keys are never hidden."""
    (batch, heads, targets, sources), bias = scores, None
    if mask is not None:
        wanted = (batch * heads, targets, sources)[-mask.ndim :]
        if mask.shape != wanted:
            raise RuntimeError(
                f"The shape of the {mask.ndim}D attn_mask is {mask.shape}, but should be {wanted}."
            )
        bias = _as_bias("attn_mask", mask, dtype._compute)
        bias = bias.unflatten(0, (batch, heads)) if mask.ndim == 3 else bias
    if padding is not None:
        if padding.shape != (batch, sources):
            raise AssertionError(
                f"Expected key_padding_mask to have shape {(batch, sources)}, but got "
                f"{tuple(padding.shape)}"
            )
        hidden = _as_bias("key_padding_mask", padding, dtype._compute)[:, None, None]
        bias = hidden if bias is None else bias + hidden
    return FUNCTIONS["constant_pad_nd"](bias, (0, added)) if added and bias is not None else bias


def _attend_to_self(
    x: Tensor, heads: int, batch_first: tuple[bool, bool], weight: Tensor, bias: Tensor | None,
    drop: float, mask: Tensor | None, padding: Tensor | None, is_causal: bool,
) -> Tensor | None:  # fmt: skip
    """Plain self-attention of a batch up to its last projection, as two ops. None if it cannot be.

    `batch_first` is for the input and for the result.
    """
    shape = x._rl_shape
    if len(shape) != 3 or local.state.autocast or (is_causal and mask is None):
        return None
    if not tiled_attention.applies(x, weight, bias, mask, padding):
        return None
    batch, length = shape[:2] if batch_first[0] else shape[1::-1]
    fits = weight._rl_shape == (3 * shape[2], shape[2]) and heads > 0 and shape[2] % heads == 0
    if not (fits and tiled_attention.pays(batch * length * length * shape[2], drop)):
        return None
    causal, hidden = bool(is_causal) and padding is None, None
    if not causal and (mask is not None or padding is not None):
        _check_ranks(x, x, x, padding, mask)
        hidden = _joint_bias(mask, padding, (batch, heads, length, length), x.dtype)
        hidden = hidden if hidden is None or hidden.ndim == 4 else hidden[None, None]
    projected = linear(x, weight, bias)
    return tiled_attention.attend_to_self(
        projected, heads, batch_first, hidden, causal, float(drop)
    )


def multi_head_attention_forward(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    embed_dim_to_check: int,
    num_heads: int,
    in_proj_weight: Tensor | None,
    in_proj_bias: Tensor | None,
    bias_k: Tensor | None,
    bias_v: Tensor | None,
    add_zero_attn: bool,
    dropout_p: float,
    out_proj_weight: Tensor,
    out_proj_bias: Tensor | None,
    training: bool = True,
    key_padding_mask: Tensor | None = None,
    need_weights: bool = True,
    attn_mask: Tensor | None = None,
    use_separate_proj_weight: bool = False,
    q_proj_weight: Tensor | None = None,
    k_proj_weight: Tensor | None = None,
    v_proj_weight: Tensor | None = None,
    static_k: Tensor | None = None,
    static_v: Tensor | None = None,
    average_attn_weights: bool = True,
    is_causal: bool = False,
) -> tuple[Tensor, Tensor | None]:
    """What `nn.MultiheadAttention` computes, on (length, batch, features) or (length, features).

    A bool mask is True where a key is hidden, and any other is added to the scores. `is_causal`
    promises that `attn_mask` is the causal mask. A query that sees no key has weights of zero,
    or of NaN if they are needed, as in PyTorch.
    """
    _check_ranks(query, key, value, key_padding_mask, attn_mask)
    _check_sizes(query, key, value, embed_dim_to_check, num_heads)
    if is_causal and attn_mask is None:
        raise RuntimeError(
            "Need attn_mask if specifying the is_causal hint. "
            "`Transformer.generate_square_subsequent_mask` makes one."
        )
    if (bias_k is None) != (bias_v is None):
        raise AssertionError("bias_k and bias_v must both be set, or both be None")
    separate = (q_proj_weight, k_proj_weight, v_proj_weight) if use_separate_proj_weight else None
    q, k, v = _projected([query, key, value], in_proj_weight, separate, in_proj_bias)
    if query.ndim == 2:
        q, k, v = (t.unsqueeze(1) for t in (q, k, v))
        key_padding_mask = None if key_padding_mask is None else key_padding_mask.unsqueeze(0)
    batch, added = q.shape[1], (bias_k is not None) + bool(add_zero_attn)
    q = _by_head(q, num_heads)
    k = _memory("key", k, bias_k, static_k, batch, num_heads, add_zero_attn)
    v = _memory("value", v, bias_v, static_v, batch, num_heads, add_zero_attn)

    causal = bool(is_causal) and key_padding_mask is None and not need_weights
    mask = None if causal else attn_mask
    bias = _joint_bias(mask, key_padding_mask, (*q.shape[:3], k.shape[2] - added), q.dtype, added)
    drop, weights = dropout_p if training else 0.0, None
    if need_weights:
        mixed, weights = attention_with_weights(q, k, v, bias, drop)
        weights = weights.mean(1) if average_attn_weights else weights
    else:
        mixed = attention(q, k, v, bias, drop, causal)
    out = linear(mixed.permute(2, 0, 1, 3).contiguous().flatten(2), out_proj_weight, out_proj_bias)
    if query.ndim == 2:
        return out.squeeze(1), None if weights is None else weights.squeeze(0)
    return out, weights
