"""The elements at given ranks: medians, quantiles and modes. NaN counts as the largest value."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ...core import dtypes
from ...core.op import Op
from ...core.tensor import Spec, Tensor
from ...kernels import casts
from ...kernels import sorting as kernels
from .. import return_types
from ..checks import check_ordered, check_tensors, checked_number, exact_out, require
from ..namespace import public
from ..peaks import check_not_empty, selection
from ..sums import numpy_names, reduced_dims, reduced_shape

_RESULTS = "bool keepdim=False) -> (Tensor values, Tensor indices)"


def _chooser(
    schema: str, find: Callable[..., np.ndarray], check: Callable[..., None] | None = None
) -> Op:
    """An op that picks one element along a dim. `find(rows, *others)` gives each row's choice."""
    op = Op(f"{schema}, {_RESULTS}")
    selection(op, op._schema.names.index("dim"))

    @op.meta
    def _(x: Tensor, *rest: Any) -> Any:
        *others, dim, keepdim = rest
        check_ordered(op._opname, x)
        check_not_empty(op._opname, x, reduced_dims(x, (dim,)))
        if check is not None:
            check(x, *others, dim)
        shape = reduced_shape(x._rl_shape, (dim,), keepdim)
        return Spec(shape, x._rl_dtype), Spec(shape, dtypes.int64)

    @op.kernel
    def _(results: Any, x: np.ndarray, *rest: Any) -> None:
        *others, dim, _ = rest
        if x.size:
            rows = kernels.as_rows(x, dim)
            found = find(rows, *others)
            results[0].reshape(-1)[:] = rows[np.arange(len(rows)), found]
            results[1].reshape(-1)[:] = found

    return op


def _check_rank(x: Tensor, k: int, dim: int) -> None:
    if k < 1 or k > (x._rl_shape[dim] if x.ndim else 1):
        raise RuntimeError(
            f"kthvalue(): selected number k out of range for dimension {dim}: k is {k}, and the "
            f"shape is {list(x.shape)}"
        )


_kthvalue = _chooser(
    "kthvalue(Tensor self, SymInt k, int dim=-1",
    lambda rows, k: kernels.at_rank(rows, k - 1),
    _check_rank,
)
_mode = _chooser("mode(Tensor self, int dim=-1", kernels.commonest)
_Kthvalue, _Mode = map(return_types._define, ("kthvalue", "mode"))


@public()
def kthvalue(
    input: Tensor, k: int, dim: int = -1, keepdim: bool = False, *, out: Any = None
) -> Any:
    """The `k`th smallest value along `dim`, counting from 1, and where it is."""
    return exact_out("kthvalue", out, _Kthvalue(*_kthvalue(input, k, dim, keepdim)), input)


@public(out=True)
def mode(input: Tensor, dim: int = -1, keepdim: bool = False) -> Any:
    """The smallest of the commonest values along `dim`, and where it last is."""
    return _Mode(*_mode(input, dim, keepdim))


def _tied_shares(x: Tensor, middle: Tensor) -> Tensor:
    tied = ((x == middle) | (x.isnan() & middle.isnan())).to(x.dtype._compute)
    return tied / tied.sum()


def _publish_median(name: str, skip_nan: bool, doc: str) -> None:
    along = _chooser(
        f"{name}.dim(Tensor self, int dim", lambda rows: kernels.middle(rows, skip_nan)
    )
    overall, named = Op(f"{name}(Tensor self) -> Tensor"), return_types._define(name)
    overall.vjp(self=lambda grad, self, out: grad * _tied_shares(self, out))
    overall.jvp(lambda tangents, out, x: (tangents[0] * _tied_shares(x, out)).sum().to(out.dtype))

    @overall.meta
    def _(x: Tensor) -> Spec:
        check_ordered(name, x)
        return Spec((), x._rl_dtype)

    @overall.kernel
    def _(out: np.ndarray, x: np.ndarray) -> None:
        casts.assign(out, np.asarray(kernels.middle_value(x, skip_nan)))

    @overall.batch
    def _(x: Tensor) -> Any:
        rows = x.unsqueeze(-1).flatten(1)
        if not rows.shape[1]:
            return overall.apply(rows).expand(x.shape[0]).clone()
        middle = along.apply(rows.detach(), 1, True)[0]
        if not x.is_floating_point():
            return middle.squeeze(1)
        # The ties still share the derivative. This adds zero, except to an infinite median.
        tied = (rows == middle) & middle.isfinite()
        change = (rows - middle).where(tied, 0).sum(1) / tied.sum(1).clamp_min(1)
        return middle.squeeze(1) + change

    def form(input: Tensor, dim: int | None = None, keepdim: bool = False, **aliases: Any) -> Any:
        dim, keepdim = numpy_names(name, dim, keepdim, aliases)
        if dim is not None:
            return named(*along(input, dim, keepdim))
        return overall(input).view((1,) * input.ndim) if keepdim else overall(input)

    form.__name__, form.__qualname__, form.__doc__ = name, name, doc
    public(out=True)(form)


