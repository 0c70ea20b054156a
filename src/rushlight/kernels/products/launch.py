"""Chooses the kernel for a matrix product. NumPy does small ones, and dtypes without a kernel."""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from ... import settings
from ...jit.pool import thread_count
from .. import buffers, casts, transposing
from ..buffers import BYTE
from ..linear_algebra import tiny
from . import blocked, small, thin
from .matrices import Activation

_SMALLEST = 1 << 16  # multiply-adds; fewer are not worth compiling for
_SHALLOWEST = 32  # terms in an inner product; with fewer, adding up its lanes dominates
_LARGEST_SMALL = 1 << 20  # multiply-adds of one matrix; with more, the blocked kernel is as fast
_WORKSPACE = 2 << 20  # bytes
_FEW_ROWS, _NARROWEST = 4, 48  # with more rows, "by rows" needs at least that many columns
_WIDE, _LARGEST_COPY = 768, 32 << 20  # columns, and bytes


class _Local(threading.local):
    workspace: np.ndarray | None = None


_local = _Local()
#: The multiply-adds that the small kernel may still do in place of the blocked one, which takes
#: three times as long to compile. Each product counts as at least _LEAST_COST.
_grace, _LEAST_COST = 1 << 28, 1 << 24


def workspace() -> np.ndarray:
    """This thread's room for packed operands."""
    if _local.workspace is None:
        _local.workspace = buffers.empty((_WORKSPACE,), BYTE)
    return _local.workspace


@cache
def _native(
    name: str, dtype: np.dtype, out_dtype: np.dtype, activation: Activation
) -> Callable[..., int]:
    arguments: tuple[Any, ...] = [], 0, 0, dtype.name, out_dtype.name, activation
    if name == "blocked":
        return blocked.multiply.specialise(*arguments)
    if name == "small":
        return small.multiply.specialise(*arguments)
    if name == "by rows":
        return thin.by_rows.specialise(*arguments)
    return thin.by_columns.specialise(*arguments, range(1 if name == "one by columns" else 3))


def _choose(a: np.ndarray, b: np.ndarray) -> str:
    """The kernel for operands that have dense rows or dense columns."""
    size, rows, (depth, columns) = a.itemsize, a.shape[-2], b.shape[-2:]
    fits = size > 2 and columns <= small.most_columns(depth)
    is_small = fits and rows * depth * columns <= _LARGEST_SMALL
    if depth >= _SHALLOWEST and a.strides[-1] == size:
        if (
            rows <= thin.MOST_ROWS
            and b.strides[-2] == size
            and not (is_small and rows * 16 > depth)
        ):
            return "one by columns" if rows == 1 else "by columns"
        # Half types have half the bytes to pack, and some CPUs multiply them in pairs.
        most = thin.MOST_BY_ROWS if size > 2 else thin.MOST_ROWS
        if is_small or columns < _NARROWEST:
            most = _FEW_ROWS
        if rows <= most and b.strides[-1] == size and depth * columns > 4096:
            return "by rows"
    return "small" if is_small else "blocked"


def _transposes_first(a: np.ndarray, b: np.ndarray) -> bool:
    """Whether one copy of `a` beats the blocked kernel's staging it for each strip of `b`."""
    wide = a.shape[-2] > thin.MOST_BY_ROWS and b.shape[-1] >= _WIDE and b.strides[-1] == b.itemsize
    return wide and a.strides[-1] != a.itemsize and _WORKSPACE // 2 <= a.nbytes <= _LARGEST_COPY


