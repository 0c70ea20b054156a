"""Sorting, and choosing the top elements. NaN counts as the largest value."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core import dtypes
from ..core.op import Op
from ..core.tensor import Spec, Tensor, spec_like
from ..kernels import casts
from . import return_types
from .namespace import public
from .peaks import check_ordered, selection

# From this length, and for this small a share of it, partitioning first beats a whole sort.
_LONG, _FEW = 64, 1 / 4


def _order(keys: np.ndarray, descending: bool) -> np.ndarray:
    """The stable order along the last axis."""
    if not descending:
        return keys.argsort(stable=True)
    # Negating would misplace NaN and the lowest integer. Two reversals keep ties in order.
    order: np.ndarray = keys.shape[-1] - 1 - keys[..., ::-1].argsort(stable=True)[..., ::-1]
    return order


def _select(results: Any, x: np.ndarray, dim: int, descending: bool) -> None:
    """Fill the results with the start of the sorted order."""
    values, indices, x = (np.atleast_1d(array).swapaxes(dim, -1) for array in (*results, x))
    if not values.size:
        return
    keys, size, count = casts.widened(x), x.shape[-1], values.shape[-1]
    if size >= _LONG and count <= size * _FEW:
        parted = keys.argpartition(size - count if descending else count - 1)
        chosen = np.sort(parted[..., -count:] if descending else parted[..., :count])
        order = _order(np.take_along_axis(keys, chosen, -1), descending)
        indices[...] = np.take_along_axis(chosen, order, -1)
    else:
        indices[...] = _order(keys, descending)[..., :count]
    values[...] = np.take_along_axis(x, indices, -1)


_sort = Op(
    "sort.stable(Tensor self, *, bool? stable, int dim=-1, bool descending=False)"
    " -> (Tensor values, Tensor indices)"
)
selection(_sort, 2)
_sort.kernel(lambda results, x, stable, dim, descending: _select(results, x, dim, descending))


@_sort.meta
def _(x: Tensor, stable: bool | None, dim: int, descending: bool) -> Any:
    check_ordered("sort", x)
    return spec_like(x), spec_like(x, dtypes.int64)


@public(out=True)
def sort(input: Tensor, dim: int = -1, descending: bool = False, *, stable: bool = False) -> Any:
    """The sorted values along `dim`, and the indices that they came from. It is always stable."""
    return return_types.sort(*_sort(input, stable, dim, descending))


@public()
def argsort(
    input: Tensor, dim: int = -1, descending: bool = False, *, stable: bool = False
) -> Tensor:
    """The indices that sort along `dim`."""
    indices: Tensor = _sort(input, stable, dim, descending)[1]
    return indices


_topk = Op(
    "topk(Tensor self, SymInt k, int dim=-1, bool largest=True, bool sorted=True)"
    " -> (Tensor values, Tensor indices)"
)
selection(_topk, 2)
_topk.kernel(lambda results, x, k, dim, largest, sorted: _select(results, x, dim, largest))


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
def topk(input: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> Any:
    """The `k` largest or smallest values along `dim`, always in order, and their indices."""
    return return_types.topk(*_topk(input, k, dim, largest, sorted))
