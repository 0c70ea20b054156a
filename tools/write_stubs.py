"""Writes the stubs through which type checkers and editors see the generated API.

python tools/write_stubs.py [--check]
"""

from __future__ import annotations

import inspect
import sys
import types
import typing
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import rushlight
from rushlight.core.schema import REQUIRED
from rushlight.ops.namespace import FUNCTIONS, METHODS

PACKAGE = Path(__file__).parent.parent / "src" / "rushlight"
HEADER = (
    "# Written by `make stubs`. Do not edit.\n# mypy: ignore-errors\n# ruff: noqa\n# fmt: off\n"
)
TENSOR = "rushlight.core.tensor.Tensor"


class Writer:
    def __init__(self) -> None:
        self.modules = {"typing", "builtins", "rushlight.core.tensor", "rushlight.core.dtypes"}

    def annotation(self, hint: Any) -> str:
        origin, arguments = typing.get_origin(hint), typing.get_args(hint)
        if hint is None or hint is type(None):
            return "None"
        if hint is ...:
            return "..."
        if isinstance(hint, list):
            return f"[{', '.join(map(self.annotation, hint))}]"
        if origin in (types.UnionType, typing.Union):
            return " | ".join(map(self.annotation, arguments))
        if isinstance(origin, type) and arguments:
            return f"{self.annotation(origin)}[{', '.join(map(self.annotation, arguments))}]"
        if isinstance(hint, type) and hint is not inspect.Parameter.empty:
            self.modules.add(hint.__module__)
            return f"{hint.__module__}.{hint.__qualname__}"
        return "typing.Any"

    def signature(self, function: Callable[..., Any]) -> tuple[list[str], str]:
        """The parameters and the result."""
        schema = getattr(function, "schema", None)
        if schema is not None:
            result = TENSOR if schema.result_text.startswith("Tensor") else "typing.Any"
            return list(self._from_schema(schema)), result
        signature = inspect.signature(function, eval_str=True)
        parameters: list[str] = []
        for p in signature.parameters.values():
            if p.kind is p.KEYWORD_ONLY and not any(text[0] == "*" for text in parameters):
                parameters.append("*")
            stars = "*" * (p.kind is p.VAR_POSITIONAL) + "**" * (p.kind is p.VAR_KEYWORD)
            default = "" if p.default is p.empty else f" = {_literal(p.default)}"
            parameters.append(f"{stars}{p.name}: {self.annotation(p.annotation)}{default}")
        return parameters, self.annotation(signature.return_annotation)

    def _from_schema(self, schema: Any) -> Iterator[str]:
        starred = False
        for position, argument in enumerate(schema.arguments):
            if argument.kwarg_only and not starred:
                starred = True
                yield "*"
            name = "input" if argument.name == "self" else argument.name
            value = argument.default_value
            default = "" if value is REQUIRED else f" = {_literal(value)}"
            yield f"{name}: {'typing.Any' if position else TENSOR}{default}"

    def define(self, name: str, function: Any, indent: str = "") -> str:
        parameters, result = self.signature(function)
        if indent:
            parameters[0] = "self"
        elif getattr(function, "takes_out", False):
            end = len(parameters) - parameters[-1].startswith("**")
            star = [] if any(text[0] == "*" for text in parameters[:end]) else ["*"]
            parameters[end:end] = [*star, "out: typing.Any = None"]
        doc = inspect.getdoc(function)
        body = f"\n{indent}    {doc!r}" if doc else " ..."
        return f"{indent}def {name}({', '.join(parameters)}) -> {result}:{body}\n"

    def file(self, body: str) -> str:
        return HEADER + "".join(f"import {name}\n" for name in sorted(self.modules)) + "\n" + body


def _literal(value: Any) -> str:
    return repr(value) if value is None or type(value) in (bool, int, str) else "..."


def functions_stub() -> str:
    writer = Writer()
    body = "".join(
        writer.define(name, FUNCTIONS[name])
        if name in FUNCTIONS
        else f"{name}: rushlight.core.dtypes.dtype\n"
        for name in sorted(rushlight._GENERATED)
    )
    return writer.file(f"__all__ = {sorted(rushlight._GENERATED)}\n\n{body}")


def methods_stub() -> str:
    writer, body = Writer(), "class TensorMethods:\n"
    for name, member in sorted(METHODS.items()):
        if isinstance(member, property):
            body += "    @builtins.property\n" + writer.define(name, member.fget, "    ")
            if member.fset:
                body += (
                    f"    @{name}.setter\n    def {name}(self, value: typing.Any) -> None: ...\n"
                )
        elif isinstance(member, staticmethod | classmethod) or not callable(member):
            body += f"    {name}: typing.Any\n"
        else:
            body += writer.define(name, member, "    ")
    return writer.file(body)


def main() -> int:
    stubs = {"functions.pyi": functions_stub(), "core/tensor_methods.pyi": methods_stub()}
    for name, text in stubs.items():
        path = PACKAGE / name
        if "--check" not in sys.argv:
            path.write_text(text)
        elif not path.exists() or path.read_text() != text:
            print(f"{name} is out of date: run `make stubs`")
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
