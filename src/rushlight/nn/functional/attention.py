"""Attention."""

from __future__ import annotations

from ...core.tensor import Tensor
from ...ops.attention import attention
from ...ops.tiled_attention import directly

__all__ = ["scaled_dot_product_attention"]


def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    """`softmax(scale * query @ key.mT + attn_mask) @ value`, with dropout of the weights.

    A bool mask is True where a query may see a key, and `is_causal` also hides the keys after the
    query's own position. A query that sees no key yields zeros. `scale` defaults to 1/√features.
    With `enable_gqa`, each head of `key` and `value` serves a run of the heads of `query`.
    """
    options = attn_mask, dropout_p, is_causal
    result = directly(query, key, value, *options, scale, enable_gqa)
    if result is None:
        result = attention(query, key, value, *options, scale=scale, enable_gqa=enable_gqa)
    return result
