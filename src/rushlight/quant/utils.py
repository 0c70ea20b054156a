"""`torchao.utils`: the base class of quantized tensors, and its parts as plain functions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

from ..core.tensor import Tensor
from ._fields import (
    _apply_fn_to_data,
    _get_to_kwargs,
    _implements_common_tensor_ops,
    _same_metadata,
    _tensor_flatten,
    _tensor_repr,
    _tensor_setstate,
    _tensor_unflatten,
)
from ._handlers import (
    FUNCTIONS,
    OPS,
    _dispatch__torch_dispatch__,
    _dispatch__torch_function__,
    _implements,
    _implements_torch_function,
)

__all__ = [
    "TorchAOBaseTensor", "_apply_fn_to_data", "_dispatch__torch_dispatch__",
    "_dispatch__torch_function__", "_get_to_kwargs", "_implements", "_implements_common_tensor_ops",
    "_implements_torch_function", "_same_metadata", "_tensor_flatten", "_tensor_repr",
    "_tensor_setstate", "_tensor_unflatten", "fill_defaults", "get_model_size_in_bytes",
]  # fmt: skip


class TorchAOBaseTensor(Tensor):
    """A base for tensors that keep their data in other tensors. See docs/subclasses.md.

    A subclass registers handlers with `implements`, and inherits its parents'. If it declares
    `tensor_data_names`, it also gets flattening, `detach`, `clone`, `to`, `copy_` and `repr`.
    """

    _ATEN_OP_TABLE, _TORCH_FN_TABLE = OPS, FUNCTIONS

    implements: Any = classmethod(_implements)
    implements_torch_function: Any = classmethod(_implements_torch_function)
    __torch_dispatch__: ClassVar[Any] = classmethod(_dispatch__torch_dispatch__)
    __torch_function__: ClassVar[Any] = classmethod(_dispatch__torch_function__)
    __tensor_flatten__ = _tensor_flatten
    __tensor_unflatten__: Any = classmethod(_tensor_unflatten)
    __repr__: Any = _tensor_repr
    __setstate__ = _tensor_setstate
    _apply_fn_to_data = _apply_fn_to_data
    _get_to_kwargs = _get_to_kwargs
    _same_metadata = _same_metadata

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        """A subclass may set its fields in `__new__` alone."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if hasattr(cls, "tensor_data_names"):
            _implements_common_tensor_ops(cls)


def fill_defaults(args: Sequence[Any], n: int, defaults_tail: Sequence[Any]) -> list[Any]:
    """A handler's `args`, lengthened to `n` with the defaults of the op's last arguments."""
    missing = max(n - len(args), 0)
    if missing > len(defaults_tail):
        raise RuntimeError(f"not enough defaults to fill arguments: {missing} are missing")
    return [*args, *defaults_tail[len(defaults_tail) - missing :]]


def _size_in_bytes(t: Any) -> int:
    if hasattr(t, "__tensor_flatten__"):
        return sum(_size_in_bytes(getattr(t, name)) for name in t.__tensor_flatten__()[0])
    return int(t.numel() * t.element_size())


def get_model_size_in_bytes(model: Any) -> int:
    """What the parameters and buffers really hold, since a quantized one's `dtype` does not say."""
    return sum(map(_size_in_bytes, (*model.parameters(), *model.buffers())))
