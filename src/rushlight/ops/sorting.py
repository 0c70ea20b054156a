"""Sorting, and choosing the top elements. NaN counts as the largest value."""

from __future__ import annotations

from typing import Any

from ..core import dtypes
from ..core.op import Op
from ..core.tensor import Spec, Tensor, spec_like
from ..kernels.sorting import select
from . import return_types
from .checks import check_ordered
from .namespace import public
from .peaks import selection

_sort = Op(
    "sort.stable(Tensor self, *, bool? stable, int dim=-1, bool descending=False)"
    " -> (Tensor values, Tensor indices)"
)
selection(_sort, 2)
_sort.kernel(lambda results, x, stable, dim, descending: select(results, x, dim, descending))


@_sort.meta
def _(x: Tensor, stable: bool | None, dim: int, descending: bool) -> Any:
    check_ordered("sort", x)
    return spec_like(x), spec_like(x, dtypes.int64)


@public(out=True)
def sort(
    input: Tensor,
    dim: int = -1,
    descending: bool = False,
    *,
    stable: bool = False,
    axis: int | None = None,
) -> Any:
    """The sorted values along `dim`, and the indices that they came from. It is always stable."""
    return return_types.sort(*_sort(input, stable, dim if axis is None else axis, descending))


@public()
def argsort(
    input: Tensor,
    dim: int = -1,
    descending: bool = False,
    *,
    stable: bool = False,
    axis: int | None = None,
) -> Tensor:
    """The indices that sort along `dim`."""
    indices: Tensor = _sort(input, stable, dim if axis is None else axis, descending)[1]
    return indices


_topk = Op(
    "topk(Tensor self, SymInt k, int dim=-1, bool largest=True, bool sorted=True)"
    " -> (Tensor values, Tensor indices)"
)
selection(_topk, 2)
_topk.kernel(lambda results, x, k, dim, largest, sorted: select(results, x, dim, largest))


@_topk.meta
def _(x: Tensor, k: int, dim: int, largest: bool, sorted: bool) -> Any:
    check_ordered("topk", x)
    shape = x._rl_shape
    if k < 0 or k > (shape[dim] if shape else 1):
        raise RuntimeError(
            f"topk: selected index k out of range: k is {k}, for dim {dim} of shape {list(shape)}"
        )
    shape = shape and (*shape[:dim], k, *shape[dim + 1 :])
    return Spec(shape, x._rl_dtype), Spec(shape, dtypes.int64)


@public(out=True)
def topk(
    input: Tensor,
    k: int,
    dim: int = -1,
    largest: bool = True,
    sorted: bool = True,
    *,
    axis: int | None = None,
) -> Any:
    """The `k` largest or smallest values along `dim`, always in order, and their indices."""
    return return_types.topk(*_topk(input, k, dim if axis is None else axis, largest, sorted))
