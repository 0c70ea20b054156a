"""A graph as a module that runs, and `make_fx`, which traces one."""

from __future__ import annotations

import functools
import operator
import sys
from collections.abc import Callable, Mapping
from typing import Any

from ..core.tensor import Tensor
from ..nn.modules.module import Module
from ..transforms.graph import Graph
from ..transforms.tracing import Assumptions, trace


class GraphModule(Module):
    """Runs `graph`, whose `get_attr` nodes name entries or attributes of `root`."""

    def __init__(self, root: Module | Mapping[str, Any], graph: Graph) -> None:
        super().__init__()
        self.graph = graph
        self._assumptions: Assumptions | None = None
        self._output_structure: Any = None
        for name in {node.target for node in graph.nodes if node.op == "get_attr"}:
            value = root[name] if isinstance(root, Mapping) else getattr(root, name)
            if type(value) is Tensor:
                self.register_buffer(name, value)
            else:
                setattr(self, name, value)
        self.recompile()

    def recompile(self) -> None:
        """Write `code` again, after `graph` has been edited."""
        self.code, constants = self.graph.source()
        names = {"torch": sys.modules["rushlight"], "operator": operator, "constants": constants}
        exec(compile(self.code, "<graph>", "exec"), names)
        self._function: Any = names["forward"]

    def forward(self, *args: Any) -> Any:
        if self._assumptions is None:
            return self._function(self, *args)
        result = self._function(self, *self._assumptions.check(args))
        structure = self._output_structure
        return result if structure.is_leaf() else structure.unflatten(result)

    def __str__(self) -> str:
        return f"{self!r}\n\n{self.code}"


def make_fx(
    f: Callable[..., Any], decomposition_table: Any = None, tracing_mode: str = "real"
) -> Callable[..., GraphModule]:
    """A function that runs `f` on example inputs, and returns the ATen ops that ran as a module.

    With "fake" tracing nothing is computed. With "symbolic" the sizes above 1 stay variable, and
    the module raises for inputs that break an assumption of the trace.
    """
    if tracing_mode not in ("real", "fake", "symbolic"):
        raise ValueError(f"tracing_mode must be real, fake or symbolic, not {tracing_mode!r}")
    if decomposition_table:
        raise NotImplementedError("make_fx: decomposition_table is not supported yet")

    @functools.wraps(f, updated=())
    def traced(*args: Any) -> GraphModule:
        tracer, assumptions, output_structure = trace(f, args, tracing_mode)
        module = GraphModule(tracer.constants, tracer.graph)
        module._assumptions, module._output_structure = assumptions, output_structure
        return module

    return traced
