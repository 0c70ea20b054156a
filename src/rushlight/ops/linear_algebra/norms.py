"""Norms of matrices, and condition numbers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from ...core import dtypes
from ...core.geometry import wrap_dim
from ...core.schema import converter
from ...core.tensor import Tensor
from .. import vector_norms
from ..sums import Dims, numpy_names
from .matrices import check_inexact, check_matrices, check_tensors, deliver
from .singular import svdvals
from .solvers import inv_ex

_ORDERS = ("fro", "nuc", 1, -1, 2, -2, math.inf, -math.inf)


def vector_norm(
    x: Tensor,
    ord: float = 2,
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: dtypes.dtype | None = None,
    out: Tensor | None = None,
    **aliases: Any,
) -> Tensor:
    """`sum(|x| ** ord) ** (1 / ord)` over `dim`, or over everything.

    An `ord` of `inf` or `-inf` gives the largest or smallest `|x|`, and 0 counts the nonzeros.
    """
    dim, keepdim = numpy_names("vector_norm", dim, keepdim, aliases)
    result: Tensor = vector_norms.vector_norm(x, ord, dim, keepdim, dtype)
    return deliver("vector_norm", out, result)


def _extreme(sizes: Tensor, ord: float) -> Tensor:
    if ord < 0:
        return sizes.amin(-1)
    return sizes.amax(-1) if sizes.shape[-1] else sizes.sum(-1)


def _norm_of_last_two(a: Tensor, ord: Any, dtype: dtypes.dtype | None) -> Tensor:
    if ord in ("nuc", 2, -2):
        values = svdvals(a if dtype is None else a.to(dtype))
        return values.sum(-1) if ord == "nuc" else _extreme(values, ord)
    return _extreme(vector_norms.vector_norm(a, 1, -2 if abs(ord) == 1 else -1, False, dtype), ord)


def matrix_norm(
    input: Tensor,
    ord: float | str = "fro",
    dim: Sequence[int] = (-2, -1),
    keepdim: bool = False,
    *,
    dtype: dtypes.dtype | None = None,
    out: Tensor | None = None,
    **aliases: Any,
) -> Tensor:
    """The norm "fro" or "nuc", or the operator norm 1, 2 or `inf`. Negated, these take minima."""
    name = "linalg.matrix_norm"
    given, keepdim = numpy_names(name, None if "axis" in aliases else dim, keepdim, aliases)
    check_matrices(name, input)
    check_inexact(name, input)
    dims = [wrap_dim(d, input.ndim) for d in converter("int[1]")(given)]
    if len(dims) != 2 or dims[0] == dims[1]:
        raise RuntimeError(
            f"{name}: dim must be a 2-tuple, and dims must be different. Got {given}"
        )
    if ord not in _ORDERS:
        raise RuntimeError(f"{name}: Order {ord} not supported.")
    if ord == "fro":
        return vector_norm(input, 2, dims, keepdim, dtype=dtype, out=out)
    if dtype is not None:
        vector_norms.check_dtype(name, input.dtype, dtype)
    result = _norm_of_last_two(input.movedim(dims, (-2, -1)), ord, dtype)
    return deliver(
        name, out, result.unsqueeze(min(dims)).unsqueeze(max(dims)) if keepdim else result
    )


def norm(
    input: Tensor,
    ord: float | str | None = None,
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: dtypes.dtype | None = None,
    out: Tensor | None = None,
    **aliases: Any,
) -> Tensor:
    """A vector norm over one dimension, or a matrix norm over two.

    Without `ord` and `dim`, it is the 2-norm of all the elements.
    """
    check_tensors("linalg.norm", input=input)
    dim, keepdim = numpy_names("norm", dim, keepdim, aliases)
    dims = tuple(range(input.ndim)) if dim is None else converter("int[1]")(dim)
    if len(dims) not in (1, 2):
        if dim is not None:
            raise RuntimeError(
                f"linalg.norm: If dim is specified, it must be of length 1 or 2. Got {dim}"
            )
        if ord is not None:
            raise RuntimeError(
                "linalg.norm: If dim is not specified but ord is, the input must be 1D or 2D. "
                f"Got {input.ndim}D."
            )
    if isinstance(ord, str) or (ord is not None and len(dims) == 2):
        return matrix_norm(input, ord, dims, keepdim, dtype=dtype, out=out)
    return vector_norm(input, 2 if ord is None else ord, dim, keepdim, dtype=dtype, out=out)


def cond(input: Tensor, p: float | str | None = None, *, out: Tensor | None = None) -> Tensor:
    """The condition numbers in the matrix norm `p`, which by default is 2."""
    check_matrices("linalg.cond", input, "input", square=p not in (None, 2, -2))
    check_inexact("linalg.cond", input)
    if p is not None and p not in _ORDERS:
        raise RuntimeError(f"linalg.cond got an invalid norm type: {p}")
    if not input.numel():
        result = input.new_zeros(input.shape[:-2], dtype=input.dtype.to_real())
    elif p is None or p in (2, -2):
        values = svdvals(input)
        result = values[..., -1] / values[..., 0] if p == -2 else values[..., 0] / values[..., -1]
    else:
        inverse, info = inv_ex(input)
        singular = info != 0
        inverse = inverse.masked_fill(singular[..., None, None], 0)
        result = (matrix_norm(input, p) * matrix_norm(inverse, p)).masked_fill(singular, math.inf)
    return deliver("linalg.cond", out, result)
