"""The element types that kernels read and write, and how each widens for arithmetic."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from . import values
from .builder import active
from .values import Type, Value, emit, float32, select, uint8, uint16, uint32


class Element(NamedTuple):
    """Held in memory as `stored`, and computed with as `type`."""

    stored: Type
    type: Type
    widen: Callable[[Value], Value]
    narrow: Callable[[Value], Value]

    @property
    def size(self) -> int:
        return self.stored.bits // 8


def _same(value: Value) -> Value:
    return value


def _from_bfloat16(bits: Value) -> Value:
    return (bits.to(uint32) << 16).view(float32)


def _to_bfloat16(x: Value) -> Value:
    bits = x.view(uint32)
    nearest_even = (bits + 0x7FFF + ((bits >> 16) & 1)) >> 16
    return select(x != x, 0x7FC0, nearest_even).to(uint16)


def _half(lanes: int) -> str:
    return "half" if lanes == 1 else f"<{lanes} x half>"


def _from_float16(bits: Value) -> Value:
    builder, lanes = active(), bits.lanes
    if builder.target.converts_half:
        half = builder.let(f"bitcast {bits.llvm} {bits.ref} to {_half(lanes)}")
        return emit(f"fpext {_half(lanes)} {half} to {float32.llvm(lanes)}", float32, lanes)
    wide = bits.to(uint32)
    shifted = (wide & 0x7FFF) << 13
    finite = (shifted.view(float32) * 2.0**112).view(uint32)  # moves the exponent's bias
    magnitude = select((wide & 0x7C00) == 0x7C00, shifted | 0x7F800000, finite)
    return (magnitude | ((wide & 0x8000) << 16)).view(float32)


def _to_float16(x: Value) -> Value:
    builder, lanes = active(), x.lanes
    if builder.target.converts_half:
        half = builder.let(f"fptrunc {x.llvm} {x.ref} to {_half(lanes)}")
        return emit(f"bitcast {_half(lanes)} {half} to {uint16.llvm(lanes)}", uint16, lanes)
    size = abs(x)
    bits = size.view(uint32)
    normal = (bits - (112 << 23) + 0xFFF + ((bits >> 13) & 1)) >> 13
    # Beside 0.5, float32's last place is worth float16's smallest subnormal.
    subnormal = (size + 0.5).view(uint32) - 0x3F000000
    finite = select(size < 2.0**-14, subnormal, normal)
    magnitude = select(x != x, 0x7E00, select(size >= 65520.0, 0x7C00, finite))
    return (magnitude | ((x.view(uint32) >> 16) & 0x8000)).to(uint16)


_PLAIN = "float32 float64 int8 int16 int32 int64 uint8 uint16 uint32 uint64"

#: By NumPy's name for the dtype.
ELEMENTS: dict[str, Element] = {
    **{
        name: Element(getattr(values, name), getattr(values, name), _same, _same)
        for name in _PLAIN.split()
    },
    "bool": Element(uint8, values.boolean, lambda byte: byte != 0, lambda flag: flag.to(uint8)),
    "float16": Element(uint16, float32, _from_float16, _to_float16),
    "bfloat16": Element(uint16, float32, _from_bfloat16, _to_bfloat16),
}


def element_of(type: Type) -> Element:
    """The element that is stored as it is computed."""
    return Element(type, type, _same, _same)
