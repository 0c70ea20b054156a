"""Matrices of any rank: pseudoinverses, least squares, and the rank itself.

Derivatives hold the rank constant, since a result jumps where that changes.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core import dtypes, geometry
from ...core.op import Op
from ...core.schema import number
from ...core.tensor import Spec, Tensor
from ...kernels.linear_algebra import lapack
from . import results
from .eigen import eigvalsh
from .matrices import (
    aligned,
    by_columns,
    check_factorable,
    check_same_dtype,
    check_tensors,
    deliver,
    real_part,
    total,
)
from .singular import svdvals
from .solvers import holds_vectors


def _rounding(a: Tensor) -> Any:
    """The singular value, relative to the largest, that rounding errors alone may reach."""
    size = a.new_full((), max(a.shape[-2:]), dtype=dtypes.float64)
    return size * dtypes.finfo(a.dtype).eps


def _tolerances(name: str, a: Tensor, atol: Any, rtol: Any) -> tuple[Tensor, Tensor]:
    def as_tensor(role: str, value: Any) -> Tensor:
        if value.is_complex() if isinstance(value, Tensor) else type(number(value)) is complex:
            raise RuntimeError(f"{name}: {role} tensor of complex type is not supported")
        if isinstance(value, Tensor):
            return value.detach()
        return a.new_full((), value, dtype=dtypes.float64)

    absolute = as_tensor("atol", 0 if atol is None else atol)
    return absolute, _rounding(a) * (absolute <= 0) if rtol is None else as_tensor("rtol", rtol)


_pinv = Op(
    "linalg_pinv.atol_rtol_tensor(Tensor self, *, Tensor? atol=None, Tensor? rtol=None, "
    "bool hermitian=False) -> Tensor"
)
_pinv.kernel(lapack.pseudoinverse)


@_pinv.normalize
def _(a: Tensor, atol: Any, rtol: Any, hermitian: bool) -> Any:
    check_factorable("linalg.pinv", a)
    return a, *_tolerances("linalg.pinv", a, atol, rtol), hermitian


@_pinv.meta
def _(a: Tensor, atol: Tensor, rtol: Tensor, hermitian: bool) -> Spec:
    check_factorable("linalg.pinv", a, square=hermitian)
    batch = geometry.broadcast(a._rl_shape[:-2], geometry.broadcast(atol._rl_shape, rtol._rl_shape))
    return Spec((*batch, a._rl_shape[-1], a._rl_shape[-2]), a._rl_dtype)


def _outside_ranges(a: Tensor, p: Tensor, change: Tensor) -> Tensor:
    """What turning the ranges of `a` adds to its pseudoinverse `p`, for the tangent `change.mH`.

    The products are ordered so that none is larger than `a`.
    """
    if a.shape[-2] < a.shape[-1]:
        return _outside_ranges(a.mH, p.mH, change.mH).mH
    rows, columns = (p @ p.mH) @ change, (change @ p.mH) @ p
    return rows - (rows @ a) @ p + columns - (p @ a) @ columns


def _between(p: Tensor, t: Tensor) -> Tensor:
    return p @ (t @ p) if p.shape[-2] > p.shape[-1] else (p @ t) @ p


def _pinv_tangent(da: Tensor, a: Tensor, p: Tensor) -> Tensor:
    return _outside_ranges(a, p, da.mH) - _between(p, da)


# The tangent's rule is its own adjoint, once everything is transposed.
_pinv.vjp(self=lambda grad, self, out: _pinv_tangent(grad.mH, self, out).mH)
_pinv.jvp(lambda tangents, out, a, *_: _pinv_tangent(tangents[0], a, out))


@_pinv.batch
def _(a: Tensor, atol: Tensor, rtol: Tensor, hermitian: bool) -> Any:
    ndim = max(a.ndim - 2, atol.ndim, rtol.ndim)
    return _pinv.apply(aligned(a, ndim + 2), aligned(atol, ndim), aligned(rtol, ndim), hermitian)


def pinv(
    input: Tensor,
    rcond: float | Tensor | None = None,
    hermitian: bool = False,
    *,
    atol: float | Tensor | None = None,
    rtol: float | Tensor | None = None,
    out: Tensor | None = None,
) -> Tensor:
    """The pseudoinverse. Singular values up to `max(atol, rtol * largest)` count as zero."""
    check_factorable("linalg.pinv", input)
    if rcond is not None and (atol is not None or rtol is not None):
        raise TypeError("linalg.pinv: rcond is the older name of rtol; give either, or atol too")
    limits = _tolerances("linalg.pinv", input, atol, rtol if rcond is None else rcond)
    result: Tensor = _pinv.apply(input, *limits, bool(hermitian))
    return deliver("linalg.pinv", out, result)


def matrix_rank(
    input: Tensor,
    tol: float | Tensor | None = None,
    hermitian: bool = False,
    *,
    atol: float | Tensor | None = None,
    rtol: float | Tensor | None = None,
    out: Tensor | None = None,
) -> Tensor:
    """How many singular values are above `max(atol, rtol * largest)`."""
    check_factorable("linalg.matrix_rank", input, square=hermitian)
    if tol is not None:
        if atol is not None or rtol is not None:
            raise TypeError("linalg.matrix_rank: give either tol, or atol and rtol")
        atol, rtol = tol, 0
    absolute, relative = _tolerances("linalg.matrix_rank", input, atol, rtol)
    sizes = eigvalsh(input.detach()).abs() if hermitian else svdvals(input.detach())
    largest = sizes.amax(-1, True) if sizes.shape[-1] else sizes
    limit = absolute.unsqueeze(-1).maximum(relative.unsqueeze(-1) * largest)
    return deliver("linalg.matrix_rank", out, (sizes > limit).sum(-1))


#: Every driver is LAPACK's "gelsd". They differ in which of the other results they leave empty.
_lstsq = Op(
    "least_squares(Tensor A, Tensor B, float? rcond) "
    "-> (Tensor solution, Tensor rank, Tensor singular_values)",
    namespace="rushlight",
)
_lstsq.batch(_lstsq.apply)
_lstsq.differentiable_results = 1


@_lstsq.meta
def _(a: Tensor, b: Tensor, rcond: float | None) -> tuple[Spec, ...]:
    check_factorable("linalg.lstsq", a, "input")
    check_same_dtype("linalg.lstsq", input=a, other=b)
    (*batch, rows, columns), dtype = a._rl_shape, a._rl_dtype
    if b._rl_shape[:-1] != a._rl_shape[:-1]:
        raise RuntimeError(
            "linalg.lstsq: input.size(-2) should match other.size(-2), but got shapes "
            f"{list(a.shape)} and {list(b.shape)}"
        )
    solution = by_columns((*batch, columns, b._rl_shape[-1]), dtype)
    values = Spec((*batch, min(rows, columns)), dtype.to_real())
    return solution, Spec(tuple(batch), dtypes.int64), values


@_lstsq.kernel
def _(out: Any, a: np.ndarray, b: np.ndarray, rcond: float | None) -> None:
    eps = float(np.finfo(a.dtype).eps)
    limit = eps * max(a.shape[-2:]) if rcond is None else rcond
    for target, result in zip(out, lapack.least_squares(a, b, limit)):
        target[...] = result


def _pinv_as_solved(a: Tensor, rcond: float | None) -> Tensor:
    return pinv(a, rtol=dtypes.finfo(a.dtype).eps if rcond is not None and rcond <= 0 else rcond)


@_lstsq.joint_vjp("A", "B", reads={"A": ["B", "out"]})
def _(grad: Tensor, needs: Any, A: Tensor, B: Tensor, rcond: float | None, out: Tensor) -> Any:
    p = _pinv_as_solved(A, rcond)
    b_grad = p.mH @ grad
    if not needs[0]:
        return None, b_grad
    unfitted, unused = B - A @ out, grad - A.mH @ b_grad
    return unfitted @ (p @ b_grad).mH + (p.mH @ out) @ unused.mH - b_grad @ out.mH, b_grad


@_lstsq.jvp
def _(tangents: Any, out: Any, a: Tensor, b: Tensor, rcond: float | None) -> Any:
    p, (da, db, _) = _pinv_as_solved(a, rcond), tangents
    through_a = None if da is None else _pinv_tangent(da, a, p) @ b
    return total(through_a, None if db is None else p @ db), None, None


def lstsq(
    input: Tensor,
    b: Tensor,
    rcond: float | None = None,
    *,
    driver: str | None = None,
    out: Any = None,
) -> Any:
    """The X of least norm that minimises `|input @ X - b|`, and by `driver`, facts of the fit.

    All but "gelsy", the default, give the residuals of a tall system; all but "gels" give the
    rank; "gelsd" and "gelss" give the singular values.
    """
    check_factorable("linalg.lstsq", input, "input")
    check_tensors("linalg.lstsq", b=b)
    driver = "gelsy" if driver is None else driver.lower()
    if driver not in ("gels", "gelsy", "gelsd", "gelss"):
        raise RuntimeError(
            "linalg.lstsq: parameter `driver` should be one of (gels, gelsy, gelsd, gelss)"
        )
    if input.ndim - b.ndim not in (0, 1):
        raise RuntimeError(
            "linalg.lstsq: input.dim() must be greater or equal to other.dim() and "
            f"(input.dim() - other.dim()) <= 1, but they are {input.ndim} and {b.ndim}"
        )
    vectors = holds_vectors(input, b)
    b = b.unsqueeze(-1) if vectors else b
    batch = geometry.broadcast(input._rl_shape[:-2], b._rl_shape[:-2])
    a, b = (t.expand(*batch, *t.shape[-2:]) if batch else t for t in (input, b))
    x, rank, values = _lstsq(a, b, -1.0 if driver == "gels" else rcond)
    if driver != "gelsy" and a.shape[-2] > a.shape[-1]:
        errors = a @ x - b
        residuals = real_part(errors * errors.conj()).sum(-2)
    else:  # empty, but a loss may still include it
        residuals = real_part(x[..., :0]).flatten().clone()
    result = results.linalg_lstsq(
        x.squeeze(-1) if vectors else x,
        residuals,
        rank.new_empty(0) if driver == "gels" else rank,
        values if driver in ("gelsd", "gelss") else values.new_empty(0),
    )
    return deliver("linalg.lstsq", out, result)
