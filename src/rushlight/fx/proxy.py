"""Values that record what is done to them, as nodes of a graph."""

from __future__ import annotations

import dis
import operator
import sys
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

from ..overrides import is_tensor_method_or_property
from ..transforms.graphs.graph import Graph
from ..transforms.graphs.node import Node, map_aggregate

__all__ = ["Attribute", "GraphAppendingTracer", "Proxy", "TraceError", "TracerBase"]


class TraceError(ValueError):
    """The program needed the value of something that is only a name while it is traced."""


class TracerBase:
    """Adds nodes to `graph`."""

    graph: Graph

    def create_node(
        self,
        kind: str,
        target: Any,
        args: Any,
        kwargs: Any,
        name: str | None = None,
        type_expr: Any = None,
    ) -> Node:
        return self.graph.create_node(kind, target, args, kwargs, name, type_expr)

    def proxy(self, node: Node) -> Proxy:
        return Proxy(node, self)

    def create_proxy(
        self,
        kind: str,
        target: Any,
        args: Any,
        kwargs: Any,
        name: str | None = None,
        type_expr: Any = None,
        proxy_factory_fn: Callable[[Node], Proxy] | None = None,
    ) -> Proxy:
        """Record one step, whose arguments may hold proxies, and return its result."""
        args, kwargs = self.create_arg(args), self.create_arg(kwargs)
        node = self.create_node(kind, target, args, kwargs, name, type_expr)
        return (proxy_factory_fn or self.proxy)(node)

    def create_arg(self, a: Any) -> Any:
        """`a` as a node holds it."""
        if isinstance(a, Proxy):
            return a.node
        return map_aggregate(a, lambda leaf: leaf if leaf is a else self.create_arg(leaf))

    def to_bool(self, obj: Proxy) -> bool:
        raise TraceError(
            "symbolically traced variables cannot be used as inputs to control flow: "
            f"the program branches on `{obj.node}`"
        )

    def iter(self, obj: Proxy) -> Iterator[Any]:
        raise TraceError(f"Proxy object cannot be iterated: the length of `{obj.node}` is unknown")


class GraphAppendingTracer(TracerBase):
    """Lets proxies extend a graph that already exists."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph


def find_proxy(value: Any) -> Proxy | None:
    """The first proxy in some nested arguments."""
    leaves: list[Any] = []
    map_aggregate(value, leaves.append)
    return next((leaf for leaf in leaves if isinstance(leaf, Proxy)), None)


class Proxy:
    """Stands for the value of `node`."""

    def __init__(self, node: Node, tracer: TracerBase | None = None) -> None:
        self.node, self.tracer = node, tracer or GraphAppendingTracer(node.graph)

    def __repr__(self) -> str:
        return f"Proxy({self.node.name})"

    def __getattr__(self, name: str) -> Attribute:
        if name.startswith(("__", "_rl_")) or name == "tracer":
            raise AttributeError(f"a Proxy has no attribute {name!r}")
        return Attribute(self, name)

    def __call__(self, *args: Any, **kwargs: Any) -> Proxy:
        return self.tracer.create_proxy("call_method", "__call__", (self, *args), kwargs)

    def __bool__(self) -> bool:
        return self.tracer.to_bool(self)

    def __len__(self) -> int:
        raise RuntimeError(
            "'len' is not supported in symbolic tracing by default: use `size(0)`, or call "
            "torch.fx.wrap('len') at module scope"
        )

    def __iter__(self) -> Iterator[Any]:
        # In `n, c, h, w = x.shape`, the caller's own code says how many items there are.
        caller = sys._getframe(1)
        for step in dis.get_instructions(caller.f_code):
            if step.offset == caller.f_lasti and step.opname == "UNPACK_SEQUENCE":
                return (_record(operator.getitem, self, n) for n in range(step.argval))
        return self.tracer.iter(self)

    @classmethod
    def __torch_function__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        proxy = find_proxy((args, kwargs))
        assert proxy is not None
        if is_tensor_method_or_property(func):
            return proxy.tracer.create_proxy("call_method", func.__name__, args, kwargs or {})
        return proxy.tracer.create_proxy("call_function", func, args, kwargs or {})


class Attribute(Proxy):
    """`x.name`. It gets a node only if it is used as a value, and not just called."""

    def __init__(self, root: Proxy, attr: str) -> None:
        self.root, self.attr, self.tracer = root, attr, root.tracer

    @cached_property
    def node(self) -> Node:  # type: ignore[override]
        return _record(getattr, self.root, self.attr).node

    def __call__(self, *args: Any, **kwargs: Any) -> Proxy:
        return self.tracer.create_proxy("call_method", self.attr, (self.root, *args), kwargs)


def _record(function: Callable[..., Any], *args: Any) -> Proxy:
    proxy = find_proxy(args)
    assert proxy is not None
    return proxy.tracer.create_proxy("call_function", function, args, {})


def _add_operator(name: str, reflects: bool) -> None:
    function = getattr(operator, f"__{name}__")
    setattr(Proxy, f"__{name}__", lambda *args: _record(function, *args))
    if reflects:
        setattr(Proxy, f"__r{name}__", lambda self, other: _record(function, other, self))


_BINARY = "add and floordiv lshift matmul mod mul or pow rshift sub truediv xor"
_OTHERS = "abs eq ge getitem gt invert le lt ne neg pos setitem"
for _name in f"{_BINARY} {_OTHERS}".split():
    _add_operator(_name, reflects=_name in _BINARY.split())
