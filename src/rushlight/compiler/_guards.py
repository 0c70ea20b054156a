"""Remembers the Python values that a function can read, to tell later whether they are the same.

Note [Guards]
No bytecode is interpreted. As each Python function starts, the names in its code say which globals
and attributes it could read, and all that those names reach is remembered by identity. What has
changed by the end of the trace was therefore a side effect. Tensors are remembered by where they
were found, so that another with the same layout can take the place of one.
"""

from __future__ import annotations

import os
import re
import sysconfig
from collections.abc import Callable, Iterator
from enum import Enum
from functools import cache
from operator import call, is_
from typing import Any, NamedTuple

import numpy as np

from ..core import devices, dtypes

#: Those that are equal may stand for each other.
VALUES = (
    type(None), bool, int, float, complex, str, bytes, range, type(...), Enum, np.generic, np.dtype,
    dtypes.dtype, devices.device, devices.memory_format,
)  # fmt: skip
_OURS = os.path.dirname(os.path.dirname(__file__)) + os.sep
_STANDARD = sysconfig.get_path("stdlib") + os.sep
_FOUNDATIONS = ("numpy", "optree", "llvmlite", "ml_dtypes")
_NAME = re.compile(r"(?:^|\.)(\w+)")  # in a path, of a variable or an attribute


@cache
def origin(filename: str) -> str:
    """Whose code a file is: "ours", a "library" that we stand on, or the "user"'s."""
    if filename.startswith(_OURS) or filename.startswith("<rushlight"):
        return "ours"
    folders = filename.split(os.sep)
    standard = filename.startswith(_STANDARD) and not {"site-packages", "dist-packages"} & {
        *folders
    }
    is_foundation = any(f"-packages{os.sep}{name}{os.sep}" in filename for name in _FOUNDATIONS)
    return "library" if standard or is_foundation or filename.startswith("<frozen") else "user"


def same_value(a: Any, b: Any) -> bool:
    if type(a) is not type(b):
        return False
    if type(a) is tuple:
        return len(a) == len(b) and all(map(same_value, a, b))
    return a is b or (isinstance(a, VALUES) and repr(a) == repr(b))


class Place(NamedTuple):
    get: Callable[[Any, Any], Any]
    owner: Any
    key: Any
    path: str


class Guards:
    """What was found where. `holds` and `tensors` are quick."""

    def __init__(self) -> None:
        self.places: list[Place] = []
        self.values: list[Any] = []
        self.sources: list[Place] = []  # of tensors
        self.sized: list[Any] = []  # a container, its length and its path
        #: Each is compared whole: what makes a copy of it, it, the copy, and its path.
        self.wholes: list[tuple[Callable[[Any], Any], Any, Any, str]] = []

    def seal(self) -> None:
        self._places, self._sources = (
            [[place[n] for place in places] for n in range(3)]
            for places in (self.places, self.sources)
        )
        self._sized, self._sizes = ([entry[n] for entry in self.sized] for n in range(2))
        *self._wholes, self._copies = ([entry[n] for entry in self.wholes] for n in range(3))

    def part(self, names: set[str]) -> Guards:
        """The guards on Python values that code with these names can reach."""

        def named(path: str) -> bool:
            return not names.isdisjoint(re.findall(r"\w+", path)[-1:] + _NAME.findall(path)[-1:])

        part = Guards()
        for place, value in zip(self.places, self.values):
            if named(place.path):
                part.places.append(place)
                part.values.append(value)
        part.wholes = [entry for entry in self.wholes if named(entry[-1])]
        part.seal()
        return part

    def holds(self) -> bool:
        if list(map(len, self._sized)) != self._sizes:
            return False
        if self._copies and list(map(call, *self._wholes)) != self._copies:
            return False
        return all(map(is_, map(call, *self._places), self.values)) or self.change() is None

    def tensors(self) -> list[Any]:
        """What now lies where tensors did, if the guards hold."""
        return list(map(call, *self._sources))

    def change(self) -> str | None:
        """The path of something that has changed."""
        return next(self.changes(), (None,))[0]

    def changes(self) -> Iterator[tuple[str, Any]]:
        """The path of each thing that has changed, and what is there now."""
        for container, size, path in self.sized:
            if len(container) != size:
                yield path, container
        for position, (get, owner, key, path) in enumerate(self.places):
            try:
                now = get(owner, key)
            except IndexError:  # of a list whose length has been given already
                continue
            if same_value(now, self.values[position]):
                self.values[position] = now
            else:
                yield path, now
        yield from ((path, thing) for copy, thing, old, path in self.wholes if copy(thing) != old)
