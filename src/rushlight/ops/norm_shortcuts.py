"""Short cuts around the norm kernels, for plain contiguous tensors.

A kernel evicts the interpreter's own code and data from the cache, so the general route around it
costs as much as normalizing 200,000 elements.
"""

from __future__ import annotations

from typing import Any

from ..core import devices, geometry
from ..core.state import local
from ..core.tensor import Spec, Tensor, allocate, wrap
from ..kernels import buffers, casts
from ..kernels.norms import given
from ..kernels.norms.launch import rows_kernel
from ..kernels.pointwise import MEDIUM, prepare_alike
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
    if (wanted and state.grad_enabled) or not casts.compiled_float(array.dtype):
        return None
    out, rows = buffers.empty(array.shape, array.dtype), (-1, 1, array.shape[-1])
    native = rows_kernel(kind, array.dtype, weight is not None, bias is not None)
    native(array.reshape(rows), *parameters, out.reshape(rows), 1, eps)
    return wrap(out, x._rl_shape, dtype)


def infer_channels(x: Any, vectors: tuple[Any, ...], eps: Any) -> Tensor | None:
    """Batch norm by a mean, variance, weight and bias, if nothing needs a gradient. Else None."""
    state = local.state
    if not (state.plain and type(eps) is float and isinstance(x, Tensor) and x._rl_plain):
        return None
    array, shape, strides, wanted = x._rl_array, x._rl_shape, x._rl_strides, x._rl_requires_grad
    if array is None or array.size < MEDIUM or len(shape) < 2 or shape[1] > given.MOST_CHANNELS:
        return None
    for t in vectors:
        if not _is_simple(t, x) or t._rl_shape != shape[1:2]:
            return None
        wanted = wanted or t._rl_requires_grad
    if (
        (wanted and state.grad_enabled)
        or array.dtype.kind != "f"
        or not casts.compiled(array.dtype)
    ):
        return None
    if strides is not None and not (
        len(shape) == 4
        and strides == geometry.format_strides(shape, devices.channels_last)
        and geometry.suggest_format(shape, strides) is devices.channels_last
    ):
        return None
    out, positions = allocate(Spec(shape, x._rl_dtype, strides)), array[0, 0].size
    last = strides is not None or positions == 1
    flat, width = (array.ravel("K"), out._rl_array.ravel("K")), shape[1] if last else positions
    given.native(array.dtype, last)(*flat, *[t._rl_array for t in vectors], width, eps)
    return out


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
