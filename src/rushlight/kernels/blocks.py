"""Small matrices in a thread's cache: room for them, copies, transposes and products.

Kernels that chain several products, such as attention, are written with these. Each routine is
compiled once in a kernel and called, which keeps the kernel quick to trace and to compile.
"""

from __future__ import annotations

import functools
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from ..jit import maths
from ..jit.builder import Builder, Function, active
from ..jit.language import (
    Array,
    Fixed,
    Lanes,
    Operand,
    Pointer,
    Type,
    Value,
    Variable,
    as_value,
    int64,
    lanes,
    loop,
    python_api,
    scratch,
    transposed,
    vector_width,
    when,
)
from .products import tiles

_LINE = 64  # bytes in a cache line
_SHORT_TILE = 4  # rows of the tile that takes what full tiles leave


class Block(NamedTuple):
    """A matrix whose rows are `step` bytes apart."""

    first: Pointer
    step: Operand

    @staticmethod
    def of(array: Array, *outer: Operand) -> Block:
        """The last two dimensions of an array."""
        return Block(array.row(*outer, 0), array.strides[-2])

    def __call__(self, row: Operand) -> Pointer:
        first = self.first
        return Pointer(first.address + row * self.step, first.element, first.spacing, first.stride)

    def at(self, row: Operand, column: Operand = 0) -> Block:
        return Block(self(row).at(column), self.step)

    @property
    def T(self) -> Block:
        first = self.first
        return Block(Pointer(first.address, first.element, "any", self.step), first.stride)


def pieces(count: Any, size: Any) -> Any:
    """How many pieces of `size` it takes to cover `count`."""
    return (count + (size - 1)) // size


def whole_vectors(count: Value) -> Value:
    """`count`, rounded up to the vector width."""
    return (count + (vector_width() - 1)) & -vector_width()


def vectors_over(count: Operand) -> Iterator[Lanes]:
    """`lanes` over a padded row, whose last vector is whole."""
    for start in loop(0, count, vector_width()):
        yield Lanes(start, vector_width())


