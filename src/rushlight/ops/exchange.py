"""Tensors that share memory with NumPy arrays and Python buffers."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core import dtypes, geometry
from ..core.dispatch import release
from ..core.op import Op
from ..core.schema import as_dtype
from ..core.state import before_exposing, local
from ..core.storage import borrowed
from ..core.tensor import Spec, Tensor, on_storage, spec_like
from ..kernels import pointwise as kernels
from .namespace import function, method
from .properties import is_opaque

# A constant enters by this op, so that modes, tracing and fake mode can see it.
lift_fresh = Op("lift_fresh(Tensor self) -> Tensor")
lift_fresh.meta(spec_like)
lift_fresh.kernel(kernels.copy)
lift_fresh.no_derivative()
lift_fresh.batch(lift_fresh.apply)


def _faked_if_wanted(t: Tensor) -> Tensor:
    """Lifting copies, so shared memory is lifted only where there is to be no memory at all."""
    return lift_fresh.apply(t) if local.state.fake_mode else t


def can_share(array: np.ndarray) -> bool:
    """Whether a tensor can describe how `array` lies in memory."""
    size = array.itemsize or 1
    return array.dtype.isnative and all(step >= 0 and not step % size for step in array.strides)


def on_array(array: np.ndarray) -> Tensor:
    """A tensor on the memory of `array`, made without any op."""
    if not array.dtype.isnative:
        raise ValueError(
            "given numpy array has byte order different from the native byte order. "
            "Convert it first, with `array.astype(array.dtype.newbyteorder('='))`."
        )
    dtype = dtypes.from_numpy(array.dtype)
    if any(step % dtype.itemsize for step in array.strides):
        raise ValueError(
            f"given numpy array strides not a multiple of the element byte size ({array.strides} "
            f"and {dtype.itemsize}). Pass `array.copy()` instead."
        )
    if any(step < 0 for step in array.strides):
        raise ValueError(
            f"At least one stride in the given numpy array is negative ({array.strides}), and "
            "tensors with negative strides are not supported. Pass `array.copy()` instead."
        )
    strides = tuple([step // dtype.itemsize for step in array.strides])
    # The caller may yet set the shape or dtype of its array, so the storage has a view of its own.
    buffer = array.view(np.ndarray)
    if not buffer.flags.c_contiguous:
        extent = geometry.span(array.shape, strides) * dtype.itemsize
        first = buffer[(slice(1),) * array.ndim].reshape(1).view(np.uint8)
        buffer = np.lib.stride_tricks.as_strided(first, (extent,), (1,))
    return on_storage(borrowed(buffer), Spec(array.shape, dtype, strides))


@function()
def from_numpy(ndarray: np.ndarray, /) -> Tensor:
    """A tensor on the same memory. If the array is read-only, writing to the tensor raises."""
    if not isinstance(ndarray, np.ndarray):
        raise TypeError(f"expected np.ndarray (got {type(ndarray).__name__})")
    return _faked_if_wanted(on_array(ndarray))


@function()
def frombuffer(
    buffer: Any,
    *,
    dtype: dtypes.dtype,
    count: int = -1,
    offset: int = 0,
    requires_grad: bool = False,
) -> Tensor:
    """A vector on a buffer's memory: `count` elements, or all, from `offset` bytes in."""
    dtype = as_dtype(dtype)
    try:
        memory = memoryview(buffer)
    except TypeError:
        raise ValueError(
            f"object does not implement Python buffer protocol: {type(buffer).__name__}"
        ) from None
    if not memory.c_contiguous:
        raise ValueError("frombuffer: the buffer must be contiguous")
    length, size = memory.nbytes, dtype.itemsize
    if not length or not count:
        raise ValueError(f"both buffer length ({length}) and count ({count}) must not be 0")
    if not 0 <= offset < length:
        raise ValueError(
            f"offset ({offset} bytes) must be non-negative and no greater than buffer length "
            f"({length} bytes) minus 1"
        )
    if count < 0:
        count, spare = divmod(length - offset, size)
        if spare:
            raise ValueError(
                f"buffer length ({length - offset} bytes) after offset ({offset} bytes) must be a "
                f"multiple of element size ({size})"
            )
    if offset + count * size > length:
        raise ValueError(
            f"requested buffer length ({count} * {size} bytes) after offset ({offset} bytes) must "
            f"not be greater than actual buffer length ({length} bytes)"
        )
    raw = np.frombuffer(memory, np.uint8, count * size, offset)
    t = _faked_if_wanted(on_array(raw.view(dtype._numpy)))
    return t.requires_grad_() if requires_grad else t


def expose(t: Tensor) -> None:
    """Tell the running transforms, which see only ops, that memory is about to be reached."""
    before_exposing("numpy(), DLPack or pickling")
    for level in local.state.levels:
        level.before_exposing(t)


def exported(name: str, t: Tensor) -> np.ndarray:
    """A fresh view of a tensor's memory for another library, which pins that memory in place."""
    expose(t := release(t))
    if t._rl_level is not None:
        raise RuntimeError(
            f"{name}: Cannot access data pointer of Tensor that doesn't have storage: it belongs "
            f"to a running {t._rl_level.name}"
        )
    if t._rl_array is None:
        if not is_opaque(t):
            raise TypeError(f"can't convert meta device type tensor to {name}: it has no data")
        raise RuntimeError(
            f".{name}() is not supported for tensor subclasses without data, such as "
            f"{type(t).__name__}"
        )
    t.untyped_storage()._resizable = False
    view: np.ndarray = t._rl_array.view()
    return view


@method()
def numpy(input: Tensor, *, force: bool = False) -> np.ndarray:
    """An array on the same memory. `force` allows a tensor that requires gradients."""
    input = release(input)
    if input._rl_requires_grad and local.state.grad_enabled and not force:
        raise RuntimeError(
            "Can't call numpy() on Tensor that requires grad. Use tensor.detach().numpy() instead."
        )
    return exported("numpy", input)


@method("__array__")
def _as_array(self: Tensor, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
    return np.array(numpy(self), dtype, copy=copy)


@method("__array_wrap__")
def _wrap_array(self: Tensor, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
    return from_numpy(np.asarray(array))


@method()
def data_ptr(input: Tensor) -> int:
    """The address of the first element; 0 if there is none."""
    input = release(input)
    if input._rl_level is not None:
        raise RuntimeError("Cannot access data pointer of Tensor that doesn't have storage")
    before_exposing("data_ptr()")
    array = input._rl_array
    return 0 if array is None or not array.size else int(array.ctypes.data)
