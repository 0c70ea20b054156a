"""Builtins that read and make Python objects, written in the kernel language.

An object is its address, as an int64. Such a builtin holds the GIL throughout, though the calls and
allocations that it makes may run any Python code.
"""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from . import loader
from .builder import Builder, Function, active
from .control import Variable, loop, when
from .kernel import builtin_at
from .memory import Pointer, python_api, scratch
from .values import Operand, Value, as_value, emit, int64

#: The most references that one call may hold.
MOST_HELD = 256
# Places in NumPy's table of C functions, which its ABI fixes.
_NUMPY_FUNCTIONS = {"PyArray_NewFromDescr": 94, "PyArray_SetBaseObject": 282}


@cache
def slot_of(cls: type, name: str) -> int:
    """Which word of an instance holds one of its `__slots__`."""
    probe: Any = object.__new__(cls)
    marker = object()
    getattr(cls, name).__set__(probe, marker)
    words = (ctypes.c_size_t * (cls.__basicsize__ // 8)).from_address(id(probe))
    return list(words).index(id(marker))


def field(thing: Value, cls: Any, name: str) -> Value:
    """A borrowed attribute of an instance of `cls`, which has slots or is a named tuple."""
    if hasattr(cls, "_fields"):
        return items(thing)[cls._fields.index(name)]
    return Pointer(thing, int64)[slot_of(cls, name)]


def set_field(thing: Value, cls: type, name: str, value: Value) -> None:
    old = field(thing, cls, name)
    Pointer(thing, int64)[slot_of(cls, name)] = shared(value)
    python_api("Py_DecRef", old)


def length(sequence: Value) -> Value:
    """Of a tuple or a list."""
    return Pointer(sequence + object.__basicsize__, int64)[0]


def items(a_tuple: Value) -> Pointer:
    return Pointer(a_tuple + tuple.__basicsize__, int64)


def list_items(a_list: Value) -> Pointer:
    return Pointer(Pointer(a_list + object.__basicsize__, int64)[1], int64)


def integer(an_int: Value) -> Value:
    """The value of an int that is known to fit."""
    return python_api("PyLong_AsLongLong", an_int)


def shared(thing: Value) -> Value:
    """`thing`, with one more reference."""
    python_api("Py_IncRef", thing)
    return thing


def is_nonzero(c_int: Value) -> Value:
    """For the result of a function that returns C's int."""
    return c_int & 0xFFFFFFFF != 0


class Known:
    """The objects that a builtin names. It gets them in a tuple, so that its code can be cached."""

    def __init__(self, a_tuple: Value, by_name: dict[str, Any]) -> None:
        self._items, self._names = items(a_tuple), list(by_name)

    def __getattr__(self, name: str) -> Value:
        return self._items[self._names.index(name)]


class Call:
    """One call of a builtin. It releases what it holds on every way out."""

    def __init__(self) -> None:
        self.owner = emit("ptrtoint ptr %self to i64", int64)
        self.arguments = Pointer(emit("ptrtoint ptr %arguments to i64", int64), int64)
        self.count = Value("%count", int64)
        self._held, self._holding, self._result = scratch(int64, MOST_HELD), *map(Variable, (0, 0))

    def jump(self, label: str) -> None:
        active().leave(f"br label %{label}")

    def place(self, label: str) -> None:
        """Where `jump` goes. Only variables, and values from before every jump, are valid here."""
        active().do(f"br label %{label}")
        active().label(label)

    def give(self, result: Operand) -> None:
        """Return a new reference, or 0 to raise the error that is set."""
        self._result.set(result)
        self.jump("leave")

    def check(self, status: Value) -> None:
        with when(is_nonzero(status)):
            self.give(0)

    def own(self, new: Value) -> Value:
        """Hold a new reference until the call ends. If it is null, raise."""
        with when(new == 0):
            self.give(0)
        place = self._holding.get()
        self._held[place] = new
        self._holding.set(place + 1)
        return new

    def hold(self, borrowed: Value) -> Value:
        return self.own(shared(borrowed))

    def mark(self) -> Value:
        return self._holding.get()

    def release(self, mark: Operand) -> None:
        """Let go of everything held since `mark()`."""
        for place in loop(mark, self._holding.get()):
            python_api("Py_DecRef", self._held[place])
        self._holding.set(mark)

    def call(self, function: Value, *arguments: Value) -> Value:
        listed = scratch(int64, max(len(arguments), 1))
        for place, argument in enumerate(arguments):
            listed[place] = argument
        return self.own(call_with(function, listed, len(arguments)))

    def new(self, address: Value, cls: type, **fields: Value) -> Value:
        """An instance of `cls`, which lies at `address`, with all its slots set."""
        slots = {name for base in cls.__mro__ for name in vars(base).get("__slots__", ())}
        assert slots - {"__dict__", "__weakref__"} == set(fields), f"{cls} has other slots"
        thing = self.own(python_api("PyType_GenericAlloc", address, 0))
        for name, value in fields.items():
            Pointer(thing, int64)[slot_of(cls, name)] = shared(value)
        return thing

    def new_int(self, value: Value) -> Value:
        return self.own(python_api("PyLong_FromLongLong", value))

    def new_tuple(self, *members: Value) -> Value:
        made = self.own(python_api("PyTuple_New", len(members)))
        for place, member in enumerate(members):
            items(made)[place] = shared(member)
        return made

    def new_list(self, *members: Value) -> Value:
        made = self.own(python_api("PyList_New", len(members)))
        for place, member in enumerate(members):
            list_items(made)[place] = shared(member)
        return made

    def append(self, a_list: Value, member: Value) -> None:
        self.check(python_api("PyList_Append", a_list, member))


def call_with(function: Value, arguments: Pointer, count: Operand) -> Value:
    """The new reference that a call gives, or 0 if it raises."""
    return python_api("PyObject_Vectorcall", function, arguments.address, as_value(count, int64), 0)


def _numpy_functions() -> dict[str, int]:
    prototype = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    capsule = np._core._multiarray_umath._ARRAY_API  # type: ignore[attr-defined]
    start = prototype(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, None)
    table: Sequence[int] = ctypes.cast(start, ctypes.POINTER(ctypes.c_size_t))  # type: ignore[assignment]
    return {name: table[place] for name, place in _NUMPY_FUNCTIONS.items()}


def native_method(body: Callable[[Call], None]) -> Callable[[Any], Callable[..., Any]]:
    """Compile `body`. The result binds it to an owner, as a builtin of any positional arguments."""

    def trace(builder: Builder) -> None:
        builder.imports |= _numpy_functions()
        with builder.scope(Function("i64 @entry(ptr %self, ptr %arguments, i64 %count)")):
            call = Call()
            body(call)
            call.place("leave")
            call.release(0)
            builder.do(f"ret i64 {call._result.get().ref}")

    (address,) = loader.load(body.__name__, trace)
    return builtin_at(body.__name__, address)
