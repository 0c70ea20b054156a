"""The top-level functions and methods for what `linalg` does, most of them older than it.

Each imports its work when called, so that the factorizations load only if a program uses one.
"""

from __future__ import annotations

from typing import Any

from ...core.tensor import Tensor
from ..namespace import function, method, public
from . import results
from .matrices import check_matrices, deliver


@public(out=True)
def inverse(input: Tensor) -> Tensor:
    """The inverses of square matrices."""
    from .solvers import inv

    return inv(input)


@public()
def pinverse(input: Tensor, rcond: float = 1e-15) -> Tensor:
    """The pseudoinverse. Singular values up to `rcond` times the largest count as zero."""
    from .least_squares import pinv

    return pinv(input, rcond)


@public(out=True)
def triangular_solve(
    input: Tensor,
    A: Tensor,
    upper: bool = True,
    transpose: bool = False,
    unitriangular: bool = False,
) -> Any:
    """X in `AX = input` for one triangle of A or of its transpose, and a copy of A."""
    from . import solvers

    check_matrices("triangular_solve", A)
    x = solvers.solve_triangular(
        A.mT if transpose else A, input, upper=upper != transpose, unitriangular=unitriangular
    )
    return results.triangular_solve(x, A.expand(*x.shape[:-2], -1, -1).clone())


@public()
def det(input: Tensor) -> Tensor:
    """The determinants of square matrices."""
    from .determinants import det

    return det(input)


@public()
def logdet(input: Tensor) -> Tensor:
    """The logarithms of the determinants: NaN for a negative one."""
    from .determinants import logdet

    return logdet(input)


@public(out=True)
def slogdet(input: Tensor) -> Any:
    """The signs of the determinants, and the logarithms of their absolute values."""
    from . import determinants

    return results.slogdet(*determinants.slogdet(input))


@public(out=True)
def cholesky(input: Tensor, upper: bool = False) -> Tensor:
    """The triangular L with `L @ L.mH == input`, which must be positive-definite; or `L.mH`."""
    from .cholesky import cholesky

    return cholesky(input, upper=upper)


@public(out=True)
def cholesky_solve(input: Tensor, input2: Tensor, upper: bool = False) -> Tensor:
    """X in `AX = input`, where `input2` is the Cholesky factor of A."""
    from .cholesky import cholesky_solve

    return cholesky_solve(input, input2, upper)


@public(out=True)
def cholesky_inverse(input: Tensor, upper: bool = False) -> Tensor:
    """The inverse of the matrix whose Cholesky factor is `input`."""
    from .cholesky import cholesky_inverse

    return cholesky_inverse(input, upper)


@method("lu")
def _lu_method(input: Tensor, pivot: bool = True, get_infos: bool = False) -> Any:
    """The packed LU factors and the pivots, and if asked, where each has a zero pivot."""
    from .lu import lu_factor_ex

    factors = lu_factor_ex(input, pivot=pivot)
    return factors if get_infos else factors[:2]


@function()
def lu(A: Tensor, pivot: bool = True, get_infos: bool = False, out: Any = None) -> Any:
    """The packed LU factors and the pivots, and if asked, where each has a zero pivot."""
    return deliver("lu", out, _lu_method(A, pivot, get_infos))


@public(out=True)
def lu_solve(input: Tensor, LU_data: Tensor, LU_pivots: Tensor) -> Tensor:
    """X in `AX = input`, given `linalg.lu_factor(A)`."""
    from .lu import lu_solve

    return lu_solve(LU_data, LU_pivots, input)


@function(out=True)
def lu_unpack(
    LU_data: Tensor, LU_pivots: Tensor, unpack_data: bool = True, unpack_pivots: bool = True
) -> Any:
    """P, L and U, from what `linalg.lu_factor` returns. Those not asked for are empty."""
    from .lu import lu_unpack

    return lu_unpack(LU_data, LU_pivots, unpack_data, unpack_pivots)


@public(out=True)
def qr(input: Tensor, some: bool = True) -> Any:
    """Q with orthonormal columns and upper triangular R. Q is square unless `some`."""
    from . import qr

    return results.qr(*qr.qr(input, "reduced" if some else "complete"))


