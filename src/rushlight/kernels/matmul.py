"""Matrix products: a kernel for float32 ones of middling size, and NumPy's BLAS for the rest.

BLAS shares out even a 50 µs product. Its threads then spin against our pool's, and if another
process holds a core, each product waits out a scheduler's time slice.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from ..jit import maths
from ..jit.language import (
    Array,
    ArrayHeader,
    Lanes,
    List,
    Pointer,
    Sum,
    Value,
    Variable,
    first_lanes,
    float32,
    kernel,
    lanes,
    loop,
    parallel,
    scratch,
    transposed,
    vector_width,
    when,
)
from . import casts, thin_products
from .linear_algebra import tiny

# The kernel serves between these counts of multiply-adds. Below, for a whole batch, it is not worth
# compiling. Above, for one matrix, BLAS is faster, since it packs both operands.
_SMALLEST, _LARGEST = 1 << 16, 1 << 25
_NARROWEST = 8  # columns; fewer leave too much of a tile idle
_ROWS = 6  # of a register tile, which is 4 vectors wide with 32 registers and 2 with 16
_DEPTH, _HEIGHT = 256, 24 * _ROWS  # of a packed panel, and of a task
_PIECE = 1 << 14  # elements of a long inner product, which BLAS leaves to one thread
_FLOAT32 = np.dtype(np.float32)


class _Matrices:
    """A matrix or a batch of them, with any strides."""

    def __init__(self, address: Value) -> None:
        header = ArrayHeader(address)
        last, batched = header.ndim - 1, header.ndim > 2
        self.data, self.rows, self.columns = header.data, header.shape[last - 1], header.shape[last]
        self.count = maths.where(batched, header.shape[0], 1)
        self.batch_step = maths.where(batched, header.strides[0], 0)
        self.row_step, self.column_step = header.strides[last - 1], header.strides[last]

    def at(self, n: Any, row: Any, column: Any) -> Value:
        return self.data + n * self.batch_step + row * self.row_step + column * self.column_step


def _pack(
    b: _Matrices, n: Value, top: Value, left: Value, depth: Value, panel: Pointer, wide: int
) -> None:
    """panel[k * wide + j] = b[n, top + k, left + j]. Columns past the last hold anything finite."""
    width = vector_width()
    for j in loop(0, wide, width):
        with when(b.column_step == 4):
            live = first_lanes(0, b.columns - left - j)
            for k in loop(depth):
                panel[Lanes(k * wide + j, width)] = Pointer(b.at(n, top + k, left + j), float32)[
                    live
                ]
        with when(b.column_step != 4):
            for k in loop(0, depth, width):
                live = first_lanes(0, depth - k)
                columns = (maths.minimum(left + j + c, b.columns - 1) for c in range(width))
                square = [Pointer(b.at(n, top + k, c), float32)[live] for c in columns]
                for r, vector in enumerate(transposed(square)):
                    panel[Lanes((k + r) * wide + j, width)] = vector


@kernel
def multiply_tiles(arrays: List) -> None:
    """arrays = [out, a, b] or [out, a, b, bias]: out = a @ b + bias.

    `out` and `bias` are contiguous along their last axis, and `b` along one of its last two.
    """
    out, a, b = (_Matrices(arrays[n]) for n in range(3))
    has_bias = arrays.length > 3
    bias = ArrayHeader(arrays[arrays.length - 1]).data
    width = vector_width()
    vectors = 4 if width == 16 else 2
    wide = vectors * width
    panels, blocks = (out.columns + wide - 1) // wide, (out.rows + _HEIGHT - 1) // _HEIGHT
    work = out.count * out.rows * out.columns * a.columns // 16
    for task in parallel(out.count * blocks * panels, work):
        n, first, left = (
            task // (blocks * panels),
            task // panels % blocks * _HEIGHT,
            task % panels * wide,
        )
        stop, panel = maths.minimum(first + _HEIGHT, out.rows), scratch(float32, _DEPTH * wide)
        strip = [first_lanes(v * width, out.columns - left - v * width) for v in range(vectors)]
        for top in loop(0, a.columns, _DEPTH):
            depth = maths.minimum(a.columns - top, _DEPTH)
            _pack(b, n, top, left, depth, panel, wide)
            starts = [c.only_if((top > 0) | has_bias) for c in strip]
            for row in loop(first, stop, _ROWS):
                # Past the last row, a tile repeats it.
                rows = [maths.minimum(row + r, stop - 1) for r in range(_ROWS)]
                targets = [out.at(n, r, left) for r in rows]
                sources = [
                    Pointer(maths.where(top > 0, t, bias + 4 * left), float32) for t in targets
                ]
                tile = [[Variable(source[c]) for c in starts] for source in sources]
                inputs = [Pointer(a.at(n, r, top), float32, "any", a.column_step) for r in rows]
                for k in loop(depth):
                    packed = [panel[Lanes(k * wide + v * width, width)] for v in range(vectors)]
                    for source, totals in zip(inputs, tile):
                        factor = source[k]
                        for total, vector in zip(totals, packed):
                            total.set(maths.fma(factor, vector, total.get()))
                for target, totals in zip(targets, tile):
                    for c, total in zip(strip, totals):
                        Pointer(target, float32)[c] = total.get()


@kernel
def _dot_pieces(totals: Array, a: Array, b: Array) -> None:
    """totals[n] = the inner product of the nth pieces of `a` and `b`"""
    for n in parallel(totals.shape[0], a.shape[0]):
        total = Sum(a.type, copies=4)
        for i in lanes(n * _PIECE, maths.minimum((n + 1) * _PIECE, a.shape[0]), unroll=4):
            total += a[i] * b[i]
        totals[n] = total.result()


@cache
def _native() -> Callable[..., Any]:
    return multiply_tiles.specialise([])


def product(
    a: np.ndarray, b: np.ndarray, out: np.ndarray, bias: np.ndarray | None = None
) -> np.ndarray:
    """`out = a @ b + bias`, for arrays of one dtype and rank. Only `bias` may broadcast."""
    rows, columns = out.shape[-2:]
    if b.size >= _SMALLEST and thin_products.few_rows(a, b, out):
        pass
    elif (
        out.size * a.shape[-1] >= _SMALLEST
        # NumPy would copy the whole of a misaligned `b`, as a mapped checkpoint may hold.
        and ((rows > 1 and rows * columns * a.shape[-1] < _LARGEST) or not b.flags.aligned)
        and columns >= _NARROWEST
        and out.dtype == _FLOAT32
        and out.strides[-1] == 4
        and 4 in b.strides[-2:]
        and out.ndim == a.ndim == b.ndim <= 3
        and out.shape[:-2] == a.shape[:-2] == b.shape[:-2]
        and casts.compiled(_FLOAT32)
    ):
        if bias is not None and bias.shape == (columns,) and bias.strides == (4,):
            _native()([out, a, b, bias])
            return out
        _native()([out, a, b])
    elif out.shape == (1, 1) and a.size >= 16 * _PIECE and tiny.is_compiled(out.dtype):
        totals = np.empty(-(-a.size // _PIECE), out.dtype)
        _dot_pieces(totals, a[0], b[:, 0])
        out[...] = totals.sum()
    elif out.ndim == 2 or not tiny.run(tiny.product, [out], a, b):
        np.matmul(a, b, out)
    if bias is not None:
        out += bias
    return out


def matmul(
    out: np.ndarray, a: np.ndarray, b: np.ndarray, compute: np.dtype, bias: np.ndarray | None = None
) -> None:
    """`product`, computed in the dtype `compute` and rounded once."""
    if out.dtype == compute:
        product(a, b, out, bias)
        return
    a, wide = thin_products.widened(a, compute), np.empty(out.shape, compute)
    bias = bias if bias is None else casts.cast(bias, compute)
    if not thin_products.few_rows(a, b, wide):
        product(a, thin_products.widened(b, compute), wide, bias)
    elif bias is not None:
        wide += bias
    casts.assign(out, wide)
