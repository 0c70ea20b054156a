"""Making a module without drawing its initial values."""

from __future__ import annotations

import inspect
from typing import Any, TypeVar

from ..modules.module import Module

__all__ = ["skip_init"]

M = TypeVar("M", bound=Module)


def skip_init(module_cls: type[M], *args: Any, **kwargs: Any) -> M:
    """`module_cls(*args, **kwargs)` with uninitialised tensors. It must take a `device`."""
    if not (isinstance(module_cls, type) and issubclass(module_cls, Module)):
        raise RuntimeError(f"Expected a Module; got {module_cls}")
    parameters = inspect.signature(module_cls).parameters
    passes_on = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    if "device" not in parameters and not passes_on:
        raise RuntimeError(
            f"{module_cls.__name__} must support a 'device' arg to skip initialization"
        )
    module = module_cls(*args, **{**kwargs, "device": "meta"})
    return module.to_empty(device=kwargs.get("device") or "cpu")
