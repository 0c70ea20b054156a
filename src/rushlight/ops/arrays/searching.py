"""Finding values in sorted sequences and sets, and finding the distinct ones."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...core import dtypes
from ...core.geometry import wrap_dim
from ...core.op import Op
from ...core.promotion import common_dtype
from ...core.schema import integer
from ...core.tensor import Spec, Tensor
from ...kernels import searching as kernels
from ..checks import check_ordered, check_tensors, checked_number
from ..creation import arange
from ..joining import cat, stack
from ..namespace import function, public
from .grids import unravel_index

_search = Op(
    "searchsorted.Tensor(Tensor sorted_sequence, Tensor self, *, bool out_int32=False, "
    "bool right=False, str? side=None, Tensor? sorter=None) -> Tensor"
)
_search.no_derivative()


@_search.normalize
def _(
    sequence: Tensor, x: Tensor, narrow: bool, right: bool, side: str | None, sorter: Tensor | None
) -> tuple[Any, ...]:
    """The other rules see one dtype, and neither `side` nor `sorter`."""
    if side not in (None, "left", "right"):
        raise RuntimeError(
            f"torch.searchsorted(): side can only be 'left' or 'right', not {side!r}"
        )
    if right and side == "left":
        raise RuntimeError("torch.searchsorted(): side and right can't be set to opposites")
    if not sequence.ndim:
        raise RuntimeError("torch.searchsorted(): boundaries tensor should have positive dimension")
    if sequence.ndim > 1 and (x.ndim != sequence.ndim or x.shape[:-1] != sequence.shape[:-1]):
        raise RuntimeError(
            "torch.searchsorted(): boundaries tensor should be 1 dimension or the first N-1 "
            "dimensions of boundaries tensor and input value tensor must match, but got "
            f"{list(sequence.shape)} and {list(x.shape)}"
        )
    if sorter is not None:
        if sorter.shape != sequence.shape or sorter.dtype is not dtypes.int64:
            raise RuntimeError(
                "torch.searchsorted(): boundary and sorter must have the same size, and sorter "
                f"must be a tensor of long dtype, but got {list(sorter.shape)} of {sorter.dtype}"
            )
        sequence = sequence.gather(-1, sorter)
    dtype = common_dtype([sequence, x])
    return sequence.to(dtype), x.to(dtype), narrow, right or side == "right", None, None


@_search.meta
def _(sequence: Tensor, x: Tensor, narrow: bool, *rest: Any) -> Spec:
    check_ordered("searchsorted", x)
    return Spec(x._rl_shape, dtypes.int32 if narrow else dtypes.int64)


@_search.kernel
def _(
    out: np.ndarray, sequence: np.ndarray, x: np.ndarray, _: bool, right: bool, *rest: Any
) -> None:
    if out.size:
        rows = math.prod(sequence.shape[:-1])
        sequences = sequence.reshape(rows, sequence.shape[-1])
        kernels.search(out.reshape(rows, -1), sequences, x.reshape(rows, -1), right)


@_search.batch_partial
def _(size: int, batched: Sequence[Any], sequence: Tensor, x: Tensor, *rest: Any) -> Any:
    if not batched[0]:
        lifted = sequence if sequence.ndim == 1 else sequence.expand(size, *sequence.shape)
        return _search.apply(lifted, x, *rest)
    x = x if batched[1] else x.expand(size, *x.shape)
    rows = x.unsqueeze(-1).flatten(1) if sequence.ndim == 2 else x
    return _search.apply(sequence, rows, *rest).view(x.shape)


def _as_tensor(name: str, value: Any, beside: Tensor) -> Tensor:
    """A tensor, or a number in the dtype that it would be compared with `beside` in."""
    if isinstance(value, Tensor):
        return value
    value = checked_number(name, "what is sought, if not a Tensor,", value)
    dtype = common_dtype([beside, value])
    return beside.new_full((), value, dtype=dtype if dtype._differentiable else dtypes.int64)


def _searched(sequence: Tensor, values: Any, *options: Any) -> Tensor:
    check_tensors("searchsorted", sequence)
    x = _as_tensor("searchsorted", values, sequence)
    if x is not values:  # so that a large integer does not wrap round
        sequence = sequence.to(x.dtype)
    found: Tensor = _search(sequence.detach(), x.detach(), *options)
    return found


@function(out=True)
def searchsorted(
    sorted_sequence: Tensor,
    input: Any,
    *,
    out_int32: bool = False,
    right: bool = False,
    side: str | None = None,
    sorter: Tensor | None = None,
) -> Tensor:
    """Where each value would go along the last dimension: before its equals, or to their right."""
    return _searched(sorted_sequence, input, out_int32, right, side, sorter)


@function(out=True)
def bucketize(
    input: Any, boundaries: Tensor, *, out_int32: bool = False, right: bool = False
) -> Tensor:
    """`searchsorted(boundaries, input)`, for a vector of boundaries."""
    check_tensors("bucketize", boundaries)
    if boundaries.ndim != 1:
        raise RuntimeError(f"boundaries tensor must be 1 dimension, but got dim({boundaries.ndim})")
    return _searched(boundaries, input, out_int32, right)


@function(out=True)
def isin(
    elements: Any, test_elements: Any, *, assume_unique: bool = False, invert: bool = False
) -> Tensor:
    """Whether each of `elements` equals one of `test_elements`. Either may be a number."""
    if not isinstance(test_elements, Tensor):
        check_tensors("isin", elements)
        found: Tensor = elements == checked_number("isin", "a lone test element", test_elements)
    else:
        x = _as_tensor("isin", elements, test_elements).detach()
        dtype = common_dtype([x, test_elements])
        x, members = x.to(dtype), test_elements.detach().to(dtype).flatten()
        if members.shape[0] == 0:
            found = x.new_zeros(x.shape, dtype=dtypes.bool_)
        elif members.shape[0] == 1 and dtype._category != dtypes.COMPLEX:
            found = x.contiguous() == members[0]
        else:
            members = members.sort().values
            found = members[_search(members[:-1], x)] == x
    return ~found if invert else found


@public(out=True)
def nonzero_static(input: Tensor, *, size: int, fill_value: int = -1) -> Tensor:
    """`nonzero` with exactly `size` rows: the first ones, and then rows of `fill_value`."""
    check_tensors("nonzero_static", input)
    if integer(size) < 0:
        raise RuntimeError(f"nonzero_static: 'size' must be an non-negative integer, not {size}")
    if not input.ndim or input.numel() == 0:
        return input.new_full((size, input.ndim), integer(fill_value), dtype=dtypes.int64)
    seen = (input != 0).flatten().cumsum(0)
    places = _search(seen, arange(1, size + 1, device=input.device))
    rows = stack(unravel_index(places, input.shape), 1)
    return rows.masked_fill((places == input.numel()).unsqueeze(1), integer(fill_value))


def _slices_in_order(rows: Tensor) -> Tensor:
    """The order that sorts a matrix's rows as words are sorted."""
    # Each round pairs the ranks of neighbouring columns, so there are few even for long rows.
    while rows.shape[1] > 1:
        ordered, order = rows.sort(0)
        steps = (ordered != cat([ordered[:1], ordered[:-1]])).cumsum(0)
        ranks = steps.scatter(0, order, steps)
        if ranks.shape[1] % 2:
            ranks = cat([ranks, ranks[:, -1:]], 1)
        rows = ranks[:, ::2] * len(rows) + ranks[:, 1::2]
    return rows[:, 0].argsort()


