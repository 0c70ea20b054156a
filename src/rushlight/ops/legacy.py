"""The older ways to make and convert tensors: `Tensor(2, 3)`, `new`, `FloatTensor` and `type`."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core import devices, dtypes
from ..core.geometry import Size
from ..core.symbolic import SymInt
from ..core.tensor import Tensor
from .aliasing import _make_subclass, as_subclass
from .constants import as_tensor, tensor
from .creation import Device
from .namespace import FUNCTIONS, method
from .properties import is_opaque
from .typed_storage import is_storage, whole_tensor


def _construct(args: tuple[Any, ...], dtype: dtypes.dtype, device: Device) -> Tensor:
    """Integers and a `Size` are sizes; any other sequence is data."""
    if len(args) != 1 or isinstance(args[0], Size | int | np.integer | SymInt):
        empty: Any = FUNCTIONS["empty"]
        return empty(*(args or (0,)), dtype=dtype, device=device)
    (data,) = args
    if isinstance(data, Tensor):
        if data.dtype is not dtype:
            raise TypeError(f"new(): expected a tensor of {dtype} (got {data.dtype})")
        return data.view(data.shape) if is_opaque(data) else as_subclass(data, Tensor)
    if is_storage(data):
        return whole_tensor(data, dtype)
    if isinstance(data, np.ndarray):
        return as_tensor(data, dtype, device)
    if not hasattr(data, "__len__"):
        raise TypeError(f"new(): data must be a sequence (got {type(data).__name__})")
    return tensor(data, dtype=dtype, device=device)


@method("__new__")  # type: ignore[misc]
@staticmethod
def _new_instance(cls: type[Tensor], *args: Any, device: Device | None = None) -> Any:
    given = len(args) == 1 and isinstance(args[0], Tensor)
    t = _construct(args, args[0].dtype if given else dtypes.defaults.floating, device or "cpu")
    if cls is Tensor:
        return t
    return as_subclass(t, cls) if given else _make_subclass(cls, t)


@method()
def new(input: Tensor, *args: Any, device: Device | None = None) -> Tensor:
    """A tensor of this dtype and device: uninitialised if given sizes, or else of the data."""
    return _construct(args, input._rl_dtype, device or input.device)


class _TensorType(type):
    """The class of `FloatTensor` and its kin, which stand for the CPU tensors of one dtype."""

    dtype: dtypes.dtype
    layout = devices.strided
    is_cuda = is_sparse = False

    def __call__(cls, *args: Any, device: Device | None = None) -> Tensor:
        return _construct(args, cls.dtype, device or "cpu")

    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, Tensor) and instance.dtype is cls.dtype and instance.is_cpu

    def __repr__(cls) -> str:
        return f"<class 'torch.{cls.__name__}'>"


def _tensor_type(dtype: dtypes.dtype) -> _TensorType:
    return _TensorType(f"{dtype._label}Tensor", (), {"dtype": dtype, "__module__": "rushlight"})


BFloat16Tensor = _tensor_type(dtypes.bfloat16)
BoolTensor = _tensor_type(dtypes.bool_)
ByteTensor = _tensor_type(dtypes.uint8)
CharTensor = _tensor_type(dtypes.int8)
DoubleTensor = _tensor_type(dtypes.float64)
FloatTensor = _tensor_type(dtypes.float32)
HalfTensor = _tensor_type(dtypes.float16)
IntTensor = _tensor_type(dtypes.int32)
LongTensor = _tensor_type(dtypes.int64)
ShortTensor = _tensor_type(dtypes.int16)


def _type_name(device: str, dtype: dtypes.dtype) -> str:
    return f"torch.{'' if device == 'cpu' else f'{device}.'}{dtype._label}Tensor"


@method("type")
def _type(input: Tensor, dtype: Any = None, non_blocking: bool = False) -> Any:
    """The name of this tensor's type; or, given a dtype, a type or its name, `to` that."""
    if dtype is None:
        return _type_name(input.device.type, input._rl_dtype)
    if dtype is Tensor:
        return input.to("cpu", dtypes.defaults.floating)
    if isinstance(dtype, _TensorType):
        return input.to("cpu", dtype.dtype)
    if not isinstance(dtype, str):
        return input.to(dtype=dtype)
    for device in ("cpu", "meta", "cuda"):
        for known in dtypes.BY_NAME.values():
            if dtype == _type_name(device, known):
                return input.to(device, known)
    raise ValueError(f"invalid type: {dtype!r}")