_publish_median("median", False, "The lower middle value; with `dim`, values and indices.")
_publish_median("nanmedian", True, "`median` of the elements that are not NaN.")


@public(out=True)
def msort(input: Tensor) -> Tensor:
    """The values, sorted along the first dimension."""
    check_tensors("msort", input)
    values: Tensor = input.sort(0).values
    return values


_ROUNDINGS = {"lower": "floor", "higher": "ceil", "nearest": "round"}


def _fractions(name: str, x: Tensor, q: Any) -> Tensor:
    complaint = f"{name}() q values must be in the range [0, 1]"
    if not isinstance(q, Tensor):
        if not 0 <= checked_number(name, "q, if not a Tensor,", q) <= 1:
            raise RuntimeError(f"{complaint}, but got {q}")
        return x.new_full((), q)
    if q.ndim > 1:
        raise RuntimeError(f"{name}() q must be a scalar or 1D tensor, not {list(q.shape)}")
    if q.dtype is not x.dtype:
        raise RuntimeError(f"{name}() q tensor must be same dtype as the input tensor, {x.dtype}")
    return require(q, (q >= 0) & (q <= 1), complaint)


def _quantile(name: str, x: Tensor, q: Any, dim: int | None, keepdim: bool, how: str) -> Tensor:
    check_tensors(name, x)
    if how not in ("linear", "midpoint", *_ROUNDINGS):
        raise RuntimeError(
            f"{name}() interpolation must be one of linear, lower, higher, midpoint or nearest, "
            f"but got {how}"
        )
    if x.numel() == 0:
        raise RuntimeError(f"{name}() input tensor must be non-empty")
    if not x.is_floating_point():
        raise RuntimeError(f"{name}() input tensor must be either float or double dtype")
    q, dims = _fractions(name, x, q), reduced_dims(x, None if dim is None else (dim,))
    size = math.prod([x._rl_shape[axis] for axis in dims])
    rows = x.movedim(dims[0], -1) if len(dims) == 1 else x
    ordered = rows.reshape(-1, size).sort().values
    # Ranks round as PyTorch's do, for as long as the dtype can tell them apart.
    fractions = q.view(-1).to(x.dtype._compute if size <= 2**24 else dtypes.float64)
    if name == "nanquantile":
        ranks = fractions * ((ordered == ordered).sum(1, True) - 1).clamp_min(0)
    else:
        ranks = (fractions * (size - 1)).masked_fill(ordered[:, -1:].isnan(), size - 1)
    if how in _ROUNDINGS:
        values = ordered.gather(1, getattr(ranks.detach(), _ROUNDINGS[how])().long())
    else:
        below, above = ranks.long(), ranks.ceil().long()
        weights = (ranks - below).to(x.dtype) if how == "linear" else 0.5
        values = ordered.gather(1, below).lerp(ordered.gather(1, above), weights)
    return values.t().reshape(q._rl_shape + reduced_shape(x._rl_shape, dims, keepdim))


@public(out=True)
def quantile(
    input: Tensor,
    q: Tensor | float,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    interpolation: str = "linear",
    **aliases: Any,
) -> Tensor:
    """The value that a fraction `q` of the elements lie below, along `dim` or of all."""
    dim, keepdim = numpy_names("quantile", dim, keepdim, aliases)
    return _quantile("quantile", input, q, dim, keepdim, interpolation)


@public(out=True)
def nanquantile(
    input: Tensor,
    q: Tensor | float,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    interpolation: str = "linear",
    **aliases: Any,
) -> Tensor:
    """`quantile` of the elements that are not NaN."""
    dim, keepdim = numpy_names("nanquantile", dim, keepdim, aliases)
    return _quantile("nanquantile", input, q, dim, keepdim, interpolation)
