"""Determinants and their logarithms."""

from __future__ import annotations

import math
from typing import Any

from ...core.tensor import Spec, Tensor
from ...kernels.linear_algebra import lapack
from ..namespace import FUNCTIONS
from . import results
from .matrices import check_factorable, deliver, diagonals, identity, matrix_op, real_part, total
from .singular import svd
from .solvers import inv_ex, solve_ex


def _spec(name: str, a: Tensor) -> Spec:
    check_factorable(name, a, square=True)
    return Spec(a._rl_shape[:-2], a._rl_dtype)


def _each(values: Tensor) -> Tensor:
    """A number for each matrix, shaped to scale it."""
    return values.unsqueeze(-1).unsqueeze(-1)


def _trace_of_product(a: Tensor, b: Tensor) -> Tensor:
    return (a * b.mT).sum((-2, -1))


#: The determinant's derivative, which unlike `det(A) * inv(A)` exists for a singular matrix too.
_adjugate = matrix_op("adjugate(Tensor A) -> Tensor", "rushlight")
_adjugate.meta(lambda a: Spec(a._rl_shape, _spec("adjugate", a).dtype))
_adjugate.kernel(lapack.adjugate)
# A Hessian is symmetric, so one rule serves both modes.
_adjugate.vjp(True, A=lambda grad, A: _adjugate_tangent(A, grad.mT).mT)
_adjugate.jvp(lambda tangents, out, a: _adjugate_tangent(a, tangents[0]))


def _singular_tangent(a: Tensor, da: Tensor) -> Tensor:
    """In the basis of the singular vectors, where it takes no division."""
    u, s, vh = svd(a, False)
    moved = u.mH @ da @ vh.mH
    on_diagonal = identity(a, a.shape[-1]) != 0
    # others[i, j] is the product of all the singular values but those two.
    factors, ones = s.unsqueeze(-2).where(~on_diagonal, 1), s.new_ones((*s.shape, 1))
    before = FUNCTIONS["cat"]([ones, factors[..., :-1]], -1).cumprod(-1)
    after = FUNCTIONS["cat"]([ones, factors[..., 1:].flip(-1)], -1).cumprod(-1).flip(-1)
    others = (before * after).masked_fill(on_diagonal, 0)
    inner = (others * diagonals(moved).unsqueeze(-2)).sum(-1).diag_embed() - others * moved
    tangent: Tensor = _each(det(u) * det(vh)) * (vh.mH @ inner @ u.mH)
    return tangent


def _adjugate_tangent(a: Tensor, da: Tensor) -> Tensor:
    if a.shape[-1] < 2:
        return da * 0
    # Each formula gets a harmless matrix where the other serves, so that no NaN is differentiated.
    singular = _each(det(a.detach()) == 0) & _each(a.isfinite().flatten(-2).all(-1))
    harmless = a.new_ones(a.shape[-1]).cumsum(0).div(a.shape[-1]).add(0.5).diag_embed()
    regular = harmless.where(singular, a)
    inverse = inv_ex(regular)[0]
    change = _each(_trace_of_product(inverse, da)) * inverse - inverse @ da @ inverse
    limit = _singular_tangent(a.where(singular, harmless), da)
    return limit.where(singular, _each(det(regular)) * change)


_det = matrix_op("linalg_det(Tensor A) -> Tensor")
_det.meta(lambda a: _spec("linalg.det", a))
_det.kernel(lapack.det)
_det.vjp(True, A=lambda grad, A: _each(grad) * _adjugate.apply(A).mT)
_det.jvp(lambda tangents, out, a: _trace_of_product(_adjugate.apply(a), tangents[0]))


def det(A: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The determinants of square matrices."""
    result: Tensor = _det(A)
    return deliver("linalg.det", out, result)


_slogdet = matrix_op("linalg_slogdet(Tensor A) -> (Tensor sign, Tensor logabsdet)")
_slogdet.kernel(lambda out, a: lapack.slogdet(out[0], out[1], a))


@_slogdet.meta
def _(a: Tensor) -> tuple[Spec, Spec]:
    sign = _spec("linalg.slogdet", a)
    return sign, Spec(sign.shape, sign.dtype.to_real())


@_slogdet.joint_vjp("A")
def _(grads: Any, A: Tensor, out: Tensor) -> Any:
    turn = None if grads[0] is None or not A.is_complex() else (grads[0] * out.conj()).imag * 1j
    weight = total(grads[1], turn)
    return [A.new_zeros(A.shape) if weight is None else _each(weight) * inv_ex(A)[0].mH]


@_slogdet.jvp
def _(tangents: Any, out: Any, a: Tensor) -> Any:
    change = diagonals(solve_ex(a, tangents[0])[0]).sum(-1)
    turn = change.imag * 1j * out[0] if a.is_complex() else change.new_zeros(change.shape)
    return turn, real_part(change)


def slogdet(A: Tensor, *, out: Any = None) -> Any:
    """The signs of the determinants, and the logarithms of their absolute values."""
    return deliver("linalg.slogdet", out, results.linalg_slogdet(*_slogdet(A)))


def logdet(input: Tensor) -> Tensor:
    sign, logarithm = _slogdet(input)
    result: Tensor = (
        sign.log() + logarithm if sign.is_complex() else logarithm.where(sign >= 0, math.nan)
    )
    return result
