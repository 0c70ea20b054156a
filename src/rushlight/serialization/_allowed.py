"""The classes and functions that the user trusts a `weights_only` load to call."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ._names import name_in_files

_added: list[Any] = []
_scopes: list[safe_globals] = []


def _checked(entries: Iterable[Any]) -> list[Any]:
    if isinstance(entries, str) or not isinstance(entries, Iterable):
        raise TypeError(f"safe globals are given as a list, not as a {type(entries).__name__}")
    entries = list(entries)
    for entry in entries:
        if isinstance(entry, tuple):
            if len(entry) != 2 or not isinstance(entry[1], str):
                raise ValueError(f"expected a global and the name that files give it: {entry!r}")
        elif not hasattr(entry, "__qualname__"):
            raise TypeError(
                f"a safe global is a class, a function or (object, 'module.name'), not {entry!r}"
            )
    return entries


def add_safe_globals(safe_globals: Iterable[Any]) -> None:
    """Let files name these classes and functions, and call them with any arguments.

    An entry may be a pair, `(object, "module.name")`, if files know it by another name.
    """
    _added.extend([entry for entry in _checked(safe_globals) if entry not in _added])


def get_safe_globals() -> list[Any]:
    """What has been allowed beyond the defaults."""
    entries: list[Any] = []
    for entry in (*_added, *(entry for scope in _scopes.copy() for entry in scope._entries)):
        if entry not in entries:
            entries.append(entry)
    return entries


def clear_safe_globals() -> None:
    """Go back to the defaults."""
    _added.clear()
    _scopes.clear()


class safe_globals:
    """`add_safe_globals` for the length of a `with` block."""

    def __init__(self, safe_globals: Iterable[Any]) -> None:
        self._entries = _checked(safe_globals)

    def __enter__(self) -> None:
        _scopes.append(self)

    def __exit__(self, *_: object) -> None:
        if self in _scopes:
            _scopes.remove(self)


def trusted_by_name() -> dict[str, Any]:
    """The user's globals, under each dotted name that a file may give them."""
    table = {}
    for entry in get_safe_globals():
        if isinstance(entry, tuple):
            table[entry[1]] = entry[0]
            continue
        table[f"{entry.__module__}.{entry.__qualname__}"] = entry
        if name := name_in_files(entry):
            table[".".join(name)] = entry
    return table
