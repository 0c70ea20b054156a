"""`Variable`, the old name for a tensor that can record history."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..core.engine import current_pass
from ..core.tensor import Tensor

__all__ = ["Variable"]


class _EveryTensor(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, Tensor)


class _Engine:
    @staticmethod
    def queue_callback(callback: Callable[[], Any]) -> None:
        """From a hook: call `callback()` when this backward pass has ended."""
        current_pass().callbacks.append(callback)


class Variable(metaclass=_EveryTensor):
    """Calling it gives a leaf on the memory of `data`. Every tensor counts as an instance."""

    _execution_engine = _Engine()

    def __new__(cls, data: Tensor, requires_grad: bool = False) -> Any:
        if not isinstance(data, Tensor):
            raise TypeError(f"Variable data has to be a tensor, but got {type(data).__name__}")
        return data.detach().requires_grad_(requires_grad)
