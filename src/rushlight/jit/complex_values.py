"""Complex arithmetic on pairs of real values. The functions of `maths` do not take these."""

from __future__ import annotations

from typing import Any

from .memory import Index, Pointer
from .values import Type, Value, float32, float64, select

#: The type of the parts, by NumPy's name for the dtype.
PARTS = {"complex64": float32, "complex128": float64}


class Complex:
    def __init__(self, real: Any, imag: Any = 0.0) -> None:
        self.real, self.imag = real, imag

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


class ComplexPointer:
    """Neighbouring complex numbers at an address."""

    def __init__(self, address: Value, part: Type) -> None:
        size = part.bits // 8
        self._real, self._imag = (
            Pointer(address + n * size, part, "any", 2 * size) for n in (0, 1)
        )

    def __getitem__(self, index: Index) -> Complex:
        return Complex(self._real[index], self._imag[index])

    def __setitem__(self, index: Index, value: Any) -> None:
        value = value if isinstance(value, Complex) else Complex(value)
        self._real[index], self._imag[index] = value.real, value.imag
