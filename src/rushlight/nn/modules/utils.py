"""Helpers for writing layers."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import Any

from ...ops.namespace import FUNCTIONS
from ..parameter import Parameter


def _repeated(count: int, size: Any) -> tuple[Any, ...]:
    """One size for each of `count` dimensions, unless several are given."""
    return tuple(size) if isinstance(size, Iterable) else (size,) * count


_single, _pair, _triple = (partial(_repeated, count) for count in (1, 2, 3))


def _empty_parameter(shape: tuple[int, ...], device: Any, dtype: Any) -> Parameter:
    return Parameter(FUNCTIONS["empty"](shape, device=device, dtype=dtype))


def _settings(layer: object, *always: str, **defaults: Any) -> str:
    """`name=value` for each of `always`, and for each other setting that is not at its default."""
    changed = [name for name, default in defaults.items() if getattr(layer, name) != default]
    return ", ".join(f"{name}={getattr(layer, name)}" for name in (*always, *changed))
