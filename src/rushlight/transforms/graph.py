"""A traced program: a list of nodes, which prints as Python."""

from __future__ import annotations

import builtins
import keyword
import math
import operator
import re
from collections.abc import Callable
from typing import Any

from ..core import devices, dtypes
from ..core.op import Op

_RESERVED = {"self", "torch", "operator", "constants", *keyword.kwlist, *dir(builtins)}


class Node:
    """One value: a `placeholder`, a `get_attr`, a `call_function`, or the `output`."""

    def __init__(
        self, op: str, name: str, target: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> None:
        self.op, self.name, self.target, self.args, self.kwargs = op, name, target, args, kwargs
        self.meta: dict[str, Any] = {}

    def __repr__(self) -> str:
        return self.name


class Graph:
    """Nodes in the order that they run."""

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self._uses: dict[str, int] = dict.fromkeys(_RESERVED, 1)

    def _add(self, op: str, hint: str, target: Any, args: Any = (), kwargs: Any = None) -> Node:
        # A name comes from the user's program, and must never become code.
        stem = name = re.sub(r"\W|^(?=\d|$)", "_", hint, flags=re.ASCII)
        while name in self._uses:
            name = f"{stem}_{self._uses[stem]}"
            self._uses[stem] += 1
        self._uses[name] = 1
        self.nodes.append(Node(op, name, target, tuple(args), dict(kwargs or {})))
        return self.nodes[-1]

    def placeholder(self, name: str) -> Node:
        return self._add("placeholder", name, name)

    def get_attr(self, qualified_name: str) -> Node:
        return self._add("get_attr", qualified_name, qualified_name)

    def call_function(
        self, the_function: Callable[..., Any], args: Any = (), kwargs: Any = None
    ) -> Node:
        hint = getattr(the_function, "_opname", getattr(the_function, "__name__", "call"))
        return self._add("call_function", hint, the_function, args, kwargs)

    def output(self, result: Any) -> Node:
        return self._add("output", "output", "output", (result,))

    def source(self) -> tuple[str, list[Any]]:
        """The text of `forward`, and the objects that it reads from a list named `constants`."""
        writer = _Writer()
        inputs = [node.name for node in self.nodes if node.op == "placeholder"]
        lines = [f"def forward({', '.join(['self', *inputs])}):"]
        lines += [f"    {writer.line(node)}" for node in self.nodes if node.op != "placeholder"]
        return "\n".join(lines) + "\n", writer.constants

    def __str__(self) -> str:
        return self.source()[0]


def _is_name(text: Any) -> bool:
    return (
        type(text) is str and text.isascii() and text.isidentifier() and not keyword.iskeyword(text)
    )


class _Writer:
    def __init__(self) -> None:
        self.constants: list[Any] = []

    def line(self, node: Node) -> str:
        if node.op == "output":
            return f"return {self.value(node.args[0])}"
        if node.op == "get_attr":
            return f"{node.name} = {self.attribute('self', node.target)}"
        arguments = [self.value(argument) for argument in node.args]
        for key, value in node.kwargs.items():
            text = self.value(value)
            arguments.append(
                f"{key}={text}" if _is_name(key) else f"**{{{self.value(key)}: {text}}}"
            )
        return f"{node.name} = {self.value(node.target)}({', '.join(arguments)})"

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
        if kind is tuple:
            return f"({', '.join(map(self.value, value))}{',' * (len(value) == 1)})"
        if isinstance(value, dtypes.dtype | devices.layout | devices.memory_format):
            return repr(value)
        if kind is devices.device:
            return f"torch.device({str(value)!r})"
        if isinstance(value, Op):
            packet = self.attribute(f"torch.ops.{value.namespace}", value._opname)
            return self.attribute(packet, value._overloadname)
        name = getattr(value, "__name__", None)
        if _is_name(name) and getattr(operator, str(name), None) is value:
            return f"operator.{name}"
        self.constants.append(value)
        return f"constants[{len(self.constants) - 1}]"
