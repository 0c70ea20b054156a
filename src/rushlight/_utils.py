"""The functions that checkpoints call to make tensors. PyTorch fixes their names and arguments.

Their arguments come from files, so each is checked.
"""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from .core import devices, dtypes
from .core.state import local
from .core.storage import UntypedStorage
from .core.tensor import Spec, Tensor, check_in_storage, on_storage, without_data
from .ops.creation import leaf
from .ops.pickling import restore_state
from .ops.strided import check_addressable
from .ops.typed_storage import TypedStorage, whole_tensor

#: Where the `load` that is running puts a tensor that was saved on some device.
_device_for: ContextVar[Callable[[str], devices.device]] = ContextVar(
    "device_for", default=devices.resolve
)


def _element_size(dtype: dtypes.dtype) -> int:
    return dtype.itemsize


def _spec(size: Any, stride: Any, offset: Any, dtype: Any) -> Spec:
    if not isinstance(dtype, dtypes.dtype):
        raise TypeError(f"a tensor's dtype cannot be a {type(dtype).__name__}")
    if not (isinstance(size, tuple | list) and isinstance(stride, tuple | list)):
        raise TypeError("a tensor's sizes and strides must be tuples")
    if not len(size) == len(stride) <= 64:
        raise RuntimeError(f"a tensor cannot have {len(size)} sizes and {len(stride)} strides")
    for number in (*size, *stride, offset):
        if type(number) is not int or not 0 <= number < 2**63:
            raise RuntimeError("a tensor's sizes, strides and offset must be from 0 to 2**63 - 1")
    spec = Spec(tuple(size), dtype, tuple(stride), offset)
    check_addressable("load", spec)
    return spec


def _leaf(t: Tensor, requires_grad: Any) -> Tensor:
    if not isinstance(requires_grad, int):
        raise TypeError(f"requires_grad cannot be a {type(requires_grad).__name__}")
    return leaf(t, bool(requires_grad))


def _resolved(storage: Any, dtype: dtypes.dtype, metadata: Any) -> UntypedStorage:
    """The values that a tensor stands for, if PyTorch had put off conjugating or negating it.

    It is the storage that is copied, and only once, since a file may claim any number of views of
    any size.
    """
    if not isinstance(storage, TypedStorage) or storage.dtype is not dtype:
        raise NotImplementedError(f"a lazily conjugated or negated {dtype} tensor cannot be loaded")
    if vars(storage).get("_unread"):
        raise NotImplementedError(
            "a lazily conjugated or negated tensor can be loaded only from the zip format"
        )
    if not isinstance(metadata, dict):
        raise TypeError(f"a tensor's metadata cannot be a {type(metadata).__name__}")
    conjugated, negated = flags = "conj" in metadata, "neg" in metadata
    copies: dict[Any, UntypedStorage] = vars(storage).setdefault("_resolved", {})
    if flags not in copies:
        values = whole_tensor(storage)
        values = values.conj() if conjugated else values
        copies[flags] = (-values if negated else values).untyped_storage()
    return copies[flags]


def _rebuild_tensor_v3(
    storage: Any,
    storage_offset: int,
    size: Any,
    stride: Any,
    requires_grad: bool,
    backward_hooks: Any,
    dtype: dtypes.dtype,
    metadata: Any = None,
) -> Tensor:
    if not isinstance(storage, TypedStorage | UntypedStorage):
        raise TypeError(f"a tensor's storage cannot be a {type(storage).__name__}")
    spec = _spec(size, stride, storage_offset, dtype)
    memory = storage.untyped()
    check_in_storage("load", spec, memory)
    if metadata:
        memory = _resolved(storage, dtype, metadata)
    t = on_storage(memory, spec)
    if fake_mode := local.state.fake_mode:
        t = fake_mode.from_tensor(t)
    return _leaf(t, requires_grad)


def _rebuild_tensor_v2(
    storage: Any,
    storage_offset: int,
    size: Any,
    stride: Any,
    requires_grad: bool,
    backward_hooks: Any,
    metadata: Any = None,
) -> Tensor:
    dtype = storage.dtype if isinstance(storage, TypedStorage) else dtypes.uint8
    return _rebuild_tensor_v3(
        storage, storage_offset, size, stride, requires_grad, backward_hooks, dtype, metadata
    )


def _rebuild_tensor(storage: Any, storage_offset: int, size: Any, stride: Any) -> Tensor:
    return _rebuild_tensor_v2(storage, storage_offset, size, stride, False, None)


def _rebuild_meta_tensor_no_storage(
    dtype: dtypes.dtype, size: Any, stride: Any, requires_grad: bool
) -> Tensor:
    spec = _spec(size, stride, 0, dtype)
    t = without_data(spec, devices.META)
    check_in_storage("load", spec, t.untyped_storage())
    return _leaf(t, requires_grad)


def _placed(device: Any) -> devices.device:
    if not isinstance(device, str | devices.device):
        raise TypeError(f"a tensor's device cannot be a {type(device).__name__}")
    return _device_for.get()(str(device))


def _rebuild_wrapper_subclass(
    cls: type[Tensor],
    dtype: dtypes.dtype,
    size: Any,
    stride: Any,
    storage_offset: int,
    layout: devices.layout,
    device: Any,
    requires_grad: bool,
) -> Tensor:
    if not (isinstance(cls, type) and isinstance(layout, devices.layout)):
        raise TypeError("a wrapper tensor needs a class and a layout")
    spec = _spec(size, stride, storage_offset, dtype)
    t = Tensor._make_wrapper_subclass(
        cls, spec.shape, spec.strides, spec.offset, None, dtype, layout, _placed(device)
    )
    return _leaf(t, requires_grad)


def _rebuild_device_tensor_from_cpu_tensor(
    data: Tensor, dtype: dtypes.dtype, device: Any, requires_grad: bool
) -> Tensor:
    """A tensor from a device that has no storage to save, such as XLA."""
    if type(data) is not Tensor or data.dtype is not dtype:
        raise TypeError("a device's tensor must be saved as a CPU tensor of the same dtype")
    t = data.detach()
    return _leaf(t.to("meta") if _placed(device) is devices.META else t, requires_grad)


def _rebuild_parameter(data: Tensor, requires_grad: bool, backward_hooks: Any) -> Tensor:
    from .nn.parameter import Parameter

    return _leaf(Parameter(data, False), requires_grad)


def _rebuild_parameter_with_state(
    data: Tensor, requires_grad: bool, backward_hooks: Any, state: Any
) -> Tensor:
    parameter = _rebuild_parameter(data, requires_grad, backward_hooks)
    restore_state(parameter, state)
    return parameter
