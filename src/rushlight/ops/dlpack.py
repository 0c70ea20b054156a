"""Tensors that share memory with other libraries through DLPack."""

from __future__ import annotations

from typing import Any

from ..core import devices, dlpack
from ..core.dispatch import release
from ..core.tensor import Tensor
from .exchange import can_share, exported, from_numpy
from .namespace import function, method


@method("__dlpack_device__")
def _device(self: Tensor) -> tuple[int, int]:
    if self.device is not devices.CPU:
        raise ValueError(f"Unknown device type {self.device} for Dlpack")
    return dlpack.CPU


@method("__dlpack__")
def _export(
    self: Tensor,
    *,
    stream: Any = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> Any:
    t = release(self)
    if t._rl_requires_grad:
        raise BufferError("Can't export tensors that require gradient, use tensor.detach()")
    if stream not in (None, -1):
        raise ValueError(f"stream should be None on cpu, not {stream!r}")
    if t.device is not devices.CPU:
        raise BufferError(f"Cannot pack tensors on {t.device}")
    if dl_device is not None and tuple(dl_device) != dlpack.CPU:
        raise BufferError(f"cannot export to DLPack device {dl_device}: only to the CPU")
    return dlpack.to_capsule(exported("dlpack", t.clone() if copy else t), max_version)


@function()
def to_dlpack(tensor: Tensor) -> Any:
    """A DLPack capsule on the tensor's memory, which can be consumed once."""
    if not isinstance(tensor, Tensor):
        raise TypeError(f"to_dlpack(): argument must be Tensor, not {type(tensor).__name__}")
    return _export(tensor.detach())


def _capsule_of(source: Any) -> Any:
    if not hasattr(source, "__dlpack__"):
        return source
    try:
        return source.__dlpack__(max_version=dlpack.VERSION)
    except TypeError:  # a producer from before the protocol had versions
        return source.__dlpack__()


@function()
def from_dlpack(ext_tensor: Any, *, device: Any = None, copy: bool | None = None) -> Tensor:
    """A tensor on the memory of a DLPack capsule, or of an object that has `__dlpack__`.

    Memory with negative strides is copied. `copy` demands or forbids a copy.
    """
    if device is not None and devices.resolve(device) is not devices.CPU:
        raise ValueError(f"from_dlpack: the device must be the CPU, not {device}")
    array = dlpack.from_capsule(_capsule_of(ext_tensor))
    if copy or (copy is None and not can_share(array)):
        array = array.copy("K")
    return from_numpy(array)
