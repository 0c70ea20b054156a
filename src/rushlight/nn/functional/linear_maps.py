"""Linear maps and look-up tables."""

from __future__ import annotations

import math

from ...core import dtypes
from ...core.grad_mode import no_grad
from ...core.op import composite
from ...core.tensor import Tensor
from ...ops.convolution import conv1d, conv2d, conv3d
from ...ops.linear import linear as run_linear

__all__ = ["conv1d", "conv2d", "conv3d", "embedding", "linear"]


def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`input @ weight.T + bias`."""
    if not (isinstance(input, Tensor) and isinstance(weight, Tensor)):
        raise TypeError(
            f"linear(): 'input' and 'weight' must be Tensor, not {type(input).__name__} and "
            f"{type(weight).__name__}"
        )
    if bias is not None and not isinstance(bias, Tensor):
        raise TypeError(f"linear(): argument 'bias' must be Tensor, not {type(bias).__name__}")
    return run_linear(input, weight, bias)


def padding_row(padding_idx: int | None, rows: int) -> int | None:
    """`padding_idx`, counted from the start."""
    if padding_idx is None:
        return None
    if not -rows <= padding_idx < rows:
        raise AssertionError(f"Padding_idx must be within num_embeddings: {padding_idx} of {rows}")
    return padding_idx % rows


def _limit_norms(weight: Tensor, rows: Tensor, limit: float, order: float) -> None:
    with no_grad():
        vectors = weight.index_select(0, rows)
        sizes = vectors.abs()
        if order == math.inf:
            norms = sizes.amax(1, keepdim=True)
        else:
            norms = sizes.pow(order).sum(1, keepdim=True).pow(1 / order)
        weight[rows] = (vectors * (limit / (norms + 1e-7))).where(norms > limit, vectors)


def _check_lookup(weight: Tensor, input: Tensor, scale_grad_by_freq: bool, sparse: bool) -> None:
    if sparse or scale_grad_by_freq:
        option = "sparse" if sparse else "scale_grad_by_freq"
        raise NotImplementedError(f"embedding: {option}=True is not supported")
    if weight.ndim != 2:
        raise RuntimeError(f"embedding: 'weight' must be 2-D, but has shape {list(weight.shape)}")
    if input.dtype not in (dtypes.int64, dtypes.int32):
        raise RuntimeError(
            "embedding: Expected tensor for argument #1 'indices' to have one of the following "
            f"scalar types: Long, Int; but got {input.dtype} instead"
        )


@composite(
    "embedding(Tensor weight, Tensor indices, SymInt padding_idx=-1, "
    "bool scale_grad_by_freq=False, bool sparse=False) -> Tensor"
)
def _embedding(weight: Tensor, indices: Tensor, padding_idx: int, *options: bool) -> Tensor:
    _check_lookup(weight, indices, *options)
    rows = indices.reshape(indices.numel())
    vectors = weight.index_select(0, rows)
    if padding_idx >= 0:
        vectors = vectors.where((rows != padding_idx).unsqueeze(1), vectors.detach())
    return vectors.view(*indices.shape, weight.shape[1])


def embedding(
    input: Tensor,
    weight: Tensor,
    padding_idx: int | None = None,
    max_norm: float | None = None,
    norm_type: float = 2.0,
    scale_grad_by_freq: bool = False,
    sparse: bool = False,
) -> Tensor:
    """The row of `weight` for each index. The row `padding_idx` gets no gradient.

    With `max_norm`, rows that are looked up are first scaled down to that norm, in place.
    """
    if not (isinstance(input, Tensor) and isinstance(weight, Tensor)):
        raise TypeError(
            f"embedding(): 'input' and 'weight' must be Tensor, not {type(input).__name__} and "
            f"{type(weight).__name__}"
        )
    _check_lookup(weight, input, scale_grad_by_freq, sparse)
    row = padding_row(padding_idx, weight.shape[0])
    if max_norm is not None:
        _limit_norms(weight, input.reshape(input.numel()), max_norm, norm_type)
    return _embedding.apply(weight, input, -1 if row is None else row, False, False)