@public(out=True)
def geqrf(input: Tensor) -> Any:
    """R, with the reflections that make up Q packed beneath it, and their scales."""
    from . import qr

    return results.geqrf(*qr.geqrf(input))


@public(out=True)
def orgqr(input: Tensor, input2: Tensor) -> Tensor:
    """Q, from what `geqrf` returns."""
    from .qr import householder_product

    return householder_product(input, input2)


@public(out=True)
def ormqr(
    input: Tensor, input2: Tensor, input3: Tensor, left: bool = True, transpose: bool = False
) -> Tensor:
    """The product of `input3` and Q or `Q.mH`, where Q is given as `geqrf` returns it."""
    from .qr import ormqr

    return ormqr(input, input2, input3, left, transpose)


@public(out=True)
def svd(input: Tensor, some: bool = True, compute_uv: bool = True) -> Any:
    """U, S and V with `U @ diag(S) @ V.mH == input`. Without `compute_uv`, U and V are zeros."""
    from . import singular

    if compute_uv:
        u, s, vh = singular.svd(input, not some)
        return results.svd(u, s, vh.mH)
    s = singular.svdvals(input)
    u, v = (input.new_zeros((*input.shape[:-2], size, size)) for size in input.shape[-2:])
    return results.svd(u, s, v)


@function()
def svd_lowrank(
    A: Tensor, q: int | None = 6, niter: int | None = 2, M: Tensor | None = None
) -> tuple[Tensor, Tensor, Tensor]:
    """Estimates of U, S and V for the `q` largest singular values of `A - M`. They are random."""
    from . import singular

    steps = 2 if niter is None else niter
    A = singular.checked_for_lowrank("svd_lowrank", A, steps)
    return singular.svd_lowrank(A if M is None else A - M, 6 if q is None else q, steps)


@function()
def pca_lowrank(
    A: Tensor, q: int | None = None, center: bool = True, niter: int = 2
) -> tuple[Tensor, Tensor, Tensor]:
    """`svd_lowrank` of samples in rows, less their mean. V holds the principal directions."""
    from . import singular

    A = singular.checked_for_lowrank("pca_lowrank", A, niter)
    size = min(A.shape[-2:])
    if q is not None and not 0 <= q <= size:
        raise ValueError(
            f"pca_lowrank: q(={q}) must be non-negative integer and not greater than "
            f"min(m, n)={size}"
        )
    centred = A - A.mean(-2, True) if center else A
    return singular.svd_lowrank(centred, min(6, size) if q is None else q, niter)


@public()
def matrix_exp(input: Tensor) -> Tensor:
    """The exponentials of square matrices."""
    from .powers import matrix_exp

    return matrix_exp(input)


@public(out=True)
def matrix_power(input: Tensor, n: int) -> Tensor:
    """Square matrices to an integer power. A negative one is a power of the inverse."""
    from .powers import matrix_power

    return matrix_power(input, n)


@function(out=True)
def frobenius_norm(input: Tensor, dim: Any, keepdim: bool = False) -> Tensor:
    """The 2-norm over `dim`."""
    return input.norm(2, dim, keepdim)


@function(out=True)
def nuclear_norm(input: Tensor, dim: Any = None, keepdim: bool = False) -> Tensor:
    """The sum of the singular values of a matrix, or of those over two dimensions."""
    if isinstance(dim, bool):  # `nuclear_norm(x, keepdim)`
        dim, keepdim = None, dim
    return input.norm("nuc", dim, keepdim)


def _removed(name: str, successor: str) -> Any:
    def refuse(*args: Any, **kwargs: Any) -> Any:
        raise RuntimeError(
            f"torch.{name} is now removed from PyTorch. Use torch.linalg.{successor}."
        )

    refuse.__name__, refuse.__doc__ = name, f"Removed: use `linalg.{successor}`."
    return refuse


for _name in ("eig", "lstsq", "solve", "symeig"):
    public()(_removed(_name, "eigh" if _name == "symeig" else _name))
function()(_removed("matrix_rank", "matrix_rank"))
