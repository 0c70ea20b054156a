"""Products whose second operand is small enough for each thread to pack a copy of its own.

The threads then meet only once, which matters when the whole product takes microseconds.
"""

from __future__ import annotations

from ...jit import maths
from ...jit.language import (
    Lanes,
    List,
    Value,
    Variable,
    kernel,
    loop,
    parallel_ranges,
    scratch,
    when,
)
from . import packing, tiles
from .matrices import Activation, Problem, parts
from .tiles import ROWS, Tile

_ACROSS = 2  # registers of a tile
_MOST_COLUMNS, _MOST_ELEMENTS = 512, 16_384  # of `b`


def most_columns(depth: int) -> int:
    """The widest `b` of this depth that the kernel takes."""
    return int(min(_MOST_COLUMNS, _MOST_ELEMENTS // (512 * parts(depth, 16)) * 32))


@kernel
def multiply(
    arrays: List, threads: Value, then: Value, dtype: str, out_dtype: str, activation: Activation
) -> Value:
    """Solve a `Problem` of at most `most_columns`. `a` may have any strides."""
    problem = Problem(arrays, then, dtype, out_dtype, activation)
    a, out, lines = problem.a, problem.out, packing.Lines(problem.b.transposed)
    width, bands = lines.lanes, parts(out.rows, ROWS)
    wide, depth = _ACROSS * width, lines.steps
    apart = parts(depth, width) * width * wide
    work = out.batch * out.rows * out.columns * (depth + 16) // 32
    for first, stop in parallel_ranges(out.batch * bands, work):
        panels = scratch(problem.type, _MOST_ELEMENTS)
        sums, packed = scratch(problem.type, ROWS * _MOST_COLUMNS), Variable(-1)
        for task in loop(first, stop):
            n, top = task // bands, task % bands * ROWS
            with when(packed.get() != n):
                packed.set(n)
                with when(lines.is_dense):
                    for j in loop(0, parts(out.columns, wide) * wide, width):
                        panel = panels.at(j // wide * apart + j % wide)
                        packing.pack_dense(lines, n, j, 0, depth, panel, wide)
                with when(~lines.is_dense):
                    for j in loop(0, parts(out.columns, wide) * wide, width):
                        panel = panels.at(j // wide * apart + j % wide)
                        for k in loop(depth):
                            panel[Lanes(k * wide, width)] = lines.across(n, j, k, width, False)
            rows = [maths.minimum(top + r, out.rows - 1) for r in range(ROWS)]
            for j in loop(0, out.columns, wide):
                tile, panel = Tile(problem.type, ROWS, _ACROSS), panels.at(j // wide * apart)
                for k in loop(depth):
                    factors = [a.at(n, row, k)[0] for row in rows]
                    tile.add_outer(factors, tiles.vectors_at(panel, k * wide, _ACROSS))
                for r, totals in enumerate(tile.values()):
                    for v, total in enumerate(totals):
                        sums[Lanes(j + r * _MOST_COLUMNS + v * width, width)] = total
            height = maths.minimum(out.rows - top, ROWS)
            for line in loop(height):
                problem.write(n, top + line, 0, out.columns, sums.at(line * _MOST_COLUMNS))
            problem.finish(top, height, 0, out.columns)
    return Variable(0).get()
