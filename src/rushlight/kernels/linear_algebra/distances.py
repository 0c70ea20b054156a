"""Distances between every row of one matrix and every row of another, and their gradients."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...jit import maths
from ...jit.language import Array, Variable, first_lanes, kernel, loop, parallel, vector_width
from ..pointwise import LARGE
from ..vector_norms import vector_norm
from .tiny import is_compiled, with_one_batch_axis

_COMPILED = (1, 2, math.inf)
_ROWS = 8  # whose totals stay in registers while a strip of the other matrix passes
_CHUNK = 1 << 20  # differences that NumPy holds at once


def _include(total: Any, step: Any, p: float) -> Any:
    if p == 2:
        return maths.fma(step, step, total)
    return total + abs(step) if p == 1 else maths.maximum(total, abs(step))


@kernel
def _measure(out: Array, a: Array, columns: Array, order: str) -> None:
    """out[n, i, j] = |a[n, i] - columns[n, :, j]|"""
    (count, rows, others), width, p = out.shape, vector_width(), float(order)
    tiles = (rows + _ROWS - 1) // _ROWS
    for task in parallel(count * tiles, count * rows * others * a.shape[2] // 8):
        # Past the last row, a tile repeats it.
        n, tile = (
            task // tiles,
            [maths.minimum(task % tiles * _ROWS + r, rows - 1) for r in range(_ROWS)],
        )
        for start in loop(0, others, width):
            strip = first_lanes(start, others - start)
            totals = [Variable(0.0, a.type, width) for _ in tile]
            for k in loop(a.shape[2]):
                other = columns[n, k, strip]
                for i, total in zip(tile, totals):
                    total.set(_include(total.get(), a[n, i, k] - other, p))
            for i, total in zip(tile, totals):
                out[n, i, strip] = maths.sqrt(total.get()) if p == 2 else total.get()


@kernel
def _pull(out: Array, weights: Array, a: Array, b: Array, order: str) -> None:
    """out[n, i] = sum over j of weights[n, i, j] times a[n, i] - b[n, j], or its sign for p = 1"""
    (count, rows, size), width = out.shape, vector_width()
    tiles = (rows + _ROWS - 1) // _ROWS
    for task in parallel(count * tiles, count * rows * size * b.shape[1] // 8):
        n, tile = (
            task // tiles,
            [maths.minimum(task % tiles * _ROWS + r, rows - 1) for r in range(_ROWS)],
        )
        for start in loop(0, size, width):
            strip = first_lanes(start, size - start)
            own = [a[n, i, strip] for i in tile]
            totals = [Variable(0.0, a.type, width) for _ in tile]
            for j in loop(b.shape[1]):
                other = b[n, j, strip]
                for i, row, total in zip(tile, own, totals):
                    step = maths.sign(row - other) if float(order) == 1 else row - other
                    total.set(total.get() + weights[n, i, j] * step)
            for i, total in zip(tile, totals):
                out[n, i, strip] = total.get()


def _batches(out: np.ndarray, *operands: np.ndarray) -> list[np.ndarray]:
    """The result and its operands, broadcast, with one batch axis."""
    return [with_one_batch_axis(out.shape[:-2], t) for t in (out, *operands)]


def _chunks(a: np.ndarray, b: np.ndarray) -> Iterator[tuple[tuple[slice, slice], np.ndarray]]:
    """Runs of the rows of `a`, each with its differences from all the rows of `b`."""
    rows = max(_CHUNK // b[0].size, 1)
    members = max(rows // a.shape[1], 1)
    for n in range(0, len(a), members):
        for i in range(0, a.shape[1], rows):
            key = slice(n, n + members), slice(i, i + rows)
            yield key, a[key][:, :, None] - b[key[0], None]


def _compiles(a: np.ndarray, b: np.ndarray) -> bool:
    return a.size * b.shape[1] >= LARGE and is_compiled(a.dtype)


def distances(out: np.ndarray, a: np.ndarray, b: np.ndarray, p: float) -> None:
    out, a, b = _batches(out, a, b)
    if not (a.size and b.size):
        out[...] = 0
    elif p in _COMPILED and _compiles(a, b):
        _measure(out, np.ascontiguousarray(a), np.ascontiguousarray(b.mT), str(p))
    else:
        for key, steps in _chunks(a, b):
            vector_norm(out[key][..., None], steps, p, (3,))


def _slopes(steps: np.ndarray, norms: np.ndarray, p: float) -> np.ndarray:
    if p == math.inf:
        peaks = abs(steps) == norms
        return np.sign(steps) * peaks / peaks.sum(-1, keepdims=True)
    return np.where(steps == 0, 0, np.sign(steps) * (abs(steps) / norms) ** (p - 1))


def pulls(
    out: np.ndarray, grad: np.ndarray, a: np.ndarray, b: np.ndarray, norms: np.ndarray, p: float
) -> None:
    """The gradient of `a`. It is taken to be 0 where a difference is."""
    out, grad, a, b, norms = _batches(out, grad, a, b, norms)
    if not (a.size and b.size and p):
        out[...] = 0
    elif p in (1, 2) and _compiles(a, b):
        weights = grad if p == 1 else np.where(norms == 0, 0, grad / norms)
        _pull(out, weights, np.ascontiguousarray(a), np.ascontiguousarray(b), str(p))
    else:
        for key, steps in _chunks(a, b):
            out[key] = np.vecmat(grad[key], _slopes(steps, norms[key][..., None], p))
