"""Records a model as calls of its layers and functions, by running it on proxies."""

from __future__ import annotations

import builtins
import functools
import inspect
import math
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, count
from types import ModuleType
from typing import Any

from ..core import arming
from ..core.tensor import Tensor
from ..forking import lock_that_forks_break
from ..nn.modules.container import Sequential
from ..nn.modules.module import Module
from ..nn.parameter import Parameter
from ..transforms.graphs.graph import Graph
from .graph_module import GraphModule
from .proxy import Proxy, TracerBase, find_proxy

__all__ = ["Tracer", "is_fx_symbolic_tracing", "is_fx_tracing", "symbolic_trace", "wrap"]

#: What `wrap` was given: a module's globals, and a name in them.
_wrapped: list[tuple[dict[str, Any], str]] = []
# A trace changes `Module` and those globals while it runs, so only one thread traces at a time.
_lock = lock_that_forks_break()
_tracing: list[int] = []
_ABSENT = object()


def is_fx_tracing() -> bool:
    """Whether this thread is inside `Tracer.trace`."""
    return threading.get_ident() in _tracing


is_fx_symbolic_tracing = is_fx_tracing


def wrap(fn_or_name: Any) -> Any:
    """Have traces record calls of one of this module's functions, and not what it does."""
    name = fn_or_name if isinstance(fn_or_name, str) else getattr(fn_or_name, "__name__", None)
    if name is None:
        raise RuntimeError(f"fx.wrap takes a global function or its name, not {fn_or_name!r}")
    caller = sys._getframe(1)
    if caller.f_code.co_name != "<module>":
        raise NotImplementedError("wrap must be called at the top level of a module")
    _wrapped.append((caller.f_globals, name))
    return fn_or_name


