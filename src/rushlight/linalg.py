"""Linear algebra on matrices, which are the last two dimensions of a tensor."""

from __future__ import annotations

from .core.tensor import Tensor as _Tensor
from .kernels.linear_algebra.failures import LinAlgError
from .ops import matmul as _products
from .ops.linear_algebra import matrices as _matrices
from .ops.linear_algebra.cholesky import cholesky, cholesky_ex, ldl_factor, ldl_factor_ex, ldl_solve
from .ops.linear_algebra.cross import cross
from .ops.linear_algebra.determinants import det, slogdet
from .ops.linear_algebra.eigen import eig, eigh, eigvals, eigvalsh
from .ops.linear_algebra.least_squares import lstsq, matrix_rank, pinv
from .ops.linear_algebra.lu import lu, lu_factor, lu_factor_ex, lu_solve
from .ops.linear_algebra.norms import cond, matrix_norm, norm, vector_norm
from .ops.linear_algebra.powers import matrix_exp, matrix_power, vander
from .ops.linear_algebra.products import multi_dot, vecdot
from .ops.linear_algebra.qr import householder_product, qr
from .ops.linear_algebra.singular import svd, svdvals
from .ops.linear_algebra.solvers import (
    inv,
    inv_ex,
    solve,
    solve_ex,
    solve_triangular,
    tensorinv,
    tensorsolve,
)
from .ops.namespace import publish_module

__all__ = [
    "LinAlgError", "cholesky", "cholesky_ex", "cond", "cross", "det", "diagonal", "eig", "eigh",
    "eigvals", "eigvalsh", "householder_product", "inv", "inv_ex", "ldl_factor", "ldl_factor_ex",
    "ldl_solve", "lstsq", "lu", "lu_factor", "lu_factor_ex", "lu_solve", "matmul", "matrix_exp",
    "matrix_norm", "matrix_power", "matrix_rank", "multi_dot", "norm", "pinv", "qr", "slogdet",
    "solve", "solve_ex", "solve_triangular", "svd", "svdvals", "tensorinv", "tensorsolve", "vander",
    "vecdot", "vector_norm",
]  # fmt: skip


def diagonal(A: _Tensor, *, offset: int = 0, dim1: int = -2, dim2: int = -1) -> _Tensor:
    """A view of the diagonals, by default of the last two dimensions."""
    _matrices.check_tensors("linalg.diagonal", A=A)
    return A.diagonal(offset, dim1, dim2)


def matmul(input: _Tensor, other: _Tensor, *, out: _Tensor | None = None) -> _Tensor:
    """The matrix product, broadcast over leading dimensions. A vector counts as a row or column."""
    return _matrices.deliver("linalg.matmul", out, _products.matmul(input, other))


publish_module(__name__)
