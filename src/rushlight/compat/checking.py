"""`rushlight check`: finds the PyTorch names that source files use and rushlight lacks.

It follows imports and the attributes of what they name. Methods of tensors are out of its sight.
"""

from __future__ import annotations

import ast
import tokenize
import warnings
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from rushlight.compat import paths
from rushlight.compat.finder import ROOTS
from rushlight.compat.lacking import feature


def _dotted(node: ast.expr, imported: dict[str, str]) -> str | None:
    if isinstance(node, ast.Attribute):
        owner = _dotted(node.value, imported)
        return owner and f"{owner}.{node.attr}"
    return imported.get(node.id) if isinstance(node, ast.Name) else None


def _uses(tree: ast.AST) -> Iterator[tuple[int, str]]:
    imported: dict[str, str] = {}
    for node in ast.walk(tree):
        for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
            is_from = isinstance(node, ast.ImportFrom)
            path = f"{node.module}.{alias.name}".removesuffix(".*") if is_from else alias.name  # type: ignore[attr-defined]
            if (root := path.partition(".")[0]) in ROOTS and not getattr(node, "level", 0):
                imported[alias.asname or (alias.name if is_from else root)] = (
                    path if is_from or alias.asname else root
                )
                yield alias.lineno, path
    for node in ast.walk(tree):
        is_read = isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load)
        if is_read and (used := _dotted(node, imported)):  # type: ignore[arg-type]
            yield node.lineno, used  # type: ignore[attr-defined]


@cache
def _lacked(path: str) -> str | None:
    """The shortest start of a dotted name that rushlight lacks, with the reason if it is known."""
    name, *parts = path.split(".")
    found: Any = paths.load(name)
    for part in parts:
        if not (isinstance(found, ModuleType | type) or name.startswith("torch.ops")):
            return None
        name = f"{name}.{part}"
        try:
            found = getattr(found, part) if hasattr(found, part) else paths.load(name)
        except ImportError:
            return f"{name} ({reason})" if (reason := feature(name)) else name
        if callable(found) and (found.__doc__ or "").startswith("Not supported"):
            return f"{name} (it imports, but raises when used)"
    return None


def check(places: list[str]) -> int:
    """Print each name where it is first used in each file. Returns the exit status."""
    missing, unreadable = set(), 0
    for place in map(Path, places):
        for file in sorted(place.rglob("*.py")) if place.is_dir() else [place]:
            if any(
                part.startswith(".") or part == "site-packages"
                for part in file.relative_to(place).parts
            ):
                continue
            try:
                with tokenize.open(file) as source, warnings.catch_warnings(action="ignore"):
                    uses = sorted(_uses(ast.parse(source.read())))
                    found = {_lacked(path): line for line, path in reversed(uses)}
            except (OSError, SyntaxError, ValueError, RecursionError) as error:
                print(f"{file}: cannot be read: {error}")
                unreadable += 1
                continue
            for line, name in sorted((line, name) for name, line in found.items() if name):
                print(f"{file}:{line}: {name}")
                missing.add(name)
    print(f"rushlight lacks {len(missing)} of the PyTorch names that were found")
    return 2 if unreadable else int(bool(missing))
