"""How checkpoints make a tensor that has a class or attributes of its own."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .core.tensor import Tensor
from .ops.pickling import restore_state

__all__ = ["Tensor"]


def _rebuild_from_type_v2(
    func: Callable[..., Tensor], new_type: type[Tensor], args: tuple[Any, ...], state: Any
) -> Tensor:
    t = func(*args)
    if type(t) is not new_type:
        t = Tensor._make_subclass(new_type, t, t.requires_grad)
    restore_state(t, state)
    return t
