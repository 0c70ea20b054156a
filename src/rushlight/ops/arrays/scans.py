"""Running products, extremes and log-sums."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ...core import dtypes
from ...core.op import Op
from ...core.tensor import Spec, Tensor
from ...kernels import scans as kernels
from .. import return_types
from ..checks import check_ordered
from ..in_place import in_place
from ..joining import cat
from ..namespace import method, public
from ..peaks import selection
from ..slices import slice_op
from ..sums import sum_dtype
from ..totals import scan, scan_dim

# out[i] = factors[i] * out[i - 1] + self[i]. The derivatives of scans are such sums. Unlike the
# usual formulas they never divide, so they hold at zeros, to every order.
_recurrence = Op(
    "recurrence(Tensor self, Tensor factors, int dim) -> Tensor", namespace="rushlight"
)
_recurrence.meta(lambda x, factors, dim: Spec(x._rl_shape, x._rl_dtype))
_recurrence.kernel(kernels.recurrence)
_recurrence.batch(lambda x, factors, dim: _recurrence.apply(x, factors, dim + 1))


def _previous(x: Tensor, dim: int, first: float) -> Tensor:
    """`x` moved one place along `dim`, with `first` at the start."""
    start = slice_op(x, dim, 0, 1)
    return cat([start.new_full(start.shape, first), slice_op(x, dim, None, -1)], dim)


def _forwards(terms: Tensor, factors: Tensor, dim: int) -> Tensor:
    result: Tensor = _recurrence.apply(terms, factors, dim)
    return result


def _backwards(grad: Tensor, factors: Tensor, dim: int) -> Tensor:
    """The transpose of `_forwards`."""
    return _forwards(grad.flip(dim), _previous(factors.flip(dim), dim, 0), dim).flip(dim)


_recurrence.vjp(
    True,
    self=lambda grad, factors, dim: _backwards(grad, factors, dim),
    factors=lambda grad, factors, out, dim: _backwards(grad, factors, dim) * _previous(out, dim, 0),
)


@_recurrence.jvp
def _(tangents: list[Any], out: Tensor, x: Tensor, factors: Tensor, dim: int) -> Tensor:
    terms = tangents[0]
    if tangents[1] is not None:
        carried = tangents[1] * _previous(out, dim, 0)
        terms = carried if terms is None else terms + carried
    return _forwards(terms, factors, dim)


def _differentiate(op: Op, slopes: Any) -> None:
    """Rules from `slopes(x, out, dim)`: those of each result by the last, and by its own input."""

    def gradient(grad: Tensor, self: Tensor, out: Tensor, dim: int) -> Tensor:
        if not self.ndim:
            return grad
        wide = out.dtype._compute
        by_last, by_own = slopes(self.to(wide), out.to(wide), dim)
        result: Tensor = _backwards(grad.to(wide), by_last, dim) * by_own
        return result

    @op.jvp
    def _(tangents: list[Any], out: Tensor, x: Tensor, dim: int, *rest: Any) -> Any:
        if not x.ndim:
            return tangents[0].to(out.dtype, copy=True)
        wide = out.dtype._compute
        by_last, by_own = slopes(x.to(wide), out.to(wide), dim)
        return _forwards(tangents[0].to(wide) * by_own, by_last, dim).to(out.dtype)

    op.vjp(True, self=gradient)


_cumprod = scan("cumprod(Tensor self, int dim, *, ScalarType? dtype=None) -> Tensor")
_cumprod.meta(lambda x, dim, dtype: Spec(x._rl_shape, sum_dtype(x, dtype)))
_cumprod.kernel(lambda out, x, dim, dtype: kernels.accumulate(np.multiply, out, x, dim))
_differentiate(_cumprod, lambda x, out, dim: (x, _previous(out, dim, 1)))
_cumprod_ = in_place(_cumprod)


@public(out=True)
def cumprod(
    input: Tensor, dim: int | None = None, *, dtype: dtypes.dtype | None = None, **aliases: Any
) -> Tensor:
    """The running product along `dim`. Integers and bools multiply as int64."""
    result: Tensor = _cumprod(input, scan_dim("cumprod", dim, aliases), dtype)
    return result


@method()
def cumprod_(input: Tensor, dim: int, *, dtype: dtypes.dtype | None = None) -> Tensor:
    """`cumprod` in place."""
    if dtype not in (None, input.dtype):
        raise RuntimeError(f"cumprod_: dtype must be the tensor's own, {input.dtype}, not {dtype}")
    result: Tensor = _cumprod_(input, dim, input.dtype)
    return result


_logcumsumexp = scan("logcumsumexp(Tensor self, int dim) -> Tensor")
_logcumsumexp.kernel(lambda out, x, dim: kernels.accumulate(np.logaddexp, out, x, dim))


@_logcumsumexp.meta
def _(x: Tensor, dim: int) -> Spec:
    if not x._rl_dtype._differentiable:
        raise NotImplementedError(f"\"logcumsumexp\" not implemented for '{x.dtype._label}'")
    return Spec(x._rl_shape, x._rl_dtype)


def _shares(x: Tensor, out: Tensor, dim: int) -> tuple[Tensor, Tensor]:
    total = out.masked_fill(out == -math.inf, 0)  # nothing has a share of an empty sum
    return (_previous(out, dim, -math.inf) - total).exp(), (x - total).exp()


_differentiate(_logcumsumexp, _shares)


@public(out=True)
def logcumsumexp(input: Tensor, dim: int) -> Tensor:
    """`input.exp().cumsum(dim).log()`, without overflow."""
    result: Tensor = _logcumsumexp(input, dim)
    return result


def _publish_extreme(name: str, word: str, ufunc: np.ufunc) -> None:
    op = Op(f"{name}(Tensor self, int dim) -> (Tensor values, Tensor indices)")
    selection(op, 1, repeats=True)
    op.kernel(lambda results, x, dim: kernels.running_extreme(ufunc, results, x, dim))
    named = return_types._define(name)

    @op.meta
    def _(x: Tensor, dim: int) -> Any:
        check_ordered(name, x)
        return Spec(x._rl_shape, x._rl_dtype), Spec(x._rl_shape, dtypes.int64)

    def form(input: Tensor, dim: int | None = None, **aliases: Any) -> Any:
        return named(*op(input, scan_dim(name, dim, aliases)))

    form.__name__ = form.__qualname__ = name
    form.__doc__ = f"The {word} value so far along `dim`, and where it was last seen."
    public(out=True)(form)


_publish_extreme("cummax", "largest", np.maximum)
_publish_extreme("cummin", "smallest", np.minimum)
