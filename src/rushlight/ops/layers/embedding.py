"""Looking up rows of a table."""

from __future__ import annotations

import warnings

import numpy as np

from ...core import dtypes
from ...core.grad_mode import no_grad
from ...core.op import Fused, composite
from ...core.state import local
from ...core.tensor import Spec, Tensor
from ...kernels import indexing as kernels
from ..namespace import function, publish_op
from ..vector_norms import vector_norm


def _uses(rows: Tensor, table_size: int, dtype: dtypes.dtype) -> Tensor:
    """As a column: how often the row at each position is looked up in all."""
    counts = rows.new_zeros(table_size).index_add(0, rows, rows.new_ones(rows.shape))
    return counts.index_select(0, rows).unsqueeze(1).to(dtype)


def _look_up_on_ops(
    weight: Tensor, indices: Tensor, padding_idx: int, by_frequency: bool, sparse: bool
) -> Tensor:
    rows = indices.reshape(indices.numel())
    vectors = weight.index_select(0, rows)
    if by_frequency and weight.requires_grad:
        fixed = vectors.detach()
        vectors = fixed + (vectors - fixed) / _uses(rows, weight.shape[0], weight.dtype)
    if padding_idx >= 0:
        vectors = vectors.where((rows != padding_idx).unsqueeze(1), vectors.detach())
    return vectors.view(*indices.shape, weight.shape[1])


embedding = Fused(
    "embedding(Tensor weight, Tensor indices, SymInt padding_idx=-1, "
    "bool scale_grad_by_freq=False, bool sparse=False) -> Tensor",
    _look_up_on_ops,
)
publish_op(embedding, "The row of `weight` for each index. The row `padding_idx` gets no gradient.")


@embedding.meta
def _(weight: Tensor, indices: Tensor, *options: object) -> Spec:
    if len(weight._rl_shape) != 2:
        raise RuntimeError(f"embedding: 'weight' must be 2-D, but has shape {list(weight.shape)}")
    if indices._rl_dtype is not dtypes.int64 and indices._rl_dtype is not dtypes.int32:
        raise RuntimeError(
            "embedding: Expected tensor for argument #1 'indices' to have one of the following "
            f"scalar types: Long, Int; but got {indices.dtype} instead"
        )
    return Spec((*indices._rl_shape, weight._rl_shape[1]), weight._rl_dtype)


@embedding.kernel
def _(out: np.ndarray, weight: np.ndarray, indices: np.ndarray, *options: object) -> None:
    rows = indices.reshape(-1)
    kernels.check_positions("embedding", rows, 0, len(weight))
    kernels.take(out.reshape(len(rows), weight.shape[1]), weight, [rows])


@composite(
    "embedding_dense_backward(Tensor grad_output, Tensor indices, SymInt num_weights, "
    "SymInt padding_idx, bool scale_grad_by_freq) -> Tensor"
)
def _table_gradient(
    grad: Tensor, indices: Tensor, table_size: int, padding_idx: int, by_frequency: bool
) -> Tensor:
    rows = indices.reshape(indices.numel())
    terms = grad.reshape(rows.shape[0], grad.shape[-1])
    if by_frequency:
        terms = terms / _uses(rows, table_size, terms.dtype)
    total = terms.new_zeros(table_size, terms.shape[1])
    # In place where no transform could batch the terms alone, since a table may be large.
    total = (total.index_add_ if local.state.plain else total.index_add)(0, rows, terms)
    if 0 <= padding_idx < table_size:
        total.select(0, padding_idx).zero_()
    return total


embedding.vjp(
    weight=lambda grad, weight_spec, indices, padding_idx, scale_grad_by_freq: (
        _table_gradient.apply(grad, indices, weight_spec.shape[0], padding_idx, scale_grad_by_freq)
    )
)


def warn_of_dense_gradient(name: str, weight: Tensor) -> None:
    if weight.requires_grad and local.state.grad_enabled:
        warnings.warn(
            f"{name}: rushlight has no sparse tensors, so with sparse=True the weight's gradient "
            "has the same values but is dense",
            stacklevel=1,
        )


@function()
def embedding_renorm_(input: Tensor, indices: Tensor, max_norm: float, norm_type: float) -> Tensor:
    """Scale down, in place, each of the chosen rows whose norm is over `max_norm`."""
    rows = indices.reshape(indices.numel())
    with no_grad():
        vectors = embedding(input, rows)
        norms = vector_norm(vectors, norm_type, 1, True)
        input[rows] = (vectors * (max_norm / (norms + 1e-7))).where(norms > max_norm, vectors)
    return input
