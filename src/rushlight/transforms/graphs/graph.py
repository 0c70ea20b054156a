"""A traced program: a list of nodes that can be edited while it is being read."""

from __future__ import annotations

import builtins
import keyword
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from .code import PythonCode, write_code
from .node import KINDS, Node, map_aggregate, map_arg

__all__ = ["Graph", "PythonCode"]

_RESERVED = {"self", "torch", "operator", "constants", *keyword.kwlist, *dir(builtins)}


class _Nodes:
    """A graph's nodes in order. A loop over them sees insertions and skips what is erased."""

    def __init__(self, root: Node) -> None:
        self._root = root

    def _walk(self, link: str) -> Iterator[Node]:
        node = getattr(self._root, link)
        while node is not self._root:
            if not node._erased:
                yield node
            node = getattr(node, link)

    def __iter__(self) -> Iterator[Node]:
        return self._walk("next")

    def __reversed__(self) -> Iterator[Node]:
        return self._walk("prev")

    def __getitem__(self, index: Any) -> Any:
        return list(self)[index]

    def __len__(self) -> int:
        return sum(1 for _ in self)


class Graph:
    """Nodes in the order that they run."""

    #: The class of the `fx.Tracer` that made it, if one did.
    _tracer_cls: type | None = None

    def __init__(self, owning_module: Any = None) -> None:
        self.owning_module = owning_module
        self._root = Node(self, "", "root", "", (), {})
        self._insert: Callable[[Node], None] = self._root.prepend
        self._uses: dict[str, int] = dict.fromkeys(_RESERVED, 1)
        #: How a trace's arguments and results relate to the placeholders and the output.
        self._signature: Any = None

    @property
    def nodes(self) -> _Nodes:
        return _Nodes(self._root)

    def find_nodes(self, *, op: str, target: Any = None, sort: bool = True) -> list[Node]:
        return [n for n in self.nodes if n.op == op and (target is None or n.target == target)]

    def output_node(self) -> Node:
        for node in reversed(self.nodes):
            if node.op == "output":
                return node
        raise RuntimeError("the graph has no output node")

    # Adding

    def _unique(self, hint: str) -> str:
        # A name comes from the user's program, and must never become code.
        stem = name = re.sub(r"\W|^(?=\d|$)", "_", hint, flags=re.ASCII)
        while name in self._uses:
            name = f"{stem}_{self._uses[stem]}"
            self._uses[stem] += 1
        self._uses[name] = 1
        return name

    def create_node(
        self,
        op: str,
        target: Any,
        args: Any = None,
        kwargs: Any = None,
        name: str | None = None,
        type_expr: Any = None,
    ) -> Node:
        """A new node at the point of insertion, which is the end unless it has been moved."""
        if op not in KINDS:
            raise ValueError(f"a node's op must be one of {KINDS}, not {op!r}")
        if not (callable(target) if op == "call_function" else isinstance(target, str)):
            wanted = "callable" if op == "call_function" else "a string"
            raise ValueError(f"the target of a {op} node must be {wanted}, not {target!r}")
        hint = target if isinstance(target, str) else getattr(target, "__name__", "call")
        name = self._unique(name or getattr(target, "_opname", hint))
        node = Node(self, name, op, target, args or (), kwargs or {})
        node.type = type_expr
        self._insert(node)
        return node

    def placeholder(self, name: str, type_expr: Any = None) -> Node:
        return self.create_node("placeholder", name, type_expr=type_expr)

    def get_attr(self, qualified_name: str, type_expr: Any = None) -> Node:
        return self.create_node("get_attr", qualified_name, type_expr=type_expr)

    def call_function(
        self,
        the_function: Callable[..., Any],
        args: Any = None,
        kwargs: Any = None,
        type_expr: Any = None,
        name: str | None = None,
    ) -> Node:
        return self.create_node("call_function", the_function, args, kwargs, name, type_expr)

    def call_method(self, method_name: str, args: Any = None, kwargs: Any = None) -> Node:
        return self.create_node("call_method", method_name, args, kwargs)

    def call_module(self, module_name: str, args: Any = None, kwargs: Any = None) -> Node:
        return self.create_node("call_module", module_name, args, kwargs)

    def output(self, result: Any, type_expr: Any = None) -> Node:
        return self.create_node("output", "output", (result,), type_expr=type_expr)

    def inserting_before(self, n: Node | None = None) -> Any:
        """Put new nodes before `n`, or first. In a `with` statement, only for that block."""
        return self._insert_by(self._root.append if n is None else self._own(n).prepend)

    def inserting_after(self, n: Node | None = None) -> Any:
        """Put each new node right after `n`, or last. In a `with`, only for that block."""
        return self._insert_by(self._root.prepend if n is None else self._own(n).append)

    def _own(self, node: Node) -> Node:
        if node.graph is not self:
            raise RuntimeError(f"the node {node} belongs to another graph")
        return node

    def _insert_by(self, insert: Callable[[Node], None]) -> Any:
        previous, self._insert = self._insert, insert

        @contextmanager
        def restoring() -> Iterator[None]:
            try:
                yield
            finally:
                self._insert = previous

        return restoring()

    def node_copy(self, node: Node, arg_transform: Callable[[Node], Any] = lambda n: n) -> Node:
        """A node like one of any graph, reading `arg_transform` of each of its inputs."""
        args, kwargs = map_arg((node.args, node.kwargs), arg_transform)
        copied = self.create_node(node.op, node.target, args, kwargs, node.name, node.type)
        copied.meta = dict(node.meta)
        return copied

    def graph_copy(self, g: Graph, val_map: dict[Node, Any]) -> Any:
        """Copy those nodes of `g` that `val_map` lacks, and return what stands for its output."""
        for node in g.nodes:
            if node.op == "output":
                return map_arg(node.args[0], val_map.__getitem__)
            if node not in val_map:
                val_map[node] = self.node_copy(node, val_map.__getitem__)
        return None

    # Removing

    def erase_node(self, to_erase: Node) -> None:
        if self._own(to_erase).users:
            raise RuntimeError(
                f"Tried to erase Node {to_erase} but it still had {len(to_erase.users)} users in "
                f"the graph: {list(to_erase.users)}"
            )
        if not to_erase._erased:
            to_erase._unlink()
            to_erase._erased = True
            to_erase._set_arguments(*map_arg((to_erase.args, to_erase.kwargs), lambda _: None))

    def eliminate_dead_code(self, is_impure_node: Callable[[Node], bool] | None = None) -> bool:
        """Erase the nodes that nothing reads and that have no effect. True if there were any."""
        self.lint()
        is_impure, changed = is_impure_node or Node.is_impure, False
        for node in reversed(self.nodes):
            if not (node.users or is_impure(node)):
                self.erase_node(node)
                changed = True
        return changed

    def _has_effects(self, impure_random: bool) -> bool:
        calls = (node for node in self.nodes if node.op.startswith("call"))
        return any(node.is_impure(impure_random) for node in calls)

    # Reading

    def lint(self) -> None:
        """Raise unless every node has a name of its own and comes after its inputs."""
        seen: dict[str, Node] = {}
        for node in self.nodes:
            for source in node.all_input_nodes:
                if seen.get(source.name) is not source:
                    fault = "was used before it has been defined"
                    fault = fault if source.graph is self else "does not belong to this Graph"
                    raise RuntimeError(f"Argument '{source}' of Node '{node}' {fault}")
            if seen.setdefault(node.name, node) is not node:
                raise RuntimeError(f"Node redefined name {node.name}")

    def _applicable_signature(self) -> Any:
        """The trace's signature, unless an edit has changed how many inputs there are."""
        signature = self._signature
        fits = signature and len(signature.inputs) == len(self.find_nodes(op="placeholder"))
        return signature if fits else None

    def python_code(self, root_module: str = "self", *, verbose: bool = False) -> PythonCode:
        """The text of `forward`, with each tensor's dtype and shape if `verbose`."""
        self.lint()
        return write_code(list(self.nodes), root_module, verbose)

    def print_tabular(self) -> None:
        rows = [("opcode", "name", "target", "args", "kwargs")]
        for node in self.nodes:
            target = getattr(node.target, "__name__", node.target)
            rows.append((node.op, node.name, target, str(node.args), str(node.kwargs)))
        widths = [max(map(len, column)) for column in zip(*rows)]
        for row in rows:
            print("  ".join(map(str.ljust, row, widths)).rstrip())

    def __str__(self) -> str:
        return "\n    ".join(["graph():", *(node.format_node() for node in self.nodes)])

    # Copies are made from a flat list: following the links would recurse once for each node.

    def __getstate__(self) -> Any:
        rows = []
        for node in self.nodes:
            arguments = map_arg((node.args, node.kwargs), lambda source: _Named(source.name))
            rows.append((node.op, node.target, *arguments, node.name))
        return rows, self._signature

    def __setstate__(self, state: Any) -> None:
        Graph.__init__(self)
        rows, self._signature = state
        nodes: dict[str, Node] = {}

        def resolve(leaf: Any) -> Any:
            return nodes[leaf] if isinstance(leaf, _Named) else leaf

        for op, target, args, kwargs, name in rows:
            args, kwargs = map_aggregate((args, kwargs), resolve)
            nodes[name] = self.create_node(op, target, args, kwargs, name)

    def __deepcopy__(self, memo: dict[int, Any]) -> Graph:
        copied, nodes = Graph(), dict[Node, Node]()
        for node in self.nodes:
            nodes[node] = copied.node_copy(node, nodes.__getitem__)
        copied._signature, copied._tracer_cls = self._signature, self._tracer_cls
        return copied


class _Named(str):
    """A node, in a pickle."""
