"""`__torch_function__`: who may take over a call of a public function, and in what order."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from .state import local
from .tensor import Tensor

#: Types that are known to have no handler. A user's class may gain one, so it is never listed.
ORDINARY: set[type] = {Tensor, bool, int, float, complex, str, slice, type(None), type(...)}
#: Those, and the containers whose items may have one.
UNHANDLED: set[type] = {*ORDINARY, list, tuple}
_SEQUENCES = (list, tuple)
_SETTLED = ("builtins", "numpy", "rushlight.core", "rushlight.ops")

#: Values of `State.overriding`.
ENABLED, SUBCLASSES_DISABLED, ALL_DISABLED = range(3)


class DisableTorchFunctionSubclass:
    """Inside its `with` block, no argument's `__torch_function__` is called. Modes' still are."""

    # Not an `override`, which would cost each call on a subclass 2 µs.
    __slots__ = ("_previous",)
    _least = SUBCLASSES_DISABLED

    def __enter__(self) -> None:
        state = local.state
        self._previous = state.overriding
        if state.overriding < self._least:
            state.overriding = self._least

    def __exit__(self, *_: object) -> None:
        local.state.overriding = self._previous


class DisableTorchFunction(DisableTorchFunctionSubclass):
    """Inside its `with` block, no `__torch_function__` is called."""

    __slots__ = ()
    _least = ALL_DISABLED


class Disabled:
    """A handler that is never called unasked: it is false, as if the class had none.

    Called through `super()`, it runs `func` with handlers of its kind switched off.
    """

    def __init__(self, name: str, switch: Callable[[], Any]) -> None:
        self.__name__, self._switch = name, switch

    def __call__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        with self._switch():
            return func(*args, **(kwargs or {}))

    def __bool__(self) -> bool:
        return False

    def __repr__(self) -> str:
        return f"<{self.__name__}>"


NO_FUNCTION = Disabled("_disabled_torch_function_impl", DisableTorchFunctionSubclass)


def has_handler(value: Any) -> bool:
    kind = type(value)
    if kind in UNHANDLED:
        return False
    if getattr(kind, "__torch_function__", None):
        return True
    if kind.__module__.startswith(_SETTLED):
        settle(kind)
    return False


def settle(kind: type) -> None:
    """Remember that a type has no handler."""
    UNHANDLED.add(kind)
    if not issubclass(kind, list | tuple):
        ORDINARY.add(kind)


def overriders(values: Iterable[Any]) -> list[Any]:
    """One value of each class with a handler, from left to right, but each before its bases.

    The items of lists and tuples count too.
    """
    found: list[Any] = []
    for value in values:
        kind = type(value)
        if kind in ORDINARY:
            continue
        if kind not in UNHANDLED and has_handler(value):
            if not found:
                found.append(value)
            elif kind is not type(found[0]):
                _insert(found, value)
        elif isinstance(value, _SEQUENCES) and not ORDINARY.issuperset(map(type, value)):
            for item in filter(has_handler, value):
                _insert(found, item)
    return found


def _insert(found: list[Any], value: Any) -> None:
    kinds = list(map(type, found))
    if type(value) not in kinds:
        bases = (n for n, kind in enumerate(kinds) if issubclass(type(value), kind))
        found.insert(next(bases, len(found)), value)


def active_modes() -> tuple[Any, ...]:
    state = local.state
    return () if state.overriding == ALL_DISABLED else state.function_modes


def offer(func: Any, takers: Sequence[Any], args: Any, kwargs: dict[str, Any]) -> Any:
    """Hand a call to the innermost mode, or else to the first of `takers` that accepts it."""
    state = local.state
    types = (type(takers[0]),) if len(takers) == 1 else tuple(map(type, takers))
    modes = state.function_modes and active_modes()
    if modes:
        try:
            state.function_modes = modes[:-1]
            result = modes[-1].__torch_function__(func, types, args, kwargs)
        finally:
            state.function_modes = modes
        if result is not NotImplemented:
            return result
    for taker in takers:
        result = taker.__torch_function__(func, types, args, kwargs)
        if result is not NotImplemented:
            return result
    names = ", ".join(type(each).__name__ for each in (*modes[-1:], *takers))
    name = getattr(func, "__qualname__", func)
    raise TypeError(
        f"Multiple dispatch failed for '{name}'; all __torch_function__ handlers returned "
        f"NotImplemented (no implementation found for '{name}' on types that implement "
        f"__torch_function__: {names})"
    )
