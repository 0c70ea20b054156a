"""`@kernel`: traces a Python function for each kind of arguments, and calls it as a builtin."""

from __future__ import annotations

import atexit
import ctypes
import itertools
import time
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache
from typing import Any, get_args

import numpy as np

from .. import settings
from . import loader, pool
from .builder import Builder, Function, KernelError, active
from .control import POOL_SYMBOL, when
from .elements import ELEMENTS
from .memory import Array, List, Pointer, Spacing
from .values import Value, emit, float64, int64

_METH_FASTCALL = 0x80


class Fixed(tuple[Any, ...]):
    """Arguments that are known while tracing, numbers included. Each value gets its own code."""


class Kernel:
    """A function in the kernel language.

    Arrays, lists, ints, floats and tuples of them are passed when it runs. It is compiled once for
    each dtype, rank and last-dimension spacing of the arrays, and for each value of every other
    argument (None, a bool, a string, a function, `Fixed`), which its Python sees as itself.
    """

    def __init__(self, function: Callable[..., Value | None]) -> None:
        self.function = function
        self.__doc__ = function.__doc__
        self._compiled: dict[Hashable, Callable[..., Any]] = {}

    def __call__(self, *arguments: Any) -> Any:
        passed: list[Any] = []
        native = self._compiled.get(_describe(arguments, passed)) or self.specialise(*arguments)
        return native(*passed)

    def specialise(self, *arguments: Any) -> Callable[..., Any]:
        """The builtin for arguments like these. It takes the run-time ones alone, unchecked."""
        signature = _describe(arguments, [])
        if signature not in self._compiled:
            self._compiled[signature] = self._build(arguments)
        return self._compiled[signature]

    def _build(self, arguments: tuple[Any, ...]) -> Callable[..., Any]:
        def trace(builder: Builder) -> None:
            with builder.scope(Function("ptr @entry(ptr %self, ptr %arguments, i64 %count)")):
                objects = Pointer(emit("ptrtoint ptr %arguments to i64", int64), int64)
                unboxed = _unbox(arguments, (objects[n] for n in itertools.count()))
                with when(Value(builder.call("PyErr_Occurred", "i64"), int64) != 0):
                    builder.leave("ret ptr null")  # an int argument did not fit
                builder.do(f"ret ptr {_box(self.function(*unboxed))}")
            if POOL_SYMBOL in builder.declarations:
                pool.start()
                builder.imports |= pool.imports()

        label = f"{self.function.__name__}({', '.join(dict.fromkeys(_labels(arguments)))})"
        (address,) = loader.load(label, trace)
        native = builtin_at(self.function.__name__, address)(None)
        return _timed(label, native) if "kernels" in settings.DEBUG else native


kernel = Kernel


def _spacing(array: np.ndarray) -> Spacing:
    if not array.ndim:
        return "zero"
    stride = array.strides[-1]
    return (
        "unit" if stride == array.itemsize or array.shape[-1] < 2 else "any" if stride else "zero"
    )


def _describe(arguments: Sequence[Any], passed: list[Any]) -> Hashable:
    """What selects the code for these arguments. The run-time ones are appended to `passed`."""
    signature: list[Any] = []
    for argument in arguments:
        kind = type(argument)
        if kind is np.ndarray:
            signature.append((argument.dtype, argument.ndim, _spacing(argument)))
        elif kind is int or kind is float or kind is list:
            signature.append(kind)
        else:
            signature.append(_describe(argument, passed) if kind is tuple else argument)
            continue
        passed.append(argument)
    return tuple(signature)


def _unbox(arguments: Sequence[Any], objects: Iterator[Value]) -> tuple[Any, ...]:
    builder = active()

    def unbox(argument: Any) -> Any:
        kind = type(argument)
        if kind is np.ndarray:
            if argument.dtype.name not in ELEMENTS or not argument.dtype.isnative:
                raise KernelError(f"kernels cannot read arrays of {argument.dtype}")
            element = ELEMENTS[argument.dtype.name]
            return Array(next(objects), element, argument.ndim, _spacing(argument))
        if kind is int:
            return Value(builder.call("PyLong_AsLongLong", "i64", next(objects).argument), int64)
        if kind is float:
            number = builder.call("PyFloat_AsDouble", "double", next(objects).argument)
            return Value(number, float64, weak=True)
        if kind is list:
            return List(next(objects))
        if isinstance(argument, np.ndarray | np.generic):
            raise KernelError(f"pass a plain array or a Python number, not {kind.__name__}")
        return _unbox(argument, objects) if kind is tuple else argument

    return tuple(map(unbox, arguments))


def _box(result: Value | None) -> str:
    builder = active()
    if result is None:
        none = builder.address_of("_Py_NoneStruct")
        builder.call("Py_IncRef", "void", ("ptr", none))
        return none
    if result.type.kind == "f":
        return builder.call("PyFloat_FromDouble", "ptr", result.to(float64).argument)
    return builder.call("PyLong_FromLongLong", "ptr", result.to(int64).argument)


class _MethodDefinition(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("function", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


def builtin_at(name: str, address: int) -> Callable[[Any], Callable[..., Any]]:
    """What makes a builtin of the code at `address`, given the object that it is to get as self."""
    definition = loader.immortal(_MethodDefinition(name.encode(), address, _METH_FASTCALL, None))
    word, thing = ctypes.c_void_p, ctypes.py_object
    create = ctypes.PYFUNCTYPE(thing, word, thing, word)(("PyCFunction_NewEx", ctypes.pythonapi))
    return lambda owner: create(ctypes.addressof(definition), owner, None)


def _labels(arguments: Sequence[Any]) -> Iterator[str]:
    for argument in arguments:
        if isinstance(argument, tuple):
            yield from _labels(argument)
        elif isinstance(argument, np.ndarray):
            yield argument.dtype.name
        elif isinstance(argument, str) and argument not in get_args(Spacing):
            yield argument
        elif callable(argument):
            yield getattr(argument, "__name__", "formula")


@cache
def _usage() -> tuple[Counter[str], Counter[str]]:
    """Calls and nanoseconds by kernel, reported at exit."""
    calls, nanoseconds = Counter[str](), Counter[str]()

    @atexit.register
    def report() -> None:
        for label, spent in nanoseconds.most_common():
            settings.debug(f"ran {label}: {calls[label]} calls, {spent / 1e6:.1f} ms")

    return calls, nanoseconds


def _timed(label: str, native: Callable[..., Any]) -> Callable[..., Any]:
    calls, nanoseconds = _usage()

    def run(*arguments: Any) -> Any:
        started = time.perf_counter_ns()
        result = native(*arguments)
        nanoseconds[label] += time.perf_counter_ns() - started
        calls[label] += 1
        return result

    return run