class Heap:
    """Lends threads blocks too large for a stack. Make it outside the parallel loop."""

    def __init__(self, type: Type) -> None:
        self._type, self._refused = type, scratch(int64, 1)
        self._refused[0] = 0

    @contextmanager
    def blocks(self, *shapes: tuple[Operand, Operand]) -> Iterator[list[Block]]:
        """Uninitialised blocks, with rows padded to whole vectors. Without memory, nothing runs."""
        size, starts, steps = as_value(0, int64), [], []
        for rows, columns in shapes:
            row_bytes = whole_vectors(as_value(columns, int64)) * (self._type.bits // 8)
            # With an odd number of lines to a row, a column spreads over all the cache's sets.
            steps.append((pieces(row_bytes, _LINE) | 1) * _LINE)
            starts.append(size)
            size = size + steps[-1] * rows
        memory = python_api("PyMem_RawMalloc", size + _LINE)
        with when(memory == 0):
            self._refused[0] = 1
        with when(memory != 0):
            aligned = (memory + (_LINE - 1)) & -_LINE
            yield [
                Block(Pointer(aligned + at, self._type), step) for at, step in zip(starts, steps)
            ]
            active().call("PyMem_RawFree", "void", memory.argument)

    def refusals(self) -> Value:
        """What the kernel returns, for `check_memory`."""
        return self._refused[0]


def check_memory(refusals: int) -> None:
    if refusals:
        raise RuntimeError("can't allocate memory for a kernel's working blocks")


_routines: weakref.WeakKeyDictionary[Builder, dict[Any, str]] = weakref.WeakKeyDictionary()


def _is_static(argument: Any) -> bool:
    return callable(argument) or isinstance(argument, Fixed)


def outlined(body: Callable[..., None]) -> Callable[..., None]:
    """Make a helper a native function. It takes blocks, scalars, functions and `Fixed`."""

    @functools.wraps(body)
    def call(*arguments: Any) -> None:
        builder, passed = active(), []
        kinds: list[Any] = []
        for argument in arguments:
            if isinstance(argument, Block):
                first = argument.first
                kinds.append((first.element, first.spacing))
                passed += [as_value(x, int64) for x in (first.address, first.stride, argument.step)]
            elif _is_static(argument):
                kinds.append(argument)
            else:
                passed.append(as_value(argument))
                kinds.append(passed[-1].type)
        names, key = _routines.setdefault(builder, {}), (body, *kinds)
        if key not in names:
            names[key] = builder.name(f"@{body.__name__}")
            _define(names[key], body, arguments, passed)
        operands = ", ".join(" ".join(value.argument) for value in passed)
        builder.do(f"call void {names[key]}({operands})")

    return call


def _define(name: str, body: Callable[..., None], arguments: Any, passed: list[Value]) -> None:
    builder = active()
    declared = ", ".join(f"{value.llvm} %p{n}" for n, value in enumerate(passed))
    with builder.scope(Function(f"internal void {name}({declared}) noinline")):
        given = (Value(f"%p{n}", value.type) for n, value in enumerate(passed))

        def parameter(argument: Any) -> Any:
            if not isinstance(argument, Block):
                return argument if _is_static(argument) else next(given)
            like = argument.first
            return Block(Pointer(next(given), like.element, like.spacing, next(given)), next(given))

        body(*map(parameter, arguments))
        builder.do("ret void")


@outlined
def pack(
    out: Block, source: Block, rows: Value, columns: Value, form: Callable[..., Value], *more: Value
) -> None:
    """out = form(source, *more). The padding of a row is as if `source` had zeros there."""
    for r in loop(rows):
        for c in lanes(columns):
            out(r)[Lanes(c.start, c.width)] = form(source(r)[c], *more)


@outlined
def clear(out: Block, rows: Value, columns: Value) -> None:
    """Fill with zeros."""
    for r in loop(rows):
        for c in lanes(columns):
            out(r)[c] = 0


@outlined
def transpose(out: Block, source: Block, rows: Value, columns: Value) -> None:
    """out = source.T, where `source` has `rows`, and both have padded rows.

    `out` has room for whole vectors of rows, and its padding repeats its last column.
    """
    width = tiles.register_lanes(source.first.type)
    for top in loop(0, whole_vectors(rows), width):
        sources = [source(maths.minimum(top + r, rows - 1)) for r in range(width)]
        for left in loop(0, columns, width):
            square = transposed([row[Lanes(left, width)] for row in sources])
            for c, vector in enumerate(square):
                out(left + c)[Lanes(top, width)] = vector


def multiply(
    out: Block, a: Block, b: Block, shape: tuple[Operand, Operand, Operand], add: Any = False,
    thin: bool = False,
) -> None:  # fmt: skip
    """out = a @ b, or with `add` out += a @ b. `shape` is rows, depth and columns.

    `a` may have any strides. `out` and `b` have padded rows, and their padding is computed too.
    With `thin`, a single row gets a tile of its own.
    """
    first = a.first
    strided = Block(Pointer(first.address, first.element, "any", first.stride), a.step)
    _multiply(out, strided, b, *shape, add, Fixed((tiles.ROWS, _SHORT_TILE, 1)[: 2 + thin]))


@outlined
def _multiply(
    out: Block, a: Block, b: Block, rows: Value, depth: Value, columns: Value, add: Value,
    heights: Fixed,
) -> None:  # fmt: skip
    width = tiles.register_lanes(out.first.type)
    done, end, across = Variable(0), whole_vectors(columns), tiles.vectors()
    while across * width >= vector_width():
        for left in loop(done.get(), end - (across * width - 1), across * width):
            panel, target, row = b.at(0, left), out.at(0, left), Variable(0)
            for height, spared in zip(heights, (*heights[1:], 0)):
                for top in loop(row.get(), rows - spared, height):
                    # Past the last row, a tile repeats it.
                    chosen = [maths.minimum(top + r, rows - 1) for r in range(height)]
                    targets, sources = [target(r) for r in chosen], [a(r) for r in chosen]
                    _tile(targets, sources, panel, depth, across, add)
                    row.set(top + height)
            done.set(left + across * width)
        across //= 2


def _tile(
    targets: list[Pointer], rows: list[Pointer], b: Block, depth: Value, across: int, add: Value
) -> None:
    tile = tiles.Tile(b.first.type, len(rows), across)
    for k in loop(depth):
        tile.add_outer([row[k] for row in rows], tiles.vectors_at(b(k), 0, across))
    with when(add):
        for target, sums in zip(targets, tile.sums):
            for total, old in zip(sums, tiles.vectors_at(target, 0, across)):
                total.set(total.get() + old)
    for target, vectors in zip(targets, tile.values()):
        for v, vector in enumerate(vectors):
            target[Lanes(as_value(v * tile.lanes, int64), tile.lanes)] = vector
