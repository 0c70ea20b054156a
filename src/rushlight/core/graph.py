"""The nodes of the backward graph.

Note [Node order]
A node is numbered after the nodes that it points to. Running the highest number first is therefore
a topological order, and the engine needs no pass to count dependencies.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from .anomalies import WATCHING, note_origin
from .dtypes import dtype
from .geometry import Shape
from .tensor import Tensor

#: Where a gradient goes: a node, which of its results, and the shape and dtype that it must have.
Edge: TypeAlias = "tuple[Node, int, Shape, dtype]"
Grads: TypeAlias = "list[Tensor | None]"

#: Counts down, since `heapq` pops the least.
next_priority = itertools.count(0, -1).__next__
_hook_keys = itertools.count()


class RemovableHandle:
    """Takes a hook off again, by `remove()` or at the end of a `with` block."""

    def __init__(self, hooks_dict: dict[int, Any], *, extra_dict: Any = None) -> None:
        extras = extra_dict if isinstance(extra_dict, list) else [extra_dict]
        self._tables = [hooks_dict, *(table for table in extras if table is not None)]
        self.id = next(_hook_keys)
        while self.id in hooks_dict:  # the table was unpickled from another process
            self.id = next(_hook_keys)

    def remove(self) -> None:
        for table in self._tables:
            table.pop(self.id, None)

    def __enter__(self) -> RemovableHandle:
        return self

    def __exit__(self, *_: object) -> None:
        self.remove()


def add_hook(hooks: dict[int, Any], hook: Callable[..., Any]) -> RemovableHandle:
    if not callable(hook):
        raise TypeError(f"a hook must be callable, not {type(hook).__name__}")
    handle = RemovableHandle(hooks)
    hooks[handle.id] = hook
    return handle


class Hooks:
    """What users have attached to a node."""

    def __init__(self) -> None:
        self.on_results: dict[int, dict[int, Any]] = {}  # Tensor.register_hook, by result
        self.retained: dict[int, Any] = {}  # weak references to results that keep their grad
        self.before: dict[int, Any] = {}
        self.after: dict[int, Any] = {}
        self.metadata: dict[Any, Any] = {}


class Node:
    """One step of a backward pass: a tensor's `grad_fn`."""

    __slots__ = ("__weakref__", "_count", "_edges", "_hooks", "_priority")

    _edges: Sequence[Edge | None]
    _count: int  # of results
    _priority: int
    _hooks: Hooks | None

    def _connect(self, edges: Sequence[Edge | None], count: int = 1) -> None:
        self._edges, self._count, self._hooks, self._priority = edges, count, None, next_priority()
        if WATCHING:
            note_origin(self)

    def _backward(self, grads: Grads, edges: Sequence[Edge | None]) -> Sequence[Tensor | None]:
        """The gradient for each edge. `edges` holds None where none is wanted."""
        raise NotImplementedError

    def _release(self) -> None:
        """Let go of saved tensors."""

    def _saved_result_changed(self) -> None:
        """Accept the version that an in-place op has just given its result."""

    def _attached(self) -> Hooks:
        if self._hooks is None:
            self._hooks = Hooks()
        return self._hooks

    def name(self) -> str:
        """The name under which it prints."""
        return type(self).__name__

    @property
    def next_functions(self) -> tuple[tuple[Node | None, int], ...]:
        """For each input, the node that its gradient goes to, and as which result."""
        return tuple((None, 0) if edge is None else edge[:2] for edge in self._edges)

    @property
    def metadata(self) -> dict[Any, Any]:
        """A dict for users' own notes."""
        return self._attached().metadata

    def register_prehook(self, hook: Callable[..., Any]) -> RemovableHandle:
        """Call `hook(grad_outputs)` before this node runs. It may return replacements."""
        return add_hook(self._attached().before, hook)

    def register_hook(self, hook: Callable[..., Any]) -> RemovableHandle:
        """Call `hook(grad_inputs, grad_outputs)` after it runs. It may return new `grad_inputs`."""
        return add_hook(self._attached().after, hook)

    def __repr__(self) -> str:
        return f"<{self.name()} object at {id(self):#x}>"
