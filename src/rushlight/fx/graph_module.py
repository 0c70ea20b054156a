"""A graph as a module that runs."""

from __future__ import annotations

import functools
import keyword
import textwrap
from collections.abc import Mapping
from typing import Any

from ..core.tensor import Tensor
from ..nn.modules.module import Module
from ..nn.parameter import Parameter
from ..transforms.graphs.graph import Graph, PythonCode

__all__ = ["GraphModule"]


def fetch(root: Any, target: str) -> Any:
    """What a dotted name leads to."""
    try:
        return functools.reduce(getattr, target.split("."), root)
    except AttributeError:
        raise RuntimeError(f"Node referenced nonexistent target {target!r}") from None


def _install(owner: Any, target: str, value: Any) -> None:
    *path, name = target.split(".")
    for step in path:
        if not hasattr(owner, step):
            owner.add_module(step, Module())
        owner = getattr(owner, step)
    if getattr(owner, name, None) is value:
        return
    if isinstance(value, Tensor) and not isinstance(value, Parameter):
        owner.register_buffer(name, value)
    else:
        setattr(owner, name, value)


# Subclasses that build and copy themselves use the next three.
_USER_PRESERVED_ATTRIBUTES_KEY = "_user_preserved_attributes"


def _copy_attr(from_module: Module, to_module: Module, target: str) -> None:
    _install(to_module, target, fetch(from_module, target))


class _CodeOnlyModule(Module):
    def __init__(self, body: dict[str, Any]) -> None:
        super().__init__()
        vars(self).update(body)


class GraphModule(Module):
    """Runs `graph`, whose nodes name entries or attributes of `root`."""

    _class_name = "GraphModule"

    def __init__(
        self, root: Module | Mapping[str, Any], graph: Graph, class_name: str = "GraphModule"
    ) -> None:
        super().__init__()
        self._class_name = class_name
        self.meta: dict[str, Any] = {}
        if isinstance(root, Module):
            self.training = root.training
        targets = {n.target: None for n in graph.nodes if n.op in ("get_attr", "call_module")}
        for target in sorted(targets, key=lambda name: name.count(".")):
            if isinstance(root, Mapping) and target not in root:
                raise RuntimeError(f"Node referenced nonexistent target {target!r}")
            _install(
                self, target, root[target] if isinstance(root, Mapping) else fetch(root, target)
            )
        self.graph = graph

    def add_submodule(self, target: str, m: Module) -> bool:
        """Put a module at a dotted name, making any that are missing on the way."""
        _install(self, target, m)
        return True

    def delete_submodule(self, target: str) -> bool:
        """Remove the module at a dotted name. False if there is none."""
        path, _, name = target.rpartition(".")
        try:
            owner = self.get_submodule(path)
        except AttributeError:
            return False
        return owner._modules.pop(name, None) is not None

    @property
    def graph(self) -> Graph:
        """Call `recompile` after editing it."""
        return self._graph

    @graph.setter
    def graph(self, graph: Graph) -> None:
        if not isinstance(graph, Graph):
            raise TypeError(f"expected a Graph, not {type(graph).__name__}")
        self._graph, graph.owning_module = graph, self
        self.recompile()

    def recompile(self) -> PythonCode:
        """Write `code` again from `graph`."""
        written = self._graph.python_code()
        names = dict(written.globals)
        exec(compile(written.src, "<graph>", "exec"), names)
        self.code, self._function = written.src, names["forward"]
        self._signature = self._graph._applicable_signature()
        return written

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        signature = self._signature
        if signature is None:
            return self._function(self, *args, **kwargs)
        if kwargs:
            raise TypeError("a trace takes its arguments by position")
        return signature.restore(self._function(self, *signature.check(args)))

    def print_readable(self, print_output: bool = True) -> str:
        """The code as a class, with each tensor's dtype and shape, and with its subgraphs."""
        text = self._readable(self._class_name)
        if print_output:
            print(text)
        return text

    def _readable(self, name: str) -> str:
        parts = [self._graph.python_code(verbose=True).src]
        for child_name, child in self.named_children():
            if isinstance(child, GraphModule):
                parts.append(child._readable(child_name))
        name = name if name.isidentifier() and not keyword.iskeyword(name) else "GraphModule"
        return f"class {name}(torch.nn.Module):\n" + textwrap.indent("\n".join(parts), "    ")

    def _get_name(self) -> str:
        return self._class_name

    def __str__(self) -> str:
        return f"{self!r}\n\n{self.code}"

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_function"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.graph = self._graph
