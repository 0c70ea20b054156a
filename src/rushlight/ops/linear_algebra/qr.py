"""The QR factorization, and products of the Householder reflections that make up its Q."""

from __future__ import annotations

from typing import Any

from ...core.tensor import Spec, Tensor
from ...kernels.linear_algebra import reflections
from . import results
from .matrices import (
    by_columns,
    check_factorable,
    check_matrices,
    check_same_dtype,
    check_tensors,
    deliver,
    half_lower,
    identity,
    matrix_op,
    may_differentiate,
    padded,
    refuse_derivatives,
    total,
)
from .solvers import solve_triangular

_qr = matrix_op('linalg_qr(Tensor A, str mode="reduced") -> (Tensor Q, Tensor R)')
_qr.kernel(lambda out, a, mode: reflections.qr(out[0], out[1], a, mode))


@_qr.meta
def _(a: Tensor, mode: str) -> tuple[Spec, Spec]:
    check_factorable("linalg.qr", a)
    if mode not in ("reduced", "complete", "r"):
        raise RuntimeError(
            f"qr received unrecognized mode '{mode}' but expected one of 'reduced' (default), 'r', "
            "or 'complete'"
        )
    (*batch, rows, columns), dtype = a._rl_shape, a._rl_dtype
    size = rows if mode == "complete" else min(rows, columns)
    q = Spec((0,), dtype) if mode == "r" else by_columns((*batch, rows, size), dtype)
    return q, by_columns((*batch, size, columns), dtype)


def _check_differentiable(r: Tensor, mode: str) -> None:
    if mode == "r" or r.shape[-2] > r.shape[-1]:
        raise RuntimeError(
            f"linalg.qr: The QR decomposition is not differentiable when mode='{mode}'"
            f"{'' if mode == 'r' else ' and nrows > ncols'}. Use mode='reduced'."
        )


# With G = dA @ inv(R) on the leading columns, Q.mH @ G is a skew part, which turns Q, plus an upper
# triangle with a real diagonal, which stretches R.


@_qr.jvp
def _(tangents: Any, out: Any, a: Tensor, mode: str) -> Any:
    (q, r), da, size = out, tangents[0], out[1].shape[-2]
    _check_differentiable(r, mode)
    moved = solve_triangular(r[..., :size], da[..., :size], upper=True, left=False)
    inner = q.mH @ moved
    stretch = half_lower(inner + inner.mH).mH
    dr = stretch @ r if size == r.shape[-1] else (q.mH @ da - (inner - stretch) @ r).triu()
    return moved - q @ stretch, dr


@_qr.joint_vjp("A")
def _(grads: Any, out: Tensor, out1: Tensor, mode: str) -> Any:
    q, r, (size, columns) = out, out1, out1.shape[-2:]
    _check_differentiable(r, mode)
    q_grad, r_grad = grads[0], None if grads[1] is None else grads[1].triu()
    through_r = None if r_grad is None else r_grad @ r.mH
    half = half_lower(total(through_r, None if q_grad is None else -(q.mH @ q_grad)).mH)
    inner, direct = half + half.mH, None
    if r_grad is not None and size < columns:
        inner, direct = inner - through_r, q @ r_grad
    moved = solve_triangular(r[..., :size].mH, total(q_grad, q @ inner), upper=False, left=False)
    return [total(direct, padded(moved, q.shape[-2], columns))]


def qr(A: Tensor, mode: str = "reduced", *, out: Any = None) -> Any:
    """Q with orthonormal columns and upper triangular R. `mode` may be "complete", or "r"."""
    check_tensors("linalg.qr", A=A)
    needs_q = mode == "r" and may_differentiate(A)  # for the derivative of R
    factors = (A.new_empty(0), _qr(A)[1]) if needs_q else _qr(A, mode)
    return deliver("linalg.qr", out, results.linalg_qr(*factors))


geqrf = matrix_op("geqrf(Tensor self) -> (Tensor a, Tensor tau)")
refuse_derivatives(geqrf, "self")


@geqrf.meta
def _(a: Tensor) -> tuple[Spec, Spec]:
    check_factorable("geqrf", a, "input")
    shape, dtype = a._rl_shape, a._rl_dtype
    return by_columns(shape, dtype), Spec((*shape[:-2], min(shape[-2:])), dtype)


@geqrf.kernel
def _(out: Any, a: Any) -> None:
    out[0].mT[...], out[1][...] = reflections.factor(a)


def _check_reflections(name: str, packed: Tensor, tau: Tensor) -> None:
    check_factorable(name, packed, "input")
    check_same_dtype(name, input=packed, tau=tau)
    if tau.ndim != packed.ndim - 1 or tau.shape[:-1] != packed.shape[:-2]:
        raise RuntimeError(
            f"{name}: Expected tau to have one dimension less than input and the same batch "
            f"dimensions, but got shapes {list(tau.shape)} and {list(packed.shape)}"
        )


def _reflect(packed: Tensor, tau: Tensor, x: Tensor, adjoint: bool) -> Tensor:
    """`Q @ x` or `Q.mH @ x`, with all the reflections at once as `Q = I - V @ T @ V.mH`."""
    rows, count = packed.shape[-2], tau.shape[-1]
    v, tau = packed[..., :count].tril(-1) + identity(packed, rows, count), tau.unsqueeze(-1)
    overlaps = v.mH @ v
    if adjoint:  # the same with the reflections conjugated and in reverse
        tau = tau.conj()
    weights = solve_triangular(
        tau * overlaps, tau * (v.mH @ x), upper=not adjoint, unitriangular=True
    )
    return x - v @ weights


def householder_product(input: Tensor, tau: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The first columns of the product of the reflections that `geqrf` describes."""
    name = "linalg.householder_product"
    check_tensors(name, input=input, tau=tau)
    _check_reflections(name, input, tau)
    if not input.shape[-2] >= input.shape[-1] >= tau.shape[-1]:
        raise RuntimeError(
            f"{name}: input.shape[-2] must be greater than or equal to input.shape[-1], and that "
            f"to tau.shape[-1], but got shapes {list(input.shape)} and {list(tau.shape)}"
        )
    return deliver(name, out, _reflect(input, tau, identity(input, *input.shape[-2:]), False))


def ormqr(packed: Tensor, tau: Tensor, other: Tensor, left: bool, transpose: bool) -> Tensor:
    check_tensors("ormqr", input=packed, input2=tau, input3=other)
    check_matrices("ormqr", packed, "input")
    check_matrices("ormqr", other, "other")
    side = -2 if left else -1
    if other.shape[side] != packed.shape[-2] or other.shape[:-2] != packed.shape[:-2]:
        raise RuntimeError(
            f"ormqr: other.shape[{side}] must be equal to input.shape[-2], with the same batch "
            f"dimensions, but got shapes {list(other.shape)} and {list(packed.shape)}"
        )
    if tau.shape[-1:] != (min(packed.shape[-2:]),):
        raise RuntimeError(
            f"ormqr: tau.shape[-1] must be equal to min(other.shape[{side}], input.shape[-1]), but "
            f"tau has shape {list(tau.shape)}"
        )
    _check_reflections("ormqr", packed, tau)
    check_same_dtype("ormqr", input=packed, other=other)
    if left:
        return _reflect(packed, tau, other, transpose)
    return _reflect(packed, tau, other.mH, not transpose).mH
