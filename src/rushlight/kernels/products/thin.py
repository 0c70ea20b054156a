"""Products of a few rows with a large matrix, which is read once, as it is stored.

Generating text is mostly these. To pack the matrix would cost several times the product.
"""

from __future__ import annotations

from ...jit import maths
from ...jit.language import (
    Array,
    Lanes,
    List,
    Pointer,
    Sum,
    Value,
    Variable,
    as_value,
    first_lanes,
    int64,
    kernel,
    lanes,
    loop,
    parallel,
    scratch,
    when,
)
from . import tiles
from .matrices import Activation, Matrices, Problem, parts

#: The most rows that `by_columns` takes, and that `by_rows` does.
MOST_ROWS, MOST_BY_ROWS = 12, 24
#: Elements of a long inner product that one task sums.
PIECE = 1 << 14
_COLUMNS, _SPAN = 4, 32  # of a tile of inner products, and of a task
# Bytes past the start of the next tile. Fetching it in the order of memory, and only as far as the
# second cache, read weights from memory up to 1.9 times as fast as a line of each column did.
_AHEAD = 3072
_ACROSS = 3  # registers that are held of each row of `b`
_LAYER, _DEEPEST = 64, 384  # a task's rows of `b` for each row of `a`, and at most
_SUMS = 4096  # of a task, which stay in the first cache


