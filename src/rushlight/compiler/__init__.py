"""`compile`, and what programs tell it or ask of it. See docs/compile.md."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import Any, TypeVar

from ..core.state import local, override
from ._state import current

__all__ = [
    "allow_in_graph", "assume_constant_result", "compile", "cudagraph_mark_step_begin", "disable",
    "explain", "is_compiling", "is_dynamo_compiling", "is_exporting", "list_backends",
    "nested_compile_region", "reset",
]  # fmt: skip

_Function = TypeVar("_Function")
_BACKENDS = ("inductor", "eager", "aot_eager", "aot_eager_decomp_partition")
_MODES = ("default", "reduce-overhead", "max-autotune", "max-autotune-no-cudagraphs", "lite")


def compile(
    model: Callable[..., Any] | None = None,
    *,
    fullgraph: bool = False,
    dynamic: bool | None = None,
    backend: str | Callable[..., Any] | None = "inductor",
    mode: str | None = None,
    options: dict[str, Any] | None = None,
    name: str | None = None,
    disable: bool = False,
    recompile_limit: int | None = None,
) -> Any:
    """A function or module whose tensor work is fused into few kernels. Without one, a decorator.

    By default its Python runs on every call. With `fullgraph`, that runs once, and is then replayed
    for as long as all that it read stays the same. `disable` returns it as it is. The other
    arguments are checked, and choose nothing.
    """
    if backend is not None and backend not in _BACKENDS:
        raise NotImplementedError(
            f"compile: the backend {backend!r} is not supported. Each of {list(_BACKENDS)} means "
            "rushlight's own compiler; for a graph to work on, use make_fx."
        )
    if mode is not None and options is not None:
        raise RuntimeError(
            "Either mode or options can be specified, but both can't be specified at the same time."
        )
    if mode is not None and mode not in _MODES:
        raise RuntimeError(f"Unrecognized mode={mode}, should be one of: {', '.join(_MODES)}")
    if model is None:
        return functools.partial(compile, fullgraph=fullgraph, disable=disable)
    if not callable(model):
        raise TypeError(f"compile(): expected a function or a module, not {type(model).__name__}")
    if disable:
        return model
    from ..nn.modules.module import Module
    from ._function import Compiled
    from ._module import OptimizedModule

    if isinstance(model, Module):
        return OptimizedModule(model, bool(fullgraph))
    return Compiled(model, bool(fullgraph))


def explain(compiled: Callable[..., Any]) -> str:
    """How a compiled function or module has run: its graphs, its kernels, each trace's cause."""
    fields = getattr(compiled, "__dict__", {})
    found = fields.get("_compiled") or fields.get("forward") or compiled
    if not hasattr(found, "_explain"):
        raise TypeError(f"explain() takes what compile() returned, not {type(compiled).__name__}")
    return str(found._explain())


def reset() -> None:
    """Forget every trace and program. Machine code stays, since it depends on neither."""
    if (module := sys.modules.get(f"{__name__}._function")) is not None:
        module.reset()


def is_compiling() -> bool:
    """Whether this is inside a call of a compiled function."""
    return current.compiling


is_dynamo_compiling = is_compiling


def is_exporting() -> bool:
    """False: there is no `export`."""
    return False


def list_backends(exclude_tags: Any = ("debug", "experimental")) -> list[str]:
    """The names that `backend` takes, all for the same compiler."""
    return list(_BACKENDS[:1] if "debug" in (exclude_tags or ()) else _BACKENDS)


def allow_in_graph(fn: _Function) -> _Function:
    """Returns `fn`, or a list of functions: any function may be in a graph."""
    for function in fn if isinstance(fn, list | tuple) else [fn]:
        if not callable(function):
            raise AssertionError(f"expected a callable, not {type(function).__name__}")
    return fn


def assume_constant_result(fn: _Function) -> _Function:
    """Returns `fn`, which is guarded like any other."""
    return allow_in_graph(fn)


def disable(
    fn: Callable[..., Any] | None = None, recursive: bool = True, *, reason: str | None = None
) -> Any:
    """`fn`, made to run in eager mode inside a compiled function. Without it, a decorator."""
    if fn is None:
        return functools.partial(disable, recursive=recursive)
    function: Any = allow_in_graph(fn)
    if isinstance(fn, type) or hasattr(fn, "forward"):
        name = "forward" if hasattr(fn, "forward") else "__call__"
        setattr(fn, name, disable(getattr(fn, name), recursive))
        return fn

    @functools.wraps(function)
    def eager(*args: Any, **kwargs: Any) -> Any:
        outer = current.compiling, current.disabled
        if not outer[0]:
            return function(*args, **kwargs)
        if (recorder := local.state.recorder) is not None:
            recorder.suspend(getattr(function, "__qualname__", "a function"))
        try:
            current.compiling, current.disabled = False, recursive
            with override(recorder=None):
                return function(*args, **kwargs)
        finally:
            current.compiling, current.disabled = outer

    return eager


def nested_compile_region(fn: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Returns `fn`, or without it a decorator: equal work always shares its kernels."""
    return nested_compile_region if fn is None else allow_in_graph(fn)


def cudagraph_mark_step_begin() -> None:
    """Tell the CUDA graphs, of which there are none, that an iteration starts."""
