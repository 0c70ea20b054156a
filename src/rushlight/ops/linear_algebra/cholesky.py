"""The Cholesky factorization, and its kin for matrices that are not definite."""

from __future__ import annotations

from typing import Any

from ...core import dtypes
from ...core.op import Op
from ...core.tensor import Spec, Tensor
from ...kernels.linear_algebra import indefinite, lapack
from ...kernels.linear_algebra.failures import check_info
from . import results
from .matrices import (
    aligned,
    by_columns,
    check_factorable,
    deliver,
    half_lower,
    info_spec,
    matrix_op,
    refuse_derivatives,
    solution_spec,
)
from .solvers import inv, solve_triangular

_cholesky = matrix_op(
    "linalg_cholesky_ex(Tensor self, *, bool upper=False, bool check_errors=False) "
    "-> (Tensor L, Tensor info)"
)


@_cholesky.meta
def _(a: Tensor, upper: bool, check: bool) -> tuple[Spec, Spec]:
    check_factorable("linalg.cholesky", a, square=True)
    return by_columns(a._rl_shape, a._rl_dtype), info_spec(a)


@_cholesky.kernel
def _(out: Any, a: Any, upper: bool, check: bool) -> None:
    factor, info = out
    lapack.cholesky(factor.mT if upper else factor, info, a.mT if upper else a)
    if check:
        problem = (
            "The factorization could not be completed because the input is not positive-definite "
            "(the leading minor of order {} is not positive-definite)."
        )
        check_info("linalg.cholesky", info, problem)


@_cholesky.joint_vjp("self")
def _(grad: Tensor, out: Tensor, upper: bool) -> Any:
    lower, grad = (out.mH, grad.mH) if upper else (out, grad)
    half = half_lower(lower.mH @ grad)
    inner = solve_triangular(lower.mH, (half + half.mH) / 2, upper=True)
    return [solve_triangular(lower, inner, upper=False, left=False)]


@_cholesky.jvp
def _(tangents: Any, out: Any, a: Tensor, upper: bool, check: bool) -> Any:
    lower = out[0].mH if upper else out[0]
    inner = solve_triangular(lower, tangents[0], upper=False)
    tangent = lower @ half_lower(solve_triangular(lower.mH, inner, upper=True, left=False))
    return tangent.mH if upper else tangent, None


def cholesky_ex(
    input: Tensor, *, upper: bool = False, check_errors: bool = False, out: Any = None
) -> Any:
    """`cholesky`, and for each matrix the order of its first minor that is not positive, or 0."""
    result = results.linalg_cholesky_ex(*_cholesky(input, upper, check_errors))
    return deliver("linalg.cholesky_ex", out, result)


def cholesky(input: Tensor, *, upper: bool = False, out: Tensor | None = None) -> Tensor:
    """The triangular L with `L @ L.mH == input`, which must be positive-definite; or `L.mH`."""
    factor: Tensor = _cholesky(input, upper, True)[0]
    return deliver("linalg.cholesky", out, factor)


def cholesky_solve(b: Tensor, factor: Tensor, upper: bool) -> Tensor:
    check_factorable("cholesky_solve", factor, "input2", square=True)
    lower = factor.mH if upper else factor
    return solve_triangular(lower.mH, solve_triangular(lower, b, upper=False), upper=True)


def cholesky_inverse(factor: Tensor, upper: bool) -> Tensor:
    check_factorable("cholesky_inverse", factor, "input", square=True)
    inverse = inv((factor if upper else factor.mH).triu())
    return inverse @ inverse.mH


_ldl = matrix_op(
    "linalg_ldl_factor_ex(Tensor self, *, bool hermitian=False, bool check_errors=False) "
    "-> (Tensor LD, Tensor pivots, Tensor info)"
)
refuse_derivatives(_ldl, "self")


@_ldl.meta
def _(a: Tensor, hermitian: bool, check: bool) -> tuple[Spec, ...]:
    check_factorable("linalg.ldl_factor", a, square=True)
    return by_columns(a._rl_shape, a._rl_dtype), Spec(a._rl_shape[:-1], dtypes.int32), info_spec(a)


@_ldl.kernel
def _(out: Any, a: Any, hermitian: bool, check: bool) -> None:
    indefinite.factor(out[0], out[1], out[2], a, hermitian)
    if check:
        check_info("linalg.ldl_factor", out[2], "D[{0},{0}] is zero: the matrix is singular.")


def ldl_factor_ex(
    input: Tensor, *, hermitian: bool = False, check_errors: bool = False, out: Any = None
) -> Any:
    """`ldl_factor`, and an `info` for each matrix that is not 0 if it is singular."""
    result = results.linalg_ldl_factor_ex(*_ldl(input, hermitian, check_errors))
    return deliver("linalg.ldl_factor_ex", out, result)


def ldl_factor(input: Tensor, *, hermitian: bool = False, out: Any = None) -> Any:
    """The packed LDL factors of symmetric or Hermitian matrices, and their pivots. Needs SciPy."""
    result = results.linalg_ldl_factor(*_ldl(input, hermitian, True)[:2])
    return deliver("linalg.ldl_factor", out, result)


_ldl_solve = Op(
    "linalg_ldl_solve(Tensor LD, Tensor pivots, Tensor B, *, bool hermitian=False) -> Tensor"
)
_ldl_solve.kernel(indefinite.solve)
refuse_derivatives(_ldl_solve, "LD", "B")


@_ldl_solve.meta
def _(packed: Tensor, pivots: Tensor, b: Tensor, hermitian: bool) -> Spec:
    spec = solution_spec("linalg.ldl_solve", packed, b)
    if pivots._rl_shape != packed._rl_shape[:-1] or pivots._rl_dtype._category != dtypes.INTEGER:
        raise RuntimeError(
            f"linalg.ldl_solve: Expected pivots to be integers of shape {list(packed.shape[:-1])}, "
            f"but got {pivots.dtype._label} of shape {list(pivots.shape)}"
        )
    return spec


@_ldl_solve.batch
def _(packed: Tensor, pivots: Tensor, b: Tensor, hermitian: bool) -> Any:
    operands = aligned(packed, b.ndim), aligned(pivots, b.ndim - 1), aligned(b, packed.ndim)
    return _ldl_solve.apply(*operands, hermitian)


def ldl_solve(
    LD: Tensor, pivots: Tensor, B: Tensor, *, hermitian: bool = False, out: Tensor | None = None
) -> Tensor:
    """X in `AX = B`, given what `ldl_factor` returned for A. Needs SciPy."""
    x: Tensor = _ldl_solve(LD, pivots, B, hermitian)
    return deliver("linalg.ldl_solve", out, x)
