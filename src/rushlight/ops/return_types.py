"""The named tuples that ops with several results return. It is also `torch.return_types`."""

from __future__ import annotations

from collections import namedtuple
from functools import cache
from typing import Any

__all__: list[str] = []


def _show(self: Any) -> str:
    fields = ",\n".join(f"{name}={value!r}" for name, value in zip(self._fields, self))
    return f"torch.return_types.{type(self).__name__}(\n{fields})"


@cache  # making a namedtuple compiles code, so types with the same fields share one
def _base(fields: str) -> type:
    return namedtuple("Results", fields)


def _define(name: str, fields: str = "values indices") -> Any:
    """Make `return_types.<name>`."""
    members = {"__slots__": (), "__module__": __name__, "__repr__": _show}
    globals()[name] = kind = type(name, (_base(fields),), members)
    __all__.append(name)
    return kind


max, min, sort, topk = map(_define, ("max", "min", "sort", "topk"))
