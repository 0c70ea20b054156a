"""Kernels that cover whole lists of dense arrays in one launch.

They read a table of int64 with a column for each position in the lists, and one more:

    table[SIZES, i]          the elements at position i; 0 to skip it
    table[FIRSTS, i]         how many tasks come before its own; the last column has the total
    table[ADDRESSES + j, i]  where list j's array starts

A task is one piece of one position, so long and short arrays share out evenly.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ..jit import maths
from ..jit.complex_values import PARTS, ComplexPointer
from ..jit.language import (
    ELEMENTS,
    Array,
    Lanes,
    Pointer,
    Reduction,
    Value,
    Variable,
    float32,
    int32,
    kernel,
    lanes,
    loop,
    parallel_ranges,
    repeat_while,
)
from ..jit.values import lane_numbers, uint32

SIZES, FIRSTS, ADDRESSES = range(3)
PIECE = 8192


def _pieces(table: Array, work: Value) -> Iterator[tuple[Value, Value, Value, Value]]:
    """Each task, with its position and the start and stop of its piece, in parallel."""
    count = table.shape[1] - 1
    for first, stop in parallel_ranges(table[FIRSTS, count], work):
        low, high = Variable(0), Variable(count)
        with repeat_while(lambda: high.get() - low.get() > 1):  # noqa: B023
            middle = (low.get() + high.get()) >> 1
            before = table[FIRSTS, middle] <= first
            low.set(maths.where(before, middle, low.get()))
            high.set(maths.where(before, high.get(), middle))
        for task in loop(first, stop):
            with repeat_while(lambda: table[FIRSTS, low.get() + 1] <= task):  # noqa: B023
                low.set(low.get() + 1)
            position = low.get()
            start = (task - table[FIRSTS, position]) * PIECE
            yield task, position, start, maths.minimum(start + PIECE, table[SIZES, position])


class Recipe(NamedTuple):
    """How a formula meets the lists.

    Each argument is ("list", j), ("each", k) for row k of the numbers that vary by position,
    ("all", k) for number k of the others, or ("fixed", value). `keywords` names the last of them.
    The formula returns a value, or a tuple of them, for the lists `written`.
    """

    formula: Callable[..., Any]
    arguments: tuple[tuple[str, Any], ...]
    keywords: tuple[str, ...]
    dtypes: tuple[str, ...]
    written: tuple[int, ...]

    def evaluate(self, values: list[Any]) -> list[Any]:
        split = len(values) - len(self.keywords)
        results = self.formula(*values[:split], **dict(zip(self.keywords, values[split:])))
        return [r for r in results if r is not None] if isinstance(results, tuple) else [results]


def _as_number(x: Value, recipe: Recipe) -> Value:
    """Bools compute as small integers, and any result but zero is stored as True."""
    return x.to(int32) if recipe.dtypes[recipe.written[0]] == "bool" else x


def _scramble(x: Any) -> Any:
    for shift, multiplier in ((16, 0x9E3779B1), (15, 0x85EBCA77), (13, 0xC2B2AE3D)):
        x = (x ^ (x >> shift)) * multiplier
    return x


def _round_at_random(x: Value, key: Value, i: Lanes) -> Value:
    """The bfloat16 value below or above `x`, with odds that make the mean exact."""
    counter = i.start.to(uint32) + lane_numbers(i.width, uint32)
    noise = _scramble(_scramble(counter + key) ^ key) >> 16
    rounded = ((x.view(uint32) + noise) & 0xFFFF0000).view(float32)
    return maths.where(abs(rounded) < math.inf, maths.where(x == x, rounded, x), x)


@kernel
def multi_tensor_apply_kernel(
    recipe: Recipe,
    table: Array,
    each: Array | None,
    numbers: tuple[Value, ...],
    seed: Value | None,
    work: Value,
) -> None:
    """Apply a formula to every element. With a seed, bfloat16 results round stochastically."""
    for _, position, start, stop in _pieces(table, work):
        rows: list[Any] = [
            ComplexPointer(table[ADDRESSES + j, position], PARTS[name])
            if name in PARTS
            else Pointer(table[ADDRESSES + j, position], ELEMENTS[name])
            for j, name in enumerate(recipe.dtypes)
        ]
        scalars: dict[Any, Any] = {("all", k): number for k, number in enumerate(numbers)}
        for role in recipe.arguments:
            if role[0] == "each" and each is not None:
                scalars[role] = each[role[1], position]
        for scalar in scalars.values():
            scalar.weak = True
        for i in lanes(start, stop):
            loaded = {
                j: _as_number(rows[j][i], recipe) for kind, j in recipe.arguments if kind == "list"
            }
            values = [
                loaded[k] if kind == "list" else k if kind == "fixed" else scalars[kind, k]
                for kind, k in recipe.arguments
            ]
            for j, result in zip(recipe.written, recipe.evaluate(values), strict=True):
                if result is loaded.get(j):
                    continue
                if seed is not None and recipe.dtypes[j] == "bfloat16":
                    key = _scramble(_scramble(seed.to(uint32) + j) + position.to(uint32))
                    result = _round_at_random(result.to(float32), key, i)
                rows[j][i] = result
            if i.mask is None:
                for row in rows:
                    if isinstance(row, Pointer):
                        row.prefetch(i)


#: For each reduction: what it takes of an element, how it combines those, and its identity.
_REDUCTIONS: dict[str, tuple[Any, Any, float]] = {
    "sum of magnitudes": (Value.__abs__, Value.__add__, 0),
    "sum of squares": (lambda x: x * x, Value.__add__, 0),
    "largest magnitude": (Value.__abs__, maths.maximum, 0),
    "largest": (lambda x: x, maths.maximum, -math.inf),
}


@kernel
def multi_tensor_reduce_kernel(
    reduction: str, dtype: str, table: Array, partial: Array, out: Array, work: Value
) -> None:
    """out[i] = the reduction of the array at position i, computed in the type of `out`."""
    term, combine, identity = _REDUCTIONS[reduction]
    identity = identity if out.type.kind == "f" else -(2**63)
    for task, position, start, stop in _pieces(table, work):
        row = Pointer(table[ADDRESSES, position], ELEMENTS[dtype])
        run = Reduction(out.type, combine, identity, copies=2)
        for i in lanes(start, stop, unroll=2):
            run.include(term(row[i].to(out.type)))
            row.prefetch(i)
        partial[task] = run.result()
    for position in loop(out.shape[0]):
        total = Variable(identity, out.type)
        for task in loop(table[FIRSTS, position], table[FIRSTS, position + 1]):
            total.set(combine(total.get(), partial[task]))
        out[position] = total.get()


def reduce(reduction: str, table: np.ndarray, dtype: str, out: np.ndarray, work: int) -> None:
    """Fill `out`, which is float64 or int64, with the reduction at each position."""
    partial = np.empty(table[FIRSTS, -1], out.dtype)
    multi_tensor_reduce_kernel(reduction, dtype, table, partial, out, work)


@lru_cache(maxsize=8)  # a training loop presents the same addresses step after step
def interferes(contents: bytes, itemsizes: tuple[int, ...], targets: tuple[int, ...]) -> bool:
    """Whether a written array overlaps any other, except itself being read at its own position."""
    table = np.frombuffer(contents, np.int64).reshape(ADDRESSES + len(itemsizes), -1)
    written = list(targets)
    sizes, starts = table[SIZES, :-1], table[ADDRESSES:, :-1]
    if not sizes.all():
        sizes, starts = sizes[sizes > 0], starts[:, sizes > 0]
    ends = starts + np.multiply.outer(itemsizes, sizes)
    if _disjoint(starts, ends):
        return False
    if not _disjoint(starts[written], ends[written]):
        return True
    lows, highs = np.sort(starts[written], None), np.sort(ends[written], None)
    for j in set(range(len(itemsizes))) - set(written):
        itself = ((starts[written] == starts[j]) & (ends[written] == ends[j])).any(0)
        crossed = np.searchsorted(lows, ends[j]) > np.searchsorted(highs, starts[j], "right")
        if (crossed & ~itself).any():
            return True
    return False


def _disjoint(starts: np.ndarray, ends: np.ndarray) -> bool:
    starts, ends = starts.flatten(), ends.flatten()
    starts.sort()
    ends.sort()
    return not np.count_nonzero(starts[1:] < ends[:-1])