def _takes(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> bool:
    return (
        out.ndim <= 3
        and out.shape[:-2] == a.shape[:-2] == b.shape[:-2]
        and casts.compiled_float(a.dtype)
        and (out.strides[-1] == out.itemsize or out.shape[-1] == 1)
        and (out.ndim == 2 or out.shape[1] * out.shape[2] * a.shape[2] > 64)
    )


def _pays(out: np.ndarray, depth: int) -> bool:
    # NumPy is slowest with one term, where it does not use BLAS.
    return out.size * (32 if depth == 1 else depth) >= _SMALLEST


def _is_readable(bias: np.ndarray, out: np.ndarray) -> bool:
    return bias.dtype == out.dtype and (not bias.ndim or bias.strides[-1] in (0, bias.itemsize))


def native_for(
    a: np.ndarray, b: np.ndarray, out: np.ndarray, bias: np.ndarray | None = None
) -> Callable[..., int] | None:
    """The kernel that solves a `Problem` laid out like this one as it stands, in a `workspace`."""
    size, columns = a.itemsize, b.shape[-1]
    dense = size in a.strides[-2:] and size in b.strides[-2:]
    if not (dense and a.size and b.size and _takes(a, b, out)) or (
        columns == 1 and a.size > _SMALLEST // 16
    ):
        return None
    name = _choose(a, b)
    native = _native(name, a.dtype, out.dtype, None)
    # With no room, these two only say how much they need.
    if name in ("blocked", "by rows") and native([np.empty(0, BYTE), out, a, b], 1, 0) > _WORKSPACE:
        return None
    return native if bias is None or _is_readable(bias, out) else None


def launcher(
    a: np.ndarray, b: np.ndarray, out: np.ndarray, bias: np.ndarray | None = None
) -> Callable[..., Any] | None:
    """`launch(out, a, b)`, with any bias last, for operands laid out like these.

    It is None unless it saves the choosing, and gives the bits that `product` does.
    """
    rows, columns = out.shape[-2:]
    thin_and_strided = rows <= thin.MOST_ROWS and a.strides[-1] != a.itemsize
    if columns == 1 or thin_and_strided or _transposes_first(a, b):
        return None  # `_launch` rearranges these
    native = _pays(out, a.shape[-1]) and native_for(a, b, out, bias)
    return (lambda *arrays: native([workspace(), *arrays], thread_count(), 0)) if native else None


def _dense(matrix: np.ndarray) -> np.ndarray:
    copy = buffers.empty(matrix.shape, matrix.dtype)
    copy[...] = matrix
    return copy


def _can_wait(a: np.ndarray, out: np.ndarray) -> bool:
    """Whether to put off compiling a larger kernel. Within one layer, the small one sums alike."""
    global _grace
    if _grace <= 0:
        return False
    depth = a.shape[-1]
    alike = a.itemsize > 2 and depth <= blocked.DEPTH
    _grace = _grace - max(out.size * depth, _LEAST_COST) if alike else 0
    return _grace > 0


def _in_strips(native: Callable[..., int], arrays: list[np.ndarray]) -> None:
    room, out, a, b, *bias = arrays
    width, bias = small.most_columns(a.shape[-1]), [np.broadcast_to(t, out.shape) for t in bias]
    for left in range(0, out.shape[-1], width):
        strip, *operands = (t[..., left : left + width] for t in (out, b, *bias))
        native([room, strip, a, *operands], thread_count(), 0)


def _launch(
    a: np.ndarray, b: np.ndarray, out: np.ndarray, bias: np.ndarray | None, activation: Activation
) -> None:
    size, (rows, columns) = a.itemsize, out.shape[-2:]
    if columns == 1 and rows > 1 and out.strides[-2] == out.itemsize:
        bias = bias if bias is None or bias.ndim < 2 else bias.mT
        a, b, out, rows = b.mT, a.mT, out.mT, 1
    if size not in a.strides[-2:] or (rows <= thin.MOST_ROWS and a.strides[-1] != size):
        a = _dense(a)
    elif _transposes_first(a, b):
        a = transposing.dense(a)
    if size not in b.strides[-2:]:
        b = _dense(b)
    arrays = [workspace(), out, a, b]
    if bias is not None:
        readable = _is_readable(bias, out)
        arrays.append(bias if readable else np.ascontiguousarray(casts.cast(bias, out.dtype)))
    name = _choose(a, b)
    in_one_pass = name == "by rows" and rows > _FEW_ROWS and a.shape[-1] <= thin.layer_depth(rows)
    if (name == "blocked" or in_one_pass) and _can_wait(a, out):
        _in_strips(_native("small", a.dtype, out.dtype, activation), arrays)
        if not settings.PRECOMPILING:  # which must compile what a longer run needs, too
            return
    native = _native(name, a.dtype, out.dtype, activation)
    if needed := native(arrays, thread_count(), 0):
        arrays[0] = buffers.empty((needed,), BYTE)
        native(arrays, thread_count(), 0)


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
    if _pays(out, depth) and _takes(a, b, out):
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
