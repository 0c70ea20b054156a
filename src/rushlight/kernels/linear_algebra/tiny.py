"""Large batches of tiny matrices, such as rotations, on which a call to LAPACK costs the most.

A formula takes matrices as lists of rows, so that it unrolls and they stay in registers.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...jit import maths
from ...jit.language import Fixed, kernel, parallel
from .. import casts

Matrix = list[list[Any]]

_SIDE = 4  # the largest, since the code grows with its cube
_FEWEST = 1024  # matrices; a smaller batch is not worth compiling for


def is_compiled(dtype: np.dtype) -> bool:
    return dtype.char in "fd" and casts.compiled(dtype)


def with_one_batch_axis(batch: tuple[int, ...], a: np.ndarray) -> np.ndarray:
    if a.shape[:-2] != batch:
        a = np.broadcast_to(a, batch + a.shape[-2:])
    return a.reshape(math.prod(batch), *a.shape[-2:])


@kernel
def _for_each(formula: Callable[..., Any], shapes: Fixed, outs: Any, inputs: Any) -> None:
    count = outs[0].shape[0]
    for n in parallel(count, count * 16):
        operands = [
            [[a[n, i, j] for j in range(columns)] for i in range(rows)]
            for a, (rows, columns) in zip(inputs, shapes)
        ]
        for out, matrix in zip(outs, formula(*operands)):
            for i, row in enumerate(matrix):
                for j, value in enumerate(row):
                    out[n, i, j] = value


def run(formula: Callable[..., Any], outs: Sequence[np.ndarray], *inputs: np.ndarray) -> bool:
    """Fill `outs`, which have one batch shape, unless this is not such a batch."""
    batch = outs[0].shape[:-2]
    if math.prod(batch) < _FEWEST or not is_compiled(outs[0].dtype):
        return False
    shapes = Fixed(a.shape[-2:] for a in inputs)
    if not all(0 < size <= _SIDE for shape in shapes for size in shape):
        return False
    targets = tuple(with_one_batch_axis(batch, out) for out in outs)
    if not all(map(np.may_share_memory, targets, outs)):
        return False
    _for_each(formula, shapes, targets, tuple(with_one_batch_axis(batch, a) for a in inputs))
    return True


def product(a: Matrix, b: Matrix) -> list[Matrix]:
    def dot(row: Sequence[Any], column: Sequence[Any]) -> Any:
        return sum((x * y for x, y in zip(row[1:], column[1:])), row[0] * column[0])

    return [[[dot(row, column) for column in zip(*b)] for row in a]]


def cross(a: Matrix, b: Matrix) -> list[Matrix]:
    (x,), (y,) = a, b
    return [[[x[i] * y[j] - x[j] * y[i] for i, j in ((1, 2), (2, 0), (0, 1))]]]


def _eliminate(rows: Matrix) -> Any:
    """Make the leading square upper triangular, pivoting. Returns the sign of the permutation."""
    sign: Any = 1
    for j in range(len(rows) - 1):
        for i in range(j + 1, len(rows)):
            swap, pairs = abs(rows[i][j]) > abs(rows[j][j]), list(zip(rows[i], rows[j]))
            rows[j] = [maths.where(swap, low, high) for low, high in pairs]
            rows[i] = [maths.where(swap, high, low) for low, high in pairs]
            sign = maths.where(swap, -sign, sign)
        pivot = maths.where(rows[j][j] == 0, 1, rows[j][j])
        for i in range(j + 1, len(rows)):
            factor = rows[i][j] / pivot
            rows[i] = [low - factor * high for low, high in zip(rows[i], rows[j])]
    return sign


def det(a: Matrix) -> list[Matrix]:
    sign = _eliminate(a)
    return [[[math.prod((a[j][j] for j in range(1, len(a))), start=a[0][0] * sign)]]]


def solve(a: Matrix, b: Matrix) -> list[Matrix]:
    """The solution, and the position of the first zero pivot, from 1, or else 0."""
    size, rows = len(a), [left + right for left, right in zip(a, b)]
    _eliminate(rows)
    x, info = [row[size:] for row in rows], 0
    for i in reversed(range(size)):
        for j in range(i + 1, size):
            x[i] = [own - rows[i][j] * known for own, known in zip(x[i], x[j])]
        x[i] = [own / rows[i][i] for own in x[i]]
        info = maths.where(rows[i][i] == 0, i + 1, info)
    return [x, [[info]]]
