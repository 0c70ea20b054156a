"""The register tile that matrix products, convolution and attention spend their time in."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ...jit import maths
from ...jit.builder import active
from ...jit.language import Lanes, Operand, Pointer, Type, Value, Variable, as_value, int64

#: Rows of a full tile. With `vectors()` across, the sums leave registers for one step's operands.
ROWS = 6


def register_lanes(type: Type) -> int:
    """How many values of this type one register holds."""
    return active().target.width * 32 // type.bits


def vectors() -> int:
    """Registers across a full tile."""
    return 4 if active().target.registers == 32 else 2


def vectors_at(source: Pointer, start: Operand, count: int) -> list[Value]:
    """`count` registers of neighbouring elements."""
    width, first = register_lanes(source.type), as_value(start, int64)
    return [source[Lanes(first + v * width, width)] for v in range(count)]


class Tile:
    """`rows` by `across` registers of sums, which start at zero."""

    def __init__(self, type: Type, rows: int, across: int) -> None:
        self.lanes = register_lanes(type)
        self.sums = [[Variable(0, type, self.lanes) for _ in range(across)] for _ in range(rows)]

    def add_outer(
        self, scalars: Sequence[Value], row: Sequence[Value], fma: Callable[..., Value] = maths.fma
    ) -> None:
        """sums[r][v] += scalars[r] * row[v]"""
        for scalar, sums in zip(scalars, self.sums, strict=True):
            factor = scalar.spread(self.lanes)
            for total, vector in zip(sums, row, strict=True):
                total.set(fma(factor, vector, total.get()))

    def values(self) -> list[list[Value]]:
        return [[total.get() for total in sums] for sums in self.sums]
