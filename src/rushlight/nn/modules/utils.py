"""Helpers for writing layers."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from ...ops.namespace import FUNCTIONS
from ..parameter import Parameter


def _repeated(count: int, size: Any) -> tuple[Any, ...]:
    """One size for each of `count` dimensions, unless several are given."""
    return tuple(size) if isinstance(size, Iterable) else (size,) * count


def _ntuple(n: int, name: str = "parse") -> Callable[[Any], tuple[Any, ...]]:
    return partial(_repeated, n)


_single, _pair, _triple, _quadruple = map(_ntuple, (1, 2, 3, 4))


def _reverse_repeat_tuple(t: Sequence[Any], n: int) -> tuple[Any, ...]:
    """Each item `n` times, from the last."""
    return tuple(item for item in t[::-1] for _ in range(n))


def consume_prefix_in_state_dict_if_present(state_dict: dict[str, Any], prefix: str) -> None:
    """Remove `prefix`, such as "module.", from the keys that have it. The order is kept."""
    for table in (state_dict, getattr(state_dict, "_metadata", {})):
        renamed = {key.removeprefix(prefix): value for key, value in table.items()}
        if table is not state_dict and prefix.rstrip(".") in table:  # the wrapped module's own
            renamed[""] = renamed.pop(prefix.rstrip("."))
        table.clear()
        table.update(renamed)


def _empty_parameter(shape: tuple[int, ...], device: Any, dtype: Any) -> Parameter:
    return Parameter(FUNCTIONS["empty"](shape, device=device, dtype=dtype))


def _settings(layer: object, *always: str, **defaults: Any) -> str:
    """`name=value` for each of `always`, and for each other setting that is not at its default."""
    changed = [name for name, default in defaults.items() if getattr(layer, name) != default]
    return ", ".join(f"{name}={getattr(layer, name)}" for name in (*always, *changed))
