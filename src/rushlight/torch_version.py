"""The type of `__version__`."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

__all__ = ["TorchVersion"]


def _ordered(version: Any) -> tuple[Any, ...] | None:
    """A key that sorts "2.1" with (2, 1, 0), and "2.1.0rc1" just before. None for a non-version."""
    import re

    text = ".".join(map(str, version)) if isinstance(version, tuple | list) else str(version)
    found = re.fullmatch(r"v?(\d+(?:\.\d+)*)([^+]*)(\+.*)?", text)
    if found is None:
        return None
    numbers = [int(part) for part in found[1].split(".")]
    while numbers and not numbers[-1]:
        numbers.pop()
    return numbers, (1 if "post" in found[2] else -1) if found[2] else 0, found[3] or ""


def _comparison(name: str) -> Callable[[Any, Any], Any]:
    def compare(self: Any, other: Any) -> Any:
        theirs = _ordered(other)
        if theirs is None:
            return getattr(str, f"__{name}__")(self, other)
        return getattr(operator, name)(_ordered(self), theirs)

    return compare


class TorchVersion(str):
    """A string that compares as a version, with strings and tuples: "2.13" is above "2.4"."""

    __slots__ = ()
    __lt__, __le__, __gt__, __ge__ = map(_comparison, ("lt", "le", "gt", "ge"))
    __eq__, __ne__ = _comparison("eq"), _comparison("ne")
    __hash__ = str.__hash__

    def __reduce__(self) -> str | tuple[Any, ...]:
        return str, (str(self),)
