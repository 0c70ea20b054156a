"""Products that decode each weight in a register and never store it.

A tile of results is a few rows of input against a few rows of weights, each a dot product.

Note [Arranged inputs]
Rows are read a step at a time: one register of bytes, or two. The input is first copied
into the order in which a step yields its weights. The last step of a row reaches back over the one
before instead of past the end, and the copy holds zeros for the overlap, so nothing is masked.
"""

from __future__ import annotations

import copy
import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

from ...jit import maths
from ...jit.builder import active
from ...jit.language import (
    ELEMENTS,
    Array,
    Fixed,
    Lanes,
    List,
    Pointer,
    Type,
    Value,
    Variable,
    as_value,
    dot,
    dot_types,
    evens_first,
    float32,
    fold,
    int32,
    kernel,
    lanes,
    loop,
    pair_dots,
    parallel,
    scratch,
    shuffle,
    vector_width,
)
from ...jit.values import uint8, uint16
from . import nibbles
from .formats import E4M3, INT4, INT8, Format, Matrix

#: Rows of weights in the widest tile, and so the fewest that a matrix may have.
TILE = 4
_TASK_WEIGHTS, _TASK_INPUTS = 32, 64  # rows of each
_LINE, _AHEAD = 64, 6144  # bytes


def step_of(per_byte: int, width: int) -> int:
    """How many columns a step covers, and so the fewest that a matrix may have."""
    return 4 * width * per_byte


def room(rows: int, columns: int) -> int:
    """Bytes that are enough to arrange an input in."""
    return rows * (columns + 128) * 5 + _LINE


class _Steps:
    """The steps along a row, and the arranged input: `vectors` for each `reads` of weights."""

    def __init__(self, w: Matrix, space: Array, type: Type, vectors: int, reads: int = 1) -> None:
        self.size = step_of(w.per_byte, vector_width()) * reads
        self._count, self._last = (w.columns + self.size - 1) // self.size, w.columns - self.size
        self._space = Pointer((space.data + _LINE - 1) & -_LINE, type)
        self._vectors, self._lanes = vectors, vector_width() * 32 // type.bits

    def __iter__(self) -> Iterator[tuple[Value, Value]]:
        """Each step's number and first column."""
        for step in loop(self._count):
            yield step, maths.minimum(step * self.size, self._last)

    def fresh(self, row: Pointer, step: Value, columns: Lanes) -> Value:
        """Elements of an input row, with zeros for those that the step before has covered."""
        return maths.where(columns.positions >= step * self.size, row[columns], 0)

    def _place(self, row: Value, step: Value, vector: int) -> Lanes:
        first = (row * self._count + step) * self._vectors
        return Lanes((first + vector) * self._lanes, self._lanes)

    def __getitem__(self, place: tuple[Value, Value, int]) -> Value:
        return self._space[self._place(*place)]

    def __setitem__(self, place: tuple[Value, Value, int], value: Value) -> None:
        self._space[self._place(*place)] = value


