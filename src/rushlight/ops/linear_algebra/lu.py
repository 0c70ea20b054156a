"""The LU factorization with row swaps, `A = P @ L @ U`, and solving with it."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ...core import dtypes
from ...core.tensor import Spec, Tensor
from ...kernels.linear_algebra import elimination
from ...kernels.linear_algebra.failures import check_info, first_true
from ...kernels.pointwise import copy
from ..namespace import FUNCTIONS
from . import results
from .matrices import (
    by_columns,
    check_factorable,
    check_matrices,
    check_tensors,
    deliver,
    identity,
    info_spec,
    matrix_op,
    padded,
    solution_spec,
)
from .solvers import solve_triangular

#: From LAPACK's list of swaps: for each row of `L @ U`, or of A if `undo`, its row in the other.
_row_order = matrix_op("row_order(Tensor pivots, SymInt rows, bool undo) -> Tensor", "rushlight")
_row_order.no_derivative()


@_row_order.meta
def _(pivots: Tensor, rows: int, undo: bool) -> Spec:
    if pivots._rl_dtype is not dtypes.int32 or not pivots.ndim or pivots._rl_shape[-1] > rows:
        raise RuntimeError(
            f"Expected pivots of torch.int32 dtype, as lu_factor returns, for at most {rows} rows, "
            f"but got {pivots.dtype} of shape {list(pivots.shape)}"
        )
    return Spec((*pivots._rl_shape[:-1], rows), dtypes.int64)


@_row_order.kernel
def _(out: np.ndarray, pivots: np.ndarray, rows: int, undo: bool) -> None:
    if pivots.size and not 1 <= pivots.min() <= pivots.max() <= rows:
        raise RuntimeError(
            f"pivots must be between 1 and LU.size(-2) = {rows}, as lu_factor returns them, but "
            f"they run from {pivots.min()} to {pivots.max()}"
        )
    count = math.prod(out.shape[:-1])
    elimination.row_order(out.reshape(count, rows), pivots.reshape(count, pivots.shape[-1]))
    if undo:
        out[...] = out.argsort()


def _swap_rows(t: Tensor, pivots: Tensor, undo: bool = False) -> Tensor:
    """`P.mT @ t`, or `P @ t` if `undo`."""
    order = _row_order.apply(pivots, t.shape[-2], undo).unsqueeze(-1)
    t, order = FUNCTIONS["broadcast_tensors"](t, order)
    return t.gather(-2, order)


def _triangles(packed: Tensor) -> tuple[Tensor, Tensor]:
    rows, size = packed.shape[-2], min(packed.shape[-2:])
    return packed[..., :size].tril(-1) + identity(packed, rows, size), packed[..., :size, :].triu()


_factor = matrix_op(
    "linalg_lu_factor_ex(Tensor A, *, bool pivot=True, bool check_errors=False) "
    "-> (Tensor LU, Tensor pivots, Tensor info)"
)


@_factor.meta
def _(a: Tensor, pivot: bool, check: bool) -> tuple[Spec, ...]:
    check_factorable("linalg.lu_factor", a)
    shape = a._rl_shape
    pivots = Spec((*shape[:-2], min(shape[-2:])), dtypes.int32)
    return by_columns(shape, a._rl_dtype), pivots, info_spec(a)


@_factor.kernel
def _(out: Any, a: np.ndarray, pivot: bool, check: bool) -> None:
    packed, pivots, info = out
    factors, swaps = elimination.factor_lu(a, pivot)
    copy(packed, factors)
    pivots[...] = swaps + 1
    info[...] = first_true(packed.diagonal(0, -2, -1) == 0)
    if check:
        problem = (
            "U[{0},{0}] is zero and using it on lu_solve would result in a division by zero. To "
            "factor it all the same, call linalg.lu or linalg.lu_factor_ex."
        )
        check_info("linalg.lu_factor", info, problem)


# With F = inv(L) @ dA @ inv(U) on the leading square, dL = L @ F.tril(-1) and dU = F.triu() @ U.
# Whichever factor is not square takes the rest of dA = dL @ U + L @ dU.


@_factor.jvp
def _(tangents: Any, out: Any, a: Tensor, pivot: bool, check: bool) -> Any:
    (rows, columns), (lower, upper) = a.shape[-2:], _triangles(out[0])
    da = _swap_rows(tangents[0], out[1])
    if rows <= columns:
        moved = solve_triangular(lower, da, upper=False)
        f = solve_triangular(upper[..., :rows], moved[..., :rows], upper=True, left=False).tril(-1)
        return moved - f @ upper + padded(lower @ f, rows, columns), None, None
    moved = solve_triangular(upper, da, upper=True, left=False)
    f = solve_triangular(lower[..., :columns, :], moved[..., :columns, :], upper=False).triu()
    return moved - lower @ f + padded(f @ upper, rows, columns), None, None


@_factor.joint_vjp("A")
def _(grad: Tensor, out: Tensor, out1: Tensor) -> Any:
    (rows, columns), (lower, upper) = out.shape[-2:], _triangles(out)
    if rows <= columns:
        f = (lower.mH @ grad[..., :rows] - grad @ upper.mH).tril(-1)
        part = solve_triangular(upper[..., :rows].mH, f, upper=False, left=False)
        grad = solve_triangular(lower.mH, grad + padded(part, rows, columns), upper=True)
    else:
        f = (grad[..., :columns, :] @ upper.mH - lower.mH @ grad).triu()
        part = solve_triangular(lower[..., :columns, :].mH, f, upper=True)
        grad = grad + padded(part, rows, columns)
        grad = solve_triangular(upper.mH, grad, upper=False, left=False)
    return [_swap_rows(grad, out1, undo=True)]


def lu_factor_ex(
    A: Tensor, *, pivot: bool = True, check_errors: bool = False, out: Any = None
) -> Any:
    """`lu_factor`, and for each matrix the position of its first zero pivot, from 1, or else 0."""
    result = results.linalg_lu_factor_ex(*_factor(A, pivot, check_errors))
    return deliver("linalg.lu_factor_ex", out, result)


def lu_factor(A: Tensor, *, pivot: bool = True, out: Any = None) -> Any:
    """L and U packed in one matrix, and the row, from 1, that each row was swapped with."""
    return deliver("linalg.lu_factor", out, results.linalg_lu_factor(*_factor(A, pivot, True)[:2]))


def _check_pivots(name: str, packed: Tensor, pivots: Tensor) -> None:
    check_tensors(name, pivots=pivots)
    expected = (*packed.shape[:-2], min(packed.shape[-2:]))
    if pivots._rl_shape != expected:
        raise RuntimeError(
            f"{name}: Expected pivots of shape {list(expected)} for factors of shape "
            f"{list(packed.shape)}, but got {list(pivots.shape)}"
        )


def lu_unpack(packed: Tensor, pivots: Tensor, data: bool, swaps: bool) -> Any:
    check_matrices("lu_unpack", packed, "LU_data")
    permutation = packed.new_empty(0)
    if swaps:
        _check_pivots("lu_unpack", packed, pivots)
        permutation = _swap_rows(identity(packed, packed.shape[-2]), pivots, undo=True)
    triangles = _triangles(packed) if data else (packed.new_empty(0), packed.new_empty(0))
    return results.lu_unpack(permutation, *triangles)


def lu(A: Tensor, *, pivot: bool = True, out: Any = None) -> Any:
    """A permutation P and triangular L and U with `P @ L @ U == A`. P is empty without `pivot`."""
    packed, pivots, _ = _factor(A, pivot, False)
    return deliver("linalg.lu", out, results.linalg_lu(*lu_unpack(packed, pivots, True, pivot)))


def lu_solve(
    LU: Tensor,
    pivots: Tensor,
    B: Tensor,
    *,
    left: bool = True,
    adjoint: bool = False,
    out: Tensor | None = None,
) -> Tensor:
    """X in `AX = B`, or `XA = B` if not `left`, given `lu_factor(A)`. `adjoint` puts A.mH for A."""
    solution_spec("linalg.lu_solve", LU, B, left)
    _check_pivots("linalg.lu_solve", LU, pivots)
    x = B if left else B.mH
    if bool(left) != bool(adjoint):
        x = solve_triangular(LU, _swap_rows(x, pivots), upper=False, unitriangular=True)
        x = solve_triangular(LU, x, upper=True)
    else:
        x = solve_triangular(LU.mH, x, upper=False)
        x = _swap_rows(solve_triangular(LU.mH, x, upper=True, unitriangular=True), pivots, True)
    return deliver("linalg.lu_solve", out, x if left else x.mH)
