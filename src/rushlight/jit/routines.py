"""`@routine`: a helper that is compiled once and called, where inlining it would slow compiling."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

from . import loader
from .builder import Builder, Function, active
from .values import Operand, Value, as_value, int64


class Routine:
    """`routine[fixed](*numbers)` runs `function(fixed, *numbers)` from inside a kernel.

    The numbers are int64, and nothing is returned. It is compiled for each `fixed`, whose `repr`
    must tell it from the others. It has no parallel loop.
    """

    def __init__(self, function: Callable[..., None]) -> None:
        self.function = function
        self.__doc__ = function.__doc__
        self._addresses: dict[Hashable, int] = {}

    def __getitem__(self, fixed: Any) -> Callable[..., None]:
        digest = hashlib.sha256(f"{self.function.__module__}{fixed!r}".encode()).hexdigest()
        symbol = f"{self.function.__name__}_{digest[:16]}"

        def call(*numbers: Operand) -> None:
            if fixed not in self._addresses:
                body = partial(self.function, fixed)
                self._addresses[fixed] = procedure(self.function.__name__, len(numbers), body)
            active().imports[symbol] = self._addresses[fixed]
            active().call(symbol, "void", *[as_value(n, int64).argument for n in numbers])

        return call


def procedure(label: str, count: int, body: Callable[..., None]) -> int:
    """The address of a function of `count` int64, which returns nothing."""
    names = [f"%number{n}" for n in range(count)]

    def trace(builder: Builder) -> None:
        with builder.scope(Function(f"void @entry({', '.join(f'i64 {name}' for name in names)})")):
            body(*[Value(name, int64) for name in names])
            builder.do("ret void")

    return loader.load(label, trace)[0]


routine = Routine
