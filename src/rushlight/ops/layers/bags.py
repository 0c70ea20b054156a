"""Sums, means and maxima over bags of rows of an embedding table."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ...core import dtypes
from ...core.op import Fused
from ...core.state import local
from ...core.tensor import Spec, Tensor
from ...kernels import casts
from ...kernels.bags import pool_rows, sum_runs
from ...kernels.indexing import check_positions
from ...kernels.pointwise import MEDIUM
from ..namespace import FUNCTIONS
from ..softmax import check_floating
from .defining import in_range, positions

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
def _pooled_spec(source: Tensor, rows: Tensor, bags: Tensor, scales: Any, count: int) -> Spec:
    check_floating("embedding_bag", source)
    shape, dtype = rows._rl_shape, source._rl_dtype._compute
    listed = len(shape) == 1 and bags._rl_shape == shape and len(source._rl_shape) == 2
    scaled = scales is None or (scales._rl_shape == shape and scales._rl_dtype is dtype)
    if not (listed and scaled and rows._rl_dtype is bags._rl_dtype is dtypes.int64 and count >= 0):
        raise RuntimeError("pool_rows takes a matrix, and int64 positions and scales of one length")
    return Spec((count, source._rl_shape[1]), dtype)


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


def _membership(rows: Tensor, offsets: Tensor, padding: int, count: int) -> tuple[Tensor, Tensor]:
    """Each index's bag, and each bag's size.

    Padding, and whatever follows the last bag, goes to one more bag, which callers drop.
    """
    bags = _bag_of_each(offsets, rows.shape[0])
    bags = bags.masked_fill(rows == padding, count) if padding >= 0 else bags
    return bags, rows.new_zeros(count + 1).index_add(0, bags, rows.new_ones(rows.shape))[:count]


def _sums_on_ops(
    table: Tensor, rows: Tensor, offsets: Tensor, scales: Any, padding: int, mean: bool,
    count: int,
) -> Tensor:  # fmt: skip
    bags, sizes = _membership(rows, offsets, padding, count)
    if scales is None:
        scales = table.new_ones((), dtype=table.dtype._compute).expand(rows.shape)
    sums = _pool.apply(table, rows, bags, scales, count + 1)[:count]
    return sums / sizes.clamp_min(1).unsqueeze(1) if mean else sums.clone()


#: The short cut for when no gradient is wanted: bags are runs, so threads can share them.
_sums = Fused(
    "bag_sums(Tensor table, Tensor rows, Tensor offsets, Tensor? scales, int padding, bool mean, "
    "SymInt count) -> Tensor",
    _sums_on_ops,
    "rushlight",
)


@_sums.meta
def _(table: Tensor, rows: Tensor, offsets: Tensor, scales: Any, *options: Any) -> Spec:
    count = options[-1]
    if offsets.dtype is not dtypes.int64 or offsets._rl_shape not in ((count,), (count + 1,)):
        raise RuntimeError(f"bag_sums takes an int64 offset for each of its {count} bags")
    return _pooled_spec(table, rows, rows, scales, count)


@_sums.kernel
def _(out: np.ndarray, table: Any, rows: Any, offsets: Any, scales: Any, *options: Any) -> None:
    bounds = np.concatenate((offsets, (len(rows),)))
    if (len(offsets) and bounds[0]) or (bounds[1:] < bounds[:-1]).any():
        raise RuntimeError(
            "embedding_bag: offsets[0] has to be 0, and no offset may go back or beyond the input"
        )
    check_positions("embedding_bag", rows, 0, len(table))
    sum_runs(out, table, rows, bounds, scales, *options[:2])


def _padding_row(padding_idx: int | None, size: int) -> int:
    if padding_idx is not None and not -size <= padding_idx < size:
        raise RuntimeError(
            f"padding_idx must be within the number of embeddings, {-size} through {size - 1}, but "
            f"got {padding_idx}"
        )
    return -1 if padding_idx is None else padding_idx % size


def embedding_bag(
    weight: Tensor, indices: Tensor, offsets: Tensor, by_frequency: bool, mode: int,
    scales: Tensor | None, include_last_offset: bool, padding_idx: int | None,
) -> tuple[Tensor, Callable[[], tuple[Tensor, ...]]]:  # fmt: skip
    """The pooled rows, and a function for each index's bag, the sizes, and the rows of maxima."""
    _check(weight, indices, offsets, mode, scales)
    if include_last_offset and offsets.numel() == 0:
        raise RuntimeError("include_last_offset: number of offset should be at least 1")
    rows, offsets = (t if t._rl_dtype is dtypes.int64 else t.long() for t in (indices, offsets))
    dtype = weight._rl_dtype
    padding = _padding_row(padding_idx, weight.shape[0])
    count = offsets.shape[0] - bool(include_last_offset)

    def details(first: Tensor | None = None) -> tuple[Tensor, ...]:
        bags, sizes = _membership(rows, offsets, padding, count)
        if first is None:
            return bags, sizes, sizes.new_zeros(count)
        return bags, sizes, FUNCTIONS["constant_pad_nd"](rows, (0, 1))[first[:count]]

    if mode == MAX:
        bags, _ = _membership(rows, offsets, padding, count)
        maxima, first = _maxima(weight.index_select(0, rows), bags, count + 1)
        return maxima[:count].clone(), lambda: details(first)
    table = weight
    if by_frequency and weight.requires_grad:
        uses = rows.new_zeros(weight.shape[0]).index_add(0, rows, rows.new_ones(rows.shape))
        table = weight.detach() + (weight - weight.detach()) / uses.clamp_min(1).unsqueeze(1)
    scales = scales if scales is None else scales.to(dtype._compute)
    pays = local.state.plain and weight._rl_plain and rows.numel() * weight.shape[1] >= MEDIUM
    sums = _sums.apply if pays and casts.compiled(dtype._numpy) else _sums_on_ops
    pooled = sums(table, rows, offsets, scales, padding, mode == MEAN, count)
    return pooled if pooled._rl_dtype is dtype else pooled.to(dtype), details
