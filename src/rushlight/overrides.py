"""`__torch_function__` for the authors of libraries: modes, and functions of their own."""

from __future__ import annotations

import functools
import importlib
import inspect
from collections.abc import Callable, Iterable
from typing import Any, TypeVar, cast

from .core import overriding as _overriding
from .core.arming import ENTRIES as _ENTRIES
from .core.arming import notice as _notice
from .core.modes import TorchFunctionMode
from .core.op import Op as _Op
from .core.op import Packet as _Packet
from .core.state import local as _local
from .core.subclasses import unconverted_functions as _unconverted_functions
from .core.tensor import Tensor

__all__ = [
    "BaseTorchFunctionMode", "TorchFunctionMode", "get_default_nowrap_functions",
    "get_ignored_functions", "get_overridable_functions", "get_testing_overrides",
    "handle_torch_function", "has_torch_function", "has_torch_function_unary",
    "has_torch_function_variadic", "is_tensor_like", "is_tensor_method_or_property", "resolve_name",
    "wrap_torch_function",
]  # fmt: skip

_F = TypeVar("_F", bound=Callable[..., Any])


class BaseTorchFunctionMode(TorchFunctionMode):
    """A mode that lets every call through."""

    def __torch_function__(
        self, func: Any, types: tuple[type, ...], args: Any = (), kwargs: Any = None
    ) -> Any:
        return func(*args, **(kwargs or {}))


def _takers(values: Iterable[Any]) -> list[Any]:
    if _local.state.overriding != _overriding.ENABLED:
        return []
    takers = _overriding.overriders(filter(_overriding.has_handler, values))
    for taker in takers:
        _notice(type(taker))
    return takers


def has_torch_function(relevant_args: Iterable[Any], /) -> bool:
    """Whether a mode, or one of the values, should be handed the call."""
    return bool(_overriding.active_modes() or _takers(relevant_args))


def has_torch_function_unary(obj: Any, /) -> bool:
    """`has_torch_function` of one value."""
    return has_torch_function((obj,))


def has_torch_function_variadic(*values: Any) -> bool:
    """`has_torch_function` of the arguments."""
    return has_torch_function(values)


def handle_torch_function(
    public_api: Callable[..., Any], relevant_args: Iterable[Any], /, *args: Any, **kwargs: Any
) -> Any:
    """Hand a call of `public_api` to the innermost mode, or to one of `relevant_args`."""
    return _overriding.offer(public_api, _takers(relevant_args), args, kwargs)


def wrap_torch_function(dispatcher: Callable[..., Iterable[Any]]) -> Callable[[_F], _F]:
    """Make a function overridable. `dispatcher` takes its arguments and picks the relevant ones."""

    def decorate(function: _F) -> _F:
        @functools.wraps(function)
        def overridable(*args: Any, **kwargs: Any) -> Any:
            relevant = tuple(dispatcher(*args, **kwargs))
            if has_torch_function(relevant):
                return handle_torch_function(overridable, relevant, *args, **kwargs)
            return function(*args, **kwargs)

        return cast(_F, overridable)

    return decorate


def is_tensor_like(inp: Any) -> bool:
    """Whether `inp` is a tensor, or of another class with a `__torch_function__`."""
    return hasattr(type(inp), "__torch_function__")


def get_default_nowrap_functions() -> set[Any]:
    """The functions whose results `Tensor.__torch_function__` leaves as they are."""
    return _unconverted_functions()


def _namespaces() -> list[Any]:
    top = importlib.import_module(__package__)
    found = [getattr(top, name, None) for name in ("linalg", "fft", "special")]
    return [top, importlib.import_module(f"{__package__}.nn.functional"), *filter(None, found)]


def _is_overridable(member: Any) -> bool:
    return inspect.isfunction(member) and member in _ENTRIES


def get_overridable_functions() -> dict[Any, list[Callable[..., Any]]]:
    """The callables that handlers can see, by the module, class or property that has them."""
    found = {
        space: list(dict.fromkeys(filter(_is_overridable, vars(space).values())))
        for space in (*_namespaces(), Tensor)
    }
    properties = [member for member in vars(Tensor).values() if isinstance(member, property)]
    return found | {member: [member.__get__] for member in properties}


def get_ignored_functions() -> set[Callable[..., Any]]:
    """The public functions that no handler ever sees."""
    return {
        member
        for space in (*_namespaces(), Tensor)
        for name, member in vars(space).items()
        if name[0] != "_" and inspect.isfunction(member) and member not in _ENTRIES
    }


def _placeholder(function: Callable[..., Any]) -> Callable[..., int]:
    def placeholder(*args: Any, **kwargs: Any) -> int:
        return -1

    placeholder.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
    return placeholder


def get_testing_overrides() -> dict[Callable[..., Any], Callable[..., int]]:
    """For each overridable callable, a function with its signature that returns -1."""
    return {f: _placeholder(f) for listed in get_overridable_functions().values() for f in listed}


def _property_name(f: Any) -> str | None:
    owner = getattr(f, "__self__", None)
    name = getattr(owner.fget, "__name__", "") if isinstance(owner, property) else ""
    return name if name and vars(Tensor).get(name) is owner else None


def is_tensor_method_or_property(func: Callable[..., Any]) -> bool:
    """Whether `func`, as a handler gets it, belongs to `Tensor`."""
    return bool(_property_name(func)) or (_is_overridable(func) and _ENTRIES[func].is_member)


def resolve_name(f: Any) -> str | None:
    """The name of what a handler gets, such as "torch.Tensor.add"; None if it is not ours."""
    if isinstance(f, _Op | _Packet):
        return str(f)
    if name := _property_name(f):
        return f"torch.Tensor.{name}.{f.__name__}"
    if not _is_overridable(f):
        return None
    return f"torch{f.__module__.removeprefix(__package__)}.{f.__qualname__}"


def _get_current_function_mode() -> Any:
    return next(reversed(_local.state.function_modes), None)


def _get_current_function_mode_stack() -> list[Any]:
    return list(_local.state.function_modes)
