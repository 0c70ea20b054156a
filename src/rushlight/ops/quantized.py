"""Products and look-ups on quantized matrices. `rushlight.quant` imports this file.

A matrix is three operands, as Note [Quantized matrices] describes. None of them has a gradient.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..core import dtypes
from ..core.op import Op
from ..core.plans import planned
from ..core.tensor import Spec, Tensor
from ..kernels import quantized as kernels
from ..kernels.indexing import check_positions
from .namespace import FUNCTIONS

#: What quantized values may be computed in.
FLOATS = (dtypes.float32, dtypes.float64, dtypes.bfloat16, dtypes.float16)
_MATRIX = "Tensor qdata, Tensor scale, Tensor? zero_point"


def matrix_shape(qdata: Tensor, scale: Tensor, zero_point: Tensor | None) -> tuple[int, int]:
    """The shape of the values. It refuses parts that do not fit together, as a file's may not."""
    shape, groups, kind = qdata._rl_shape, scale._rl_shape, qdata._rl_dtype._name
    if kind in kernels.CODES and len(shape) == len(groups) == 2:
        rows, columns = shape
        if zero_point is None:
            fits = kind != "uint8"
        else:
            fits = kind == "uint8" and zero_point._rl_dtype is dtypes.float32
            fits, columns = fits and zero_point._rl_shape == groups, 2 * columns
        fits = fits and scale._rl_dtype is dtypes.float32 and groups[0] in (rows, 1)
        if fits and groups[1] > 0 and columns % groups[1] == 0 and groups[1] <= max(columns, 1):
            return rows, columns
    parts = [(t._rl_dtype, list(t._rl_shape)) for t in (qdata, scale, zero_point) if t is not None]
    raise RuntimeError(
        f"these codes, scales and zero points are not a quantized matrix: {parts}. It needs 2-D "
        "int8, float8 or uint8 codes, float32 scales that divide each row evenly, and zero points "
        "like the scales if and only if the codes are uint8."
    )


def _check_float(name: str, what: str, dtype: dtypes.dtype) -> None:
    if dtype not in FLOATS:
        raise RuntimeError(f"{name}: {what} must be one of {list(FLOATS)}, not {dtype}")


def _one_by_one(op: Op, size: int, batched: list[bool], args: tuple[Any, ...]) -> Tensor:
    members = ([t[n] if varies else t for t, varies in zip(args, batched)] for n in range(size))
    stacked: Tensor = FUNCTIONS["stack"]([op.apply(*member) for member in members])
    return stacked


#: The values of the rows in `index`, or of all.
dequantize = Op(
    f"dequantize({_MATRIX}, Tensor? index, ScalarType dtype) -> Tensor", namespace="rushlight"
)
dequantize.no_derivative()


@dequantize.meta
def _(qdata: Tensor, scale: Tensor, zero_point: Any, index: Any, dtype: dtypes.dtype) -> Spec:
    rows, columns = matrix_shape(qdata, scale, zero_point)
    _check_float("dequantize", "the result", dtype)
    if index is not None and index._rl_dtype not in (dtypes.int64, dtypes.int32):
        raise RuntimeError(f"dequantize: Expected dtype int32 or int64 for index: {index.dtype}")
    return Spec((*((rows,) if index is None else index._rl_shape), columns), dtype)


@dequantize.kernel
def _(out: np.ndarray, qdata: Any, scale: Any, zero_point: Any, index: Any, dtype: Any) -> None:
    if index is not None:
        index = index.astype(np.int64).reshape(-1)  # a copy, which cannot change once it is checked
        check_positions("index_select", index, 0, len(qdata))
        out = out.reshape(len(index), out.shape[-1])
    kernels.decode_rows(out, kernels.Weights(qdata, scale, zero_point), index)


@dequantize.batch_partial
def _(size: int, batched: list[bool], *args: Any) -> Any:
    if any(batched[:3]):
        return _one_by_one(dequantize, size, batched, args)
    return dequantize.apply(*args)


