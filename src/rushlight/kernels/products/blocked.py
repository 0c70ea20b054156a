"""The general matrix product: packed, blocked for the caches, and tiled for the registers.

Note [Streamed and packed]
A tile multiplies scalars of one operand by vectors of the other. The first is *streamed*: read
where it lies, so that fetching it overlaps the arithmetic. The second is *packed* into the
workspace, anew for each product. Where `b` is a large weight with dense columns, the two change
roles, and each block of the result is transposed as it is written.
"""

from __future__ import annotations

from ...jit import maths
from ...jit.dot_products import has_pair_fma, pair_fma
from ...jit.language import (
    Lanes,
    List,
    Operand,
    Pointer,
    Value,
    Variable,
    as_value,
    int64,
    kernel,
    loop,
    parallel,
    scratch,
    transposed,
    when,
)
from . import packing, tiles
from .matrices import Activation, Problem, parts
from .packing import Lines, PairedLines
from .tiles import ROWS, Tile

# A block of the packed operand, DEPTH steps of _BREADTH bytes, stays in a 512 KiB level 2 cache.
DEPTH, _BREADTH = 384, 512
_TALLEST, _SHORTEST = 24 * ROWS, 2 * ROWS  # rows of a task
_GROUP = 8 * ROWS  # rows that are staged together
_TASKS_A_THREAD = 8
_PIECES = 4  # tasks that pack one block
_LINE = 64  # bytes of a cache line


