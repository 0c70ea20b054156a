"""Complex arithmetic on pairs of real values. The functions of `maths` do not take these."""

from __future__ import annotations

from typing import Any

from .control import Lanes
from .memory import Index, Pointer, Spacing
from .values import Operand, Type, Value, as_value, float32, float64, select, shuffle

#: The type of the parts, by NumPy's name for the dtype.
PARTS = {"complex64": float32, "complex128": float64}


class Complex:
    def __init__(self, real: Any, imag: Any = 0.0) -> None:
        self.real, self.imag = real, imag

    def spread(self, lanes: int) -> Complex:
        return Complex(self.real.spread(lanes), self.imag.spread(lanes))

    def __neg__(self) -> Complex:
        return Complex(-self.real, -self.imag)

    def __add__(self, other: Any) -> Complex:
        if not isinstance(other, Complex):
            return Complex(self.real + other, self.imag)
        return Complex(self.real + other.real, self.imag + other.imag)

    def __sub__(self, other: Any) -> Complex:
        return self + -other

    def __mul__(self, other: Any) -> Complex:
        a, b = self.real, self.imag
        if not isinstance(other, Complex):
            return Complex(a * other, b * other)
        return Complex(a * other.real - b * other.imag, a * other.imag + b * other.real)

    __radd__, __rmul__ = __add__, __mul__

    def __truediv__(self, other: Any) -> Complex:
        if not isinstance(other, Complex):
            return Complex(self.real / other, self.imag / other)
        # Smith's method: scale by the larger part, so that no square overflows.
        a, b, c, d = self.real, self.imag, other.real, other.imag
        wide = abs(c) >= abs(d)
        large, small = select(wide, c, d), select(wide, d, c)
        ratio = select(large == 0, 0.0, small / large)
        size = large + small * ratio
        return Complex(
            select(wide, a + b * ratio, a * ratio + b) / size,
            select(wide, b - a * ratio, b * ratio - a) / size,
        )

    def __rtruediv__(self, other: Any) -> Complex:
        return Complex(other) / self


def parts_of(low: Value, high: Value) -> tuple[Value, Value]:
    """The real and the imaginary parts of the pairs in two vectors."""
    real, imag = (shuffle(low, high, range(part, 2 * low.lanes, 2)) for part in (0, 1))
    return real, imag


def pairs_of(real: Value, imag: Value) -> tuple[Value, Value]:
    """The inverse of `parts_of`."""
    width = real.lanes
    order = [lane // 2 + lane % 2 * width for lane in range(2 * width)]
    return shuffle(real, imag, order[:width]), shuffle(real, imag, order[width:])


class ComplexPointer:
    """Complex numbers at an address, spaced as a `Pointer`'s elements are."""

    def __init__(
        self, address: Value, part: Type, spacing: Spacing = "unit", stride: Operand = 0
    ) -> None:
        size, self.spacing = part.bits // 8, spacing
        apart = 2 * size if spacing == "unit" else stride
        self._floats = Pointer(address, part)
        self._real, self._imag = (Pointer(address + n * size, part, "any", apart) for n in (0, 1))

    def _halves(self, index: Index) -> list[Lanes]:
        """The two whole vectors that hold these numbers, if there are such."""
        if self.spacing != "unit" or not isinstance(index, Lanes) or index.mask is not None:
            return []
        return [Lanes(2 * index.start + n * index.width, index.width) for n in (0, 1)]

    def __getitem__(self, index: Index) -> Complex:
        if halves := self._halves(index):
            return Complex(*parts_of(*(self._floats[half] for half in halves)))
        return Complex(self._real[index], self._imag[index])

    def __setitem__(self, index: Index, value: Any) -> None:
        value = value if isinstance(value, Complex) else Complex(value)
        if halves := self._halves(index):
            parts = (as_value(part, self._floats.type) for part in (value.real, value.imag))
            for half, pairs in zip(halves, pairs_of(*(p.spread(halves[0].width) for p in parts))):
                self._floats[half] = pairs
        else:
            self._real[index], self._imag[index] = value.real, value.imag

    def prefetch(self, index: Index) -> None:
        for half in self._halves(index):
            self._floats.prefetch(half)
