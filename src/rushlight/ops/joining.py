"""Joining tensors."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from ..core import geometry
from ..core.geometry import wrap_dim
from ..core.op import Op
from ..core.plans import planned
from ..core.promotion import promote_types
from ..core.tensor import Spec, Tensor
from ..kernels.joining import join_launch
from ..kernels.pointwise import LARGE, compiled_when_hot
from ..kernels.transposing import copy
from .checks import check_apart
from .namespace import function, write_out

# A tensor of this shape joins with any other, and adds nothing.
_NOTHING = (0,)
# Up to this size one thread copies sooner than kernels start, if the runs are not short.
_MOST_BYTES_UNSHARED, _SHORTEST_RUN = 512 << 10, 32
_MOST_PLANNED = 8  # a longer list is seldom repeated, and would make a large key

_cat = Op("cat(Tensor[] tensors, int dim=0) -> Tensor")
_cat.linear()


def _leader(tensors: Sequence[Any]) -> Any:
    return next((t for t in tensors if t._rl_shape != _NOTHING), tensors[0])


@_cat.normalize
def _(tensors: list[Tensor], dim: int) -> tuple[list[Tensor], int]:
    if not tensors:
        raise ValueError("torch.cat(): expected a non-empty list of Tensors")
    for position, t in enumerate(tensors):
        if not t._rl_shape:
            raise RuntimeError(
                f"zero-dimensional tensor (at position {position}) cannot be concatenated"
            )
    leader = _leader(tensors)
    return tensors, 0 if leader._rl_shape == _NOTHING else wrap_dim(dim, leader.ndim)


@_cat.meta
def _(tensors: list[Tensor], dim: int) -> Spec:
    first, length = _leader(tensors)._rl_shape, 0
    for position, t in enumerate(tensors):
        shape = t._rl_shape
        if shape == _NOTHING:
            continue
        if len(shape) != len(first):
            raise RuntimeError(
                f"cat: Tensors must have same number of dimensions: got {len(first)} and "
                f"{len(shape)}"
            )
        for axis, (expected, size) in enumerate(zip(first, shape)):
            if axis != dim and size != expected:
                raise RuntimeError(
                    f"Sizes of tensors must match except in dimension {dim}. Expected size "
                    f"{expected} but got size {size} for tensor number {position} in the list."
                )
        length += shape[dim]
    shape = (*first[:dim], length, *first[dim + 1 :])
    formats = {geometry.suggest_format(t._rl_shape, t._rl_strides) for t in tensors}
    strides = geometry.format_strides(shape, formats.pop()) if len(formats) == 1 else None
    return Spec(shape, reduce(promote_types, {t._rl_dtype for t in tensors}), strides)


def _suits_numpy(out: np.ndarray, arrays: list[np.ndarray]) -> bool:
    """Whether one NumPy call joins these as quickly as a kernel for each would."""
    small, dtype, ndim = out.size < LARGE, out.dtype, out.ndim
    if not (small or (out.nbytes <= _MOST_BYTES_UNSHARED and out.flags.c_contiguous)):
        return False
    for array in arrays:
        if array.dtype != dtype or array.ndim != ndim:
            return False
        if not (small or (array.shape[-1] >= _SHORTEST_RUN and array.strides[-1] == out.itemsize)):
            return False
    return True


@_cat.launcher
def _(out: np.ndarray, arrays: list[np.ndarray], dim: int) -> Any:
    if _suits_numpy(out, arrays):
        return compiled_when_hot(
            lambda out, *arrays: np.concatenate(arrays, dim, out),
            min(out.size, LARGE),
            lambda out, *arrays: join_launch(out, arrays, dim),
        )
    return lambda out, *arrays: _copy_each(out, arrays, dim)


@_cat.kernel
def _(out: np.ndarray, arrays: list[np.ndarray], dim: int) -> None:
    if _suits_numpy(out, arrays):
        np.concatenate(arrays, dim, out)
    else:
        _copy_each(out, arrays, dim)


def _copy_each(out: np.ndarray, arrays: Sequence[np.ndarray], dim: int) -> None:
    start, before = 0, (slice(None),) * dim
    for array in arrays:
        if array.shape != _NOTHING:
            copy(out[(*before, slice(start, start + array.shape[dim]))], array)
            start += array.shape[dim]


@_cat.joint_vjp("tensors")
def _(grad: Tensor, needs: list[bool], tensors_spec: list[Spec], dim: int) -> list[Tensor | None]:
    grads: list[Tensor | None] = []
    start = 0
    for needed, spec in zip(needs, tensors_spec):
        if spec.shape == _NOTHING:
            grads.append(grad.new_zeros(0) if needed else None)
        else:
            grads.append(grad.narrow(dim, start, spec.shape[dim]) if needed else None)
            start += spec.shape[dim]
    return grads


@_cat.batch
def _(tensors: list[Tensor], dim: int) -> Any:
    dtype = reduce(promote_types, {t._rl_dtype for t in tensors})
    kept = [t for t in tensors if t.shape[1:] != _NOTHING] or tensors
    return _cat.apply(kept, dim + 1).to(dtype)


_concatenated = planned(_cat)


def _join(op: Op, tensors: Sequence[Tensor], dim: int) -> Tensor:
    try:
        if op is _cat and type(tensors) in (list, tuple) and len(tensors) <= _MOST_PLANNED:
            return _concatenated(tensors, dim)
        return op(tensors, dim)
    except TypeError:
        if not isinstance(tensors, tuple | list):
            raise TypeError(
                f"{op._opname}(): argument 'tensors' must be tuple of Tensors, not "
                f"{type(tensors).__name__}"
            ) from None
        for position, t in enumerate(tensors):
            if not isinstance(t, Tensor):
                raise TypeError(
                    f"{op._opname}(): expected Tensor as element {position} in argument 0, but "
                    f"got {type(t).__name__}"
                ) from None
        raise


@function("cat", "concat", "concatenate")
def cat(
    tensors: Sequence[Tensor], dim: int = 0, *, axis: int | None = None, out: Tensor | None = None
) -> Tensor:
    """Join tensors along a dimension that they already have."""
    joined = _join(_cat, tensors, dim if axis is None else axis)
    if out is None:
        return joined
    check_apart("cat", out, joined, *tensors)
    return write_out("cat", out, joined)


_stack = Op("stack(Tensor[] tensors, int dim=0) -> Tensor")
_stack.linear()
_stack.batch(lambda tensors, dim: _stack.apply(tensors, dim + 1))


@_stack.normalize
def _(tensors: list[Tensor], dim: int) -> tuple[list[Tensor], int]:
    if not tensors:
        raise RuntimeError("stack expects a non-empty TensorList")
    return tensors, wrap_dim(dim, tensors[0].ndim + 1)


@_stack.meta
def _(tensors: list[Tensor], dim: int) -> Spec:
    first = tensors[0]._rl_shape
    for position, t in enumerate(tensors):
        if t._rl_shape != first:
            raise RuntimeError(
                f"stack expects each tensor to be equal size, but got {list(first)} at entry 0 "
                f"and {list(t.shape)} at entry {position}"
            )
    dtype = reduce(promote_types, {t._rl_dtype for t in tensors})
    return Spec((*first[:dim], len(tensors), *first[dim:]), dtype)


@_stack.kernel
def _(out: np.ndarray, arrays: list[np.ndarray], dim: int) -> None:
    rows = np.moveaxis(out, dim, 0)
    for position, array in enumerate(arrays):
        copy(rows[position, ...], array)


@_stack.joint_vjp("tensors")
def _(grad: Tensor, needs: list[bool], dim: int) -> list[Tensor | None]:
    return [grad.select(dim, n) if needed else None for n, needed in enumerate(needs)]


@function(out=True)
def stack(tensors: Sequence[Tensor], dim: int = 0, *, axis: int | None = None) -> Tensor:
    """Join tensors of one shape along a new dimension."""
    return _join(_stack, tensors, dim if axis is None else axis)
