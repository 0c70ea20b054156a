"""Copies of a product's operands, in the order and type in which a register tile reads them."""

from __future__ import annotations

from ...jit import maths
from ...jit.language import (
    Lanes,
    Operand,
    Pointer,
    Value,
    Variable,
    as_value,
    first_lanes,
    float32,
    int64,
    loop,
    scratch,
    transposed,
    when,
)
from ...jit.values import uint16, uint32
from .matrices import Matrices, parts
from .tiles import ROWS, register_lanes, vectors

_AHEAD = 8  # steps, in an operand whose steps lie too far apart for the hardware to prefetch


class Lines:
    """An operand as lines of `steps` terms: the rows of `a`, or the columns of `b`.

    Without a `count`, a load must lie wholly inside the operand. With one, the rest is zero.
    """

    def __init__(self, matrices: Matrices) -> None:
        self.matrices, self.count, self.steps = matrices, matrices.rows, matrices.columns
        self.whole_steps = self.steps
        self.type = matrices.element.type
        self.lanes = register_lanes(self.type)
        self.is_dense = matrices.has_dense_rows

    def _index(self, count: Operand | None, width: int) -> Lanes:
        return Lanes(as_value(0, int64), width) if count is None else first_lanes(0, count, width)

    def along(self, n: Value, line: Operand, step: Operand, whole: bool) -> Value:
        """A register of one dense line's terms."""
        index = self._index(None if whole else self.steps - step, self.lanes)
        return self.matrices.at(n, line, step)[index]

    def across(self, n: Value, line: Operand, step: Operand, width: int, whole: bool) -> Value:
        """One term of each of `width` neighbouring lines."""
        source = self.matrices.at(n, line, step)
        source.prefetch(0, _AHEAD * self.matrices.column_step)
        return source[self._index(None if whole else self.count - line, width)]


class PairedLines(Lines):
    """Lines of bfloat16, two to a term, which travels as the bits of a float32."""

    def __init__(self, matrices: Matrices) -> None:
        super().__init__(matrices)
        self.steps, self.whole_steps = parts(matrices.columns, 2), matrices.columns // 2

    def _bits(self, n: Value, line: Operand, column: Operand) -> Pointer:
        return Pointer(self.matrices.at(n, line, column).address, uint16)

    def along(self, n: Value, line: Operand, step: Operand, whole: bool) -> Value:
        index = self._index(None if whole else self.matrices.columns - 2 * step, 2 * self.lanes)
        return self._bits(n, line, 2 * step)[index].regrouped(float32)

    def across(self, n: Value, line: Operand, step: Operand, width: int, whole: bool) -> Value:
        index = self._index(None if whole else self.count - line, width)
        paired = as_value(step < self.whole_steps)
        low, high = (self._bits(n, line, 2 * step + k)[index] for k in (0, paired.to(int64)))
        return (low.to(uint32) | maths.where(paired, high.to(uint32) << 16, 0)).view(float32)


def panel_width(lines: Lines) -> int:
    return vectors() * lines.lanes


def pack_dense(
    lines: Lines, n: Value, first: Value, top: Operand, depth: Value, panel: Pointer, wide: int
) -> None:
    """panel[k * wide + j] = term top + k of line first + j, for a register of lines.

    Lines past the last repeat it, and `depth` is rounded up to a register.
    """
    width = lines.lanes
    chosen = [maths.minimum(first + j, lines.count - 1) for j in range(width)]
    square = [Variable(0, lines.type, width) for _ in chosen]
    ragged = scratch(lines.type, width * width)
    for k in loop(0, depth, width):
        whole = top + k + width <= lines.whole_steps
        with when(whole):
            for vector, line in zip(square, chosen):
                vector.set(lines.along(n, line, top + k, True))
        with when(~whole):
            for j in loop(width):
                line = maths.minimum(first + j, lines.count - 1)
                ragged[Lanes(j * width, width)] = lines.along(n, line, top + k, False)
            for r, vector in enumerate(square):
                vector.set(ragged[Lanes(as_value(r * width, int64), width)])
        for r, turned in enumerate(transposed([vector.get() for vector in square])):
            panel[Lanes((k + r) * wide, width)] = turned


def pack_step(
    lines: Lines, n: Value, first: Value, count: Value, step: Value, panels: Pointer, apart: Value
) -> None:
    """One term of `count` neighbouring lines, into panels that are `apart` elements apart."""
    width, wide = lines.lanes, panel_width(lines)
    whole = count // wide
    for p in loop(whole):
        for j in range(0, wide, width):
            panels[Lanes(p * apart + j, width)] = lines.across(
                n, first + p * wide + j, step, width, True
            )
    for rest in loop(0, count - whole * wide, width):
        panels[Lanes(whole * apart + rest, width)] = lines.across(
            n, first + whole * wide + rest, step, width, False
        )


def stage_dense(
    lines: Lines, n: Value, line: Value, top: Value, depth: Value, row: Pointer
) -> None:
    """row[k] = term top + k of a line, for `depth` rounded up to a register."""
    width = lines.lanes
    whole = maths.minimum(depth, lines.whole_steps - top) & -width
    for k in loop(0, whole, width):
        row[Lanes(k, width)] = lines.along(n, line, top + k, True)
    with when(whole < depth):
        row[Lanes(whole, width)] = lines.along(n, line, top + whole, False)


def stage_step(
    lines: Lines, n: Value, first: Value, count: Value, step: Value, slivers: Pointer, apart: int
) -> None:
    """One term of `count` neighbouring lines, a tile's rows to each sliver.

    It writes two elements too many, which the next step replaces.
    """
    width = 8
    whole = maths.minimum(parts(count, ROWS), (lines.count - first - (width - ROWS)) // ROWS)
    for start, stop, inside in ((0, whole, True), (whole, parts(count, ROWS), False)):
        for s in loop(start, stop):
            slivers[Lanes(s * apart, width)] = lines.across(
                n, first + s * ROWS, step, width, inside
            )
