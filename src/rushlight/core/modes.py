"""What users intercept calls with: public functions above everything, ATen ops below autograd."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self

from . import arming
from .op import Op
from .state import local, override
from .tensor import Tensor

__all__ = [
    "TorchDispatchMode", "is_in_torch_dispatch_mode", "is_traceable_wrapper_subclass",
    "is_traceable_wrapper_subclass_type", "return_and_correct_aliasing", "transform_subclass",
]  # fmt: skip


class TorchDispatchMode:
    """Inside its `with` block, every op calls `__torch_dispatch__`, with this mode switched off."""

    def __torch_dispatch__(
        self, func: Op, types: tuple[type, ...], args: Any = (), kwargs: Any = None
    ) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define __torch_dispatch__")

    @classmethod
    def push(cls, *args: Any, **kwargs: Any) -> Self:
        """The older way to make a mode."""
        return cls(*args, **kwargs)

    def __enter__(self) -> Self:
        local.state.update({"modes": (*local.state.modes, self)})
        return self

    def __exit__(self, *_: object) -> None:
        local.state.update({"modes": local.state.modes[:-1]})


class TorchFunctionMode:
    """Inside its `with` block, every public function and method calls `__torch_function__`.

    This mode is switched off meanwhile.
    """

    def __torch_function__(
        self, func: Any, types: tuple[type, ...], args: Any = (), kwargs: Any = None
    ) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define __torch_function__")

    @classmethod
    def push(cls, *args: Any, **kwargs: Any) -> Self:
        """The older way to make a mode."""
        return cls(*args, **kwargs)

    def __enter__(self) -> Self:
        push_function_mode(self)
        return self

    def __exit__(self, *_: object) -> None:
        pop_function_mode()


def push_function_mode(mode: Any) -> None:
    arming.hold()
    arming.MODES_IN_USE.append(None)
    local.state.function_modes += (mode,)


def pop_function_mode() -> Any:
    state = local.state
    if not state.function_modes:
        raise RuntimeError("trying to pop from empty mode stack: no function mode is on")
    mode, state.function_modes = state.function_modes[-1], state.function_modes[:-1]
    arming.MODES_IN_USE.pop()
    arming.let_go()
    return mode


def _get_current_dispatch_mode() -> Any:
    """The innermost dispatch mode, or None."""
    return next(reversed(local.state.modes), None)


def _get_current_dispatch_mode_stack() -> list[Any]:
    """The dispatch modes that are on, innermost last."""
    return list(local.state.modes)


def _disable_current_modes() -> override:
    """Inside its `with` block, no dispatch mode is on."""
    return override(modes=())


def is_in_torch_dispatch_mode(include_infra_modes: bool = True) -> bool:
    """Whether a dispatch mode is on. Tracing and fake tensors count as the infrastructure's."""
    state = local.state
    return bool(state.modes or (include_infra_modes and (state.tracer or state.fake_mode)))


def is_traceable_wrapper_subclass_type(t: type) -> bool:
    """Whether the tensors of class `t` can be taken apart into other tensors and rebuilt."""
    protocol = ("__tensor_flatten__", "__tensor_unflatten__")
    return issubclass(t, Tensor) and all(hasattr(t, name) for name in protocol)


def is_traceable_wrapper_subclass(t: object) -> bool:
    """Whether `t` is a tensor that can be taken apart into other tensors and rebuilt."""
    return is_traceable_wrapper_subclass_type(type(t))


def transform_subclass(
    t: Any,
    callback: Callable[[str, Tensor], Tensor],
    outer_size: Any = None,
    outer_stride: Any = None,
) -> Any:
    """A wrapper like `t`, with `callback(name, inner)` in place of each tensor inside it."""
    names, context = t.__tensor_flatten__()
    inner = {name: callback(name, getattr(t, name)) for name in names}
    size = t.shape if outer_size is None else outer_size
    stride = t.stride() if outer_stride is None else outer_stride
    return type(t).__tensor_unflatten__(inner, context, size, stride)


def return_and_correct_aliasing(func: Op, args: Any, kwargs: Any, out: Any) -> Any:
    """What a wrapper's handler should return: for an in-place op, the tensor that it wrote.

    Views need nothing here, since dispatch ties each to its source.
    """
    return args[0] if func.mutates and out is not None else out