def _distinct(
    name: str, x: Tensor, inverse: bool, counts: bool, dim: int | None, sort: bool
) -> Any:
    check_tensors(name, x)
    if sort:
        check_ordered(name, x)
    x, order = x.detach(), None
    if dim is None:
        items = x.flatten()
        if sort:
            items, order = items.sort()
        changes = items[1:] != items[:-1]
    else:
        items = x.movedim(x._rl_axis(dim), 0)
        if len(items) and not items.numel():
            raise RuntimeError(
                f"{name}: There are 0 sized dimensions, and they aren't selected, so unique "
                "cannot be applied"
            )
        if sort and len(items):
            order = _slices_in_order(items.reshape(len(items), -1))
            items = items[order]
        changes = (items[1:] != items[:-1]).unsqueeze(-1).flatten(1).any(1)
    firsts = cat([changes.new_ones(min(items.shape[0], 1)), changes])
    starts = firsts.nonzero().squeeze(1)
    values = items.index_select(0, starts)
    results = [values if dim is None else values.movedim(0, wrap_dim(dim, x.ndim))]
    if inverse:
        groups = firsts.cumsum(0) - 1
        groups = groups if order is None else groups.scatter(0, order, groups)
        results.append(groups.view(x.shape) if dim is None else groups)
    if counts:
        results.append(starts.diff(append=starts.new_full((1,), items.shape[0])))
    return tuple(results) if inverse or counts else results[0]


@public()
def unique(
    input: Tensor,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> Any:
    """The distinct elements or slices, always sorted; if asked, which each was, and counts."""
    return _distinct("unique", input, return_inverse, return_counts, dim, sort=True)


@public()
def unique_consecutive(
    input: Tensor, return_inverse: bool = False, return_counts: bool = False, dim: int | None = None
) -> Any:
    """`unique` without sorting: only runs of equal neighbours become one."""
    return _distinct("unique_consecutive", input, return_inverse, return_counts, dim, sort=False)
