"""Reads numbers in nested sequences into an array."""

from __future__ import annotations

from collections.abc import Mapping
from functools import reduce
from itertools import chain
from typing import Any

import numpy as np

from ..core import dtypes
from ..core.promotion import check_fits, dtype_of_number, promote_types
from ..core.symbolic import SymInt
from ..core.tensor import Tensor
from ..kernels import casts

_MAX_DIMS = 64
_NUMBERS = frozenset({bool, int, float, complex})
_ROWS = frozenset({list, tuple, range})


def read(data: Any, dtype: dtypes.dtype | None) -> np.ndarray:
    """A fresh contiguous array of `data`, in `dtype` or else the one that its numbers call for."""
    if isinstance(data, str | bytes):
        raise TypeError(f"new(): invalid data type '{type(data).__name__}'")
    shape, items = _shape_of(data), [data]
    for dim, size in enumerate(shape):
        kinds = set(map(type, items))
        if kinds == {np.ndarray} and all(item.shape == shape[dim:] for item in items):
            return _stacked(items, dtype).reshape(shape)
        if not kinds <= _ROWS or set(map(len, items)) != {size}:
            _check_rows(items, dim, size)
        items = list(chain.from_iterable(items))
    return _array_of(items, dtype).reshape(shape)


def _is_row(item: Any) -> bool:
    kind = type(item)
    if kind in _ROWS or kind in _NUMBERS:
        return kind in _ROWS
    if isinstance(item, np.ndarray):
        return item.ndim > 0
    if isinstance(item, Tensor | Mapping | str | bytes | np.generic):
        return False
    return hasattr(kind, "__len__") and hasattr(kind, "__getitem__")


def _shape_of(data: Any) -> tuple[int, ...]:
    """The shape that the first item at each depth implies."""
    shape: list[int] = []
    while _is_row(data):
        if isinstance(data, np.ndarray) and data.dtype != object:
            return (*shape, *data.shape)
        if len(shape) == _MAX_DIMS:
            raise ValueError(f"too many dimensions '{type(data).__name__}'")
        shape.append(len(data))
        data = next(iter(data), None)
    return tuple(shape)


def _check_rows(items: list[Any], dim: int, size: int) -> None:
    for item in items:
        if not _is_row(item):
            raise TypeError(f"not a sequence: expected one at dim {dim}, got {type(item).__name__}")
        if len(item) != size:
            raise ValueError(f"expected sequence of length {size} at dim {dim} (got {len(item)})")


def _stacked(arrays: list[np.ndarray], dtype: dtypes.dtype | None) -> np.ndarray:
    found = reduce(promote_types, {dtypes.from_numpy(kind) for kind in {a.dtype for a in arrays}})
    out = np.empty((len(arrays), *arrays[0].shape), (dtype or found)._numpy)
    for index, array in enumerate(arrays):
        casts.assign(out[index, ...], array)
    return out


def _number_of(item: Any, inferring: bool) -> tuple[Any, dtypes.dtype]:
    """An item as a Python number, with the dtype that it calls for."""
    if isinstance(item, Tensor):
        if item.numel() != 1:
            raise ValueError(
                "only one element tensors can be converted to Python scalars, not one of shape "
                f"{list(item.shape)}. Join tensors with `torch.stack`."
            )
        return item.item(), item.dtype
    if isinstance(item, str | bytes):
        raise ValueError(f"too many dimensions '{type(item).__name__}': text is not a number")
    if _is_row(item):
        raise TypeError(f"must be real number, not {type(item).__name__}: the nesting is uneven")
    if isinstance(item, np.generic | np.ndarray):
        return item.item(), dtypes.from_numpy(item.dtype)
    if isinstance(item, SymInt):
        return int(item), dtypes.int64
    kind: Any
    for kind in (bool, int, float, complex):
        if isinstance(item, kind):
            return kind(item), dtype_of_number(item)
    if inferring:
        raise RuntimeError(f"Could not infer dtype of {type(item).__name__}")
    if not hasattr(item, "__float__"):
        raise TypeError(f"must be real number, not {type(item).__name__}")
    return float(item), dtypes.float64


def _array_of(items: list[Any], dtype: dtypes.dtype | None) -> np.ndarray:
    kinds = set(map(type, items))
    if kinds <= _NUMBERS:
        found = {dtype_of_number(kind()) for kind in kinds}
    else:
        pairs = [_number_of(item, dtype is None) for item in items]
        items, found = [pair[0] for pair in pairs], {pair[1] for pair in pairs}
        kinds = set(map(type, items))
    if dtype is None:
        dtype = reduce(promote_types, found) if found else dtypes.defaults.floating
    if dtype is dtypes.bool_:
        return np.array(items, np.bool_)
    if complex in kinds and not dtype.is_complex:
        raise TypeError(f"must be real number, not complex, for a tensor of {dtype}")
    if dtype is dtypes.float32 or dtype is dtypes.float64:
        return np.array(items, dtype._numpy)
    if dtype._differentiable:
        wide = np.array(items, np.complex128 if dtype.is_complex else np.float64)
        return casts.cast(wide, dtype._numpy)
    return _integers(items, float in kinds, dtype)


def _integers(items: list[Any], any_floats: bool, dtype: dtypes.dtype) -> np.ndarray:
    if any_floats:
        for item in items:
            # Negative integers wrap round in unsigned types, but negative floats do not.
            if isinstance(item, float) and item < 0 and not dtype.is_signed:
                raise RuntimeError(
                    f"value cannot be converted to type {dtype._name} without overflow: {item}"
                )
            check_fits(item, dtype)
        items = list(map(int, items))
    if dtype is dtypes.uint64:
        items = [item - 2**64 if 2**63 <= item < 2**64 else item for item in items]
    try:
        wide = np.array(items, np.int64)
    except OverflowError:
        raise ValueError(f"Overflow when unpacking long long: {max(items, key=abs)}") from None
    if dtype.itemsize < 8 and items:
        check_fits(int(wide.min()), dtype)
        check_fits(int(wide.max()), dtype)
    return casts.cast(wide, dtype._numpy)
