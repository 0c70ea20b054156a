"""Finds all that a function's names can reach, for its guards. See Note [Guards]."""

from __future__ import annotations

import argparse
import builtins
import gc
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, MappingView, Sequence
from contextvars import ContextVar
from enum import Enum
from functools import cache, partial
from operator import attrgetter, getitem, is_, methodcaller
from types import (
    BuiltinFunctionType,
    CodeType,
    FunctionType,
    MappingProxyType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any
from weakref import ref

import numpy as np

from ..core.op import Op, Packet
from ..core.tensor import Tensor
from . import _reading as read
from ._errors import refusal
from ._guards import VALUES, Guards, Place, origin

_MOST_ENTRIES, _LARGEST_ARRAY = 200_000, 1 << 16
_CACHED = type(cache(len))
_MODULE_STATE = ("_parameters", "_buffers", "_modules", "training", "forward", "_value_")


def _is_users(module: Any) -> bool:
    name, file = (getattr(module, field, None) for field in ("__name__", "__file__"))
    if file is None:
        return name == "__main__" or getattr(module, "__spec__", None) is None
    return origin(file) == "user"


class Walk:
    """Fills `guards`, as names become known."""

    def __init__(self, found: Callable[[Tensor, str], None]) -> None:
        self.guards, self._found = Guards(), found
        self.seen: dict[int, Any] = {}
        self.tensors: list[Tensor] = []  # one for each of the guards' sources
        self.caches: list[Any] = []
        #: How the paths start that lead from an installed package's own globals.
        self.packages: set[str] = set()
        self._names, self._any_name = set(_MODULE_STATE), False
        self._wants_any_name = False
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
        prefix, builtin = "", vars(builtins)
        if f"-packages{os.sep}" in str(namespace.get("__file__")):
            self.packages.add(prefix := f"{namespace.get('__name__')}:")
        for name in names:
            self._note(dict.get, namespace, name, prefix + name)
            if not isinstance(builtin.get(name, type), type | BuiltinFunctionType):
                self._note(dict.get, builtin, name, name)
        self._drain()

    def finish(self) -> None:
        """Guard against new attributes, which Python itself gives classes as a function runs."""
        for holder, path in self._holders:
            is_module = isinstance(holder, ModuleType) and holder.__name__ != "__main__"
            home = sys.modules.get(holder.__module__) if isinstance(holder, type) else holder
            if (is_module or isinstance(holder, type)) and _is_users(home):
                self.guards.sized.append((vars(holder), len(vars(holder)), path))
        for cached in self.caches:
            held = {id(result): result for result in read.cached_results(cached)}
            self.guards.wholes.append((partial(read.still_has, held), cached, True, "a cache"))
        self.guards.seal()

    def add_gradient(self, t: Tensor, path: str) -> None:
        self._note(read.member, t, "_rl_grad", f"{path}.grad")
        self._drain()

    def add_call(self, code: CodeType) -> bool:
        """Take in the closures of the functions that have this code. False if none is known."""
        self._running.add(code)
        for function in self._functions.get(code, ()):
            self._closure(function)
        self._drain()
        return code in self._functions

    def _note(
        self, get: Any, owner: Any, key: Any, path: str, named: bool = True, follows: Any = None
    ) -> None:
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
            if follows is None or follows(value):
                self._queue.append((value, path, named))

    def _drain(self) -> None:
        while self._queue:
            value, path, named = self._queue.popleft()
            is_bare = isinstance(value, VALUES) and not isinstance(value, Enum)
            if not (is_bare or id(value) in self.seen):
                self.seen[id(value)] = value
                self._visit(value, path, named)
        if self._wants_any_name:
            self.add_names((), any_name=True)

    def _visit(self, value: Any, path: str, named: bool) -> None:
        guards, kind = self.guards, type(value)
        owner = getattr(value, "__self__", value) if kind.__name__.startswith("cython") else value
        module = value.__name__ if kind is ModuleType else str(type(owner).__module__)
        if module.startswith("numpy.random") or isinstance(value, Iterator):
            if named:
                raise refusal(f"uses {path}, whose state cannot be guarded")
        elif isinstance(value, np.ndarray):
            if value.nbytes <= _LARGEST_ARRAY and value.dtype != object:
                guards.wholes.append((read.contents, value, read.contents(value), path))
            elif named:
                raise refusal(
                    f"reads {path}, a NumPy array too large to guard. Pass it as a tensor"
                )
        elif isinstance(value, set | bytearray):
            guards.wholes.append((kind.copy, value, kind.copy(value), path))
            self._copies.append((value, value.copy()))
            self._queue += [(item, path, named) for item in value if isinstance(value, set)]
        elif isinstance(value, ContextVar):
            self._note(read.context_value, value, None, path, named)
        elif isinstance(value, threading.local):
            self._note(getattr, value, "__dict__", path, False)
        elif isinstance(value, attrgetter | methodcaller):
            self._wants_any_name = True
        elif (size := read.buffer_size(value)) is not None:
            if size <= _LARGEST_ARRAY:
                guards.wholes.append((read.bytes_of, value, read.bytes_of(value), path))
            elif named:
                raise refusal(f"reads {path}, which is too large to guard. Pass it as a tensor")
        elif isinstance(value, dict):
            self._sized(value, path)
            if len(value) > 1:
                guards.wholes.append((list, value, list(value), path))
            for key in list(value):
                label = repr(key) if isinstance(key, VALUES) else f"a {type(key).__name__}"
                self._note(dict.get, value, key, f"{path}[{label}]", named)
                self._queue.append((key, path, False))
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
                self._note(read.member, value, "__code__", f"{path}.__code__")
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
        if isinstance(value, frozenset):
            return list(value)
        if isinstance(value, MappingProxyType | MappingView):
            return gc.get_referents(value)
        if isinstance(value, ref):
            return (value(),)
        if type(value) is _CACHED:
            self.caches.append(value)
            for result in read.cached_results(value):
                self._note(getitem, box := (result,), 0, f"{path}(...)", False)
                self.seen[id(box)] = box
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
                self._note(read.cell_value, cell, None, name)
            elif name != "__class__" and _is_wrapped(held := read.cell_value(cell, None)):
                self._queue.append((held, name, False))
        for field in ("__defaults__", "__kwdefaults__") if is_users else ():
            self._note(read.member, function, field, f"{function.__qualname__}.{field}")

    def _hold(self, value: Any, path: str) -> None:
        if hasattr(type(value), "_rl_wrapped"):
            return
        self._holders.append((value, path))
        if isinstance(value, type):
            self._queue += [(base, base.__name__, False) for base in value.__bases__]
        elif not isinstance(value, ModuleType):
            self._queue.append((type(value), type(value).__name__, False))
            if type(value).__dictoffset__ and not isinstance(value, Tensor):
                self._note(read.class_of, value, "__class__", f"{path}.__class__", False)
            if type(fields := read.member(value, "__dict__")) is dict:
                self._sized(fields, path)
        self._attributes(value, path)

    def _attributes(self, value: Any, path: str) -> None:
        names = self._names
        if isinstance(value, type):
            if _is_users(sys.modules.get(value.__module__)):
                self._class_attributes(value)
            elif value.__module__.startswith("rushlight"):
                for name in names.intersection(vars(value)):
                    if name == "forward" or _is_added(vars(value)[name]):
                        self._note(read.class_member, value, name, f"{value.__name__}.{name}")
            return
        fields = read.member(value, "__dict__")
        fields = fields if type(fields) is dict else {}
        if isinstance(value, ModuleType) and not _is_users(value):
            for name in names.intersection(fields):
                if fields[name] is os.environ or isinstance(fields[name], ModuleType):
                    self._queue.append((fields[name], f"{path}.{name}", True))
                elif _is_added(fields[name]) or value.__name__ in _PATCHED:
                    self._note(dict.get, fields, name, f"{path}.{name}", False, _is_added)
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
                    self._note(read.member, value, name, f"{path}.{name}")

    def _class_attributes(self, cls: type) -> None:
        for name, member in list(vars(cls).items()):
            if type(member).__module__.startswith("rushlight.nn.modules._") or name == "_abc_impl":
                continue
            plain = self._any_name and not name.startswith("__")
            if plain or name in self._names or type(member) in _METHODS:
                self._note(
                    read.class_member, cls, name, f"{cls.__name__}.{name}", name in self._names
                )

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
            if get in read.SETTERS and get(owner, key) is not old:
                read.SETTERS[get](owner, key, old)


def _is_wrapped(value: Any) -> bool:
    """Whether a decorator's closure holds this as the thing to call."""
    return callable(value) and not isinstance(value, Op | Packet | type)


def _is_added(value: Any) -> bool:
    """Whether a library's attribute is a setting, or something that a user has put there."""
    if isinstance(value, type):
        return hasattr(value, "forward")
    if type(value) is FunctionType:
        return origin(value.__code__.co_filename) == "user"
    return value is not None and isinstance(value, VALUES)


_WITHOUT_ATTRIBUTES = (np.ndarray, MethodType, BuiltinFunctionType, CodeType, Op, Packet, _CACHED)
_METHODS = (FunctionType, staticmethod, classmethod)
#: Our modules whose functions programs replace.
_PATCHED = ("rushlight", "rushlight.nn.functional")
_PLAIN = (dict, list, tuple, set, frozenset, deque, FunctionType, property, partial)
