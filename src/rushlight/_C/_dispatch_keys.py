"""Sets of dispatch keys, with which packages turn autocast off inside their ops."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext
from typing import Any

from ..amp import autocast
from ..transforms.higher_order import DispatchKey


class DispatchKeySet:
    def __init__(self, *keys: DispatchKey) -> None:
        self._keys = frozenset(keys)

    def has(self, key: DispatchKey) -> bool:
        return key in self._keys

    def __or__(self, other: DispatchKeySet) -> DispatchKeySet:
        return DispatchKeySet(*self._keys | other._keys)

    def __and__(self, other: DispatchKeySet) -> DispatchKeySet:
        return DispatchKeySet(*self._keys & other._keys)

    def __sub__(self, other: DispatchKeySet) -> DispatchKeySet:
        return DispatchKeySet(*self._keys - other._keys)


def _ExcludeDispatchKeyGuard(keys: DispatchKeySet) -> AbstractContextManager[Any]:
    if others := sorted(key.name for key in keys._keys if not key.name.startswith("Autocast")):
        raise NotImplementedError(f"only autocast's dispatch keys can be excluded, not {others}")
    return autocast("cpu", enabled=False) if keys.has(DispatchKey.AutocastCPU) else nullcontext()
