"""Running totals along one axis. Floats are carried in double precision."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from ..jit import maths
from ..jit.language import (
    Array,
    Value,
    Variable,
    first_lanes,
    float64,
    int64,
    kernel,
    loop,
    parallel,
    vector_width,
)
from . import casts
from .folds import FORMULAS, NARROW, Combine
from .pointwise import LARGE

#: `step(state, position, *elements)` gives the next state, which has a value for each result.
#: The state is None at the first position.
Step = Callable[..., list[Any]]

_STRIP = 4  # vectors side by side in one task
_ROWS = 4  # rows side by side in one task, since each step must wait for the last in its row


def _walk(step: Step, outs: Any, inputs: Any, length: Value, places: list[Any]) -> None:
    """Scan at several places at once. `place(n)` is the index of the nth element of one."""

    def advance(state: Any, place: Any, n: Any) -> list[Any]:
        elements = [x[place(n)] for x in inputs]
        new = step(state, n, *(e.to(float64) if e.type.kind == "f" else e for e in elements))
        for out, value in zip(outs, new):
            out[place(n)] = value
        return new

    firsts = [advance(None, place, 0) for place in places]
    states = [[Variable(value, lanes=first[0].lanes) for value in first] for first in firsts]
    for n in loop(1, length):
        for state, place in zip(states, places):
            for variable, value in zip(state, advance([v.get() for v in state], place, n)):
                variable.set(value)


@kernel
def scan_rows(
    step: Step, together: bool, outs: tuple[Array, ...], inputs: tuple[Array, ...]
) -> None:
    """Scan each row of matrices: several `together` if the rows are a multiple of that many."""
    (rows, length), count = inputs[0].shape, _ROWS if together else 1
    for task in parallel(rows // count, rows * length):
        places = [lambda n, r=task * count + k: (r, n) for k in range(count)]
        _walk(step, outs, inputs, length, places)


@kernel
def scan_columns(step: Step, outs: tuple[Array, ...], inputs: tuple[Array, ...]) -> None:
    """Scan along the middle one of three axes."""
    batches, length, width = inputs[0].shape
    span = _STRIP * vector_width()
    strips = (width + span - 1) // span
    for task in parallel(batches * strips, batches * length * width):
        b, left = task // strips, task % strips * span
        starts = [left + k * vector_width() for k in range(_STRIP)]
        strip = [first_lanes(start, width - start) for start in starts]
        places = [lambda n, b=b, c=c: (b, n, c) for c in strip]
        _walk(step, outs, inputs, length, places)


def _compiled(
    step: Step, outs: list[np.ndarray], inputs: list[np.ndarray], dim: int, costly: bool = False
) -> bool:
    """Run a kernel if it pays. The results must be contiguous."""
    shape = inputs[0].shape
    if inputs[0].size < LARGE or not all(casts.compiled(a.dtype) for a in (*outs, *inputs)):
        return False
    if not all(out.flags.c_contiguous for out in outs):
        return False
    rows, length, width = math.prod(shape[:dim]), shape[dim], math.prod(shape[dim + 1 :])
    groups = outs, inputs
    if width > 1 or costly:
        # Gathering a vector from several rows is worth it for a costly step.
        order = (0, 1, 2) if width > 1 else (2, 1, 0)
        if width * rows < NARROW:
            return False
        cubes = ([a.reshape(rows, length, width).transpose(order) for a in g] for g in groups)
        scan_columns(step, *map(tuple, cubes))
        return True
    whole = rows - rows % _ROWS
    for together, part in ((True, slice(whole)), (False, slice(whole, rows))):
        matrices = [tuple(a.reshape(rows, length)[part] for a in group) for group in groups]
        if len(matrices[0][0]):
            scan_rows(step, together, *matrices)
    return True


def _log_add(a: Value, b: Value) -> Any:
    gap = maths.where(a == b, 0.0, -abs(a - b))  # equal infinities have no gap
    return maths.maximum(a, b) + maths.log1p(maths.exp(gap))


_FORMULAS: dict[Any, Combine] = {**FORMULAS, np.logaddexp: _log_add}


@cache
def _accumulating(ufunc: np.ufunc) -> Step:
    def step(state: Any, position: Any, x: Value) -> list[Any]:
        x = x if x.type.kind == "f" else x.to(int64)
        return [x if state is None else _FORMULAS[ufunc](state[0], x)]

    return step


def _wide(x: np.ndarray) -> np.ndarray:
    x = casts.widened(np.atleast_1d(x))
    return x.astype(np.promote_types(x.dtype, np.float64)) if x.dtype.kind in "fc" else x


def accumulate(ufunc: np.ufunc, out: np.ndarray, x: np.ndarray, dim: int) -> None:
    """`ufunc.accumulate`, of `x` rounded to the result's dtype."""
    if x.dtype.kind not in "biu" or out.dtype.kind not in "iu":
        x = casts.cast(x, out.dtype)
    costly = ufunc is np.logaddexp
    if out.dtype.kind != "b" and _compiled(_accumulating(ufunc), [out], [x], dim, costly):
        return
    x = _wide(casts.cast(x, out.dtype))
    if ufunc is np.logaddexp and x.dtype.kind == "c":
        totals = _complex_log_sums(x.swapaxes(0, dim)).swapaxes(0, dim)
    else:
        totals = ufunc.accumulate(x, dim, x.dtype)
    casts.assign(out, totals.reshape(out.shape))


