"""What a tensor says about itself."""

from __future__ import annotations

from typing import Any

from ..core import devices, dtypes
from ..core.promotion import common_dtype
from ..core.schema import number
from ..core.tensor import Tensor
from .namespace import attribute, function, method, public


def is_opaque(t: Tensor) -> bool:
    """Whether the tensor's class, not its storage, knows its values: it is fake or a wrapper."""
    if t._rl_array is not None:
        return False
    only_overrides = t.__torch_function__ and not t.__torch_dispatch__
    return not (t._rl_plain or only_overrides) or hasattr(t, "fake_mode")


@function()
def is_tensor(obj: Any, /) -> bool:
    """Whether `obj` is a tensor."""
    return isinstance(obj, Tensor)


def _checked(name: str, input: Any) -> Tensor:
    if not isinstance(input, Tensor):
        raise TypeError(f"{name}(): argument 'input' must be Tensor, not {type(input).__name__}")
    return input


@public()
def is_complex(input: Tensor) -> bool:
    """Whether the dtype is complex."""
    return _checked("is_complex", input)._rl_dtype.is_complex


@public()
def is_floating_point(input: Tensor) -> bool:
    """Whether the dtype is a real floating one."""
    return _checked("is_floating_point", input)._rl_dtype.is_floating_point


@public()
def is_signed(input: Tensor) -> bool:
    """Whether the dtype has negative values."""
    return _checked("is_signed", input)._rl_dtype.is_signed


@public()
def get_device(input: Tensor) -> int:
    """The index of the tensor's accelerator: -1, since there is none."""
    _checked("get_device", input)
    return -1


@function()
def numel(input: Tensor) -> int:
    """The number of elements."""
    return _checked("numel", input).numel()


method("nelement")(Tensor.numel)
method("ndimension")(Tensor.dim)


@function()
def result_type(tensor: Any, other: Any) -> dtypes.dtype:
    """The dtype of arithmetic on two tensors or numbers."""
    return common_dtype([x if isinstance(x, Tensor) else number(x) for x in (tensor, other)])


@method()
def element_size(input: Tensor) -> int:
    """The size of one element, in bytes."""
    return input._rl_dtype.itemsize


method("itemsize")(property(element_size))


@attribute
def nbytes(input: Tensor) -> int:
    """The size of all the elements, in bytes."""
    return input.numel() * input._rl_dtype.itemsize


@attribute
def layout(input: Tensor) -> devices.layout:
    """How the elements are stored: always `strided`."""
    return devices.strided


@attribute
def is_cpu(input: Tensor) -> bool:
    """Whether the device is the CPU."""
    return input.device.type == "cpu"


@attribute
def is_meta(input: Tensor) -> bool:
    """Whether the device is `meta`, where tensors have no data."""
    return input.device.type == "meta"


def _never(input: Tensor) -> bool:
    """False: every tensor is dense and unquantised, on `cpu` or `meta`."""
    return False


method("is_cuda", "is_sparse", "is_quantized", "is_nested")(property(_never))
