"""The weights of attention as a whole matrix, written with ops."""

from __future__ import annotations

import math

from ..core import dtypes, geometry
from ..core.tensor import Tensor
from .namespace import FUNCTIONS

NAME = "scaled_dot_product_attention"


def shared_heads(t: Tensor, heads: int) -> Tensor:
    """Keys or values with each head repeated for its group of query heads."""
    own = t.size(-3)
    if own == heads:
        return t
    if own == 0 or heads % own:
        raise RuntimeError(
            f"{NAME}: Number of heads in key and value must divide the number of heads in query, "
            f"but got {own} and {heads}"
        )
    return t.unsqueeze(-3).expand(*t.shape[:-2], heads // own, *t.shape[-2:]).flatten(-4, -3)


def check_mask_shape(mask: Tensor, scores: geometry.Shape) -> None:
    if geometry.broadcast(scores, mask._rl_shape) != scores:
        raise RuntimeError(
            f"{NAME}: attn_mask of shape {list(mask.shape)} does not broadcast to the scores' "
            f"shape {list(scores)}"
        )


def _as_bias(mask: Tensor, scores: Tensor) -> Tensor:
    """What a mask adds to the scores."""
    check_mask_shape(mask, scores._rl_shape)
    if mask.dtype is not dtypes.bool_:
        return mask.to(scores.dtype)
    return mask.new_zeros((), dtype=scores.dtype).where(mask, -math.inf)


def scores_of(query: Tensor, key: Tensor, mask: Tensor | None, scale: float) -> Tensor:
    scores: Tensor = (query * scale).matmul(key.mT)
    return scores if mask is None else scores + _as_bias(mask, scores)


def weights_of(
    query: Tensor, key: Tensor, mask: Tensor | None, is_causal: bool, scale: float
) -> tuple[Tensor, Tensor | None]:
    """The softmax of the scores, and which queries may see no key at all."""
    scores = scores_of(query, key, None, scale)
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
