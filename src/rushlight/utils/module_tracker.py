"""Says which modules the running code belongs to, in forward and in backward."""

from __future__ import annotations

import threading
from typing import Any, Self
from weakref import WeakKeyDictionary, WeakSet

from ..core import pytree
from ..core.graph import Node, RemovableHandle, next_priority
from ..core.state import local
from ..core.tensor import Tensor
from ..nn.modules import module as modules

__all__ = ["ModuleTracker"]


class ModuleTracker:
    """Inside its `with` block, `parents` names every module at work in this thread, and "Global".

    The outermost module is named for its class, and the others by their paths from it.
    """

    def __init__(self) -> None:
        self.parents = {"Global"}
        self._names = WeakKeyDictionary[modules.Module, str]()
        #: For each call under way: `parents` before it, and where its nodes' numbers start.
        self._calls: list[tuple[set[str], int]] = []
        self._claimed = WeakSet[Node]()
        self._handles: list[RemovableHandle] = []

    @property
    def is_bw(self) -> bool:
        """Whether a backward pass is running."""
        return local.state.backward_pass is not None

    def _begin(self, module: modules.Module, args: Any) -> None:
        if threading.get_ident() != self._thread:
            return
        if module not in self._names:
            for name, inner in module.named_modules(prefix=type(module).__name__):
                self._names.setdefault(inner, name)
        self._calls.append((self.parents, next_priority()))
        self.parents = self.parents | {self._names[module]}

    def _end(self, module: modules.Module, args: Any, output: Any) -> None:
        if threading.get_ident() != self._thread or not self._calls:
            return
        inside, (self.parents, start) = self.parents, self._calls.pop()

        def enter(*_: Any) -> None:
            self.parents = inside

        def leave(*_: Any) -> None:
            self.parents = {"Global"}

        # A node belongs to the innermost call that made it, and that call ends first.
        waiting = [t.grad_fn for t in pytree.tree_flatten(output)[0] if isinstance(t, Tensor)]
        seen = set()
        while waiting:
            node = waiting.pop()
            if node is None or node in seen or not node._edges or node._priority > start:
                continue
            seen.add(node)
            waiting += [edge[0] for edge in node._edges if edge]
            if node not in self._claimed:
                self._claimed.add(node)
                self._handles += [node.register_prehook(enter), node.register_hook(leave)]

    def __enter__(self) -> Self:
        self._thread = threading.get_ident()
        self._handles += [
            modules.register_module_forward_pre_hook(self._begin),
            modules.register_module_forward_hook(self._end, always_call=True),
        ]
        return self

    def __exit__(self, *_: object) -> None:
        while self._handles:
            self._handles.pop().remove()
        self._claimed.clear()
        self.parents, self._calls = {"Global"}, []
