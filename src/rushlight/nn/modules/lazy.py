"""Modules that take the sizes of their parameters from their first input."""

from __future__ import annotations

from typing import Any

from ..parameter import is_lazy
from .module import Module

__all__ = ["LazyModuleMixin"]


class LazyModuleMixin(Module):
    """A first base class for modules that hold uninitialized parameters or buffers.

    The first call gives its arguments to `initialize_parameters`, which must materialize them all.
    The module's class then changes to `cls_to_become`, unless that is None.
    """

    cls_to_become: type[Any] | None = None

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.register_forward_pre_hook(_initialize, with_kwargs=True)

    def initialize_parameters(self, *args: Any, **kwargs: Any) -> None:
        """Materialize and fill whatever is uninitialized. It gets the arguments of `forward`."""
        raise NotImplementedError(
            f"initialize_parameters is not implemented for {type(self).__name__}"
        )

    def has_uninitialized_params(self) -> bool:
        """Whether any of its own parameters or buffers still lacks a shape."""
        return any(map(is_lazy, [*self._parameters.values(), *self._buffers.values()]))


def _initialize(module: LazyModuleMixin, args: Any, kwargs: Any) -> None:
    """A hook that holds neither its module nor its handle, so it survives copies and pickling."""
    module.initialize_parameters(*args, **kwargs)
    if module.has_uninitialized_params():
        raise RuntimeError(f"module {module._get_name()} has not been fully initialized")
    for key, hook in list(module._forward_pre_hooks.items()):
        if hook is _initialize:
            del module._forward_pre_hooks[key], module._forward_pre_hooks_with_kwargs[key]
    if module.cls_to_become is not None:
        module.__class__ = module.cls_to_become
