"""Eigenvalues and eigenvectors.

An eigenvector is defined only up to a phase. Its derivative is the one that does not turn it, which
serves every function that does not depend on that phase.
"""

from __future__ import annotations

from typing import Any

from ...core.tensor import Spec, Tensor
from ...kernels.linear_algebra import lapack
from . import results
from .matrices import (
    by_columns,
    check_factorable,
    check_tensors,
    deliver,
    diagonals,
    matrix_op,
    may_differentiate,
    over_gaps,
    real_part,
    total,
)
from .solvers import solve_ex


def _hermitian_specs(name: str, a: Tensor, triangle: str) -> tuple[Spec, Spec]:
    check_factorable(name, a, square=True)
    if triangle.upper() not in ("L", "U"):
        raise RuntimeError(f"{name}: Expected UPLO argument to be 'L' or 'U', but got {triangle}")
    return Spec(a._rl_shape[:-1], a._rl_dtype.to_real()), by_columns(a._rl_shape, a._rl_dtype)


def _hermitian_tangents(da: Tensor, values: Tensor, vectors: Tensor) -> tuple[Tensor, Tensor]:
    moved = vectors.mH @ da @ vectors
    return real_part(diagonals(moved)).clone(), vectors @ over_gaps(moved, values)


def _hermitian_gradient(grads: Any, values: Tensor, vectors: Tensor) -> Tensor:
    if grads[1] is None:
        return (vectors * grads[0].unsqueeze(-2)) @ vectors.mH
    turn = vectors.mH @ grads[1]
    stretch = None if grads[0] is None else grads[0].diag_embed()
    gradient: Tensor = vectors @ total(over_gaps(turn - turn.mH, values) / 2, stretch) @ vectors.mH
    return gradient


_eigh = matrix_op(
    'linalg_eigh(Tensor self, str UPLO="L") -> (Tensor eigenvalues, Tensor eigenvectors)'
)
_eigh.meta(lambda a, triangle: _hermitian_specs("linalg.eigh", a, triangle))
_eigh.kernel(lambda out, a, triangle: lapack.eigh("linalg.eigh", out, a, triangle in "Uu"))
_eigh.vjp(self=lambda grads, out, out1: _hermitian_gradient(grads, out, out1))
_eigh.jvp(lambda tangents, out, a, triangle: _hermitian_tangents(tangents[0], *out))

_eigvalsh = matrix_op('linalg_eigvalsh(Tensor self, str UPLO="L") -> Tensor')
_eigvalsh.meta(lambda a, triangle: _hermitian_specs("linalg.eigvalsh", a, triangle)[0])
_eigvalsh.kernel(lambda out, a, side: lapack.eigh("linalg.eigvalsh", [out], a, side in "Uu"))
_eigvalsh.vjp(self=lambda grad, self, UPLO: _hermitian_gradient((grad, None), *_eigh(self, UPLO)))
_eigvalsh.jvp(lambda tangents, out, a, side: _hermitian_tangents(tangents[0], *_eigh(a, side))[0])


def eigh(input: Tensor, UPLO: str = "L", *, out: Any = None) -> Any:
    """The ascending eigenvalues, and eigenvectors, of the Hermitian matrices with that triangle."""
    return deliver("linalg.eigh", out, results.linalg_eigh(*_eigh(input, UPLO)))


def eigvalsh(input: Tensor, UPLO: str = "L", *, out: Tensor | None = None) -> Tensor:
    """The ascending eigenvalues of the Hermitian matrices with the triangle "L" or "U"."""
    check_tensors("linalg.eigvalsh", input=input)
    values: Tensor = _eigh(input, UPLO)[0] if may_differentiate(input) else _eigvalsh(input, UPLO)
    return deliver("linalg.eigvalsh", out, values)


def _general_specs(name: str, a: Tensor) -> tuple[Spec, Spec]:
    check_factorable(name, a, square=True)
    dtype = a._rl_dtype.to_complex()
    return Spec(a._rl_shape[:-1], dtype), by_columns(a._rl_shape, dtype)


def _keeping_norms(vectors: Tensor, change: Tensor) -> Tensor:
    """A change of unit vectors, less the part that would lengthen them."""
    return change - vectors * (vectors.conj() * change).real.sum(-2, True)


def _general_tangents(da: Tensor, values: Tensor, vectors: Tensor) -> tuple[Tensor, Tensor]:
    moved = solve_ex(vectors, da.to(vectors.dtype) @ vectors)[0]
    return diagonals(moved).clone(), _keeping_norms(vectors, vectors @ over_gaps(moved, values))


def _general_gradient(grads: Any, a: Spec | Tensor, values: Tensor, vectors: Tensor) -> Tensor:
    inner = None if grads[0] is None else grads[0].diag_embed()
    if grads[1] is not None:
        turn = vectors.mH @ _keeping_norms(vectors, grads[1])
        inner = total(inner, over_gaps(turn, values.conj()))
    gradient: Tensor = solve_ex(vectors.mH, inner @ vectors.mH)[0]
    return gradient if a.dtype.is_complex else gradient.real


_eig = matrix_op("linalg_eig(Tensor self) -> (Tensor eigenvalues, Tensor eigenvectors)")
_eig.meta(lambda a: _general_specs("linalg.eig", a))
_eig.kernel(lambda out, a: lapack.eig("linalg.eig", out, a))
_eig.vjp(self=lambda grads, self_spec, out, out1: _general_gradient(grads, self_spec, out, out1))
_eig.jvp(lambda tangents, out, a: _general_tangents(tangents[0], *out))

_eigvals = matrix_op("linalg_eigvals(Tensor self) -> Tensor")
_eigvals.meta(lambda a: _general_specs("linalg.eigvals", a)[0])
_eigvals.kernel(lambda out, a: lapack.eig("linalg.eigvals", [out], a))
_eigvals.vjp(self=lambda grad, self: _general_gradient((grad, None), self, *_eig(self)))
_eigvals.jvp(lambda tangents, out, a: _general_tangents(tangents[0], *_eig(a))[0])


def eig(input: Tensor, *, out: Any = None) -> Any:
    """The complex eigenvalues of square matrices, and their eigenvectors as unit columns."""
    return deliver("linalg.eig", out, results.linalg_eig(*_eig(input)))


def eigvals(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The complex eigenvalues of square matrices."""
    check_tensors("linalg.eigvals", input=input)
    values: Tensor = _eig(input)[0] if may_differentiate(input) else _eigvals(input)
    return deliver("linalg.eigvals", out, values)
