"""The loop that dense convolutions spend their time in."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ...jit import target
from ...jit.language import Lanes, Pointer, Type, Value, loop
from ...jit.values import select
from ..blocks import pieces
from ..products import tiles
from ..products.tiles import ROWS, Tile, vectors_at
from .problems import register_lanes


def tile_vectors(columns: int, dtype: np.dtype) -> int:
    """Registers across a tile: the most that leave few of their lanes idle."""
    lanes, across = register_lanes(dtype), 4 if target.current().registers == 32 else 2
    if across == 4 and pieces(columns, 4 * lanes) * 4 > 1.15 * pieces(columns, 2 * lanes) * 2:
        across = 2
    return 1 if columns <= lanes else across


def unrolling(type: Type, across: int) -> int:
    """Steps that together read four cache lines of a panel. Fewer would not cover a loop's cost."""
    return min(256 // (across * tiles.register_lanes(type) * type.bits // 8), 4)


def add_products(
    sums: Pointer, initial: Pointer, fresh: Value, row: Callable[[Value], Value],
    step: Callable[[Value], Value], panel: Pointer, height: Value, depth: Value, pitch: int,
    across: int, meanwhile: Callable[[Value], Callable[[Value], Any]] | None = None,
) -> None:  # fmt: skip
    """sums[i] = (initial if fresh else sums[i]) + Σ (the element at row(i) + step(j)) * panel[j]

    Rows of `sums` and `panel` are `pitch` apart, and those of a ragged tile must exist.
    `meanwhile(tile)(n)` runs after the nth `unrolling` of steps in each whole tile.
    """
    type = sums.type

    def add_tile(top: Value, rows: int, each_step: Any) -> None:
        bases, tile = [row(top + r) for r in range(rows)], Tile(type, rows, across)

        def add_step(j: Value) -> None:
            offset = step(j)
            scalars = [Pointer(base + offset, type)[0] for base in bases]
            tile.add_outer(scalars, vectors_at(panel, j * pitch, across))

        copies = unrolling(type, across) if rows > 1 else 1
        for j in loop(0, unrolled := depth & -copies, copies):
            for n in range(copies):
                add_step(j + n)
            if each_step:
                each_step(j // copies)
        for j in loop(unrolled, depth) if copies > 1 else ():
            add_step(j)
        for r, totals in enumerate(tile.values()):
            result = sums.at((top + r) * pitch)
            before = Pointer(select(fresh, initial.address, result.address), type)
            for v, (old, total) in enumerate(zip(vectors_at(before, 0, across), totals)):
                result[Lanes(top * 0 + v * tile.lanes, tile.lanes)] = old + total

    # A single row waits on its own sums, so only a few are quicker than a whole tile.
    whole = select(height % ROWS <= across, height - height % ROWS, height)
    for top in loop(0, whole, ROWS):
        add_tile(top, ROWS, meanwhile and meanwhile(top // ROWS))
    for top in loop(whole, height):
        add_tile(top, 1, None)
