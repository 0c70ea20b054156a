"""Inverses, and the solutions of square systems."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from ...core.geometry import wrap_dims
from ...core.op import Op
from ...core.tensor import Spec, Tensor
from ...kernels.linear_algebra import elimination, lapack
from ...kernels.linear_algebra.failures import check_info
from . import results
from .matrices import (
    aligned,
    by_columns,
    check_factorable,
    check_matrices,
    check_tensors,
    deliver,
    info_spec,
    matrix_op,
    solution_spec,
    total,
)

_inv = matrix_op(
    "linalg_inv_ex(Tensor A, *, bool check_errors=False) -> (Tensor inverse, Tensor info)"
)
_inv.vjp(A=lambda grad, out: -(out.mH @ grad @ out.mH))
_inv.jvp(lambda tangents, out, a, check: (-(out[0] @ tangents[0] @ out[0]), None))


@_inv.meta
def _(a: Tensor, check: bool) -> tuple[Spec, Spec]:
    check_factorable("linalg.inv", a, square=True)
    return by_columns(a._rl_shape, a._rl_dtype), info_spec(a)


@_inv.kernel
def _(out: Any, a: Any, check: bool) -> None:
    lapack.invert(out[0], out[1], a)
    if check:
        problem = (
            "The diagonal element {} is zero, the inversion could not be completed because the "
            "input matrix is singular."
        )
        check_info("linalg.inv", out[1], problem)


def inv_ex(A: Tensor, *, check_errors: bool = False, out: Any = None) -> Any:
    """The inverses, and an `info` for each that is not 0 if the matrix is singular."""
    return deliver("linalg.inv_ex", out, results.linalg_inv_ex(*_inv(A, check_errors)))


def inv(A: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The inverses of square matrices. A singular one raises `LinAlgError`."""
    inverse: Tensor = _inv(A, True)[0]
    return deliver("linalg.inv", out, inverse)


def _matrix_gradient(b_grad: Tensor, x: Tensor, left: bool, ndim: int) -> Tensor:
    """The gradient of A in `AX = B` or `XA = B`, from that of B."""
    if not left:
        return _matrix_gradient(b_grad.mT, x.mT, True, ndim).mT
    if ndim == 2 and x.ndim > 2:  # one product, not a matrix for each system and then their sum
        b_grad, x = (t.movedim(-2, 0).flatten(1) for t in (b_grad, x))
    return -b_grad @ x.mH


def _moved_side(da: Any, db: Any, x: Tensor, left: bool) -> Any:
    """What the tangent of X is the solution for."""
    return total(db, None if da is None else -(da @ x if left else x @ da))


