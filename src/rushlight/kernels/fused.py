"""Kernels for a whole graph of pointwise formulas and reductions along rows.

A `Recipe` holds no size, stride or number. Those come in a table of int64:

    0                   the address of the function, if it is an epilogue
    then                the size of each axis, of which the last runs along a row
    then, for each port its address, and its stride in bytes along each axis
    then                the bits of each number
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import mul
from typing import Any, NamedTuple

import numpy as np

from ..jit import maths
from ..jit.language import (
    ELEMENTS,
    Array,
    Lanes,
    Operand,
    Pointer,
    Reduction,
    Value,
    as_value,
    float64,
    int64,
    kernel,
    lanes,
    loop,
    scratch,
    vector_width,
)
from ..jit.memory import Spacing
from ..jit.routines import procedure
from .pointwise import PIECE, positions

#: The longest row that is reduced. Values that a later pass needs wait on the stack.
WIDEST = 8192
_MOST_WAITING = 6
_FOLDS: dict[str, tuple[Any, float]] = {
    "sum": (Value.__add__, 0.0),
    "amax": (maths.maximum, -math.inf),
    "amin": (maths.minimum, math.inf),
}


class Node(NamedTuple):
    """One value. Its kind says what `detail` is:

    load        the port that it is read from
    number      its place among the numbers
    constant    the value itself
    map         the formula, and the dtype in which it takes each operand
    fold        the reduction's name
    """

    kind: str
    detail: Any
    dtype: str
    operands: tuple[int, ...] = ()
    #: Whether it is the same along each row.
    uniform: bool = True


class Recipe(NamedTuple):
    axes: int
    ports: tuple[tuple[str, Spacing], ...]
    nodes: tuple[Node, ...]
    stores: tuple[tuple[int, int], ...]  # a port, and the node that goes there
    #: Whether a task takes whole rows, as it must if a port that repeats along them is written.
    whole_rows: bool


def port_at(axes: int, port: int) -> int:
    """The place of a port's address in the table. The numbers follow the last port."""
    return 1 + axes + port * (1 + axes)


class _Table:
    def __init__(self, recipe: Recipe, address: Value) -> None:
        words, axes = Pointer(address, int64), recipe.axes
        self.recipe, self.shape = recipe, [words[1 + axis] for axis in range(axes)]
        places = [port_at(axes, port) for port in range(len(recipe.ports))]
        self.ports = [[words[place + n] for n in range(1 + axes)] for place in places]
        self.given: dict[int, Any] = {}
        for n, node in enumerate(recipe.nodes):
            if node.kind == "number":
                bits = words[port_at(axes, len(places)) + node.detail]
                self.given[n] = bits.view(float64) if node.dtype == "float64" else bits
                self.given[n].weak = node.dtype == "float64"
            elif node.kind == "constant":
                is_number = isinstance(node.detail, int | float)
                self.given[n] = as_value(node.detail) if is_number else node.detail

    def rows(self, outer: Sequence[Value]) -> list[Pointer]:
        return [
            Pointer(sum(map(mul, outer, steps), start), ELEMENTS[dtype], spacing, steps[-1])
            for (start, *steps), (dtype, spacing) in zip(self.ports, self.recipe.ports)
        ]


def _rounded(value: Operand, dtype: str) -> Value:
    """What storing and loading would give, so that a result is the same whether or not it is."""
    element = ELEMENTS[dtype]
    return element.widen(element.narrow(as_value(value, element.type))).spread(vector_width())


