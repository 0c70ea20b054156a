"""Remembers the Python values that a function can read, to tell later whether they are the same.

Note [Guards]
No bytecode is interpreted. As each Python function starts, the names in its code say which globals
and attributes it could read, and all that those names reach is remembered by identity. What has
changed by the end of the trace was therefore a side effect. Tensors are remembered by where they
were found, so that another with the same layout can take the place of one.
"""

from __future__ import annotations

import argparse
import os
import sys
import sysconfig
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from enum import Enum
from functools import cache, partial
from operator import call, getitem, is_, setitem
from types import (
    BuiltinFunctionType,
    CodeType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any, NamedTuple
from weakref import ref

import numpy as np

from ..core import devices, dtypes
from ..core.op import Op, Packet
from ..core.tensor import Tensor
from ._errors import refusal

#: Those that are equal may stand for each other.
VALUES = (
    type(None), bool, int, float, complex, str, bytes, range, type(...), Enum, np.generic, np.dtype,
    dtypes.dtype, devices.device, devices.memory_format,
)  # fmt: skip
_MOST_ENTRIES, _LARGEST_ARRAY = 200_000, 1 << 16
_OURS = os.path.dirname(os.path.dirname(__file__)) + os.sep
_STANDARD = sysconfig.get_path("stdlib") + os.sep
_FOUNDATIONS = ("numpy", "optree", "llvmlite", "ml_dtypes")
_CACHED = type(cache(len))
_MODULE_STATE = ("_parameters", "_buffers", "_modules", "training", "forward")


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


def _is_users(module: Any) -> bool:
    name, file = (getattr(module, field, None) for field in ("__name__", "__file__"))
    if file is None:
        return name == "__main__" or getattr(module, "__spec__", None) is None
    return origin(file) == "user"


def same_value(a: Any, b: Any) -> bool:
    if type(a) is not type(b):
        return False
    if type(a) is tuple:
        return len(a) == len(b) and all(map(same_value, a, b))
    return a is b or (isinstance(a, VALUES) and repr(a) == repr(b))


def _cell(cell: Any, _: Any) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return None


def _member(owner: Any, name: str) -> Any:
    try:
        return object.__getattribute__(owner, name)
    except AttributeError:
        return None


def _class_member(cls: type, name: str) -> Any:
    return vars(cls).get(name)


#: For each way to read a value, the way to put it back.
_SETTERS: dict[Any, Any] = {
    dict.get: setitem,
    _cell: lambda cell, _, value: setattr(cell, "cell_contents", value),
    _member: object.__setattr__,
    _class_member: setattr,
}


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
        for container, size, path in self.sized:
            if len(container) != size:
                return path
        for position, (get, owner, key, path) in enumerate(self.places):
            if not same_value(now := get(owner, key), self.values[position]):
                return path
            self.values[position] = now
        return next((path for copy, thing, old, path in self.wholes if copy(thing) != old), None)


class Walk:
    """Fills `guards`, as names become known."""

    def __init__(self, found: Callable[[Tensor, str], None]) -> None:
        self.guards, self._found = Guards(), found
        self.seen: dict[int, Any] = {}
        self.tensors: list[Tensor] = []  # one for each of the guards' sources
        self.caches: list[Any] = []
        self._names, self._any_name = set(_MODULE_STATE), False
        self._holders: list[tuple[Any, str]] = []  # of attributes
        self._done: set[tuple[int, Any]] = set()
        self._functions: dict[CodeType, list[FunctionType]] = {}
        self._running: set[CodeType] = set()
        self._copies: list[tuple[Any, Any]] = []
        self._queue: deque[tuple[Any, str, bool]] = deque()

    def add_root(self, value: Any, path: str) -> None:
        self._queue.append((value, path, True))
        self._drain()

    def add_names(self, names: Iterable[str], any_name: bool = False) -> None:
        """Attributes of these names may be read, or perhaps of any."""
        new = set(names) - self._names
        if new or any_name > self._any_name:
            self._names |= new
            self._any_name |= any_name
            for holder, path in self._holders.copy():
                self._attributes(holder, path)
            self._drain()

    def add_globals(self, namespace: dict[str, Any], names: Iterable[str]) -> None:
        for name in names:
            self._note(dict.get, namespace, name, name)
        self._drain()

    def add_gradient(self, t: Tensor, path: str) -> None:
        self._note(_member, t, "_rl_grad", f"{path}.grad")
        self._drain()

    def add_call(self, code: CodeType) -> bool:
        """Take in the closures of the functions that have this code. False if none is known."""
        self._running.add(code)
        for function in self._functions.get(code, ()):
            self._closure(function)
        self._drain()
        return code in self._functions

    def _note(self, get: Any, owner: Any, key: Any, path: str, named: bool = True) -> None:
        if (id(owner), key) in self._done:
            return
        self._done.add((id(owner), key))
        guards, place, value = self.guards, Place(get, owner, key, path), get(owner, key)
        if len(self._done) > _MOST_ENTRIES:
            raise refusal(f"reaches more Python values than can be guarded, such as {path}")
        if isinstance(value, Tensor):
            guards.sources.append(place)
            self.tensors.append(value)
            self._found(value, path)
        # A tensor with attributes must stay the one whose attributes were seen.
        if not isinstance(value, Tensor) or vars(value):
            if get is not getitem or isinstance(owner, list | deque):
                guards.places.append(place)
                guards.values.append(value)
            self._queue.append((value, path, named))

    def _drain(self) -> None:
        while self._queue:
            value, path, named = self._queue.popleft()
            if not (isinstance(value, VALUES) or id(value) in self.seen):
                self.seen[id(value)] = value
                self._visit(value, path, named)

    def _visit(self, value: Any, path: str, named: bool) -> None:
        guards, kind = self.guards, type(value)
        owner = getattr(value, "__self__", value) if kind.__name__.startswith("cython") else value
        module = value.__name__ if kind is ModuleType else str(type(owner).__module__)
        if module.startswith("numpy.random") or isinstance(value, Iterator):
            if named:
                raise refusal(f"uses {path}, whose state cannot be guarded")
        elif isinstance(value, np.ndarray):
            if value.nbytes <= _LARGEST_ARRAY and value.dtype != object:
                guards.wholes.append((_contents, value, _contents(value), path))
            elif named:
                raise refusal(
                    f"reads {path}, a NumPy array too large to guard. Pass it as a tensor"
                )
        elif isinstance(value, set | bytearray):
            guards.wholes.append((kind.copy, value, kind.copy(value), path))
            self._copies.append((value, value.copy()))
        elif isinstance(value, dict):
            self._sized(value, path)
            if len(value) > 1:
                guards.wholes.append((list, value, list(value), path))
            for key in list(value):
                self._note(dict.get, value, key, f"{path}[{key!r}]", named)
        elif isinstance(value, list | tuple | deque):
            if not isinstance(value, tuple):
                self._sized(value, path)
            for position in range(len(value)):
                self._note(getitem, value, position, f"{path}[{position}]", named)
        elif kind is FunctionType:
            self._functions.setdefault(value.__code__, []).append(value)
            if value.__code__ in self._running or origin(value.__code__.co_filename) != "user":
                self._closure(value)
            if origin(value.__code__.co_filename) == "user":
                self._note(_member, value, "__code__", f"{path}.__code__")
                self._hold(value, path)
        else:
            self._queue += [(part, path, named) for part in self._parts(value, path)]
        if not isinstance(value, _WITHOUT_ATTRIBUTES) and kind not in _PLAIN:
            self._hold(value, path)

    def _parts(self, value: Any, path: str) -> Sequence[Any]:
        if isinstance(value, MethodType | BuiltinFunctionType):
            return value.__self__, getattr(value, "__func__", None)
        if isinstance(value, partial):
            return value.func, value.args, value.keywords
        if isinstance(value, property):
            return value.fget, value.fset
        if isinstance(value, staticmethod | classmethod):
            return (value.__func__,)
        if isinstance(value, ref):
            return (value(),)
        if type(value) is _CACHED:
            self.caches.append(value)
            return (value.__wrapped__,)
        if wrapped := getattr(type(value), "_rl_wrapped", None):
            return (wrapped(value),)
        return ()

    def _sized(self, container: Any, path: str) -> None:
        self.guards.sized.append((container, len(container), path))
        self._copies.append(
            (container, dict(container) if isinstance(container, dict) else [*container])
        )

    def _closure(self, function: FunctionType) -> None:
        code, is_users = function.__code__, origin(function.__code__.co_filename) == "user"
        for name, cell in zip(code.co_freevars, function.__closure__ or ()):
            if is_users:
                self._note(_cell, cell, None, name)
            elif name != "__class__" and _is_wrapped(held := _cell(cell, None)):
                self._queue.append((held, name, False))
        for field in ("__defaults__", "__kwdefaults__") if is_users else ():
            self._note(_member, function, field, f"{function.__qualname__}.{field}")

    def _hold(self, value: Any, path: str) -> None:
        if hasattr(type(value), "_rl_wrapped"):
            return
        self._holders.append((value, path))
        if isinstance(value, type):
            self._queue += [(base, base.__name__, False) for base in value.__bases__]
        elif not isinstance(value, ModuleType):
            self._queue.append((type(value), type(value).__name__, False))
            if type(fields := _member(value, "__dict__")) is dict:
                self._sized(fields, path)
        self._attributes(value, path)

    def _attributes(self, value: Any, path: str) -> None:
        names = self._names
        if isinstance(value, type):
            if _is_users(sys.modules.get(value.__module__)):
                self._class_attributes(value)
            return
        fields = _member(value, "__dict__")
        fields = fields if type(fields) is dict else {}
        if isinstance(value, ModuleType) and not _is_users(value):
            for name in names.intersection(fields):
                if fields[name] is os.environ or isinstance(fields[name], ModuleType):
                    self._queue.append((fields[name], f"{path}.{name}", True))
            return
        is_plain = isinstance(value, Mapping | Sequence | Tensor)
        is_open = is_plain or isinstance(value, SimpleNamespace | argparse.Namespace | ModuleType)
        home = sys.modules.get(type(value).__module__)
        every = is_plain or (
            self._any_name and (is_open or _is_users(home) or "_modules" in fields)
        )
        for name in list(fields) if every else sorted(names.intersection(fields)):
            if not (isinstance(name, str) and name.startswith("__")):
                self._note(dict.get, fields, name, f"{path}.{name}", name in names)
        for cls in type(value).__mro__ if _is_users(home) else ():
            for name, member in vars(cls).items():
                is_slot = type(member) is MemberDescriptorType and not name.startswith("_rl_")
                if is_slot and (every or name in names):
                    self._note(_member, value, name, f"{path}.{name}")

    def _class_attributes(self, cls: type) -> None:
        for name, member in list(vars(cls).items()):
            if type(member).__module__.startswith("rushlight.nn.modules._") or name == "_abc_impl":
                continue
            plain = self._any_name and not name.startswith("__")
            if plain or name in self._names or type(member) is FunctionType:
                self._note(_class_member, cls, name, f"{cls.__name__}.{name}", name in self._names)

    def undo(self) -> None:
        """Put back all that has changed."""
        for container, old in self._copies:
            new = list(container.values() if isinstance(container, dict) else container)
            kept = old.values() if isinstance(old, dict) else old
            if len(new) != len(old) or not all(map(is_, new, kept)):
                container.clear()
                (container.update if isinstance(container, dict | set) else container.extend)(old)
        guards = self.guards
        for (get, owner, key, _), old in (
            *zip(guards.places, guards.values),
            *zip(guards.sources, self.tensors),
        ):
            if get in _SETTERS and get(owner, key) is not old:
                _SETTERS[get](owner, key, old)


def _is_wrapped(value: Any) -> bool:
    """Whether a decorator's closure holds this as the thing to call."""
    return callable(value) and not isinstance(value, Op | Packet | type)


def _contents(array: np.ndarray) -> Any:
    return array.shape, array.dtype, array.tobytes()


_WITHOUT_ATTRIBUTES = (np.ndarray, MethodType, BuiltinFunctionType, CodeType, Op, Packet, _CACHED)
_PLAIN = (dict, list, tuple, set, frozenset, deque, FunctionType, property, partial)
