"""What `torch.compiler` offers to programs that do not compile.

Its decorators and marks are advice to a compiler. With none at work, code runs as it is written.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

__all__ = [
    "allow_in_graph", "assume_constant_result", "cudagraph_mark_step_begin", "disable",
    "is_compiling", "is_dynamo_compiling", "is_exporting", "list_backends",
    "nested_compile_region", "reset",
]  # fmt: skip

_Function = TypeVar("_Function")


def reset() -> None:
    """Forget every cached trace. Control flow caches none, so no call depends on an earlier one."""


def is_compiling() -> bool:
    """False: Python code always runs as it is written."""
    return False


is_dynamo_compiling = is_exporting = is_compiling


def list_backends(exclude_tags: Any = ("debug", "experimental")) -> list[str]:
    """The compilers that can be named: none."""
    return []


def allow_in_graph(fn: _Function) -> _Function:
    """Let a compiler take `fn`, or each of a list of functions, whole. Returns it."""
    for function in fn if isinstance(fn, list | tuple) else [fn]:
        if not callable(function):
            raise AssertionError(f"expected a callable, not {type(function).__name__}")
    return fn


def assume_constant_result(fn: _Function) -> _Function:
    """Let a compiler call `fn` only once. Returns it."""
    return allow_in_graph(fn)


def disable(
    fn: Callable[..., Any] | None = None, recursive: bool = True, *, reason: str | None = None
) -> Any:
    """Keep a compiler out of `fn`. Returns it, or without it a decorator."""
    return disable if fn is None else allow_in_graph(fn)


def nested_compile_region(fn: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Let a compiler reuse its work on `fn`. Returns it, or without it a decorator."""
    return disable(fn)


def cudagraph_mark_step_begin() -> None:
    """Tell the CUDA graphs, of which there are none, that an iteration starts."""
