"""Tensors to and from NumPy arrays and Python values."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core import dtypes
from ..core.op import Op
from ..core.tensor import Tensor, from_array
from .namespace import function, method

_item = Op("_local_scalar_dense(Tensor self) -> Scalar")
_item.no_derivative()
_item.compute(lambda x: x.item())


@function()
def tensor(data: Any, *, dtype: dtypes.dtype | None = None, requires_grad: bool = False) -> Tensor:
    """A copy of `data`."""
    array = np.array(data)
    t = from_array(array)
    if dtype is None and t.dtype is dtypes.float64 and not isinstance(data, np.ndarray):
        dtype = dtypes.defaults.floating
    return t.to(dtype or t.dtype).requires_grad_(requires_grad)


@method()
def item(input: Tensor) -> Any:
    """The only element, as a Python number."""
    if input.numel() != 1:
        raise RuntimeError(f"a Tensor with {input.numel()} elements cannot be converted to Scalar")
    return _item(input)


@method()
def numpy(input: Tensor, *, force: bool = False) -> np.ndarray:
    """An array on the same memory."""
    input.untyped_storage()._resizable = False
    return input._rl_array.view()
