"""Writes a graph as Python. Whatever came from the user's program is a literal or a constant."""

from __future__ import annotations

import keyword
import math
import operator
import sys
from typing import Any, NamedTuple

from ...core import devices, dtypes
from ...core.op import Op, Packet
from ...core.tensor import Tensor
from ...ops.namespace import FUNCTIONS
from .node import Node

_GLOBALS = ("torch", "operator", "constants", "getattr", "float", "slice")


class PythonCode(NamedTuple):
    src: str
    globals: dict[str, Any]


def _is_name(text: Any) -> bool:
    return (
        type(text) is str and text.isascii() and text.isidentifier() and not keyword.iskeyword(text)
    )


def last_uses(nodes: list[Node]) -> dict[Node, list[Node]]:
    """For each node, the values that are needed no longer once it has run."""
    last = {node: node for node in nodes}
    for node in nodes:
        last.update(dict.fromkeys(node.all_input_nodes, node))
    released: dict[Node, list[Node]] = {node: [] for node in nodes}
    for value, user in last.items():
        released[user].append(value)
    return released


def write_code(nodes: list[Node], root: str, verbose: bool) -> PythonCode:
    for name in [root, *(node.name for node in nodes)]:
        if not _is_name(name) or name in _GLOBALS:
            raise RuntimeError(f"a node's name must be an identifier that is free, not {name!r}")
    writer, released = _Writer(root, verbose), last_uses(nodes)
    inputs = [writer.parameter(node) for node in nodes if node.op == "placeholder"]
    lines = [f"def forward({', '.join([root, *inputs])}):"]
    for node in nodes:
        if node.op == "output":
            lines.append(f"    return {writer.value(node.args[0])}")
        elif node.op != "placeholder":
            dead = "".join(f"{value.name} = " for value in released[node])
            line = f"    {writer.declared(node)} = {writer.expression(node)}"
            lines.append(line + (dead and f";  {dead}None"))
    names = {"torch": sys.modules["rushlight"], "operator": operator, "constants": writer.constants}
    return PythonCode("\n".join(lines if lines[1:] else [*lines, "    pass"]) + "\n", names)


class _Writer:
    def __init__(self, root: str, verbose: bool) -> None:
        self.root, self.verbose = root, verbose
        self.constants: list[Any] = []

    def declared(self, node: Node) -> str:
        example = node.meta.get("val")
        if self.verbose and isinstance(example, Tensor):
            return f"{node.name}: {example.dtype._name + str(list(example.shape))!r}"
        return node.name

    def parameter(self, node: Node) -> str:
        return self.declared(node) + (f" = {self.value(node.args[0])}" if node.args else "")

    def expression(self, node: Node) -> str:
        args = [self.value(argument) for argument in node.args]
        if node.op == "call_method":
            callee = self.attribute(f"({args.pop(0)})", node.target)
        elif node.op != "call_function":
            callee = self.root
            for name in node.target.split("."):
                callee = self.attribute(callee, name)
        elif node.target is operator.getitem and isinstance(node.args[0], Node):
            return f"{args[0]}[{args[1]}]"
        else:
            callee = self.value(node.target)
        for key, value in node.kwargs.items():
            text = self.value(value)
            args.append(f"{key}={text}" if _is_name(key) else f"**{{{self.value(key)}: {text}}}")
        return callee if node.op == "get_attr" else f"{callee}({', '.join(args)})"

    def attribute(self, owner: str, name: str) -> str:
        return f"{owner}.{name}" if _is_name(name) else f"getattr({owner}, {self.value(name)})"

    def value(self, value: Any) -> str:
        kind = type(value)
        if kind is Node:
            return str(value.name)
        if value is None or kind in (bool, int, str) or (kind is float and math.isfinite(value)):
            return repr(value)
        if kind is float:
            return f"float('{value}')"
        if kind is list:
            return f"[{', '.join(map(self.value, value))}]"
        if isinstance(value, tuple):
            items = f"({', '.join(map(self.value, value))}{',' * (len(value) == 1)})"
            return items if kind is tuple else f"{self.value(value._make)}({items})"  # type: ignore[attr-defined]
        if kind is dict:
            pairs = (f"{self.value(key)}: {self.value(item)}" for key, item in value.items())
            return f"{{{', '.join(pairs)}}}"
        if kind is slice:
            return f"slice{self.value((value.start, value.stop, value.step))}"
        if isinstance(value, dtypes.dtype | devices.layout | devices.memory_format):
            return repr(value)
        if kind is devices.device:
            return f"torch.device({str(value)!r})"
        if path := _path(value):
            text = path[0]
            for name in path[1:]:
                text = self.attribute(text, name)
            return text
        self.constants.append(value)
        return f"constants[{len(self.constants) - 1}]"


def _path(value: Any) -> list[str] | None:
    """The names that lead to a function from `torch` or `operator`."""
    if isinstance(value, Op):
        return ["torch.ops", value.namespace, value._opname, value._overloadname]
    if isinstance(value, Packet):
        return ["torch.ops", value._namespace, value.__name__]
    name = getattr(value, "__name__", None)
    if type(name) is not str:
        return None
    if getattr(value, "namespace", None) == "higher_order":
        current = getattr(sys.modules["rushlight"].ops.higher_order, name, None)
        return ["torch.ops.higher_order", name] if current is value else None
    if getattr(operator, name, None) is value:
        return ["operator", name]
    return ["torch", name] if FUNCTIONS.get(name) is value else None
