"""Sums and means, and the rules that all reductions over dims share."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core import dtypes
from ..core.geometry import Shape, wrap_dims
from ..core.op import Composite, Op
from ..core.plans import planned
from ..core.state import local
from ..core.tensor import Spec, Tensor
from ..kernels.sums import sum_into, sum_launch
from .namespace import method, public, sizes

Dims = int | Sequence[int] | None
_OWN_COMPUTE = (dtypes.float32, dtypes.float64)


def reduced_dims(x: Tensor, dims: Sequence[int] | None) -> Shape:
    """The dims to reduce, wrapped and sorted: all of them if none is named."""
    if not dims:
        return tuple(range(len(x._rl_shape)))
    return tuple(sorted(wrap_dims(dims, len(x._rl_shape))))[: len(x._rl_shape)]


def reduced_shape(shape: Shape, dims: Shape, keepdim: bool) -> Shape:
    if keepdim:
        return tuple([1 if dim in dims else size for dim, size in enumerate(shape)])
    return tuple([size for dim, size in enumerate(shape) if dim not in dims])


def restore_dims(result: Tensor, shape: Shape, dims: Shape) -> Tensor:
    """A reduction's result, or its gradient, shaped to broadcast against the input."""
    if result.ndim == len(shape) or not result.ndim:
        return result
    return result.reshape(reduced_shape(shape, dims, True))


def reduction(schema: str) -> Op:
    """An op on a tensor and some of its dims, with the rules to normalise and batch those."""
    op = Op(schema)
    op.normalize(lambda x, dims, *rest: (x, reduced_dims(x, dims), *rest))

    @op.batch
    def _(x: Tensor, dims: Shape, keepdim: bool, *rest: Any) -> Any:
        if not dims:
            return op.apply(x.unsqueeze(1), (1,), False, *rest)
        return op.apply(x, tuple(dim + 1 for dim in dims), keepdim, *rest)

    return op


def sum_dtype(x: Tensor, dtype: dtypes.dtype | None) -> dtypes.dtype:
    return dtype or (x._rl_dtype if x._rl_dtype._differentiable else dtypes.int64)


_sum = reduction(
    "sum.dim_IntList(Tensor self, int[1]? dim, bool keepdim=False, *, ScalarType? dtype=None) "
    "-> Tensor"
)
_sum.linear()
_sum.vjp(
    self=lambda grad, self_spec, dim: restore_dims(grad, self_spec.shape, dim).expand(
        self_spec.shape
    )
)


@_sum.meta
def _(x: Tensor, dims: Shape, keepdim: bool, dtype: dtypes.dtype | None) -> Spec:
    return Spec(reduced_shape(x._rl_shape, dims, keepdim), sum_dtype(x, dtype))


@_sum.kernel
def _(out: np.ndarray, x: np.ndarray, dims: Shape, keepdim: bool, dtype: Any) -> None:
    sum_into(out if keepdim else out.reshape(reduced_shape(x.shape, dims, True)), x, dims)


_sum.launcher(lambda out, x, dims, keepdim, dtype: sum_launch(out, x, dims))
_summed = planned(_sum)

_total = Op("sum(Tensor self, *, ScalarType? dtype=None) -> Tensor")
_total.meta(lambda x, dtype: Spec((), sum_dtype(x, dtype)))
_total.kernel(lambda out, x, dtype: sum_into(out.reshape((1,) * x.ndim), x, tuple(range(x.ndim))))
_total.launcher(lambda out, x, dtype: sum_launch(out, x, tuple(range(x.ndim))))
_total.linear()
_total.vjp(self=lambda grad, self_spec: grad.expand(self_spec.shape))
_total.batch(lambda x, dtype: x.unsqueeze(-1).sum(tuple(range(1, x.ndim + 1)), dtype=dtype))
_totalled = planned(_total)


def numpy_names(name: str, dim: Any, keepdim: bool, aliases: dict[str, Any]) -> tuple[Any, bool]:
    """`dim` and `keepdim`, which may also be given as NumPy's `axis` and `keepdims`."""
    dim, keepdim = aliases.pop("axis", dim), aliases.pop("keepdims", keepdim)
    if aliases:
        raise TypeError(f"{name}() got an unexpected keyword argument '{next(iter(aliases))}'")
    return dim, keepdim


@public("sum", out=True)
def add_up(
    input: Tensor,
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: dtypes.dtype | None = None,
    **aliases: Any,
) -> Tensor:
    """The sum over `dim`, or of everything. Integers and bools sum as int64."""
    if aliases:
        dim, keepdim = numpy_names("sum", dim, keepdim, aliases)
    if dim is None and not keepdim:
        return _totalled(input, dtype)
    return _summed(input, dim, keepdim, dtype)


def _average(input: Tensor, dims: Any, keepdim: bool, dtype: Any) -> Tensor:
    role, dims = "Optional" if dtype else "Input", reduced_dims(input, dims)
    dtype = dtype or input._rl_dtype
    if not dtype._differentiable:
        raise RuntimeError(
            f"mean(): could not infer output dtype. {role} dtype must be either a floating point "
            f"or complex dtype. Got: {dtype._label}"
        )
    total: Tensor = _summed(input, dims, keepdim, dtype._compute)
    return (total / math.prod([input._rl_shape[dim] for dim in dims])).to(dtype)


_mean = Composite(
    "mean.dim(Tensor self, int[1]? dim, bool keepdim=False, *, ScalarType? dtype=None) -> Tensor",
    _average,
)
_mean_of_all = Composite(
    "mean(Tensor self, *, ScalarType? dtype=None) -> Tensor",
    lambda input, dtype: _average(input, None, False, dtype),
)


@public(out=True)
def mean(
    input: Tensor,
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: dtypes.dtype | None = None,
    **aliases: Any,
) -> Tensor:
    """The mean over `dim`, or of everything."""
    if aliases:
        dim, keepdim = numpy_names("mean", dim, keepdim, aliases)
    usual = type(input) is Tensor and type(dim) is int and type(keepdim) is bool and dtype is None
    if usual and local.state.plain and input._rl_shape and input._rl_dtype in _OWN_COMPUTE:
        return _summed(input, dim, keepdim, input._rl_dtype) / input._rl_shape[dim]  # type: ignore[index]
    input, dims, keepdim, dtype = _sum._schema.bind((input, dim, keepdim, dtype), {})
    if dims is None and not keepdim:
        return _mean_of_all.apply(input, dtype)
    return _mean.apply(input, dims, keepdim, dtype)


@method()
def sum_to_size(input: Tensor, *shape: Any, size: Sequence[int] | None = None) -> Tensor:
    """Undo a broadcast from `size` by summing."""
    target, own = tuple(sizes(shape, size)), input._rl_shape
    extra = len(own) - len(target)
    if extra < 0 or any(a != b and a != 1 for a, b in zip(target, own[extra:])):
        raise RuntimeError(f"size {list(target)} is not expandable to size {list(own)}.")
    if own and target == own:
        return input
    stretched = [dim for dim in range(extra, len(own)) if target[dim - extra] != own[dim]]
    total: Tensor = _summed(input, (*range(extra), *stretched), bool(stretched), None)
    return total.view(target) if stretched and extra else total
