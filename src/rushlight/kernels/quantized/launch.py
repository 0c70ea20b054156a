"""Chooses the kernel for a product or a look-up. Callers have checked the sizes."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from ...jit import loader, target
from ...jit.language import Fixed
from .. import buffers, casts
from ..pointwise import listed_launch
from . import panels, reference, streaming
from .activations import round_rows
from .formats import CODES, GROUP_UNIT, INT4, INT8, Code, Format
from .reference import Weights

_FLOAT32, _INT8, _UINT8 = np.dtype(np.float32), np.dtype(np.int8), np.dtype(np.uint8)
# Rows of input up to which decoding weights again for each tile beats storing them in a panel.
_MOST_STREAMED = 24
_HEIGHTS = {1: Fixed((1,)), 2: Fixed((2,))}
_TALLEST = Fixed((4,))


@cache
def _code(dtype: np.dtype) -> Code:
    return CODES[dtype.name]


@cache
def _format(dtype: np.dtype, columns: int, groups: int) -> Format | None:
    code = _code(dtype)
    group = columns // groups if groups > 1 or code is INT4 else 0
    suits = columns and not group % GROUP_UNIT and loader.available()
    return Format(code, group) if suits else None


@cache
def _streams(format: Format, columns: int) -> bool:
    step = streaming.step_of(2 if format.code is INT4 else 1, target.current().width)
    aligned = format.code is not INT4 or not (step % format.group and format.group % step)
    return aligned and columns >= step


def _for_kernels(w: Weights) -> tuple[Any, ...] | None:
    """The arguments of `formats.Matrix`, if kernels can read these weights."""
    codes, scales, zeros = w
    format = _format(codes.dtype, w.columns, scales.shape[1])
    if format is None or codes.strides[1] != 1:
        return None
    if len(scales) != len(codes):
        scales = scales.repeat(len(codes), 0)
        zeros = zeros if zeros is None else zeros.repeat(len(codes), 0)
    zeros = zeros if zeros is None else np.ascontiguousarray(zeros)
    return codes.view(_UINT8), np.ascontiguousarray(scales), zeros, format


def decode_rows(out: np.ndarray, w: Weights, index: np.ndarray | None) -> None:
    """out = w[index], or all of `w`."""
    matrix = _for_kernels(w) if out.itemsize <= 4 and casts.compiled(out.dtype) else None
    if matrix is None:
        reference.decode_rows(out, w, index)
    elif out.size:
        panels.decode_rows(out, matrix, index)


def _quantized(x: np.ndarray, code: Code, sharing: int, dtype: np.dtype) -> tuple[Any, Any]:
    """The codes of `x`, or their values, and a scale for each row. `sharing` rows have one."""
    out, scales = buffers.empty(x.shape, dtype), np.empty(len(x) // sharing, _FLOAT32)
    round_rows(out.reshape(len(scales), -1), scales, x.reshape(len(scales), -1), code)
    return out, scales if sharing == 1 else scales.repeat(sharing)


def _product(
    out: np.ndarray,
    x: np.ndarray,
    w: Weights,
    bias: np.ndarray | None,
    transpose: bool,
    rounding: np.dtype | None,
    sharing: int,
) -> None:
    rows, columns = x.shape
    matrix = _for_kernels(w) if x.dtype == _FLOAT32 and columns else None
    if matrix is None:
        if rounding is not None and columns:
            x = reference.rounded(x.reshape(rows // sharing, -1), rounding).reshape(x.shape)
        reference.product(out, x, w, bias, transpose)
        return
    format, height = matrix[3], _HEIGHTS.get(rows, _TALLEST)
    streams = transpose and out.shape[1] >= streaming.TILE and _streams(format, columns)
    if rounding is not None:
        code = _code(rounding)
        integers = format == (code, 0) and code is INT8
        if streams and integers and columns <= streaming.MOST_INTEGER_COLUMNS:
            codes, scales = _quantized(x, code, sharing, _INT8)
            space = buffers.empty((streaming.room(rows, columns),), _UINT8)
            sums = np.empty(rows, np.int32)
            streaming.integer_dots(out, codes, scales, matrix, bias, space, sums, height)
            return
        x = _quantized(x, code, sharing, _FLOAT32)[0]
    if streams and rows <= _MOST_STREAMED:
        space = buffers.empty((streaming.room(rows, columns),), _UINT8)
        streaming.float_dots(out, x, matrix, bias, space, height)
    elif not transpose and rows <= _TALLEST[0]:
        streaming.weighted_rows(out, x, matrix, bias, height)
    else:
        panels.panel_product(out, x, matrix, bias, transpose)


def product_launch(
    out: np.ndarray, x: np.ndarray, w: Weights, bias: np.ndarray | None
) -> Callable[..., Any] | None:
    """`out = x @ w.T + bias` in one call, for a few rows of any operands laid out like these.

    The call takes `out`, `x`, the parts of `w` and the bias, without those that are None.
    """
    floats = [array for array in (out, x, w[1], w[2], bias) if array is not None]
    if not all(array.dtype == _FLOAT32 and array.flags.c_contiguous for array in floats):
        return None
    matrix = _for_kernels(w) if out.size and x.size and len(w[1]) == len(w[0]) else None
    if matrix is None:
        return None
    columns = x.shape[-1]
    rows = x.size // columns
    if rows > _MOST_STREAMED or out.shape[-1] < streaming.TILE or not _streams(matrix[3], columns):
        return None
    results, inputs, room = (rows, out.shape[-1]), (rows, columns), (streaming.room(rows, columns),)
    empty, height = buffers.allocator(room[0]), _HEIGHTS.get(rows, _TALLEST)
    if room[0] <= streaming.STACK_ROOM:
        listed = streaming.listed_float_dots.specialise(
            [], rows, matrix[3], bias is not None, height
        )
        return listed_launch(listed, rows)
    native = streaming.float_dots.specialise(
        out.reshape(results), x.reshape(inputs), matrix, bias, empty(room, _UINT8), height
    )
    return lambda out, x, *rest: native(
        out.reshape(results), x.reshape(inputs), *rest, empty(room, _UINT8)
    )


def product(
    out: np.ndarray,
    x: np.ndarray,
    w: Weights,
    bias: np.ndarray | None,
    transpose: bool,
    rounding: np.dtype | None = None,
    sharing: int = 1,
) -> None:
    """out = x @ w + bias, or with `w` transposed, for a C-contiguous `out`.

    With `rounding`, `x` is first quantized to that dtype, with a scale for each `sharing` rows.
    """
    if not out.size:
        return
    compute = out.dtype if out.itemsize >= 4 else _FLOAT32
    x = np.ascontiguousarray(casts.cast(x, compute))
    bias = bias if bias is None else np.ascontiguousarray(casts.cast(bias, compute))
    result = out if out.dtype == compute else buffers.empty(out.shape, compute)
    _product(result, x, w, bias, transpose, rounding, sharing)
    if result is not out:
        casts.assign(out, result)
