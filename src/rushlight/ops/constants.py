"""Tensors made from the user's own data."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core import devices, dtypes
from ..core.op import Op
from ..core.promotion import check_fits
from ..core.schema import as_dtype
from ..core.state import local
from ..core.tensor import Spec, Tensor, allocate, from_array, spec_like
from ..kernels import pointwise as kernels
from ..kernels.quiet import quiet
from . import nested
from .creation import OPTIONS, Device, Dtype, leaf, new_spec
from .dlpack import from_dlpack
from .exchange import can_share, from_numpy, frombuffer, lift_fresh, on_array
from .namespace import function, method
from .typed_storage import is_storage, whole_tensor


def _copy_of(array: np.ndarray, dtype: Dtype | None) -> Tensor:
    if not can_share(array):
        array = np.array(array, array.dtype.newbyteorder("="))
    source = on_array(array)
    out = allocate(spec_like(source, dtype))
    quiet().run(kernels.copy, out._rl_array, source._rl_array)
    return out


@function()
def tensor(
    data: Any,
    *,
    dtype: Dtype | None = None,
    device: Device | None = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """A copy, with no history, of a number, nested sequences, an array or a tensor."""
    dtype = None if dtype is None else as_dtype(dtype)
    if is_storage(data):
        data = whole_tensor(data, dtype)
    if isinstance(data, Tensor):
        device = _target(data, device)
    place = new_spec("tensor", (), dtype, device, pin_memory).device
    if isinstance(data, Tensor):
        return leaf(data.detach().to(place, dtype, copy=True), requires_grad)
    if isinstance(data, np.ndarray):
        t = _copy_of(data, dtype)
    else:
        t = from_array(quiet().run(nested.read, data, dtype))
    if local.state.intercepted:
        t = lift_fresh.apply(t)
    return leaf(t if place is devices.CPU else t.to(place), requires_grad)


@method()
def new_tensor(
    input: Tensor,
    data: Any,
    *,
    dtype: Dtype | None = None,
    device: Device | None = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """`tensor`, with the dtype and device of this one."""
    return tensor(
        data,
        dtype=dtype or input._rl_dtype,
        device=input.device if device is None else device,
        requires_grad=requires_grad,
        pin_memory=pin_memory,
    )


def _target(t: Tensor, device: Device | None) -> devices.device:
    return t.device if device is None and not local.state.devices else devices.resolve(device)


@function()
def as_tensor(data: Any, dtype: Dtype | None = None, device: Device | None = None) -> Tensor:
    """`data` as a tensor, keeping its memory and history where that is possible."""
    if isinstance(data, np.ndarray) and can_share(data):
        data = from_numpy(data)
    elif is_storage(data):
        data = whole_tensor(data, dtype)
    if isinstance(data, Tensor):
        return data.to(_target(data, device), dtype)
    return tensor(data, dtype=dtype, device=device)


def _shared_with(obj: Any, dtype: Dtype | None) -> Tensor | None:
    """A tensor on the memory of `obj`, if it has any to share."""
    if isinstance(obj, Tensor):
        return obj
    if is_storage(obj):
        return whole_tensor(obj, dtype)
    if isinstance(obj, np.ndarray):
        return from_numpy(obj) if can_share(obj) else None
    if isinstance(obj, np.generic):
        return None
    if hasattr(obj, "__dlpack__") or type(obj).__name__ == "PyCapsule":
        return from_dlpack(obj)
    try:
        memoryview(obj).release()
    except TypeError:
        return None
    return frombuffer(obj, dtype=dtype or dtypes.defaults.floating)


@function()
def asarray(
    obj: Any,
    *,
    dtype: Dtype | None = None,
    device: Device | None = None,
    copy: bool | None = None,
    requires_grad: bool | None = None,
) -> Tensor:
    """`as_tensor` that also takes buffers and DLPack. `copy` demands or forbids a copy."""
    dtype = None if dtype is None else as_dtype(dtype)
    t = _shared_with(obj, dtype)
    if t is None:
        if copy is False:
            raise ValueError(
                f"can't alias arbitrary sequence into a tensor: got {type(obj).__name__}"
            )
        return tensor(obj, dtype=dtype, device=device, requires_grad=bool(requires_grad))
    place = _target(t, device)
    if copy is False and place is not t.device:
        raise ValueError(f"can't alias tensor from device '{t.device}' to '{place}'.")
    if copy is False and dtype is not None and dtype is not t.dtype:
        raise ValueError(
            f"can't alias tensor with dtype '{t.dtype._label}' into dtype '{dtype._label}'."
        )
    if requires_grad is False and t.requires_grad:
        t = t.detach()
    return leaf(t.to(place, dtype, copy=bool(copy)), bool(requires_grad))


_scalar_tensor = Op(f"scalar_tensor(Scalar s, *, {OPTIONS}) -> Tensor")
_scalar_tensor.no_derivative()
_scalar_tensor.kernel(lambda out, value, *options: kernels.fill(out, value))


@_scalar_tensor.meta
def _(value: Any, dtype: Any, layout: Any, device: Any, pin: Any) -> Spec:
    spec = new_spec("scalar_tensor", (), dtype, device, pin)
    check_fits(value, spec.dtype)
    return spec


@function()
def scalar_tensor(s: Any, *, requires_grad: bool = False, **options: Any) -> Tensor:
    """A 0-dim tensor that holds `s`, in the default floating dtype unless given another."""
    return leaf(_scalar_tensor(s, **options), requires_grad)