@kernel
def by_columns(
    arrays: List,
    threads: Value,
    then: Value,
    dtype: str,
    out_dtype: str,
    activation: Activation,
    height: range,
) -> Value:
    """A `Problem` where `a` has dense rows and `b` dense columns, `height` rows at a time."""
    problem = Problem(arrays, then, dtype, out_dtype, activation)
    a, b, out = problem.a, problem.b, problem.out
    spans = parts(out.columns, _SPAN)
    for task in parallel(out.batch * spans, out.batch * (a.rows + 3) * b.rows * b.columns // 4):
        n, left = task // spans, task % spans * _SPAN
        count = maths.minimum(out.columns - left, _SPAN)
        sums = scratch(problem.type, MOST_ROWS * _SPAN)
        for j in loop(0, count, _COLUMNS):
            # Past the last row or column, a tile repeats it.
            chosen = (maths.minimum(left + j + c, out.columns - 1) for c in range(_COLUMNS))
            columns = [b.at(n, 0, c) for c in chosen]
            for first in loop(0, a.rows, len(height)):
                rows = [a.at(n, maths.minimum(first + r, a.rows - 1), 0) for r in height]
                tile = [[Sum(problem.type) for _ in columns] for _ in rows]
                for k in lanes(a.columns):
                    factors = [row[k] for row in rows]
                    for c, column in enumerate(columns):
                        place = k.start * _COLUMNS + c * k.width
                        columns[0].prefetch(place, _COLUMNS * b.column_step + _AHEAD, cache=2)
                        terms = column[k]
                        for factor, totals in zip(factors, tile):
                            totals[c].add_product(factor, terms)
                for r, totals in enumerate(tile):
                    for c, total in enumerate(totals):
                        sums[(first + r) * _SPAN + j + c] = total.result()
        for row in loop(a.rows):
            problem.write(n, row, left, count, sums.at(row * _SPAN))
        problem.finish(0, a.rows, left, count)
    return Variable(0).get()


def layer_depth(rows: int) -> int:
    """How many terms `by_rows` sums in order, for that many rows of `a`."""
    return min(_LAYER * rows, _DEEPEST)


def _add_rows(
    a: Matrices,
    n: Value,
    top: Value,
    rows: list[Pointer],
    count: Value,
    sums: Pointer,
    pitch: Value,
) -> None:
    """sums[r * pitch + c] += a[n, r, top + i] * rows[i][c], for `count` columns.

    A block of the rows stays in registers while each row of `a` passes over it.
    """
    terms, width = len(rows), tiles.register_lanes(sums.type)
    # Packed, since rows of `a` that lie a power of two apart would evict each other.
    factors, each = scratch(sums.type, MOST_BY_ROWS * terms), Lanes(as_value(0, int64), terms)
    for r in loop(a.rows):
        factors.at(r * terms)[each] = a.at(n, r, top)[each]

    def add(places: list[Lanes]) -> None:
        block = [[row[c] for c in places] for row in rows]
        for r in loop(a.rows):
            line, padded = sums.at(r * pitch), [Lanes(c.start, width) for c in places]
            totals = [line[c] for c in padded]
            for i, vectors in enumerate(block):
                factor = factors[r * terms + i]
                totals = [maths.fma(factor, v, total) for v, total in zip(vectors, totals)]
            for c, total in zip(padded, totals):
                line[c] = total

    whole = count - count % (_ACROSS * width)
    for left in loop(0, whole, _ACROSS * width):
        add([Lanes(left + v * width, width) for v in range(_ACROSS)])
    for left in loop(whole, count, width):
        add([first_lanes(left, count - left, width)])


@kernel
def by_rows(
    arrays: List, threads: Value, then: Value, dtype: str, out_dtype: str, activation: Activation
) -> Value:
    """A `Problem` where `a` and `b` have dense rows. Returns 0, or the workspace's needed bytes.

    Each layer of `b`'s rows gives partial sums, which are then added in order.
    """
    problem = Problem(arrays, then, dtype, out_dtype, activation)
    a, b, out = problem.a, problem.b, problem.out
    terms, unit = 2 * tiles.vectors(), _ACROSS * tiles.register_lanes(problem.type)
    depth, pitch = maths.minimum(_LAYER * a.rows, _DEEPEST), parts(out.columns, 16) * 16
    layers, strips = parts(b.rows, depth), parts(out.columns, _SUMS // a.rows // unit * unit)
    breadth = parts(out.columns, unit * strips) * unit
    strips, size = parts(out.columns, breadth), out.batch * layers * a.rows * pitch
    with when(size <= problem.room):
        work = out.batch * (a.rows + 3) * b.rows * b.columns // 4
        for task in parallel(out.batch * layers * strips, work):
            layer, left = task // strips, task % strips * breadth
            n, top = layer // layers, layer % layers * depth
            count = maths.minimum(out.columns - left, breadth)
            stop, sums = maths.minimum(top + depth, b.rows), scratch(problem.type, _SUMS)
            for c in lanes(a.rows * breadth):
                sums[c] = 0.0
            whole = stop - (stop - top) % terms
            for start, end, many in ((top, whole, terms), (whole, stop, 1)):
                for k in loop(start, end, many):
                    rows = [b.at(n, k + i, left) for i in range(many)]
                    _add_rows(a, n, k, rows, count, sums, breadth)
            for r in loop(a.rows):
                partial = problem.workspace.at((layer * a.rows + r) * pitch + left)
                for c in lanes(count):
                    partial[c] = sums.at(r * breadth)[c]
        for task in parallel(out.batch * a.rows * strips, size):
            n, r, left = task // strips // a.rows, task // strips % a.rows, task % strips * breadth
            count = maths.minimum(out.columns - left, breadth)
            sums = problem.workspace.at((n * layers * a.rows + r) * pitch + left)
            for layer in loop(1, layers):
                partial = sums.at(layer * a.rows * pitch)
                for c in lanes(count):
                    sums[c] = sums[c] + partial[c]
            problem.write(n, r, left, count, sums)
            problem.finish(r, 1, left, count)
    return maths.where(size <= problem.room, 0, size * (problem.type.bits // 8))


@kernel
def dot_pieces(totals: Array, a: Array, b: Array) -> None:
    """totals[n] = the inner product of the nth pieces of `a` and `b`"""
    for n in parallel(totals.shape[0], a.shape[0]):
        total = Sum(a.type, copies=4)
        for i in lanes(n * PIECE, maths.minimum((n + 1) * PIECE, a.shape[0]), unroll=4):
            total.add_product(a[i], b[i])
        totals[n] = total.result()
