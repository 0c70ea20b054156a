"""The QR factorization by Householder reflections, packed as LAPACK packs it.

NumPy has it only in double precision, which took three times as long as this for float32. Here the
arrays are transposed, so that each column of a matrix is a contiguous row.
"""

from __future__ import annotations

import numpy as np

from ...jit import maths
from ...jit.language import Array, Sum, float64, kernel, lanes, loop, parallel, when
from ..pointwise import copy
from .elimination import multiplied, substitute, worth_compiling
from .tiny import with_one_batch_axis

_PANEL = 32  # columns that are reflected one by one


@kernel
def _reflect_panel(panel: Array, scales: Array) -> None:
    count, columns, rows = panel.shape
    for n in parallel(count, count * columns * columns * rows // 8):
        for j in loop(columns):
            v, energy = panel.row(n, j), Sum(float64)  # in which no square of a float32 overflows
            for i in lanes(j + 1, rows):
                energy += v[i].to(float64) * v[i].to(float64)
            head, rest = v[j].to(float64), energy.result()
            scales[n, j] = 0.0
            with when(rest != 0):
                length = maths.sqrt(head * head + rest)
                image = maths.where(head < 0, length, -length)
                scale, shrink = ((image - head) / image).to(panel.type), 1 / (head - image)
                for i in lanes(j + 1, rows):
                    v[i] = (v[i].to(float64) * shrink).to(panel.type)
                scales[n, j], v[j] = scale, image.to(panel.type)
                for k in loop(j + 1, columns):
                    other, overlap = panel.row(n, k), Sum(panel.type, copies=4)
                    for i in lanes(j + 1, rows, unroll=4):
                        overlap += v[i] * other[i]
                    weight = scale * (overlap.result() + other[j])
                    other[j] = other[j] - weight
                    for i in lanes(j + 1, rows):
                        other[i] = other[i] - weight * v[i]


def _reflect(panel: np.ndarray, scales: np.ndarray, x: np.ndarray, backwards: bool) -> None:
    """Apply a panel's reflections to each row of `x`, all at once."""
    size, v = panel.shape[1], panel.copy()
    v[:, :, :size] = np.triu(v[:, :, :size], 1) + np.eye(size, dtype=v.dtype)
    weights = multiplied(v, x.mT) * scales[:, :, None]
    substitute(multiplied(v, v.mT) * scales[:, :, None], weights, backwards, True, True)
    x -= multiplied(weights.mT, v)


def _panels(size: int) -> list[slice]:
    return [slice(start, min(start + _PANEL, size)) for start in range(0, size, _PANEL)]


def _uses_kernel(a: np.ndarray) -> bool:
    return a.dtype.char == "f" and worth_compiling(a, min(a.shape[-2:]))


def factor(a: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The packed factors, transposed, and the scale of each reflection."""
    if not _uses_kernel(a):
        return np.linalg.qr(a, "raw")
    return _factor_beside(a, a[..., :0])


def _factor_beside(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As `factor`, with the columns of `b` reflected too, after those of `a`."""
    *batch, rows, columns = a.shape
    transposed = np.empty((*batch, columns + b.shape[-1], rows), a.dtype)
    copy(transposed[..., :columns, :], a.mT)
    copy(transposed[..., columns:, :], b.mT)
    work = with_one_batch_axis(a.shape[:-2], transposed)
    scales = np.empty((len(work), min(a.shape[-2:])), a.dtype)
    for part in _panels(scales.shape[1]):
        panel = work[:, part, part.start :]
        _reflect_panel(panel, scales[:, part])
        if part.stop < work.shape[1]:
            _reflect(panel, scales[:, part], work[:, part.stop :, part.start :], False)
    return transposed, scales.reshape(*a.shape[:-2], -1)


def qr(q: np.ndarray, r: np.ndarray, a: np.ndarray, mode: str) -> None:
    """`q` must be laid out by columns."""
    if mode != "r" and not _uses_kernel(a):
        q[...], r[...] = np.linalg.qr(a, "complete" if mode == "complete" else "reduced")
        return
    transposed, scales = factor(a)
    r.mT[...] = np.tril(transposed[..., : r.shape[-2]])
    if mode != "r":
        work, columns = (with_one_batch_axis(a.shape[:-2], t) for t in (transposed, q.mT))
        scales = scales.reshape(len(work), -1)
        columns[...] = np.eye(*columns.shape[1:], dtype=a.dtype)
        for part in reversed(_panels(scales.shape[1])):
            rest = slice(part.start, None)
            _reflect(work[:, part, rest], scales[:, part], columns[:, rest, rest], True)


def shortened(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A system with the same least-squares solutions and singular values, square if that pays."""
    rows, columns = a.shape[-2:]
    if rows < 2 * columns or not _uses_kernel(a):
        return a, b
    top = np.tril(_factor_beside(a, b)[0][..., :columns]).mT
    return top[..., :columns], top[..., columns:]
