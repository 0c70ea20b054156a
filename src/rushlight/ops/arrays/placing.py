"""Reading and writing by flat position or under a mask, and writing with a reduction."""

from __future__ import annotations

import math
from typing import Any

from ...core import dtypes, geometry
from ...core.tensor import Tensor
from ..checks import check_tensors, exact_out, require
from ..gathering import FOLDS, SCATTER_ADDS, SCATTERS, scatter_add_op
from ..lookups import as_scatter
from ..namespace import method, public
from .grids import unravel_index


def _check_flat_index(name: str, index: Tensor) -> None:
    if index.dtype is not dtypes.int64:
        raise RuntimeError(f"{name}(): Expected a long tensor for index, but got {index.dtype}")


@public()
def take(input: Tensor, index: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The elements at the given positions of `input`, read as if it were flat."""
    check_tensors("take", input, index)
    _check_flat_index("take", index)
    taken = input.reshape(input.numel())[index.flatten()].view(index.shape)
    result: Tensor = exact_out("take", out, taken, input, index)
    return result


def _flat_write(x: Tensor, index: Tensor, source: Tensor) -> tuple[Tensor, Tensor]:
    check_tensors("put", x, index, source)
    _check_flat_index("put", index)
    if source.numel() != index.numel():
        raise IndexError(
            "put(): Expected source and index to have the same number of elements, but got "
            f"{source.numel()} and {index.numel()}"
        )
    return index.flatten(), source.flatten()


@public()
def put(input: Tensor, index: Tensor, source: Tensor, accumulate: bool = False) -> Tensor:
    """A copy of `input` with `source` written, or added, where `take` would read."""
    places, values = _flat_write(input, index, source)
    return input.flatten().index_put([places], values, accumulate).view(input.shape)


@method()
def put_(input: Tensor, index: Tensor, source: Tensor, accumulate: bool = False) -> Tensor:
    """`put` in place."""
    places, values = _flat_write(input, index, source)
    if input.is_contiguous():
        input.view(input.numel()).index_put_([places], values, accumulate)
        return input
    # The first coordinate is left to grow, so that a position out of range is still refused.
    first = places // math.prod(input.shape[1:])
    return input.index_put_([first, *unravel_index(places, input.shape[1:])], values, accumulate)


@public()
def masked_scatter(input: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    """A copy of `input` with the elements of `source`, in order, wherever `mask` is true."""
    check_tensors("masked_scatter", input, mask, source)
    if mask.dtype is not dtypes.bool_:
        raise RuntimeError(
            f"masked_scatter_ only supports boolean masks, but got mask with dtype {mask.dtype}"
        )
    if source.dtype is not input.dtype:
        raise RuntimeError(
            "masked_scatter: expected self and source to have same dtypes but got "
            f"{input.dtype._label} and {source.dtype._label}"
        )
    mask = mask.expand(geometry.broadcast(input._rl_shape, mask._rl_shape))
    seen, values = mask.flatten().cumsum(0), source.flatten()
    complaint = "masked_scatter: Number of elements of source < number of ones in mask"
    one = require(seen.new_ones(()), seen[-1:] <= source.numel(), complaint)
    if source.numel() == 0:
        values = values.sum(0, True, dtype=values.dtype)
    return values[seen - one].view(mask.shape).where(mask, input)


@method()
def masked_scatter_(input: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    """`masked_scatter` in place."""
    return input.copy_(masked_scatter(input, mask, source))


def _neutral(reduce: str, dtype: dtypes.dtype) -> Any:
    """The value that leaves any other as it is."""
    if reduce not in ("amax", "amin"):
        return int(reduce == "prod")
    if dtype is dtypes.bool_:
        return reduce == "amin"
    info = None if dtype._differentiable else dtypes.iinfo(dtype)
    low, high = (info.min, info.max) if info else (-math.inf, math.inf)
    return low if reduce == "amax" else high


def _reduce(
    mutate: bool, x: Tensor, dim: int, index: Tensor, src: Tensor, reduce: str, include_self: bool
) -> Tensor:
    reduce = {"max": "amax", "min": "amin"}.get(reduce, reduce)
    if reduce not in ("sum", "prod", "mean", "amax", "amin"):
        raise RuntimeError(
            f"reduce argument must be either sum, prod, mean, amax or amin, got {reduce}"
        )
    if reduce == "mean" and x.dtype is dtypes.bool_:
        raise NotImplementedError("\"scatter_reduce_mean\" not implemented for 'Bool'")
    op, *extra = (SCATTER_ADDS[mutate],) if reduce in ("sum", "mean") else (FOLDS[mutate], reduce)
    x, dim, index, src, *_ = arguments = op.bind(x, dim, index, src, *extra)
    op.meta_rule(*arguments)  # nothing is written until all is checked
    if not include_self:
        src = src.clone() if mutate and src._rl_counter is x._rl_counter else src
        neutral = x.new_full((), _neutral(reduce, x.dtype)).expand(index.shape)
        x = SCATTERS[mutate].apply(x, dim, index, neutral)
    out: Tensor = op.apply(x, dim, index, src, *extra)
    if reduce != "mean":
        return out
    ones = index.new_ones(()).expand(index.shape)
    counts = scatter_add_op.apply(index.new_full(x.shape, int(include_self)), dim, index, ones)
    divide = out.div_ if mutate else out.div
    return divide(
        counts.clamp_min(1), rounding_mode=None if x.dtype._differentiable else "floor"
    ).to(x.dtype)


@public(out=True)
def scatter_reduce(
    input: Tensor, dim: int, index: Tensor, src: Tensor, reduce: str, *, include_self: bool = True
) -> Tensor:
    """`scatter`, combining what meets by "sum", "prod", "mean", "amax" or "amin"."""
    check_tensors("scatter_reduce", input)
    return _reduce(False, input, dim, index, src, reduce, include_self)


@method()
def scatter_reduce_(
    input: Tensor, dim: int, index: Tensor, src: Tensor, reduce: str, *, include_self: bool = True
) -> Tensor:
    """`scatter_reduce` in place."""
    return _reduce(True, input, dim, index, src, reduce, include_self)


@public(out=True)
def index_reduce(
    input: Tensor,
    dim: int,
    index: Tensor,
    source: Tensor,
    reduce: str,
    *,
    include_self: bool = True,
) -> Tensor:
    """`index_add`, combining the slices that meet by "prod", "mean", "amax" or "amin"."""
    arguments = as_scatter("index_reduce", RuntimeError, input, dim, index, source)
    return _reduce(False, input, *arguments, reduce, include_self)


@method()
def index_reduce_(
    input: Tensor,
    dim: int,
    index: Tensor,
    source: Tensor,
    reduce: str,
    *,
    include_self: bool = True,
) -> Tensor:
    """`index_reduce` in place."""
    arguments = as_scatter("index_reduce", RuntimeError, input, dim, index, source)
    return _reduce(True, input, *arguments, reduce, include_self)
