"""Checks and arithmetic on plain values, which programs spell so for the sake of tracers."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import Any

from .core.symbolic import SymInt
from .core.tensor import Tensor
from .ops.checks import require
from .ops.namespace import overridable

Message = Callable[[], str] | None


def typename(obj: Any, /) -> str:
    """A tensor's `type()`, or the full name of a class, a function or an object's class."""
    if isinstance(obj, Tensor):
        return str(obj.type())
    named = obj if hasattr(obj, "__qualname__") or hasattr(obj, "__name__") else type(obj)
    module = getattr(named, "__module__", None)
    name = getattr(named, "__qualname__", named.__name__)
    return name if module in (None, "", "builtins") else f"{module}.{name}"


def _assert(condition: Any, message: str) -> None:
    """Python's `assert`, which `python -O` does not remove."""
    if not condition:
        raise AssertionError(message)


_assert = overridable(_assert, "rushlight")  # so that a symbolic trace records it


def _assert_async(input: Tensor, assert_msg: str = "") -> None:
    """Raise unless the one element of `input` is nonzero. Unlike `if`, it can be traced."""
    if input.numel() != 1:
        raise RuntimeError(f"Boolean value of Tensor with {input.numel()} values is ambiguous")
    require(input, input != 0, assert_msg or "Expected a single nonzero value, but got zero")


def _check_with(error_type: type[Exception], cond: Any, message: Message = None) -> None:
    """Raise `error_type(message())` unless `cond` holds."""
    if isinstance(cond, Tensor):
        raise TypeError(f"cond must be a bool, but got {type(cond)}")
    if not cond:
        text = message() if callable(message) else message
        raise error_type("Expected cond to be True, but got False." if text is None else str(text))


def _checker(error_type: type[Exception]) -> Callable[..., None]:
    def check(cond: Any, message: Message = None) -> None:
        """Raise an error that says `message()`, unless `cond` holds."""
        _check_with(error_type, cond, message)

    return check


_check, _check_index, _check_value, _check_type, _check_not_implemented = map(
    _checker, (RuntimeError, IndexError, ValueError, TypeError, NotImplementedError)
)


def _check_is_size(i: int, message: Message = None, *, max: int | None = None) -> None:
    """Raise unless `i` is from 0 to `max`."""
    _check(i >= 0 and (max is None or i <= max), message)


def _check_tensor_all(cond: Tensor, message: Message = None) -> None:
    """Raise unless a bool tensor is true throughout."""
    _check(bool(cond.all()), message)


def sym_int(a: Any) -> Any:
    """`int(a)`, leaving a symbolic size symbolic."""
    return a if isinstance(a, SymInt) else int(a)


def sym_float(a: Any) -> float:
    """`float(a)`."""
    return float(a)


def sym_not(a: Any) -> bool:
    """`not a`."""
    return not a


def _widened(result: Any, a: Any, b: Any) -> Any:
    return float(result) if isinstance(a, float) or isinstance(b, float) else result


def sym_max(a: Any, b: Any) -> Any:
    """The greater number, as a float if either is one."""
    return _widened(max(a, b), a, b)


def sym_min(a: Any, b: Any) -> Any:
    """The lesser number, as a float if either is one."""
    return _widened(min(a, b), a, b)


def sym_ite(b: Any, t: Any, f: Any) -> Any:
    """`t if b else f`."""
    return t if b else f


def sym_sqrt(a: Any) -> float:
    """The square root of a number."""
    return math.sqrt(a)


def sym_sum(*args: Any) -> Any:
    """The sum of some numbers, or of one list of them."""
    return sum(args[0] if len(args) == 1 and isinstance(args[0], Iterable) else args)
