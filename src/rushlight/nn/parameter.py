"""The tensors that a module registers when they are assigned to it."""

from __future__ import annotations

import copy
from typing import Any

from ..core.tensor import Tensor
from ..ops.namespace import FUNCTIONS

__all__ = ["Buffer", "Parameter"]


class _Marked(type):
    """Lets a tensor of any class count as a `Parameter` or a `Buffer`, by carrying a mark."""

    def __instancecheck__(cls, instance: object) -> bool:
        if type.__instancecheck__(cls, instance):
            return True
        mark = cls.__dict__.get("_rl_mark")
        return mark is not None and isinstance(instance, Tensor) and getattr(instance, mark, False)


def _detached(name: str, data: Tensor | None) -> Any:
    if data is None:
        return FUNCTIONS["empty"](0)
    if not isinstance(data, Tensor):
        raise TypeError(f"{name}(): argument 'data' must be Tensor, not {type(data).__name__}")
    return data.detach()


class Parameter(Tensor, metaclass=_Marked):
    """A leaf that shares the memory of `data`, and that a module lists among its parameters.

    A tensor subclass keeps its own class, and `isinstance` still finds it to be a `Parameter`.
    """

    __slots__ = ()
    _rl_mark = "_is_param"

    def __new__(cls, data: Tensor | None = None, requires_grad: bool = True) -> Parameter:
        leaf = _detached("Parameter", data).requires_grad_(requires_grad)
        if type(leaf) is Tensor:
            leaf.__class__ = cls
        else:
            leaf._is_param = True
        return leaf

    def __repr__(self) -> str:  # type: ignore[override]
        return f"Parameter containing:\n{super().__repr__()}"

    def __deepcopy__(self, memo: dict[int, Any]) -> Parameter:
        # A subclass's constructor may take other arguments, so its state is copied instead.
        twin = memo[id(self)] = _rebuild(type(self), self.detach().clone(), self.requires_grad, {})
        vars(twin).update(copy.deepcopy(vars(self), memo))
        return twin

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return _rebuild, (type(self), self.detach(), self.requires_grad, vars(self))


def _rebuild(
    cls: type[Parameter], data: Tensor, requires_grad: bool, attributes: dict[str, Any]
) -> Parameter:
    parameter = Parameter.__new__(cls, data, requires_grad)
    vars(parameter).update(attributes)
    return parameter


class Buffer(Tensor, metaclass=_Marked):
    """Marks `data` as a buffer of the module that it is assigned to.

    Unless it is `persistent`, it stays out of the state dict.
    """

    __slots__ = ()
    _rl_mark = "_is_buffer"
    persistent: bool

    def __new__(cls, data: Tensor | None = None, *, persistent: bool = True) -> Buffer:
        leaf = _detached("Buffer", data).requires_grad_(data is not None and data.requires_grad)
        leaf._is_buffer, leaf.persistent = True, persistent
        return leaf
