"""The singular value decomposition, and its randomised forms for matrices of low rank."""

from __future__ import annotations

from typing import Any

from ...core.promotion import floating
from ...core.tensor import Spec, Tensor
from ...kernels.linear_algebra import lapack
from ..namespace import FUNCTIONS
from . import results
from .matrices import (
    by_columns,
    check_factorable,
    check_matrices,
    check_tensors,
    deliver,
    diagonals,
    matrix_op,
    may_differentiate,
    over_gaps,
    padded,
    real_part,
    total,
)
from .qr import qr


def _specs(name: str, a: Tensor, full: bool, driver: str | None) -> tuple[Spec, ...]:
    check_factorable(name, a)
    if driver is not None:
        raise RuntimeError(f"{name}: keyword argument `driver=` is only supported on CUDA inputs")
    (*batch, rows, columns), dtype = a._rl_shape, a._rl_dtype
    size = min(rows, columns)
    return (
        by_columns((*batch, rows, rows if full else size), dtype),
        Spec((*batch, size), dtype.to_real()),
        by_columns((*batch, columns if full else size, columns), dtype),
    )


# The derivatives treat both sides alike: V is to A.mH as U is to A. Of a full decomposition, the
# vectors that have no singular value are arbitrary, and count as constants. Complex U and V share
# between them the turn that keeps S real.


def _side_tangent(da_v: Tensor, moved: Tensor, u: Tensor, s: Tensor) -> Tensor:
    """The tangent of U, from `dA @ V` and `U.mH @ dA @ V`."""
    scales = s.unsqueeze(-2)
    weighted = moved * scales
    turn = over_gaps(weighted + weighted.mH, s * s)
    if u.is_complex():
        turn = turn + (diagonals(moved).imag / s * 0.5j).diag_embed()
    return u @ turn if u.shape[-2] == u.shape[-1] else u @ turn + (da_v - u @ moved) / scales


def _tangents(da: Tensor, u: Tensor, s: Tensor, vh: Tensor) -> tuple[Tensor, ...]:
    left, right = u[..., : s.shape[-1]], vh[..., : s.shape[-1], :].mH
    da_v = da @ right
    moved = left.mH @ da_v
    du = padded(_side_tangent(da_v, moved, left, s), *u.shape[-2:])
    dvh = padded(_side_tangent(da.mH @ left, moved.mH, right, s).mH, *vh.shape[-2:])
    return du, real_part(diagonals(moved)).clone(), dvh


def _side_gradient(grad: Tensor, u: Tensor, s: Tensor, v: Tensor) -> Tensor:
    """The gradient of A that comes through U."""
    scales, within = s.unsqueeze(-2), u.mH @ grad
    turn = over_gaps(within - within.mH, s * s) * scales
    if u.is_complex():
        turn = turn + (diagonals(within).imag / s * 0.5j).diag_embed()
    part = u @ turn if u.shape[-2] == u.shape[-1] else u @ turn + (grad - u @ within) / scales
    return part @ v.mH


def _gradient(grads: Any, u: Tensor, s: Tensor, vh: Tensor) -> Any:
    (u_grad, s_grad, vh_grad), size = grads, s.shape[-1]
    u, v = u[..., :size], vh[..., :size, :].mH
    return total(
        None if u_grad is None else _side_gradient(u_grad[..., :size], u, s, v),
        None if s_grad is None else (u * s_grad.unsqueeze(-2)) @ v.mH,
        None if vh_grad is None else _side_gradient(vh_grad[..., :size, :].mH, v, s, u).mH,
    )


_svd = matrix_op(
    "linalg_svd(Tensor A, bool full_matrices=True, *, str? driver=None) "
    "-> (Tensor U, Tensor S, Tensor Vh)"
)
_svd.meta(lambda a, full, driver: _specs("linalg.svd", a, full, driver))
_svd.kernel(lambda out, a, full, driver: lapack.svd("linalg.svd", out, a, full))
_svd.vjp(A=lambda grads, out, out1, out2: _gradient(grads, out, out1, out2))
_svd.jvp(lambda tangents, out, a, full, driver: _tangents(tangents[0], *out))

_svdvals = matrix_op("linalg_svdvals(Tensor A, *, str? driver=None) -> Tensor")
_svdvals.meta(lambda a, driver: _specs("linalg.svdvals", a, False, driver)[1])
_svdvals.kernel(lambda out, a, driver: lapack.singular_values("linalg.svdvals", out, a))
_svdvals.vjp(A=lambda grad, A: _gradient((None, grad, None), *_svd(A, False)))
_svdvals.jvp(lambda tangents, out, a, driver: _tangents(tangents[0], *_svd(a, False))[1])


def svd(
    A: Tensor, full_matrices: bool = True, *, driver: str | None = None, out: Any = None
) -> Any:
    """Orthonormal U and Vh, and descending S, with `U @ diag(S) @ Vh == A` in the reduced form."""
    return deliver("linalg.svd", out, results.linalg_svd(*_svd(A, full_matrices, driver)))


def svdvals(A: Tensor, *, driver: str | None = None, out: Tensor | None = None) -> Tensor:
    """The singular values, descending."""
    check_tensors("linalg.svdvals", A=A)
    values: Tensor = _svd(A, False, driver)[1] if may_differentiate(A) else _svdvals(A, driver)
    return deliver("linalg.svdvals", out, values)


def svd_lowrank(a: Tensor, rank: int, steps: int) -> tuple[Tensor, Tensor, Tensor]:
    """By subspace iteration from a random start (Halko, Martinsson and Tropp, 2009)."""
    if a.shape[-2] < a.shape[-1]:
        v, s, u = svd_lowrank(a.mH, rank, steps)
        return u, s, v
    basis = qr(a @ FUNCTIONS["randn"](a.shape[-1], rank, dtype=a.dtype, device=a.device)).Q
    for _ in range(steps):
        basis = qr(a @ qr(a.mH @ basis).Q).Q
    u, s, vh = svd(basis.mH @ a, False)
    return basis @ u, s, vh.mH


def checked_for_lowrank(name: str, a: Tensor, steps: int) -> Tensor:
    check_matrices(name, a)
    if steps < 0:
        raise ValueError(f"{name}: niter(={steps}) must be non-negative integer")
    return a.to(floating(a.dtype))
