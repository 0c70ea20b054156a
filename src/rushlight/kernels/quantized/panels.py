"""Kernels that decode weights into memory: chosen rows, or a small panel that many inputs share."""

from __future__ import annotations

from typing import Any

from ...jit import maths
from ...jit.language import (
    Array,
    Lanes,
    Pointer,
    Value,
    Variable,
    first_lanes,
    float32,
    kernel,
    loop,
    parallel,
    scratch,
    transposed,
    vector_width,
    when,
)
from .formats import Matrix

_ROWS = 6  # of a register tile, which is 4 vectors wide with AVX-512 and otherwise 2
_DEPTH, _HEIGHT = 256, 48 * _ROWS  # of a panel, and of a task
_BREADTH = 64  # of a panel
_LINE = 64


@kernel
def decode_rows(out: Array, matrix: Any, index: Array | None) -> None:
    """out = matrix[index], or the whole matrix."""
    w = Matrix(*matrix)
    for r in parallel(out.shape[0], out.shape[0] * w.columns):
        w.decode(index[r].to(r.type) if index else r, 0, w.columns, out.row(r))


def _clear(panel: Pointer, count: int) -> None:
    width = vector_width()
    for i in loop(0, count, width):
        panel[Lanes(i, width)] = 0.0


def _pack(w: Matrix, top: Value, depth: Value, left: Value, panel: Pointer, wide: int) -> None:
    """Strips of `wide` columns of matrix[top : top + depth, left : left + _BREADTH]."""
    for k in loop(depth):
        w.bytes(top + k).prefetch(left // w.per_byte, 16 * w.row_step)
        for j in loop(0, maths.minimum(w.columns - left, _BREADTH), wide):
            count = maths.minimum(w.columns - left - j, wide)
            w.decode(top + k, left + j, count, panel.at(j * _DEPTH + k * wide))


def _pack_transposed(
    w: Matrix, top: Value, depth: Value, left: Value, panel: Pointer, wide: int
) -> None:
    """`_pack` of the transposed matrix. Columns past the last repeat it."""
    width = vector_width()
    staged = scratch(float32, width * _DEPTH)
    for j in loop(0, maths.minimum(w.rows - left, _BREADTH), width):
        for c in loop(width):
            row = maths.minimum(left + j + c, w.rows - 1)
            for ahead in range(_DEPTH // w.per_byte, 2 * _DEPTH // w.per_byte, _LINE):
                w.bytes(row).prefetch(top // w.per_byte, ahead)
            w.decode(row, top, depth, staged.at(c * _DEPTH))
        strip = panel.at(j // wide * wide * _DEPTH + j % wide)
        for k in loop(0, depth, width):
            square = [staged[Lanes(c * _DEPTH + k, width)] for c in range(width)]
            for r, vector in enumerate(transposed(square)):
                strip[Lanes((k + r) * wide, width)] = vector


@kernel
def panel_product(out: Array, x: Array, matrix: Any, bias: Array | None, transpose: bool) -> None:
    """out = x @ matrix + bias, or with the matrix transposed."""
    w, width = Matrix(*matrix), vector_width()
    (rows, columns), inner = out.shape, x.shape[1]
    wide = width * (4 if width == 16 else 2)
    panels, blocks = (columns + _BREADTH - 1) // _BREADTH, (rows + _HEIGHT - 1) // _HEIGHT
    for task in parallel(blocks * panels, (rows + 4) * columns * inner // 16):
        first, left = task // panels * _HEIGHT, task % panels * _BREADTH
        stop, panel = maths.minimum(first + _HEIGHT, rows), scratch(float32, _DEPTH * _BREADTH)
        with when(columns - left < _BREADTH):  # idle lanes must not hold slow subnormals
            _clear(panel, _DEPTH * _BREADTH)
        for top in loop(0, inner, _DEPTH):
            depth = maths.minimum(inner - top, _DEPTH)
            (_pack_transposed if transpose else _pack)(w, top, depth, left, panel, wide)
            for j in loop(0, maths.minimum(columns - left, _BREADTH), wide):
                starts = [left + j + v for v in range(0, wide, width)]
                strip = [first_lanes(start, columns - start) for start in starts]
                for row in loop(first, stop, _ROWS):
                    # Past the last row, a tile repeats it.
                    tile = [maths.minimum(row + r, stop - 1) for r in range(_ROWS)]
                    _add_tile(out, x, bias, tile, strip, top, depth, panel.at(j * _DEPTH))


def _add_tile(
    out: Array,
    x: Array,
    bias: Array | None,
    rows: list[Value],
    strip: list[Lanes],
    top: Value,
    depth: Value,
    panel: Pointer,
) -> None:
    width = vector_width()
    tile = [[Variable(0.0, float32, width) for _ in strip] for _ in rows]
    inputs = [x.row(r).at(top) for r in rows]
    for k in loop(depth):
        packed = [panel[Lanes((k * len(strip) + v) * width, width)] for v in range(len(strip))]
        for source, totals in zip(inputs, tile):
            factor = source[k]
            for total, vector in zip(totals, packed):
                total.set(maths.fma(factor, vector, total.get()))
    # Every sum is read before any is written, since rows may repeat.
    for r, totals in zip(rows, tile):
        earlier = out.row(r)
        if bias:
            earlier = Pointer(maths.where(top > 0, earlier.address, bias.data), float32)
        for c, total in zip(strip, totals):
            total.set(total.get() + earlier[c if bias else c.only_if(top > 0)])
    for r, totals in zip(rows, tile):
        for c, total in zip(strip, totals):
            out[r, c] = total.get()