def _recording(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        if (proxy := find_proxy((args, kwargs))) is None:
            return function(*args, **kwargs)
        return proxy.tracer.create_proxy("call_function", function, args, kwargs)

    return call


@contextmanager
def _replaced(owner: Any, name: str, value: Any) -> Iterator[None]:
    """For a block, change an entry of a dict or an attribute of a class."""
    is_dict = isinstance(owner, dict)
    put, remove = (dict.__setitem__, dict.__delitem__) if is_dict else (setattr, delattr)
    before = (owner if is_dict else vars(owner)).get(name, _ABSENT)
    put(owner, name, value)
    try:
        yield
    finally:
        remove(owner, name) if before is _ABSENT else put(owner, name, before)


def _assert(given: Any, traced: Any, name: str) -> None:
    """Checks a fixed argument. A node for a function of this name is never dead code."""
    if given is not traced and not isinstance(traced, Tensor) and given != traced:
        raise AssertionError(f"{name} has been specialized to have value {traced!r}, not {given!r}")


class Tracer(TracerBase):
    """Makes a graph of a module or function. Subclasses choose which modules stay whole."""

    def __init__(
        self,
        autowrap_modules: Iterable[ModuleType] = (math,),
        autowrap_functions: Iterable[Callable[..., Any]] = (),
        param_shapes_constant: bool = False,
    ) -> None:
        if param_shapes_constant:
            raise NotImplementedError("Tracer: param_shapes_constant is not supported")
        self._libraries = [vars(module) for module in autowrap_modules]
        public = (v for names in self._libraries for n, v in names.items() if n[0] != "_")
        self._whole = {id(f): f for f in chain(public, autowrap_functions) if callable(f)}

    def is_leaf_module(self, m: Module, module_qualified_name: str) -> bool:
        """Whether a call of `m` is one node. By default, that is so for `torch.nn`'s layers."""
        return type(m).__module__.startswith("rushlight.nn") and not isinstance(m, Sequential)

    def path_of_module(self, mod: Module) -> str:
        if id(mod) not in self._paths:
            raise NameError(f"module is not installed as a submodule: {type(mod).__name__}")
        return self._paths[id(mod)]

    def call_module(self, m: Module, forward: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        path = self.path_of_module(m)
        if self.is_leaf_module(m, path):
            return self.create_proxy("call_module", path, args, kwargs)
        return forward(*args, **kwargs)

    def create_arg(self, a: Any) -> Any:
        if not isinstance(a, Tensor | Module):
            return super().create_arg(a)
        if id(a) not in self._paths:
            names = (f"_tensor_constant{n}" for n in count())
            self._paths[id(a)] = name = next(n for n in names if not hasattr(self.root, n))
            setattr(self.root, name, a)  # where a GraphModule will look for it
        return self.create_node("get_attr", self._paths[id(a)], (), {})

    def trace(self, root: Any, concrete_args: dict[str, Any] | None = None) -> Graph:
        """The graph of `root`. The arguments that `concrete_args` names are fixed at its values."""
        self.root = root if isinstance(root, Module) else Module()
        function = root.forward if isinstance(root, Module) else root
        self.graph = Graph()
        self.graph._tracer_cls = type(self)
        self._paths: dict[int, str] = {}
        for path, module in self.root.named_modules():
            self._paths[id(module)] = path
            for name, value in (vars(module) | module._buffers | module._parameters).items():
                if isinstance(value, Tensor):
                    self._paths.setdefault(id(value), f"{path}.{name}" if path else name)
        args, kwargs = self._inputs(function, concrete_args or {})
        with _lock, ExitStack() as stack:
            self._intercept(stack, function)
            result = function(*args, **kwargs)
        self.create_node("output", "output", (self.create_arg(result),), {})
        return self.graph

    def _inputs(self, function: Any, fixed: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
        parameters = inspect.signature(function).parameters
        if unknown := fixed.keys() - parameters.keys():
            raise RuntimeError(f"concrete_args names {sorted(unknown)}, which are not parameters")
        args, kwargs = [], {}
        for name, p in parameters.items():
            if p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD):
                continue
            default = () if p.default is p.empty else (p.default,)
            value = self.create_proxy("placeholder", name, default, {})
            if name in fixed:
                self.create_proxy("call_function", _assert, (value, fixed[name], name), {})
                value = fixed[name]
            if p.kind is p.KEYWORD_ONLY:
                kwargs[name] = value
            else:
                args.append(value)
        return args, kwargs

    def _intercept(self, stack: ExitStack, function: Any) -> None:
        thread, call, read = threading.get_ident(), Module.__call__, Module.__getattribute__
        read_missing = getattr(Module, "__getattr__", None)
        proxies: dict[int, Proxy] = {}

        def on_call(module: Module, /, *args: Any, **kwargs: Any) -> Any:
            if threading.get_ident() != thread:
                return call(module, *args, **kwargs)
            return self.call_module(module, functools.partial(call, module), args, kwargs)

        def on_read(module: Module, read: Callable[[Module, str], Any], name: str) -> Any:
            value = read(module, name)
            # What is computed from a parameter must be recorded, or it would become a constant.
            if not isinstance(value, Parameter):
                return value
            if threading.get_ident() != thread or id(value) not in self._paths:
                return value
            if id(value) not in proxies:
                proxies[id(value)] = self.create_proxy("get_attr", self._paths[id(value)], (), {})
            return proxies[id(value)]

        arming.hold()
        stack.callback(arming.let_go)
        _tracing.append(thread)
        stack.callback(_tracing.pop)
        stack.enter_context(_replaced(Module, "__call__", on_call))
        for name, reader in (("__getattribute__", read), ("__getattr__", read_missing)):
            if reader:
                method = functools.partialmethod(on_read, reader)
                stack.enter_context(_replaced(Module, name, method))

        forwards = [function, *(type(module).forward for module in self.root.modules())]
        scopes = [*self._libraries, *(getattr(f, "__globals__", {}) for f in forwards)]
        chosen = {(id(scope), name): scope for scope, name in _wrapped}
        for scope in {id(scope): scope for scope in scopes}.values():
            chosen |= {(id(scope), n): scope for n, v in scope.items() if id(v) in self._whole}
        for (_, name), scope in chosen.items():
            if callable(original := scope.get(name, vars(builtins).get(name))):
                stack.enter_context(_replaced(scope, name, _recording(original)))


def symbolic_trace(root: Any, concrete_args: dict[str, Any] | None = None) -> GraphModule:
    """A module that does what `root` does, as a graph of calls of its layers and functions."""
    tracer = Tracer()
    graph = tracer.trace(root, concrete_args)
    return GraphModule(tracer.root, graph, getattr(root, "__name__", type(root).__name__))
