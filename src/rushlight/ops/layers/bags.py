"""Sums, means and maxima over bags of rows of an embedding table."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ...core import dtypes
from ...core.op import Fused
from ...core.tensor import Spec, Tensor
from ...kernels.bags import pool_rows
from ...kernels.indexing import check_positions
from ..namespace import FUNCTIONS
from ..softmax import check_floating
from .defining import in_range, positions
from .embedding import embedding

SUM, MEAN, MAX = range(3)
_INDEX_DTYPES = (dtypes.int64, dtypes.int32)


def _pool_on_ops(source: Tensor, rows: Tensor, bags: Tensor, scales: Tensor, count: int) -> Tensor:
    terms = source.index_select(0, rows) * scales.unsqueeze(1)
    return terms.new_zeros(count, source.shape[1]).index_add(0, bags, terms)


#: Row b of the result sums `scales[n] * source[rows[n]]` over the n for which `bags[n]` is b.
_pool: Fused = Fused(
    "pool_rows(Tensor source, Tensor rows, Tensor bags, Tensor scales, SymInt count) -> Tensor",
    _pool_on_ops,
    "rushlight",
)
_pool.vjp(
    source=lambda grad, source_spec, rows, bags, scales: _pool.apply(
        grad, bags, rows, scales, source_spec.shape[0]
    ),
    scales=lambda grad, source, rows, bags: (
        grad.index_select(0, bags) * source.index_select(0, rows)
    ).sum(1),
)


@_pool.meta
def _(source: Tensor, rows: Tensor, bags: Tensor, scales: Tensor, count: int) -> Spec:
    check_floating("embedding_bag", source)
    listed = rows.ndim == 1 and rows._rl_shape == bags._rl_shape == scales._rl_shape
    typed = rows.dtype is bags.dtype is dtypes.int64 and scales.dtype is source.dtype._compute
    if not (listed and typed and source.ndim == 2 and count >= 0):
        raise RuntimeError("pool_rows takes a matrix, and int64 positions and scales of one length")
    return Spec((count, source._rl_shape[1]), scales._rl_dtype)


@_pool.kernel
def _(out: np.ndarray, source: Any, rows: Any, bags: Any, scales: Any, count: int) -> None:
    check_positions("embedding_bag", rows, 0, len(source))
    check_positions("embedding_bag", bags, 0, count)
    pool_rows(out, source, rows, bags, scales)


def _check(weight: Tensor, indices: Tensor, offsets: Tensor, mode: int, scales: Any) -> None:
    for role, t in (("indices", indices), ("offsets", offsets)):
        if t.dtype not in _INDEX_DTYPES or t.ndim != 1:
            raise RuntimeError(
                f"embedding_bag: Expected tensor for argument '{role}' to be a vector of one of "
                f"the following scalar types: Long, Int; but got {t.dtype} {list(t.shape)}"
            )
    if weight.ndim != 2:
        raise RuntimeError(f"embedding_bag: weight has to be a 2D Tensor, not {weight.ndim}D")
    check_floating("embedding_bag", weight)
    if mode not in (SUM, MEAN, MAX):
        raise RuntimeError(f"embedding_bag: mode must be 0 (sum), 1 (mean) or 2 (max), not {mode}")
    if scales is None:
        return
    if mode != SUM:
        raise RuntimeError("embedding_bag: per_sample_weights only supported with mode='sum'")
    if scales.dtype is not weight.dtype or scales.shape != indices.shape:
        raise RuntimeError(
            f"embedding_bag: Expected per_sample_weights to have the same type as weight "
            f"({weight.dtype}) and the shape of the indices, but got {scales.dtype} "
            f"{list(scales.shape)}"
        )


def _bag_of_each(offsets: Tensor, length: int) -> Tensor:
    """For each index, the number of the last offset that is not beyond it."""
    if offsets.numel() == 0:
        return offsets.new_zeros(length)
    starts = in_range.apply(offsets, 0, length, "embedding_bag: an offset is beyond the input")
    first = in_range.apply(starts[:1], 0, 0, "embedding_bag: offsets[0] has to be 0")
    steps = in_range.apply(starts[1:] - starts[:-1], 0, length, "embedding_bag: offsets go back")
    later = steps.cumsum(0) + first
    marks = later.new_zeros(length + 1).index_add(0, later, later.new_ones(later.shape))
    return marks[:length].cumsum(0)


def _maxima(vectors: Tensor, bags: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Each bag's largest values, and where they first occur. An empty bag has the end's place."""
    (length, width), values = vectors.shape, vectors.detach()
    spread = bags.unsqueeze(1).expand(length, width)
    peaks = values.new_full((count, width), -math.inf).scatter_reduce(0, spread, values, "amax")
    wins = (values == peaks.index_select(0, bags)) | values.isnan()
    places = positions(bags, length).unsqueeze(1).where(wins, length)
    first = places.new_full((count, width), length).scatter_reduce(0, spread, places, "amin")
    return FUNCTIONS["constant_pad_nd"](vectors, (0, 0, 0, 1)).gather(0, first), first


def embedding_bag(
    weight: Tensor, indices: Tensor, offsets: Tensor, by_frequency: bool, mode: int,
    scales: Tensor | None, include_last_offset: bool, padding_idx: int | None,
) -> tuple[Tensor, Tensor, Tensor, Tensor]:  # fmt: skip
    """The pooled rows, each index's bag, each bag's size, and the rows that gave its maxima."""
    _check(weight, indices, offsets, mode, scales)
    if include_last_offset and offsets.numel() == 0:
        raise RuntimeError("include_last_offset: number of offset should be at least 1")
    table_size, count = weight.shape[0], offsets.shape[0] - bool(include_last_offset)
    if padding_idx is not None and not -table_size <= padding_idx < table_size:
        raise RuntimeError(
            f"padding_idx must be within the number of embeddings, {-table_size} through "
            f"{table_size - 1}, but got {padding_idx}"
        )
    rows, own_bags = indices.long(), _bag_of_each(offsets.long(), indices.shape[0])
    # Padding, and whatever follows the last bag, goes to one more bag, which is dropped.
    bags = own_bags
    if padding_idx is not None:
        bags = bags.masked_fill(rows == padding_idx % table_size, count)
    sizes = rows.new_zeros(count + 1).index_add(0, bags, rows.new_ones(rows.shape))[:count]
    if mode == MAX:
        pooled, first = _maxima(weight.index_select(0, rows), bags, count + 1)
        winners = FUNCTIONS["constant_pad_nd"](rows, (0, 1))[first[:count]]
        return pooled[:count].clone(), own_bags, sizes, winners

    dtype, source = weight.dtype, weight
    if by_frequency:
        source, rows = embedding.apply(weight, rows, -1, True, False), positions(rows, len(rows))
    scales = weight.new_ones(()).expand(rows.shape) if scales is None else scales
    pooled = _pool.apply(source, rows, bags, scales.to(dtype._compute), count + 1)[:count]
    pooled = pooled / sizes.clamp_min(1).unsqueeze(1) if mode == MEAN else pooled.clone()
    return pooled.to(dtype), own_bags, sizes, sizes.new_zeros(count)
