"""`pickle`, `copy.copy` and `copy.deepcopy` of tensors."""

from __future__ import annotations

import copy
from types import MemberDescriptorType
from typing import Any

from ..core import dtypes
from ..core.dispatch import release
from ..core.state import local
from ..core.storage import UntypedStorage
from ..core.tensor import Spec, Tensor, check_in_storage, on_storage, spec_of
from .creation import leaf
from .exchange import expose
from .namespace import method


def rebuild_tensor(
    cls: type[Tensor] | None,
    storage: UntypedStorage,
    dtype: str,
    shape: tuple[int, ...],
    strides: tuple[int, ...],
    offset: int,
    requires_grad: bool,
) -> Tensor:
    """A pickled tensor. Users' files name this function: keep its path and arguments for ever."""
    spec = Spec(tuple(shape), dtypes.named(dtype), tuple(strides), offset)
    check_in_storage("rebuild_tensor", spec, storage)
    return leaf(on_storage(storage, spec, cls or Tensor), requires_grad)


@method("__getstate__")
def _attributes(self: Tensor) -> Any:
    """What users have set on this tensor, in the form that `pickle` restores."""
    if self.__class__ is Tensor:
        return vars(self) or None
    classes = [cls for cls in type(self).__mro__ if cls is not Tensor]
    slots = {
        name: getattr(self, name)
        for cls in classes
        for name, member in vars(cls).items()
        if isinstance(member, MemberDescriptorType) and hasattr(self, name)
    }
    return (vars(self), slots) if slots else vars(self) or None


def restore_state(t: Any, state: Any) -> None:
    """Give an object what its `__getstate__` returned."""
    if hasattr(type(t), "__setstate__"):
        t.__setstate__(state)
        return
    attributes, slots = state if isinstance(state, tuple) else (state, {})
    vars(t).update(attributes or {})
    for name, value in slots.items():
        setattr(t, name, value)


@method("__reduce_ex__")
def _reduce(self: Tensor, protocol: Any) -> tuple[Any, ...]:
    t = release(self)
    if t._rl_level is not None:
        raise RuntimeError(f"cannot pickle a tensor that belongs to a running {t._rl_level.name}")
    expose(t)
    cls = None if t.__class__ is Tensor else type(t)
    geometry = (t._rl_dtype._name, tuple(t._rl_shape), t.stride(), t._rl_offset)
    arguments = (cls, t.untyped_storage(), *geometry, t._rl_requires_grad)
    return rebuild_tensor, arguments, t.__getstate__()


@method("__deepcopy__")
def _deep_copy(self: Tensor, memo: dict[int, Any]) -> Tensor:
    t = release(self)
    if t.grad_fn is not None:
        raise RuntimeError(
            "Only Tensors created explicitly by the user (graph leaves) support the deepcopy "
            f"protocol, but this one comes from {t.grad_fn.name()}. Copy `tensor.detach()` instead."
        )
    # Only an op can copy a value that is fake, traced or inside a transform.
    by_op = t._rl_level is not None or hasattr(t, "fake_mode") or local.state.tracer
    if by_op:
        twin = t.detach().clone()
        if getattr(t, "_is_param", False):
            twin._is_param = True  # type: ignore[attr-defined]
    else:
        expose(t)
        # The memo makes one copy of each storage, so tensors that shared memory still do.
        twin = on_storage(copy.deepcopy(t.untyped_storage(), memo), spec_of(t), t.__class__)
    memo[id(self)] = leaf(twin, t._rl_requires_grad)
    twin._rl_grad = copy.deepcopy(t._rl_grad, memo)
    if not by_op and (state := t.__getstate__()) is not None:
        restore_state(twin, copy.deepcopy(state, memo))
    return twin
