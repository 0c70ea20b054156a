"""Short cuts around the norm kernels, for plain contiguous tensors.

A kernel evicts the interpreter's own code and data from the cache, so the general route around it
costs as much as normalizing 200,000 elements.
"""

from __future__ import annotations

from typing import Any

from ..core.state import local
from ..core.tensor import Tensor, wrap
from ..kernels import buffers, casts
from ..kernels.norms.launch import rows_kernel
from ..kernels.pointwise import prepare_alike
from .arithmetic import interpolate


def _is_simple(t: Any, like: Tensor) -> bool:
    return (
        isinstance(t, Tensor)
        and t._rl_plain
        and t._rl_array is not None
        and t._rl_strides is None
        and t._rl_dtype is like._rl_dtype
    )


def infer_rows(kind: str, x: Any, shape: Any, weight: Any, bias: Any, eps: Any) -> Tensor | None:
    """Layer or RMS norm over the last dimension, if nothing needs a gradient. Otherwise None."""
    state = local.state
    if not (state.plain and type(eps) is float and type(shape) is tuple and _is_simple(x, x)):
        return None
    array, dtype, wanted = x._rl_array, x._rl_dtype, x._rl_requires_grad
    if len(shape) != 1 or x._rl_shape[-1:] != shape or not array.size:
        return None
    parameters = []
    for t in (weight, bias):
        if t is not None:
            if not _is_simple(t, x) or t._rl_shape != shape:
                return None
            parameters.append(t._rl_array)
            wanted = wanted or t._rl_requires_grad
    if (wanted and state.grad_enabled) or not (
        dtype.is_floating_point and casts.compiled(array.dtype)
    ):
        return None
    out, rows = buffers.empty(array.shape, array.dtype), (-1, 1, array.shape[-1])
    native = rows_kernel(kind, array.dtype, weight is not None, bias is not None)
    native(array.reshape(rows), *parameters, out.reshape(rows), 1, eps)
    return wrap(out, x._rl_shape, dtype)


def move_towards(held: Tensor, new: Tensor, momentum: float) -> bool:
    """`held.lerp_(new, momentum)` with no history, for checked vectors. False if it did nothing."""
    if not (local.state.plain and _is_simple(held, held) and _is_simple(new, held)):
        return False
    array = held._rl_array
    if array.size < 2 or array.shape != new._rl_shape or not casts.compiled(array.dtype):
        return False
    native, geometry = prepare_alike(interpolate, array.dtype, array.size, 2, 1)
    native([array, array, new._rl_array], geometry, float(momentum))
    held._rl_counter[0] += 1
    return True