def _batch_system(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    return aligned(a, b.ndim), aligned(b, a.ndim)


_solve = Op(
    "linalg_solve_ex(Tensor A, Tensor B, *, bool left=True, bool check_errors=False) "
    "-> (Tensor result, Tensor info)"
)
_solve.meta(lambda a, b, left, check: (solution_spec("linalg.solve", a, b, left), info_spec(a)))


@_solve.kernel
def _(out: Any, a: Any, b: Any, left: bool, check: bool) -> None:
    x, info = out
    lapack.solve(*((x, info, a, b) if left else (x.mT, info, a.mT, b.mT)))
    if check:
        check_info("linalg.solve", info, "The solver failed because the input matrix is singular.")


@_solve.joint_vjp("A", "B", reads={"A": ["out"]})
def _(grad: Tensor, needs: list[bool], A: Tensor, out: Tensor, left: bool) -> Any:
    b_grad = _solve.apply(A.mH, grad, left, False)[0]
    return _matrix_gradient(b_grad, out, left, A.ndim) if needs[0] else None, b_grad


@_solve.jvp
def _(tangents: Any, out: Any, a: Tensor, b: Tensor, left: bool, check: bool) -> Any:
    return _solve.apply(a, _moved_side(tangents[0], tangents[1], out[0], left), left, False)[
        0
    ], None


@_solve.batch
def _(a: Tensor, b: Tensor, left: bool, check: bool) -> Any:
    x, info = _solve.apply(*_batch_system(a, b), left, check)
    return x, info.view(a.shape[:-2])


def holds_vectors(a: Tensor, b: Tensor) -> bool:
    """Whether `b` is a vector, or one for each matrix of `a`."""
    return b.ndim == 1 or b._rl_shape == a._rl_shape[:-1]


def solve_ex(
    A: Tensor, B: Tensor, *, left: bool = True, check_errors: bool = False, out: Any = None
) -> Any:
    """`solve`, and an `info` for each matrix that is not 0 if it is singular."""
    check_matrices("linalg.solve", A)
    check_tensors("linalg.solve", B=B)
    vectors = holds_vectors(A, B)
    if vectors and not left:
        raise RuntimeError(
            "linalg.solve: Vector broadcasting of the left hand side is not supported for "
            "left=False. In this case linalg.solve is equivalent to B / A.squeeze(-1)"
        )
    x, info = _solve(A, B.unsqueeze(-1) if vectors else B, left, check_errors)
    result = results.linalg_solve_ex(x.squeeze(-1) if vectors else x, info)
    return deliver("linalg.solve_ex", out, result)


def solve(A: Tensor, B: Tensor, *, left: bool = True, out: Tensor | None = None) -> Tensor:
    """X in `AX = B`, or in `XA = B` if not `left`. A singular A raises `LinAlgError`."""
    x: Tensor = solve_ex(A, B, left=left, check_errors=True)[0]
    return deliver("linalg.solve", out, x)


_triangular = Op(
    "linalg_solve_triangular(Tensor self, Tensor B, *, bool upper, bool left=True, "
    "bool unitriangular=False) -> Tensor"
)
_triangular.meta(lambda a, b, _, left, unit: solution_spec("linalg.solve_triangular", a, b, left))
_triangular.batch(lambda a, b, *flags: _triangular.apply(*_batch_system(a, b), *flags))


@_triangular.kernel
def _(out: Any, a: Any, b: Any, upper: bool, left: bool, unit: bool) -> None:
    if left:
        elimination.solve_triangular(out, a, b, upper, unit)
    else:
        elimination.solve_triangular(out.mT, a.mT, b.mT, not upper, unit)


def _triangle(t: Tensor, upper: bool, strict: bool) -> Tensor:
    return t.triu(int(strict)) if upper else t.tril(-int(strict))


@_triangular.joint_vjp("self", "B", reads={"self": ["out"]})
def _(
    grad: Any, needs: Any, self: Tensor, out: Tensor, upper: bool, left: bool, unitriangular: bool
) -> Any:
    b_grad = _triangular.apply(self.mH, grad, not upper, left, unitriangular)
    if not needs[0]:
        return None, b_grad
    return _triangle(_matrix_gradient(b_grad, out, left, self.ndim), upper, unitriangular), b_grad


@_triangular.jvp
def _(tangents: Any, x: Tensor, a: Tensor, b: Tensor, upper: bool, left: bool, unit: bool) -> Any:
    da = None if tangents[0] is None else _triangle(tangents[0], upper, unit)
    return _triangular.apply(a, _moved_side(da, tangents[1], x, left), upper, left, unit)


def solve_triangular(
    input: Tensor,
    B: Tensor,
    *,
    upper: bool,
    left: bool = True,
    unitriangular: bool = False,
    out: Tensor | None = None,
) -> Tensor:
    """X in `AX = B`, or in `XA = B` if not `left`, where A is one triangle of `input`."""
    x: Tensor = _triangular(input, B, upper, left, unitriangular)
    return deliver("linalg.solve_triangular", out, x)


def _as_square(name: str, t: Tensor, split: int) -> Tensor:
    rows, columns = math.prod(t._rl_shape[:split]), math.prod(t._rl_shape[split:])
    if rows != columns:
        raise RuntimeError(
            f"{name}: Expected self to satisfy the requirement prod(self.shape[{split}:]) == "
            f"prod(self.shape[:{split}]), but got {columns} != {rows}"
        )
    return t.reshape(rows, columns)


def tensorinv(input: Tensor, ind: int = 2, *, out: Tensor | None = None) -> Tensor:
    """The inverse under `tensordot` over `ind` dimensions."""
    check_tensors("linalg.tensorinv", input=input)
    if ind <= 0:
        raise RuntimeError(f"Expected a strictly positive integer for 'ind', but got {ind}")
    inverse = inv(_as_square("linalg.tensorinv", input, ind))
    return deliver("linalg.tensorinv", out, inverse.reshape(input.shape[ind:] + input.shape[:ind]))


def tensorsolve(
    input: Tensor, other: Tensor, dims: Sequence[int] | None = None, *, out: Tensor | None = None
) -> Tensor:
    """X in `tensordot(input, X, X.ndim) = other`, once `dims` of `input` are moved to its end."""
    check_tensors("linalg.tensorsolve", input=input, other=other)
    if dims is not None:
        moved = wrap_dims(dims, input.ndim)
        input = input.movedim(moved, tuple(range(-len(moved), 0)))
    x = solve(_as_square("linalg.tensorsolve", input, other.ndim), other.flatten())
    return deliver("linalg.tensorsolve", out, x.reshape(input.shape[other.ndim :]))
