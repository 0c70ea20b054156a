"""Products, running sums, counts and the trace."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..core import dtypes
from ..core.geometry import wrap_dim
from ..core.op import Op, composite
from ..core.tensor import Spec, Tensor
from ..kernels import casts, folds, scans
from .namespace import FUNCTIONS, method, public
from .sums import Dims, numpy_names, reduced_shape, restore_dims, sum_dtype

_prod = Op(
    "prod.dim_int(Tensor self, int dim, bool keepdim=False, *, ScalarType? dtype=None) -> Tensor"
)
_prod.normalize(lambda x, dim, *rest: (x, wrap_dim(dim, x.ndim), *rest))
_prod.meta(
    lambda x, dim, keepdim, dtype: Spec(
        reduced_shape(x._rl_shape, (dim,), keepdim), sum_dtype(x, dtype)
    )
)


@_prod.kernel
def _(out: np.ndarray, x: np.ndarray, dim: int, keepdim: bool, dtype: Any) -> None:
    x = casts.cast(np.atleast_1d(x), out.dtype)
    wide = np.complex128 if casts.is_complex(x.dtype) else np.float64
    products = np.empty(out.shape, x.dtype if x.dtype.kind in "biu" else wide)
    folds.reduce(np.multiply, products, x, (dim,))
    casts.assign(out, products)


def _product_of_others(x: Tensor, dim: int) -> Tensor:
    """For each element, the product of the rest along `dim`.

    It multiplies halves together and never divides, so every derivative is right at zeros too.
    """
    size = x.size(dim) if x.ndim else 1
    if size <= 1:
        return x.new_ones(x.shape)
    cat, half = FUNCTIONS["cat"], (size + 1) // 2
    first, second = x.narrow(dim, 0, half), x.narrow(dim, half, size - half)
    if size % 2:
        second = cat([second, x.new_ones(reduced_shape(x._rl_shape, (dim,), True))], dim)
    others = _product_of_others(first * second, dim)
    both: Tensor = cat([others * second, others * first], dim)
    return both.narrow(dim, 0, size)


def _prod_slopes(x: Tensor, dim: int, dtype: dtypes.dtype) -> Tensor:
    return _product_of_others(x.to(dtype._compute), dim)


_prod.vjp(
    True,
    self=lambda grad, self, dim: (
        restore_dims(grad, self.shape, (dim,)) * _prod_slopes(self, dim, grad.dtype)
    ),
)
_prod.jvp(
    lambda tangents, out, x, dim, keepdim, dtype: (
        (tangents[0] * _prod_slopes(x, dim, out.dtype)).sum(dim, keepdim).to(out.dtype)
    )
)


@_prod.batch
def _(x: Tensor, dim: int, keepdim: bool, dtype: Any) -> Any:
    if x.ndim == 1:
        return _prod.apply(x.unsqueeze(1), 1, False, dtype)
    return _prod.apply(x, dim + 1, keepdim, dtype)


@public(out=True)
def prod(
    input: Tensor,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    dtype: dtypes.dtype | None = None,
    **aliases: Any,
) -> Tensor:
    """The product along `dim`, or of everything. Integers and bools multiply as int64."""
    dim, keepdim = numpy_names("prod", dim, keepdim, aliases)
    if dim is not None:
        result: Tensor = _prod(input, dim, keepdim, dtype)
        return result
    result = _prod(input.reshape(math.prod(input.shape)), 0, False, dtype)
    return result.view((1,) * input.ndim) if keepdim else result


def scan(schema: str) -> Op:
    """An op that runs along one dim, with the rules to normalise and batch that."""
    op = Op(schema)
    op.normalize(lambda x, dim, *rest: (x, wrap_dim(dim, x.ndim), *rest))
    op.batch(lambda x, dim, *rest: op.apply(x.unsqueeze(-1), dim + 1, *rest).squeeze(-1))
    return op


def scan_dim(name: str, dim: int | None, aliases: dict[str, Any]) -> Any:
    dim, keepdim = numpy_names(name, dim, False, aliases)
    if keepdim:
        raise TypeError(f"{name}() got an unexpected keyword argument 'keepdims'")
    return dim


_cumsum = scan("cumsum(Tensor self, int dim, *, ScalarType? dtype=None) -> Tensor")
_cumsum.meta(lambda x, dim, dtype: Spec(x._rl_shape, sum_dtype(x, dtype)))
_cumsum.kernel(lambda out, x, dim, dtype: scans.accumulate(np.add, out, x, dim))
_cumsum.linear()
_cumsum.vjp(self=lambda grad, dim: grad.flip(dim).cumsum(dim).flip(dim) if grad.ndim else grad)


@public(out=True)
def cumsum(
    input: Tensor, dim: int | None = None, *, dtype: dtypes.dtype | None = None, **aliases: Any
) -> Tensor:
    """The running sum along `dim`. Integers and bools sum as int64."""
    result: Tensor = _cumsum(input, scan_dim("cumsum", dim, aliases), dtype)
    return result


@method()
def cumsum_(input: Tensor, dim: int, *, dtype: dtypes.dtype | None = None) -> Tensor:
    """`cumsum` in place."""
    if dtype not in (None, input.dtype):
        raise RuntimeError(f"cumsum_: dtype must be the tensor's own, {input.dtype}, not {dtype}")
    return input.copy_(_cumsum(input, dim, input.dtype))


@composite("count_nonzero.dim_IntList(Tensor self, int[] dim) -> Tensor")
def _count_nonzero(x: Tensor, dim: tuple[int, ...]) -> Tensor:
    return (x != 0).sum(dim)


@public()
def count_nonzero(input: Tensor, dim: Dims = None) -> Tensor:
    """How many elements are nonzero, over `dim` or in all."""
    dims = () if dim is None else dim if isinstance(dim, tuple | list) else (dim,)
    result: Tensor = _count_nonzero(input, dims)
    return result


@composite("trace(Tensor self) -> Tensor")
def _trace(x: Tensor) -> Tensor:
    if x.ndim != 2:
        raise RuntimeError(f"trace: expected a matrix, but got tensor with dim {x.ndim}")
    return x.diagonal().sum()


@public()
def trace(input: Tensor) -> Tensor:
    """The sum of a matrix's diagonal."""
    result: Tensor = _trace(input)
    return result
