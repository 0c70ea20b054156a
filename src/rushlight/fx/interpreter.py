"""Runs a graph a node at a time."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ..nn.modules.module import Module
from ..transforms.graphs.code import last_uses
from ..transforms.graphs.graph import Graph
from ..transforms.graphs.node import Node, map_arg
from .graph_module import fetch

__all__ = ["Interpreter"]


class Interpreter:
    """Override `run_node`, or the method named after a node's `op`, to watch or change a run."""

    args_iter: Iterator[Any]

    def __init__(
        self, module: Module, garbage_collect_values: bool = True, graph: Graph | None = None
    ) -> None:
        self.module, self.garbage_collect_values = module, garbage_collect_values
        self.graph: Graph = module.graph if graph is None else graph
        self.submodules = dict(module.named_modules())
        #: The value of each node that has run and is still needed.
        self.env: dict[Node, Any] = {}

    def run(
        self,
        *args: Any,
        initial_env: dict[Node, Any] | None = None,
        enable_io_processing: bool = True,
    ) -> Any:
        """The graph's result. Nodes in `initial_env` have those values, and do not run."""
        self.env = {} if initial_env is None else initial_env
        given = any(node.op == "placeholder" for node in self.env)
        signature = self.graph._applicable_signature() if enable_io_processing else None
        self.args_iter = iter(signature.check(args) if signature and not given else args)
        for node, finished in last_uses(list(self.graph.nodes)).items():
            if node not in self.env:
                try:
                    self.env[node] = self.run_node(node)
                except Exception as error:
                    error.add_note(f"While executing {node.format_node()}")
                    raise
            if node.op == "output":
                return signature.restore(self.env[node]) if signature else self.env[node]
            for value in finished if self.garbage_collect_values else ():
                self.env.pop(value, None)
        return None

    def boxed_run(self, args_list: list[Any]) -> Any:
        """`run` on flat inputs. It empties the list, so that each is freed after its last use."""
        placeholders = self.graph.find_nodes(op="placeholder")
        env = dict(zip(placeholders, args_list, strict=True))
        args_list.clear()
        return self.run(initial_env=env)

    def run_node(self, n: Node) -> Any:
        return getattr(self, n.op)(n.target, *self.fetch_args_kwargs_from_env(n))

    def placeholder(self, target: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        for value in self.args_iter:
            return value
        raise RuntimeError(f"Expected positional argument for parameter {target}, but got none")

    def get_attr(self, target: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return self.fetch_attr(target)

    def call_function(self, target: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return target(*args, **kwargs)

    def call_method(self, target: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return getattr(args[0], target)(*args[1:], **kwargs)

    def call_module(self, target: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return self.fetch_attr(target)(*args, **kwargs)

    def output(self, target: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return args[0]

    def fetch_attr(self, target: str) -> Any:
        return fetch(self.module, target)

    def fetch_args_kwargs_from_env(self, n: Node) -> tuple[tuple[Any, ...], dict[str, Any]]:
        return self.map_nodes_to_values(n.args, n), self.map_nodes_to_values(n.kwargs, n)

    def map_nodes_to_values(self, args: Any, n: Node) -> Any:
        def value_of(source: Node) -> Any:
            if source not in self.env:
                raise RuntimeError(f"Node {n} referenced nonexistent value {source}")
            return self.env[source]

        return map_arg(args, value_of)