class _Plan:
    """How a product is cut up. A *slab* is the packed lines of one column of tasks."""

    def __init__(self, problem: Problem, paired: bool, threads: Value) -> None:
        self.problem, self.type, self.paired = problem, problem.type, paired
        a, b = problem.a, problem.b.transposed
        # Transposing an element of the result costs about half as much as packing one.
        saves = a.rows * b.rows < 2 * (b.rows - a.rows) * a.columns
        self.swapped = b.has_dense_rows & (saves | ~a.has_dense_rows)
        kind = PairedLines if paired else Lines
        self.streamed, self.packed = (
            kind(a.unless(self.swapped, b)),
            kind(b.unless(self.swapped, a)),
        )

        self.size = self.type.bits // 8
        self.wide, self.broadest = packing.panel_width(self.packed), _BREADTH // self.size
        self.steps, lines = self.packed.steps, self.packed.count
        self.layers = parts(self.steps, DEPTH)
        self.depth = parts(self.steps, 16 * self.layers) * 16
        self.breadth = parts(lines, self.wide * parts(lines, self.broadest)) * self.wide
        self.slabs_each = parts(lines, self.breadth)
        self.slabs = problem.out.batch * self.slabs_each
        self.slab_size = self.layers * self.depth * self.breadth
        self.together = maths.minimum(problem.room // self.slab_size, self.slabs)

        rows = self.streamed.count
        wanted = parts(threads * _TASKS_A_THREAD, maths.maximum(self.together, 1))
        bands = maths.maximum(maths.minimum(wanted, rows // _SHORTEST), parts(rows, _TALLEST))
        self.height = parts(rows, ROWS * bands) * ROWS
        self.bands = parts(rows, self.height)

    def slab(self, number: Value) -> tuple[Value, Value, Value]:
        """Its matrix in the batch, its first line, and how many lines it has."""
        left = number % self.slabs_each * self.breadth
        count = maths.minimum(self.packed.count - left, self.breadth)
        return number // self.slabs_each, left, count

    def block(self, place: Value, layer: Value) -> tuple[Pointer, Value, Value]:
        """Where a layer of a slab is packed, its first step, and how many steps it has."""
        top = layer * self.depth
        block = self.problem.workspace.at(place * self.slab_size + top * self.breadth)
        return block, top, maths.minimum(self.steps - top, self.depth)


def _pack(plan: _Plan, start: Value, slabs: Value) -> None:
    lines, wide, apart = plan.packed, plan.wide, plan.depth * plan.wide
    for task in parallel(slabs * plan.layers * _PIECES, slabs * plan.slab_size):
        place, piece = task // _PIECES // plan.layers, task % _PIECES
        n, left, count = plan.slab(start + place)
        block, top, depth = plan.block(place, task // _PIECES % plan.layers)
        with when(lines.is_dense):
            registers = parts(count, lines.lanes)
            for r in loop(registers * piece // _PIECES, registers * (piece + 1) // _PIECES):
                j = r * lines.lanes
                panel = block.at(j // wide * apart + j % wide)
                packing.pack_dense(lines, n, left + j, top, depth, panel, wide)
        with when(~lines.is_dense):
            for k in loop(depth * piece // _PIECES, depth * (piece + 1) // _PIECES):
                packing.pack_step(lines, n, left, count, top + k, block.at(k * wide), apart)


class _Rows:
    """A group of streamed lines: in place if a tile can read them so, and otherwise staged."""

    def __init__(self, plan: _Plan, n: Value, first: Value, count: Value, top: Value, depth: Value):
        lines, size, pitch = plan.streamed, plan.size, DEPTH + 16
        source, staged = lines.matrices, scratch(plan.type, _GROUP * pitch)
        self.type, self.count = plan.type, count
        with when(~lines.is_dense):
            for k in loop(depth):
                packing.stage_step(
                    lines, n, first, count, top + k, staged.at(k * ROWS), ROWS * pitch
                )
        if source.element.size == size:
            self.address = maths.where(
                lines.is_dense, source.at(n, first, top).address, staged.address
            )
            dense_step: Operand = source.row_step
        else:
            with when(lines.is_dense):
                for r in loop(count):
                    packing.stage_dense(lines, n, first + r, top, depth, staged.at(r * pitch))
            self.address, dense_step = staged.address, pitch * size
        self.row_step = maths.where(lines.is_dense, dense_step, size)
        self.sliver_step = ROWS * maths.where(lines.is_dense, dense_step, pitch * size)
        self.step = maths.where(lines.is_dense, size, ROWS * size)

    def sliver(self, number: Value) -> list[Pointer]:
        """A tile's rows. Those past the last repeat it."""
        start, last = self.address + number * self.sliver_step, self.count - number * ROWS - 1
        return [
            Pointer(start + maths.minimum(last, r) * self.row_step, self.type, "any", self.step)
            for r in range(ROWS)
        ]


def _tile(
    plan: _Plan, rows: list[Pointer], ahead: Value, panel: Pointer, depth: Value, across: int
) -> Tile:
    tile, run = Tile(plan.type, ROWS, across), _LINE // plan.size
    for start in loop(0, depth, run):
        for row in rows:
            row.prefetch(start, ahead)
        for k in loop(start, maths.minimum(start + run, depth)):
            vectors = tiles.vectors_at(panel, k * plan.wide, across)
            tile.add_outer(
                [row[k] for row in rows], vectors, pair_fma if plan.paired else maths.fma
            )
    return tile


def _sum_block(
    plan: _Plan, place: Value, n: Value, first: Value, height: Value, count: Value, sums: Pointer
) -> None:
    """The sums of `height` streamed lines from `first`, with `count` packed ones."""
    lanes = plan.packed.lanes
    for layer in loop(plan.layers):
        block, top, depth = plan.block(place, layer)
        for row in loop(0, height, _GROUP):
            group = _Rows(plan, n, first + row, maths.minimum(height - row, _GROUP), top, depth)
            for s in loop(parts(group.count, ROWS)):
                rows = group.sliver(s)
                for j in loop(0, count, plan.wide):
                    panel, corner = block.at(j * plan.depth), (row + s * ROWS) * plan.broadest + j
                    needed = parts(maths.minimum(count - j, plan.wide), lanes)
                    for across in range(1, tiles.vectors() + 1):
                        with when(needed == across):
                            tile = _tile(plan, rows, group.sliver_step, panel, depth, across)
                            _add(tile, sums.at(corner), plan.broadest, layer > 0)


def _add(tile: Tile, sums: Pointer, pitch: int, accumulates: Value) -> None:
    places = [
        (Lanes(as_value(r * pitch + v * tile.lanes, int64), tile.lanes), total)
        for r, totals in enumerate(tile.sums)
        for v, total in enumerate(totals)
    ]
    with when(accumulates):
        for place, total in places:
            total.set(total.get() + sums[place])
    for place, total in places:
        sums[place] = total.get()


def _write_block(
    plan: _Plan, n: Value, first: Value, height: Value, left: Value, count: Value, sums: Pointer
) -> None:
    width, pitch, swapped = plan.packed.lanes, plan.broadest, plan.swapped
    top, start = maths.where(swapped, left, first), maths.where(swapped, first, left)
    rows, columns = maths.where(swapped, count, height), maths.where(swapped, height, count)
    turned = scratch(plan.type, width * _TALLEST)
    for row in loop(0, rows, width):
        with when(swapped):
            for c in loop(0, columns, width):
                square = [sums[Lanes((c + i) * pitch + row, width)] for i in range(width)]
                for i, vector in enumerate(transposed(square)):
                    turned[Lanes(c + i * _TALLEST, width)] = vector
        for r in loop(maths.minimum(rows - row, width)):
            address = maths.where(
                swapped, turned.at(r * _TALLEST).address, sums.at((row + r) * pitch).address
            )
            plan.problem.write(n, top + row + r, start, columns, Pointer(address, plan.type))
    plan.problem.finish(top, rows, start, columns)


@kernel
def multiply(
    arrays: List, threads: Value, then: Value, dtype: str, out_dtype: str, activation: Activation
) -> Value:
    """Solve a `Problem` and return 0, or else return the bytes of workspace that it needs."""
    problem = Problem(arrays, then, dtype, out_dtype, activation)
    plan = _Plan(problem, dtype == "bfloat16" and has_pair_fma(), threads)
    needed = Variable(plan.slab_size * plan.size)
    with when(plan.together > 0):
        needed.set(0)
        for start in loop(0, plan.slabs, plan.together):
            slabs = maths.minimum(plan.slabs - start, plan.together)
            _pack(plan, start, slabs)
            work = slabs * plan.streamed.count * plan.breadth * (plan.steps + 16) // 16
            for task in parallel(slabs * plan.bands, work):
                place, first = task // plan.bands, task % plan.bands * plan.height
                n, left, count = plan.slab(start + place)
                height = maths.minimum(plan.streamed.count - first, plan.height)
                sums = scratch(plan.type, _TALLEST * plan.broadest)
                _sum_block(plan, place, n, first, height, count, sums)
                _write_block(plan, n, first, height, left, count, sums)
    return needed.get()
