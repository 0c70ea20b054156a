"""`@routine`: a helper that is compiled once and called, where inlining it would slow compiling."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Hashable
from typing import Any

from . import loader, target
from .builder import Function, active, building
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
                self._addresses[fixed] = self._build(fixed, len(numbers))
            active().imports[symbol] = self._addresses[fixed]
            active().call(symbol, "void", *[as_value(n, int64).argument for n in numbers])

        return call

    def _build(self, fixed: Any, count: int) -> int:
        names = [f"%number{n}" for n in range(count)]
        entry = Function(f"void @entry({', '.join(f'i64 {name}' for name in names)})")
        with building(target.current()) as builder, builder.scope(entry):
            self.function(fixed, *[Value(name, int64) for name in names])
            builder.do("ret void")
        return loader.load(self.function.__name__, builder.text(), ["entry"], builder.imports)[0]


routine = Routine