def _complex_log_sums(x: np.ndarray) -> np.ndarray:
    """Along the first axis. Each sum takes the branch nearest the larger of its two terms."""
    sums, reach = x.copy(), 1
    while reach < len(x):
        a, b = sums[:-reach], sums[reach:]
        high, low = np.where(a.real < b.real, b, a), np.where(a.real < b.real, a, b)
        sums[reach:] = high + np.log1p(np.where(low.real == -np.inf, 0, np.exp(low - high)))
        reach *= 2
    follows = np.zeros(x.shape, bool)
    follows[1:] = sums.real[:-1] > x.real[1:]
    nearest = np.where(follows, np.roll(sums.imag, 1, 0), x.imag)
    turns = np.nan_to_num(np.round((nearest - sums.imag) / math.tau))
    sums.imag += math.tau * _by_doubling(turns, follows.astype(float))
    return sums


def _by_doubling(terms: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """`recurrence` along the first axis, in a logarithmic number of passes. It overwrites both."""
    reach = 1
    while reach < len(terms):
        terms[reach:] += factors[reach:] * terms[:-reach]
        factors[reach:] = factors[reach:] * factors[:-reach]
        reach *= 2
    return terms


def _recurring(state: Any, position: Any, term: Value, factor: Value) -> list[Any]:
    return [term if state is None else state[0] * factor + term]


def recurrence(out: np.ndarray, terms: np.ndarray, factors: np.ndarray, dim: int) -> None:
    """out[n] = factors[n] * out[n - 1] + terms[n], along `dim`"""
    if not _compiled(_recurring, [out], [terms, factors], dim):
        totals = _by_doubling(*(_wide(a).swapaxes(0, dim) for a in (terms, factors)))
        casts.assign(out, totals.swapaxes(0, dim))


@cache
def _keeping(ufunc: np.ufunc) -> Step:
    def step(state: Any, position: Any, x: Value) -> list[Any]:
        if state is None:
            return [x, position]
        wins = (x >= state[0] if ufunc is np.maximum else x <= state[0]) | (x != x)
        return [maths.where(wins, x, state[0]), maths.where(wins, position, state[1])]

    return step


def running_extreme(ufunc: np.ufunc, results: list[np.ndarray], x: np.ndarray, dim: int) -> None:
    """`ufunc.accumulate` for a maximum or minimum, and the last place where each value was."""
    if _compiled(_keeping(ufunc), results, [x], dim):
        return
    x = casts.widened(np.atleast_1d(x))
    best = ufunc.accumulate(x, dim)
    positions = np.arange(x.shape[dim]).reshape(-1, *[1] * (x.ndim - 1 - dim))
    latest = np.maximum.accumulate(np.where((x == best) | (x != x), positions, 0), dim)
    for out, found in zip(results, (best, latest)):
        out[...] = found.reshape(out.shape)
