"""Reductions that skip NaN, give both extremes, or hash."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core import dtypes
from ...core.geometry import Shape
from ...core.op import Fused
from ...core.tensor import Spec, Tensor
from ...jit import maths
from ...kernels import casts
from ...kernels.pointwise import LARGE
from ...kernels.sums import sum_compiled, sum_into
from .. import return_types
from ..checks import check_tensors, exact_out
from ..namespace import public
from ..sums import Dims, numpy_names, reduced_dims, reduced_shape, reduction, sum_dtype


def _present(x: Any) -> Any:
    return maths.where(x == x, x, 0)


_nansum = Fused(
    "nansum(Tensor self, int[1]? dim=None, bool keepdim=False, *, ScalarType? dtype=None) "
    "-> Tensor",
    lambda x, dims, keepdim, dtype: (_present(x) if x.dtype._differentiable else x).sum(
        dims, keepdim, dtype=dtype
    ),
)
_nansum.normalize(lambda x, dims, *rest: (x, reduced_dims(x, dims), *rest))


@_nansum.meta
def _(x: Tensor, dims: Shape, keepdim: bool, dtype: dtypes.dtype | None) -> Spec:
    return Spec(reduced_shape(x._rl_shape, dims, keepdim), sum_dtype(x, dtype))


@_nansum.kernel
def _(out: np.ndarray, x: np.ndarray, dims: Shape, keepdim: bool, dtype: Any) -> None:
    out = out.reshape(reduced_shape(x.shape, dims, True))
    pays = x.size >= LARGE and x.dtype == out.dtype and x.dtype.kind not in "biu"
    if not (pays and casts.compiled(x.dtype) and sum_compiled(out, x, dims, _present)):
        sum_into(out, np.where(x == x, x, x.dtype.type(0)), dims)


@public(out=True)
def nansum(
    input: Tensor,
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: dtypes.dtype | None = None,
    **aliases: Any,
) -> Tensor:
    """`sum`, taking NaN as zero."""
    dim, keepdim = numpy_names("nansum", dim, keepdim, aliases)
    total: Tensor = _nansum(input, dim, keepdim, dtype)
    return total


@public(out=True)
def nanmean(
    input: Tensor,
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: dtypes.dtype | None = None,
    **aliases: Any,
) -> Tensor:
    """The mean of the elements that are not NaN, over `dim` or in all."""
    check_tensors("nanmean", input)
    dim, keepdim = numpy_names("nanmean", dim, keepdim, aliases)
    dtype = dtype or input.dtype
    if not (input.dtype._differentiable and dtype._differentiable):
        raise RuntimeError(
            "nanmean(): expected input to have floating point or complex dtype, but got "
            f"{input.dtype._label} for a result of {dtype._label}"
        )
    total = nansum(input, dim, keepdim, dtype=dtype._compute)
    return (total / (input == input).sum(dim, keepdim)).to(dtype)


_Extremes = return_types._define("aminmax", "min max")


@public()
def aminmax(
    input: Tensor, *, dim: int | None = None, keepdim: bool = False, out: Any = None
) -> Any:
    """The smallest and the largest value, along `dim` or of all."""
    check_tensors("aminmax", input)
    if dim is None and input.numel() == 0:
        raise RuntimeError(
            "aminmax(): cannot compute aminmax over an empty dimension as the operation has no "
            "identity."
        )
    return exact_out("aminmax", out, _Extremes(input.amin(dim, keepdim), input.amax(dim, keepdim)))


_hash = reduction(
    "hash_tensor(Tensor self, int[1] dim=[], *, bool keepdim=False, int mode=0) -> Tensor"
)
_hash.no_derivative()


@_hash.meta
def _(x: Tensor, dims: Shape, keepdim: bool, mode: int) -> Spec:
    if mode != 0:
        raise RuntimeError(f"Unknown hash_tensor mode: {mode}")
    if x._rl_dtype.is_complex:
        raise NotImplementedError(f"\"hash_tensor\" not implemented for '{x.dtype._label}'")
    return Spec(reduced_shape(x._rl_shape, dims, keepdim), dtypes.uint64)


@_hash.kernel
def _(out: np.ndarray, x: np.ndarray, dims: Shape, keepdim: bool, mode: int) -> None:
    words = casts.cast(x, np.dtype(np.int64 if x.dtype.kind in "biu" else np.float64))
    out[...] = np.bitwise_xor.reduce(words.view(np.uint64), dims).reshape(out.shape)


@public(out=True)
def hash_tensor(input: Tensor, dim: Dims = None, *, keepdim: bool = False, mode: int = 0) -> Tensor:
    """The exclusive or of the elements' bits, widened to 64, over `dim` or of all."""
    result: Tensor = _hash(input, () if dim is None else dim, keepdim, mode)
    return result
