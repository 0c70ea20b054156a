"""Vector norms, and `norm`, the older function for them."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..core import dtypes
from ..core.geometry import Shape
from ..core.op import Op
from ..core.promotion import promote_types
from ..core.tensor import Spec, Tensor
from ..kernels import vector_norms as kernels
from .namespace import function, method, write_out
from .peaks import tied_shares
from .sums import Dims, reduced_dims, reduced_shape, restore_dims

vector_norm = Op(
    "linalg_vector_norm(Tensor self, Scalar ord=2, int[1]? dim=None, bool keepdim=False, *, "
    "ScalarType? dtype=None) -> Tensor"
)
vector_norm.normalize(lambda x, ord, dims, *rest: (x, ord, reduced_dims(x, dims), *rest))


def check_dtype(name: str, own: dtypes.dtype, asked: dtypes.dtype) -> None:
    if not asked._differentiable:
        problem = f"dtype should be floating point or complex, but got {asked._label}"
    elif asked.is_complex != own.is_complex:
        kind = "complex" if own.is_complex else "real"
        problem = f"dtype should be {kind} for {kind} inputs, but got {asked._label}"
    elif promote_types(own, asked) is not asked:
        problem = (
            f"the dtype of the input ({own._label}) should be convertible without narrowing to "
            f"the specified dtype ({asked._label})"
        )
    else:
        return
    raise RuntimeError(f"{name}: {problem}")


@vector_norm.meta
def _(x: Tensor, ord: float, dims: Shape, keepdim: bool, dtype: dtypes.dtype | None) -> Spec:
    if not x._rl_dtype._differentiable:
        raise RuntimeError(
            "linalg.vector_norm: Expected a floating point or complex tensor as input. "
            f"Got {x.dtype._label}"
        )
    if isinstance(ord, complex):
        raise RuntimeError(
            f"linalg.vector_norm: Expected a non-complex scalar as the order of norm. Got {ord}"
        )
    if dtype is not None:
        check_dtype("linalg.vector_norm", x._rl_dtype, dtype)
    if (ord < 0 or ord == math.inf) and any(x._rl_shape[dim] == 0 for dim in dims):
        raise RuntimeError(
            f"linalg.vector_norm cannot compute the {ord} norm on an empty tensor because the "
            f"operation does not have an identity (shape {list(x.shape)}, dims {list(dims)})"
        )
    return Spec(reduced_shape(x._rl_shape, dims, keepdim), (dtype or x._rl_dtype).to_real())


@vector_norm.kernel
def _(out: np.ndarray, x: Any, ord: float, dims: Shape, keepdim: bool, dtype: Any) -> None:
    if out.itemsize == 8 and x.real.itemsize < 8:
        x = x.astype(dtype._numpy)
    kernels.vector_norm(out.reshape(reduced_shape(x.shape, dims, True)), x, ord, dims)


def slopes(x: Tensor, norm: Tensor, ord: float, dims: Shape) -> Tensor:
    """The gradient of the norm. It is taken to be 0 where an element or the norm is."""
    if ord == 0:
        return x.new_zeros(x.shape)
    if ord == 1:
        return x.sgn()
    if math.isinf(ord):
        sizes = x.detach().abs()
        extreme = sizes.amax(dims, True) if ord > 0 else sizes.amin(dims, True)
        return x.sgn() * tied_shares(sizes, extreme, dims)
    norm = restore_dims(norm, x._rl_shape, dims)
    live = norm != 0
    ratios = x.to(promote_types(x.dtype._compute, norm.dtype)) / norm.where(live, math.inf)
    if ord == 2:
        return ratios
    live = ratios != 0
    return ratios * ratios.where(live, 1).abs().pow(ord - 2).where(live, 0)


vector_norm.vjp(
    self=lambda grad, self, out, ord, dim: (
        restore_dims(grad, self.shape, dim) * slopes(self, out, ord, dim)
    )
)


@vector_norm.jvp
def _(tangents: Any, out: Tensor, x: Tensor, ord: float, dims: Shape, keep: bool, _: Any) -> Tensor:
    terms = tangents[0] * slopes(x, out, ord, dims).conj()
    total: Tensor = (terms.real if terms.is_complex() else terms).sum(dims, keep)
    return total.to(out.dtype)


@vector_norm.batch
def _(x: Tensor, ord: float, dims: Shape, keepdim: bool, dtype: Any) -> Any:
    if not dims:
        return vector_norm.apply(x.unsqueeze(1), ord, (1,), False, dtype)
    return vector_norm.apply(x, ord, tuple(dim + 1 for dim in dims), keepdim, dtype)


@method("norm")
def _norm_method(
    input: Tensor,
    p: float | str | None = "fro",
    dim: Dims = None,
    keepdim: bool = False,
    dtype: dtypes.dtype | None = None,
) -> Tensor:
    """The `p`-norm of the elements over `dim`, or of all. "nuc" is the nuclear norm."""
    if p == "nuc":
        from .linear_algebra.norms import matrix_norm

        if dim is None and input.ndim != 2:
            raise RuntimeError(f"norm: 'nuc' expects a 2D tensor or two dims, not {input.ndim}D")
        return matrix_norm(input, p, (0, 1) if dim is None else dim, keepdim, dtype=dtype)  # type: ignore[arg-type]
    if isinstance(p, str) and p != "fro":
        raise RuntimeError(f"norm: p must be a number, 'fro' or 'nuc', not {p!r}")
    result: Tensor = vector_norm(input, 2 if p is None or p == "fro" else p, dim, keepdim, dtype)
    return result


@function()
def norm(
    input: Tensor,
    p: float | str | None = "fro",
    dim: Dims = None,
    keepdim: bool = False,
    out: Tensor | None = None,
    dtype: dtypes.dtype | None = None,
) -> Tensor:
    """The `p`-norm of the elements over `dim`, or of all. "nuc" is the nuclear norm."""
    result: Tensor = _norm_method(input, p, dim, keepdim, dtype)
    return result if out is None else write_out("norm", out, result)