class _Row:
    """Emits the passes over one row: one for each round of reductions, and the last to store."""

    def __init__(self, table: _Table, outer: Sequence[Value]) -> None:
        self.nodes, self.stores = table.recipe.nodes, table.recipe.stores
        self.rows, self.uniform = table.rows(outer), dict(table.given)
        self.waiting: dict[int, Pointer] = {}
        #: For each node, how many passes must have ended before it is known.
        self.ready: list[int] = []
        for node in self.nodes:
            after = max((self.ready[n] for n in node.operands), default=0)
            self.ready.append(after + (node.kind == "fold"))

    def _map(self, node: Node, operands: list[Any]) -> Value:
        formula, dtypes = node.detail
        for n, (value, dtype) in enumerate(zip(operands, dtypes)):
            kind = ELEMENTS[dtype].type
            if isinstance(value, Value) and not (value.weak and kind.kind == "f"):
                operands[n] = value.to(kind)
        return _rounded(formula(*operands), node.dtype)

    def _settle_uniform(self, passes: int) -> None:
        for n, node in enumerate(self.nodes):
            if node.uniform and self.ready[n] == passes and n not in self.uniform:
                if node.kind == "load":
                    self.uniform[n] = self.rows[node.detail][0].spread(vector_width())
                else:
                    self.uniform[n] = self._map(node, [self.uniform[k] for k in node.operands])

    def _needed(self, roots: Sequence[int], known: Any) -> list[int]:
        found = {n for n in roots if n not in self.uniform}
        for n in reversed(range(len(self.nodes))):
            if n in found and n not in known:
                found.update(k for k in self.nodes[n].operands if k not in self.uniform)
        return sorted(found)

    def _values(self, needed: list[int], i: Lanes) -> dict[int, Value]:
        values = dict(self.uniform)
        for n in needed:
            node = self.nodes[n]
            if n in self.waiting:
                values[n] = _rounded(self.waiting[n][i], node.dtype)
            elif node.kind == "load":
                values[n] = self.rows[node.detail][i]
                if self.ready[n] == 0 and i.mask is None:
                    self.rows[node.detail].prefetch(i)
            else:
                values[n] = self._map(node, [values[k] for k in node.operands])
        return values

    def _reduce(self, passes: int, start: Operand, stop: Operand) -> None:
        nodes, ready = self.nodes, self.ready
        folds = [n for n, node in enumerate(nodes) if node.kind == "fold" and ready[n] > passes]
        now = [n for n in folds if ready[n] == passes + 1]
        needed = self._needed([nodes[n].operands[0] for n in now], self.waiting)
        later = [nodes[n].operands[0] for n in folds if n not in now] + [n for _, n in self.stores]
        again = self._needed_again(later, needed)
        kept = {n: scratch(ELEMENTS[nodes[n].dtype].type, WIDEST) for n in again}
        totals = [Reduction(ELEMENTS[nodes[n].dtype].type, *_FOLDS[nodes[n].detail]) for n in now]
        for i in lanes(start, stop):
            values = self._values(needed, i)
            for n, total in zip(now, totals):
                total.include(values[nodes[n].operands[0]])
            for n, room in kept.items():
                room[i] = values[n]
        self.waiting |= kept
        for n, total in zip(now, totals):
            self.uniform[n] = _rounded(total.result(), nodes[n].dtype)

    def _needed_again(self, later: list[int], computed: list[int]) -> list[int]:
        """Which of this pass's values to keep for later ones. The rest are computed again."""
        nodes, known = self.nodes, {*computed, *self.waiting}
        wanted, stack = set(), list(later)
        while stack:
            if (n := stack.pop()) not in wanted:
                wanted.add(n)
                stack += () if n in known or nodes[n].kind == "fold" else nodes[n].operands
        worthwhile = [
            n
            for n in computed
            if n in wanted and n not in self.waiting and nodes[n].kind == "map"
            if ELEMENTS[nodes[n].dtype].type.kind == "f"
        ]
        return worthwhile[: _MOST_WAITING - len(self.waiting)]

    def run(self, start: Operand, stop: Operand) -> None:
        for passes in range(max(self.ready)):
            self._settle_uniform(passes)
            self._reduce(passes, start, stop)
        self._settle_uniform(max(self.ready))
        # Every load comes before every store, since a port may be both read and written.
        along = [(self.rows[port], n) for port, n in self.stores]
        once = [pair for pair in along if pair[0].spacing == "zero"]
        along = [pair for pair in along if pair[0].spacing != "zero"]
        needed = self._needed([n for _, n in along], self.waiting)
        for i in lanes(start, stop) if along else ():
            values = self._values(needed, i)
            for row, n in along:
                row[i] = values[n]
                row.prefetch(i)
        for row, n in once:
            row[0] = self.uniform[n].pick(0)


def _fused(recipe: Recipe, words: Array) -> None:
    table = _Table(recipe, words.data)
    *outer, width = table.shape
    pieces = [] if recipe.whole_rows else [(width + PIECE - 1) // PIECE]
    work = math.prod(outer, start=width)
    for indices in positions([*outer, *pieces], work):
        row, start = _Row(table, indices[: len(outer)]), indices[-1] * PIECE if pieces else 0
        row.run(start, maths.minimum(start + PIECE, width) if pieces else width)


@lru_cache(maxsize=1024)
def compiled(recipe: Recipe) -> Callable[[np.ndarray], None]:
    """The builtin that takes the recipe's table."""
    return kernel(_fused).specialise(recipe, np.zeros(2, np.int64))


@lru_cache(maxsize=1024)
def epilogue(recipe: Recipe) -> int:
    """The address of a function that applies a recipe of two axes to one block of them."""

    def body(address: Value, top: Value, rows: Value, left: Value, columns: Value) -> None:
        table = _Table(recipe, address)
        for row in loop(top, top + rows):
            _Row(table, [row]).run(left, left + columns)

    return procedure("an epilogue", 5, body)
