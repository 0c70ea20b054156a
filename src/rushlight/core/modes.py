"""What users intercept ATen ops with, below autograd."""

from __future__ import annotations

from typing import Any, Self

from .op import Op
from .state import local
from .tensor import Tensor

__all__ = ["TorchDispatchMode", "is_traceable_wrapper_subclass", "return_and_correct_aliasing"]


class TorchDispatchMode:
    """Inside its `with` block, every op calls `__torch_dispatch__`, with this mode switched off."""

    def __torch_dispatch__(
        self, func: Op, types: tuple[type, ...], args: Any = (), kwargs: Any = None
    ) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define __torch_dispatch__")

    def __enter__(self) -> Self:
        local.state.update({"modes": (*local.state.modes, self)})
        return self

    def __exit__(self, *_: object) -> None:
        local.state.update({"modes": local.state.modes[:-1]})


def is_traceable_wrapper_subclass(t: object) -> bool:
    """Whether `t` is a tensor that can be taken apart into other tensors and rebuilt."""
    protocol = ("__tensor_flatten__", "__tensor_unflatten__")
    return isinstance(t, Tensor) and all(hasattr(t, name) for name in protocol)


def return_and_correct_aliasing(func: Op, args: Any, kwargs: Any, out: Any) -> Any:
    """What a wrapper's handler should return: for an in-place op, the tensor that it wrote.

    Views need nothing here, since dispatch ties each to its source.
    """
    return args[0] if func.mutates else out
