"""Keeps the time and memory of a `weights_only` load in proportion to the size of its pickle.

A pickle can name one object many times at two bytes each, so whatever copies or hashes an object
must pay for its size.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from ..core.tensor import Tensor

#: How deeply containers may nest: more than `pickle` can write under the usual recursion limit.
MOST_DEPTH = 1000
#: How many items may be copied or hashed for each byte of the pickle, plus the allowance.
ITEMS_PER_BYTE = 8
ITEM_ALLOWANCE = 1 << 20
#: How many keys of one dict or set may have the same hash. Each is compared with all the others.
MOST_COLLISIONS = 64

_SEQUENCES = (tuple, list, set, frozenset)
_ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes})


class Refused(Exception):
    """The pickle asks for something that a `weights_only` load does not do."""


def _too_deep() -> Refused:
    return Refused(f"its containers nest more than {MOST_DEPTH} deep")


class Limits:
    """The account of one pickle. `bytes_read` tells how much of it has been read."""

    def __init__(self, bytes_read: Callable[[], int]) -> None:
        self._bytes_read = bytes_read
        self._spent, self._budget = 0, ITEM_ALLOWANCE
        self._hashes: dict[int, tuple[Any, Counter[int]]] = {}

    def spend(self, items: int) -> None:
        self._spent += items
        if self._spent > self._budget:
            self._budget = ITEM_ALLOWANCE + ITEMS_PER_BYTE * self._bytes_read()
            if self._spent > self._budget:
                raise Refused(
                    f"it would copy or hash more than {ITEMS_PER_BYTE} items for each of its bytes"
                )

    def check_keys(self, container: Any, keys: Iterable[Any]) -> None:
        """Refuse keys that would take long to insert, or overflow the C stack when hashed."""
        for key in keys:
            kind = type(key)
            if kind is str or kind is bytes:  # salted hashes, but equal ones are compared in full
                if len(key) > 256:
                    self.spend(len(key) >> 8)
            elif kind is not int or not -(2**60) < key < 2**60:
                self._weigh(key)
                if id(container) not in self._hashes:
                    self._hashes[id(container)] = container, Counter()
                counts, code = self._hashes[id(container)][1], hash(key)
                counts[code] += 1
                if counts[code] > MOST_COLLISIONS:
                    raise Refused(f"over {MOST_COLLISIONS} keys of a dict or set have one hash")

    def _weigh(self, key: Any) -> None:
        level = [key]
        for _ in range(MOST_DEPTH):
            below: list[Any] = []
            for item in level:
                if isinstance(item, tuple | frozenset):
                    self.spend(len(item))
                    below += item
                elif hasattr(type(item), "__dataclass_fields__"):  # hashed as a tuple of them
                    fields = getattr(item, "__dict__", {})
                    self.spend(len(fields))
                    below += fields.values()
                elif isinstance(item, int):
                    self.spend(item.bit_length() >> 8)
                elif isinstance(item, str | bytes):
                    self.spend(len(item) >> 8)
            if not (level := below):
                return
        raise _too_deep()


def check_depth(value: Any) -> None:
    """Refuse a result with a container that lies too far from its top."""
    level, seen = [value], {id(value)}
    for _ in range(MOST_DEPTH + 1):
        below = []
        for item in level:
            for child in _children(item):
                if type(child) not in _ATOMS and id(child) not in seen:
                    seen.add(id(child))
                    below.append(child)
        if not (level := below):
            return
    raise _too_deep()


def _children(item: Any) -> Iterable[Any]:
    if isinstance(item, dict):
        return *dict.values(item), *getattr(item, "__dict__", {}).values()
    if isinstance(item, Tensor):
        return vars(item).values()
    return item if type(item) in _SEQUENCES else ()
