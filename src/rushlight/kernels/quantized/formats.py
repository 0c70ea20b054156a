"""How quantized matrices lie in memory, and how a kernel reads one.

Note [Quantized matrices]
A matrix is `code * scale + zero`. Each row is cut into equal groups, and each group has one float32
scale. Only int4 has zeros. Its codes are signed, two to a uint8, with the even column's in the low
half.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from ...jit import maths
from ...jit.language import (
    ELEMENTS,
    Array,
    Lanes,
    Operand,
    Pointer,
    Value,
    float32,
    int32,
    lanes,
)
from ...jit.values import int8, int16, lane_numbers, uint64

#: The least scale: the smallest normal float32, so that zeros divide by it.
TINY = 2.0**-126

#: Kernels need a group to be a whole row, or else a multiple of the widest vector.
GROUP_UNIT = 16


class Code(NamedTuple):
    """A kind of code. The last two fields are for floats."""

    name: str
    reach: float  # the code that a group's largest magnitude is scaled to
    fraction_bits: int = 0
    smallest_normal: float = 0.0


INT4, INT8 = Code("int4", 7.5), Code("int8", 127.5)
E4M3, E5M2 = Code("e4m3", 448.0, 3, 2.0**-6), Code("e5m2", 57344.0, 2, 2.0**-14)

#: By the name of the dtype that holds it.
CODES = {"uint8": INT4, "int8": INT8, "float8_e4m3fn": E4M3, "float8_e5m2": E5M2}


class Format(NamedTuple):
    """What a kernel is compiled for. `group` is 0 where a whole row has one scale."""

    code: Code
    group: int


class Matrix:
    """A quantized matrix in a kernel, from (bytes, scales, zeros or None, format).

    The scales and zeros are C-contiguous, with a row for each row of codes.
    """

    def __init__(self, bytes: Array, scales: Array, zeros: Array | None, format: Format) -> None:
        self.code, self.group = format
        self._bytes, self._groups = bytes, scales.shape[1]
        self.scales = Pointer(scales.data, float32)
        self.zeros: Any = zeros and Pointer(zeros.data, float32)
        self.per_byte = 2 if self.code is INT4 else 1
        self.rows, self.columns = bytes.shape[0], bytes.shape[1] * self.per_byte
        self.row_step = bytes.strides[0]
        #: What the results of `floats` must be multiplied by.
        self.factor = 256.0 if self.code is E4M3 else 1.0

    def bytes(self, row: Operand) -> Pointer:
        return Pointer(self._bytes.row(row).address, int8)

    def group_of(self, row: Value, column: Value) -> Value:
        """Where an element's scale and zero are."""
        return row * self._groups + column.to(uint64) // self.group if self.group else row

    def floats(self, row: Value, columns: Lanes) -> Value:
        """Neighbouring codes, divided by `factor`."""
        if self.code is INT4:
            pairs = self.bytes(row)[Lanes(columns.start >> 1, columns.width // 2)]
            doubled = pairs.pick(*(lane // 2 for lane in range(columns.width))).to(int32)
            return ((doubled << 28 - 4 * (lane_numbers(columns.width) & 1)) >> 28).to(float32)
        raw = self.bytes(row)[columns]
        if self.code is INT8:
            return raw.to(float32)
        return self.from_halves(raw.to(int16) << (8 if self.code is E5M2 else 7))

    def from_halves(self, shifted: Value) -> Value:
        """Float8 codes go by way of float16, whose subnormals convert at full speed.

        e5m2 is its top byte. e4m3 lies a bit lower, where a copy of its sign must be cleared.
        """
        element = ELEMENTS["float16"]
        half = shifted if self.code is E5M2 else shifted & ~0x4000
        return element.widen(half.to(element.stored))

    def values(self, row: Value, columns: Lanes) -> Value:
        """One vector of the matrix, which starts at a multiple of its width."""
        codes, group = self.floats(row, columns), self.group_of(row, columns.start)
        scale = self.scales[group] * self.factor
        return maths.fma(codes, scale, self.zeros[group]) if self.zeros else codes * scale

    def decode(self, row: Value, start: Operand, count: Value, target: Pointer) -> None:
        """target[:count] = matrix[row, start : start + count]"""
        for i in lanes(count):
            target[i] = self.values(row, i.shifted(start))
