"""Chooses the kernel for a matrix product. NumPy does small ones, and dtypes without a kernel."""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from ...jit.pool import thread_count
from .. import buffers, casts
from ..linear_algebra import tiny
from . import blocked, thin
from .matrices import Activation

_SMALLEST = 1 << 16  # multiply-adds; fewer are not worth compiling for
_SHALLOWEST = 32  # terms in an inner product; with fewer, adding up its lanes dominates
_WORKSPACE = 2 << 20  # bytes
_BYTE = np.dtype(np.uint8)


class _Local(threading.local):
    workspace: np.ndarray | None = None


_local = _Local()


@cache
def _has_kernels(dtype: np.dtype) -> bool:
    return casts.compiled(dtype) and "float" in dtype.name


@cache
def _native(
    name: str, dtype: np.dtype, out_dtype: np.dtype, activation: Activation
) -> Callable[..., int]:
    arguments: tuple[Any, ...] = [], 0, dtype.name, out_dtype.name, activation
    if name == "blocked":
        return blocked.multiply.specialise(*arguments)
    if name == "by rows":
        return thin.by_rows.specialise(*arguments)
    return thin.by_columns.specialise(*arguments, range(1 if name == "one by columns" else 3))


def _dense(matrix: np.ndarray) -> np.ndarray:
    copy = buffers.empty(matrix.shape, matrix.dtype)
    copy[...] = matrix
    return copy


def _launch(
    a: np.ndarray, b: np.ndarray, out: np.ndarray, bias: np.ndarray | None, activation: Activation
) -> None:
    size, (rows, columns), depth = a.itemsize, out.shape[-2:], a.shape[-1]
    if columns == 1 and rows > 1 and out.strides[-2] == out.itemsize:
        bias = bias if bias is None or bias.ndim < 2 else bias.mT
        a, b, out, rows, columns = b.mT, a.mT, out.mT, columns, rows
    if size not in a.strides[-2:]:
        a = _dense(a)
    if size not in b.strides[-2:]:
        b = _dense(b)
    name = "blocked"
    if rows <= thin.MOST_ROWS:
        if b.strides[-2] == size and depth >= _SHALLOWEST:
            name = "one by columns" if rows == 1 else "by columns"
            if a.strides[-1] != size:
                a = _dense(a)
        elif b.strides[-1] == size and depth >= _SHALLOWEST and rows <= 4:
            name = "by rows"
    workspace = _local.workspace
    if workspace is None:
        workspace = _local.workspace = buffers.empty((_WORKSPACE,), _BYTE)
    arrays = [workspace, out, a, b]
    if bias is not None:
        if bias.dtype != out.dtype or (bias.ndim and bias.strides[-1] not in (0, bias.itemsize)):
            bias = np.ascontiguousarray(casts.cast(bias, out.dtype))
        arrays.append(bias)
    native = _native(name, a.dtype, out.dtype, activation)
    if needed := native(arrays, thread_count()):
        arrays[0] = buffers.empty((needed,), _BYTE)
        native(arrays, thread_count())


def _by_numpy(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
    if out.ndim == 2 or not tiny.run(tiny.product, [out], a, b):
        np.matmul(a, b, out)


def product(
    a: np.ndarray,
    b: np.ndarray,
    out: np.ndarray,
    bias: np.ndarray | None = None,
    activation: Activation = None,
) -> np.ndarray:
    """`out = activation(a @ b + bias)`. Half types are summed in float32, and rounded once.

    `a` and `b` have one dtype, and `out` has it too, or the one that they are summed in.
    """
    depth = a.shape[-1]
    if (
        out.size * depth >= _SMALLEST
        and out.ndim <= 3
        and out.shape[:-2] == a.shape[:-2] == b.shape[:-2]
        and _has_kernels(a.dtype)
        and (out.strides[-1] == out.itemsize or out.shape[-1] == 1)
        and (out.ndim == 2 or out.shape[1] * out.shape[2] * depth > 64)
    ):
        if out.size > 1 or out.ndim > 2:
            _launch(a, b, out, bias, activation)
            return out
        totals = casts.widened(np.empty(-(-depth // thin.PIECE), a.dtype))
        thin.dot_pieces(totals, a[0], b[:, 0])
        sums = totals.sum(keepdims=True)[None]
    elif a.itemsize > 2 or a.dtype.kind in "iub":
        sums = out
        if a.dtype.isbuiltin == 2:  # complex32
            a, b, sums = map(casts.widened, (a, b, out))
        _by_numpy(a, b, sums)
    else:
        a, b, sums = casts.widened(a), casts.widened(b), np.empty(out.shape, np.float32)
        _by_numpy(a, b, sums)
    if bias is not None:
        sums += bias if bias.dtype == sums.dtype else casts.cast(bias, sums.dtype)
    if activation is not None:
        sums = activation(sums)
    if sums is not out:
        casts.assign(out, sums)
    return out
