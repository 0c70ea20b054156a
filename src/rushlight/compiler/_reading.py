"""The ways in which a guard reads a value again. None runs any of the user's code."""

from __future__ import annotations

import gc
from contextvars import ContextVar
from operator import setitem
from typing import Any

import numpy as np


def cell_value(cell: Any, _: Any) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return None


def member(owner: Any, name: str) -> Any:
    try:
        return object.__getattribute__(owner, name)
    except AttributeError:
        return None


def context_value(variable: ContextVar[Any], _: Any) -> Any:
    return variable.get(None)


def class_of(value: Any, _: Any) -> type:
    return type(value)


def class_member(cls: type, name: str) -> Any:
    return vars(cls).get(name)


#: For each way to read a value, the way to put it back.
SETTERS: dict[Any, Any] = {
    dict.get: setitem,
    cell_value: lambda cell, _, value: setattr(cell, "cell_contents", value),
    member: object.__setattr__,
    class_member: setattr,
}


def cached_results(function: Any) -> list[Any]:
    """The results that an `lru_cache` holds, among its keys and other parts."""
    parts = [part for part in gc.get_referents(function) if part is not vars(function)]
    if function.cache_info().maxsize is None:
        return [result for part in parts if type(part) is dict for result in part.values()]
    return [part for part in parts if type(part) is not dict or not _is_index(part)]


def _is_index(table: dict[Any, Any]) -> bool:
    return all(type(link).__name__ == "_lru_list_elem" for link in table.values())


def still_has(held: dict[int, Any], function: Any) -> bool:
    return not held.keys() - map(id, cached_results(function))


def buffer_size(value: Any) -> int | None:
    try:
        with memoryview(value) as view:
            return view.nbytes
    except (TypeError, ValueError, BufferError):
        return None


def bytes_of(value: Any) -> bytes:
    with memoryview(value) as view:
        return view.tobytes()


def contents(array: np.ndarray) -> Any:
    return array.shape, array.dtype, array.tobytes()