class _Tile(NamedTuple):
    inputs: list[Value]  # row numbers. Past the last row, a tile repeats it.
    weights: list[Value]
    totals: list[list[Variable]]  # by weight row, and then by input row

    @property
    def columns(self) -> Lanes:
        """Its place along a row of results."""
        return Lanes(self.weights[0], len(self.weights))

    def results(self) -> Iterator[tuple[Value, Value]]:
        """Each input row, with a vector of its dot products."""
        for r, row in enumerate(self.inputs):
            vectors = [totals[r].get() for totals in self.totals]
            while len(vectors) > 1 or vectors[0].lanes > len(self.weights):
                pairs = zip(vectors[::2], vectors[1::2] or vectors)
                span = vectors[0].lanes * min(len(vectors), 2)
                vectors = [
                    shuffle(a, b, range(0, span, 2)) + shuffle(a, b, range(1, span, 2))
                    for a, b in pairs
                ]
            yield row, vectors[0]

    def prefetch(self, w: Matrix, column: Value, count: int) -> None:
        """Ask for as many weights of a later tile as a step of `count` columns reads.

        Going through them in the order of memory, rather than a line of each row, and stopping at
        the second cache, made weights from memory 1.7 times as quick on Zen 4.
        """
        rows, first = len(self.weights), w.bytes(self.weights[0])
        for line in range(0, rows * count // w.per_byte, _LINE):
            place = (column >> w.per_byte - 1) * rows + line
            first.prefetch(place, rows * w.row_step + _AHEAD, cache=2)


def _tiles(out: Array, w: Matrix, height: int, type: Type) -> Iterator[_Tile]:
    rows, target = out.shape[0], active().target
    few_registers = target.is_x86 and target.width < 16
    breadth = TILE // 2 if few_registers and height > 2 else TILE
    # The last task takes the remainder, so that its last tile overlaps no other thread's.
    strips = maths.maximum(w.rows // _TASK_WEIGHTS, 1)
    blocks = (rows + _TASK_INPUTS - 1) // _TASK_INPUTS
    for task in parallel(blocks * strips, rows * w.rows * w.columns // 4):
        top, strip = task // strips * _TASK_INPUTS, task % strips
        bottom = maths.minimum(top + _TASK_INPUTS, rows)
        stop = maths.where(strip == strips - 1, w.rows, (strip + 1) * _TASK_WEIGHTS)
        for n in loop(strip * _TASK_WEIGHTS, stop, breadth):
            first = maths.minimum(n, stop - breadth)
            for m in loop(top, bottom, height):
                yield _Tile(
                    [maths.minimum(m + r, bottom - 1) for r in range(height)],
                    [first + c for c in range(breadth)],
                    [
                        [Variable(0, type, vector_width()) for _ in range(height)]
                        for _ in range(breadth)
                    ],
                )


def _add_product(total: Variable, a: Value, b: Value) -> None:
    total.set(maths.fma(a, b, total.get()))


def _takes_evens_first(w: Matrix) -> bool:
    """One multiplication then widens and shifts e4m3 codes, which spares x86's shuffle units."""
    return w.code is E4M3 and not w.group and vector_width() > 4


def _byte_step(tile: _Tile, w: Matrix, steps: _Steps, step: Value, column: Value) -> None:
    width = vector_width()
    together = 1 if w.code is INT8 else 2  # float8 passes through registers of float16
    for first in range(0, 4, together):
        for row, totals in zip(tile.weights, tile.totals):
            if _takes_evens_first(w):
                factors = as_value(128 << 4 * first, uint16).spread(2 * width).regrouped(uint8)
                codes = w.from_halves(pair_dots(factors, w.bytes(row)[Lanes(column, 4 * width)]))
            else:
                codes = w.floats(row, Lanes(column + first * width, together * width))
            for part in range(together):
                weights, v = codes.pick(*range(part * width, (part + 1) * width)), first + part
                if w.group:
                    weights = weights * w.scales[w.group_of(row, column + v * width)]
                for m, total in zip(tile.inputs, totals):
                    _add_product(total, weights, steps[m, step, v])


def _nibble_step(tile: _Tile, w: Matrix, steps: _Steps, step: Value, column: Value) -> None:
    width = vector_width()
    groups = max(steps.size // w.group, 1)

    def by_word(numbers: Pointer, row: Value) -> Value:
        first = w.group_of(row, column)
        if groups == 1:
            return numbers[first].spread(width)
        return numbers[Lanes(first, groups)].pick(*(i * groups // width for i in range(width)))

    inputs: list[Any] = [lambda v, m=m: steps[m, step, v] for m in tile.inputs]
    places = [Lanes((column >> 1) + n, 4 * width) for n in range(0, steps.size // 2, 4 * width)]
    codes = [[w.bytes(row)[place] for place in places] for row in tile.weights]
    for c, r, sums in nibbles.sums(codes, inputs):
        scale, zero = (by_word(numbers, tile.weights[c]) for numbers in (w.scales, w.zeros))
        _add_product(tile.totals[c][r], maths.fma(scale, -8.0, zero), inputs[r](0))
        _add_product(tile.totals[c][r], scale, sums)


@kernel
def float_dots(
    out: Array, x: Array, matrix: Any, bias: Array | None, space: Array, height: Fixed
) -> None:
    """out = x @ matrix.T + bias"""
    w, width = Matrix(*matrix), vector_width()
    packed = w.code is INT4
    registers, count = nibbles.layout(w.group) if packed else (1, 4)
    steps = _Steps(w, space, float32, count, registers)
    for m in loop(x.shape[0]):
        for step, column in steps:
            places = (Lanes(column + v, width) for v in range(0, steps.size, width))
            vectors = [steps.fresh(x.row(m), step, place) for place in places]
            vectors = evens_first(vectors) if _takes_evens_first(w) else vectors
            for v, vector in enumerate(nibbles.arranged(vectors) if packed else vectors):
                steps[m, step, v] = vector
    for tile in _tiles(out, w, height[0], float32):
        for step, column in steps:
            tile.prefetch(w, column, steps.size)
            (_nibble_step if packed else _byte_step)(tile, w, steps, step, column)
        scale = w.factor if w.group else w.scales[tile.columns] * w.factor
        for m, sums in tile.results():
            out[m, tile.columns] = sums * scale + bias[tile.columns] if bias else sums * scale


#: The bytes of stack on which `listed_float_dots` arranges its input.
STACK_ROOM = 48 << 10


@kernel
def listed_float_dots(
    arrays: List, rows: Value, format: Format, biased: bool, height: Fixed
) -> None:
    """`float_dots` on out, x, the matrix's parts and any bias. The first two may have any rank."""
    addresses = (arrays[n] for n in itertools.count())

    def take(ndim: int, element: str = "float32") -> Array:
        return Array(next(addresses), ELEMENTS[element], ndim, "unit")

    out, x, codes, scales = take(0), take(0), take(2, "uint8"), take(2)
    zeros, bias = take(2) if format.code is INT4 else None, take(1) if biased else None
    w, space = Matrix(codes, scales, zeros, format), copy.copy(x)
    for array, width in ((out, w.rows), (x, w.columns)):
        array.shape, array.strides = (rows, width), (width * 4, as_value(4))
    space.data = scratch(uint8, STACK_ROOM).address
    float_dots.function(out, x, (codes, scales, zeros, format), bias, space, height)


_TASK_COLUMNS = 512


@kernel
def weighted_rows(out: Array, x: Array, matrix: Any, bias: Array | None, height: Fixed) -> None:
    """out = x @ matrix + bias, for `height` rows of `x` or fewer: a sum of the matrix's rows."""
    w, last = Matrix(*matrix), x.shape[0] - 1
    inputs = [maths.minimum(last, m) for m in range(height[0])]  # the last row repeats

    def add_rows(rows: list[Value], left: Value, count: Value) -> None:
        factors = [[x[m, row] for row in rows] for m in inputs]
        for row in rows:
            for line in range(0, _TASK_COLUMNS // w.per_byte, _LINE):
                w.bytes(row).prefetch(left // w.per_byte + line, 2 * TILE * w.row_step)
        for i in lanes(left, left + count):
            weights = [w.values(row, i) for row in rows]
            sums = [out[m, i] for m in inputs]
            for m, total, own in zip(inputs, sums, factors):
                for factor, vector in zip(own, weights):
                    total = maths.fma(factor, vector, total)
                out[m, i] = total

    tasks = (w.columns + _TASK_COLUMNS - 1) // _TASK_COLUMNS
    for task in parallel(tasks, w.rows * w.columns // 4):
        left = task * _TASK_COLUMNS
        count, whole = maths.minimum(w.columns - left, _TASK_COLUMNS), w.rows // TILE * TILE
        for m in loop(last + 1):
            for i in lanes(left, left + count):
                out[m, i] = bias[i] if bias else 0.0
        for n in loop(0, whole, TILE):
            add_rows([n + r for r in range(TILE)], left, count)
        for n in loop(whole, w.rows):
            add_rows([n], left, count)


#: Columns up to which a sum of products of int8 codes fits int32.
MOST_INTEGER_COLUMNS = (1 << 17) - 1


@kernel
def integer_dots(
    out: Array,
    x: Array,
    x_scales: Array,
    matrix: Any,
    bias: Array | None,
    space: Array,
    x_sums: Array,
    height: Fixed,
) -> None:
    """out = (x * x_scales[:, None]) @ matrix.T + bias, for int8 codes and one scale a row."""
    w = Matrix(*matrix)
    weight_type, input_type = dot_types()
    # An instruction that wants unsigned weights gets each plus 128, which the input's sum undoes.
    unsigned, vectors = weight_type.kind == "u", input_type.bits // 8
    steps = _Steps(w, space, input_type, vectors)
    span = steps.size // vectors
    for m in parallel(x.shape[0], x.shape[0] * w.columns // 4):
        x_sum = Variable(0, int32, span)
        for step, column in steps:
            for v in range(vectors):
                codes = steps.fresh(x.row(m), step, Lanes(column + v * span, span))
                steps[m, step, v] = codes
                x_sum.set(x_sum.get() + codes.to(int32))
        x_sums[m] = fold(x_sum.get()) if unsigned else 0
    for tile in _tiles(out, w, height[0], int32):
        for step, column in steps:
            tile.prefetch(w, column, steps.size)
            for v in range(vectors):
                for row, totals in zip(tile.weights, tile.totals):
                    raw = w.bytes(row)[Lanes(column + v * span, span)]
                    weights = (raw ^ 128 if unsigned else raw).to(weight_type)
                    for m, total in zip(tile.inputs, totals):
                        total.set(dot(total.get(), weights, steps[m, step, v]))
        for m, sums in tile.results():
            result = (sums - 128 * x_sums[m]).to(float32) * x_scales[m] * w.scales[tile.columns]
            out[m, tile.columns] = result + bias[tile.columns] if bias else result