#: `input @ matrix + bias`, or with the matrix transposed. With an `activation_dtype`, the input is
#: first quantized to it, with one scale across its last `scale_dims` dimensions. Derivatives pass
#: straight through that rounding.
quantized_matmul = Op(
    f"quantized_matmul(Tensor input, {_MATRIX}, Tensor? bias, bool transpose, "
    "ScalarType? activation_dtype=None, int scale_dims=1) -> Tensor",
    namespace="rushlight",
)
quantized_matmul.vjp(
    input=lambda grad, qdata, scale, zero_point, transpose: quantized_matmul.apply(
        grad, qdata, scale, zero_point, None, not transpose, None, 1
    ),
    bias=lambda grad: grad,
)


@quantized_matmul.meta
def _(
    x: Tensor,
    qdata: Tensor,
    scale: Tensor,
    zero_point: Tensor | None,
    bias: Tensor | None,
    transpose: bool,
    activation_dtype: dtypes.dtype | None,
    scale_dims: int,
) -> Spec:
    name, shape = "quantized_matmul", x._rl_shape
    inner, outer = matrix_shape(qdata, scale, zero_point)[:: -1 if transpose else 1]
    if not shape or shape[-1] != inner:
        raise RuntimeError(
            f"{name}: mat1 and mat2 shapes cannot be multiplied "
            f"({'x'.join(map(str, shape))} and {inner}x{outer})"
        )
    _check_float(name, "the input", x._rl_dtype)
    if bias is not None:
        _check_float(name, "the bias", bias._rl_dtype)
        if bias._rl_shape != (outer,):
            raise RuntimeError(f"{name}: the bias has shape {list(bias.shape)}, not [{outer}]")
    if activation_dtype is not None:
        if activation_dtype is dtypes.uint8 or activation_dtype._name not in kernels.CODES:
            raise RuntimeError(f"{name}: inputs cannot be quantized to {activation_dtype}")
        if not 1 <= scale_dims <= len(shape):
            raise RuntimeError(f"{name}: shape {list(shape)} has no last {scale_dims} dimensions")
    return Spec((*shape[:-1], outer), x._rl_dtype)


@quantized_matmul.kernel
def _(
    out: np.ndarray,
    x: np.ndarray,
    qdata: np.ndarray,
    scale: np.ndarray,
    zero_point: np.ndarray | None,
    bias: np.ndarray | None,
    transpose: bool,
    activation_dtype: dtypes.dtype | None,
    scale_dims: int,
) -> None:
    rounding = (
        (activation_dtype._numpy, math.prod(x.shape[-scale_dims:-1])) if activation_dtype else ()
    )
    if x.ndim != 2:
        rows = math.prod(x.shape[:-1])
        out, x = out.reshape(rows, out.shape[-1]), x.reshape(rows, x.shape[-1])
    kernels.product(out, x, kernels.Weights(qdata, scale, zero_point), bias, transpose, *rounding)


@quantized_matmul.launcher
def _(out: np.ndarray, x: np.ndarray, *args: Any) -> Any:
    *parts, bias, transpose, activation_dtype, _ = args
    if not transpose or activation_dtype is not None:
        return None
    return kernels.product_launch(out, x, kernels.Weights(*parts), bias)


planned_matmul = planned(quantized_matmul)


@quantized_matmul.jvp
def _(tangents: list[Any], out: Tensor, *args: Any) -> Any:
    if tangents[0] is not None:
        return quantized_matmul.apply(tangents[0], *args[1:4], tangents[4], args[5], None, 1)
    return None if tangents[4] is None else tangents[4].to(out.dtype).expand(out.shape)


@quantized_matmul.batch_partial
def _(size: int, batched: list[bool], *args: Any) -> Any:
    if any(batched[1:4]):
        return _one_by_one(quantized_matmul, size, batched, args)
    if not batched[4]:
        return quantized_matmul.apply(*args)
    out, bias = quantized_matmul.apply(*args[:4], None, *args[5:]), args[4]
    between = [1] * (out.ndim - 1 - batched[0])
    return out + bias.to(out.dtype).view(size, *between, bias.shape[1])
