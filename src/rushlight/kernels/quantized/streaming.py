"""Products that decode each weight in a register and never store it.

A tile of results is a few rows of input against a few rows of weights, each a dot product.

Note [Arranged inputs]
Rows are read a step at a time, where a step is one register of bytes. The input is first copied
into the order in which a step yields its weights. The last step of a row reaches back over the one
before instead of past the end, and the copy holds zeros for the overlap, so nothing is masked.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from ...jit import maths
from ...jit.builder import active
from ...jit.language import (
    Array,
    Fixed,
    Lanes,
    Pointer,
    Type,
    Value,
    Variable,
    dot,
    dot_types,
    float32,
    fold,
    int32,
    kernel,
    loop,
    parallel,
    shuffle,
    vector_width,
)
from ...jit.values import uint32
from .formats import INT4, INT8, Matrix

#: Rows of weights in the widest tile, and so the fewest that a matrix may have.
TILE = 4
_TASK_WEIGHTS, _TASK_INPUTS = 32, 64  # rows of each
_LINE = 64


def step_of(per_byte: int, width: int) -> int:
    """How many columns a step covers, and so the fewest that a matrix may have."""
    return 4 * width * per_byte


def room(rows: int, columns: int) -> int:
    """Bytes that are enough to arrange an input in."""
    return rows * (columns + 128) * 5 + _LINE


class _Steps:
    """The steps along a row, and the arranged input: `vectors` registers for each step."""

    def __init__(self, w: Matrix, space: Array, type: Type, vectors: int) -> None:
        self.size = step_of(w.per_byte, vector_width())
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

    def prefetch(self, w: Matrix, column: Value) -> None:
        """Ask for the same step of the next tile's weights."""
        for row in self.weights:
            w.bytes(row).prefetch(column >> w.per_byte - 1, len(self.weights) * w.row_step)


def _tiles(out: Array, w: Matrix, height: int, type: Type) -> Iterator[_Tile]:
    rows, target = out.shape[0], active().target
    few_registers = target.is_x86 and target.width < 16
    breadth = TILE // 2 if few_registers and height > 2 else TILE
    # The last task takes the remainder, so that its last tile overlaps no other thread's.
    strips = maths.maximum(w.rows // _TASK_WEIGHTS, 1)
    blocks = (rows + _TASK_INPUTS - 1) // _TASK_INPUTS
    for task in parallel(blocks * strips, rows * w.rows * w.columns // 8):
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


def _byte_step(tile: _Tile, w: Matrix, steps: _Steps, step: Value, column: Value) -> None:
    width = vector_width()
    together = 1 if w.code is INT8 else 2  # float8 passes through registers of float16
    for first in range(0, 4, together):
        for row, totals in zip(tile.weights, tile.totals):
            codes = w.floats(row, Lanes(column + first * width, together * width))
            for part in range(together):
                weights, v = codes.pick(*range(part * width, (part + 1) * width)), first + part
                if w.group:
                    weights = weights * w.scales[w.group_of(row, column + v * width)]
                for m, total in zip(tile.inputs, totals):
                    _add_product(total, weights, steps[m, step, v])


def _arrange_for_nibbles(vectors: list[Value]) -> list[Value]:
    """Lane i of vector j meets nibble j of word i. A ninth vector, their sum, meets the zeros.

    A nibble is masked where it lies in its half word, so its input is divided to make up for that.
    """
    width = vector_width()
    for _ in range(3):
        pairs = list(zip(vectors[::2], vectors[1::2]))
        vectors = [shuffle(a, b, range(odd, 2 * width, 2)) for odd in (0, 1) for a, b in pairs]
    return [*(x * 16.0 ** -(j % 4) for j, x in enumerate(vectors)), sum(vectors[1:], vectors[0])]


def _nibble_step(tile: _Tile, w: Matrix, steps: _Steps, step: Value, column: Value) -> None:
    width = vector_width()
    groups = max(steps.size // w.group, 1)

    def by_word(numbers: Pointer, first: Value) -> Value:
        if groups == 1:
            return numbers[first].spread(width)
        return numbers[Lanes(first, groups)].pick(*(i * groups // width for i in range(width)))

    for row, totals in zip(tile.weights, tile.totals):
        words = Pointer(w.bytes(row).at(column >> 1).address, uint32)
        unsigned = words[Lanes(step * 0, width)] ^ 0x88888888  # each code plus 8
        halves, group = (unsigned, unsigned >> 16), w.group_of(row, column)
        nibbles = ((halves[j // 4] & 15 << j % 4 * 4).to(int32).to(float32) for j in range(8))
        scale = by_word(w.scales, group)
        lowest = maths.fma(scale, -8.0, by_word(w.zeros, group))
        # Each input row's sum is scaled once, unless there are too many to keep in registers.
        late = len(totals) <= 2
        sums = [Variable(-0.0, float32, width) for _ in totals] if late else totals
        for j, nibble in enumerate(nibbles):
            weights = nibble if late else nibble * scale
            for m, total in zip(tile.inputs, sums):
                _add_product(total, weights, steps[m, step, j])
        for m, total, unscaled in zip(tile.inputs, totals, sums):
            _add_product(total, lowest, steps[m, step, 8])
            if late:
                _add_product(total, scale, unscaled.get())


@kernel
def float_dots(
    out: Array, x: Array, matrix: Any, bias: Array | None, space: Array, height: Fixed
) -> None:
    """out = x @ matrix.T + bias"""
    w, width = Matrix(*matrix), vector_width()
    nibbles = w.code is INT4
    steps = _Steps(w, space, float32, 9 if nibbles else 4)
    for m in loop(x.shape[0]):
        for step, column in steps:
            places = (Lanes(column + v, width) for v in range(0, steps.size, width))
            vectors = [steps.fresh(x.row(m), step, place) for place in places]
            for v, vector in enumerate(_arrange_for_nibbles(vectors) if nibbles else vectors):
                steps[m, step, v] = vector
    for tile in _tiles(out, w, height[0], float32):
        for step, column in steps:
            tile.prefetch(w, column)
            (_nibble_step if nibbles else _byte_step)(tile, w, steps, step, column)
        scale = w.factor if w.group else w.scales[tile.columns] * w.factor
        for m, sums in tile.results():
            out[m, tile.columns] = sums * scale + bias[tile.columns] if bias else sums * scale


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
            tile.prefetch(w, column)
            for v in range(vectors):
                for row, totals in zip(tile.weights, tile.totals):
                    raw = w.bytes(row)[Lanes(column + v * span, span)]
                    weights = (raw ^ 128 if unsigned else raw).to(weight_type)
                    for m, total in zip(tile.inputs, totals):
                        total.set(dot(total.get(), weights, steps[m, step, v]))
        for m, sums in tile.results():
            result = (sums - 128 * x_sums[m]).to(float32) * x_scales[m] * w.scales[tile.columns]
            out[m, tile.columns] = result + bias[tile.columns] if bias else result
