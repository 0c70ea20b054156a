"""The LAPACK routines that NumPy carries.

These call the ufuncs beneath `numpy.linalg`. Its functions would compute float32 in float64, at
twice the cost, and raise for a whole batch without saying which matrix failed. The ufuncs fill the
results of such a matrix with NaN.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.linalg import _umath_linalg as ufuncs

from . import tiny
from .elimination import factor_lu, folding, worth_compiling
from .failures import check_converged, check_finite, first_true
from .reflections import shortened


def _find_singular(info: np.ndarray, a: np.ndarray, result: np.ndarray) -> None:
    """Set `info` to where each matrix has a zero pivot, given a result of solving with it."""
    info[...] = 0
    if result.size and np.isnan(result[..., 0, 0]).any():
        singular = ufuncs.slogdet(a)[0] == 0
        factors = factor_lu(a[singular])[0]
        # The smallest pivot, since this elimination may round otherwise than LAPACK's.
        info[singular] = np.abs(factors.diagonal(0, 1, 2)).argmin(1) + 1


def _solve_tiny(out: np.ndarray, info: np.ndarray, a: np.ndarray, b: np.ndarray) -> bool:
    return info.shape == out.shape[:-2] and tiny.run(tiny.solve, [out, info[..., None, None]], a, b)


def invert(out: np.ndarray, info: np.ndarray, a: np.ndarray) -> None:
    if not (a.ndim > 2 and _solve_tiny(out, info, a, np.eye(a.shape[-1], dtype=a.dtype))):
        ufuncs.inv(a, out)
        _find_singular(info, a, out)


def solve(out: np.ndarray, info: np.ndarray, a: np.ndarray, b: np.ndarray) -> None:
    if not _solve_tiny(out, info, a, b):
        folding(ufuncs.solve, out, a, b)
        _find_singular(info, a, out)


def _widened(a: np.ndarray) -> np.ndarray:
    return a.astype(np.promote_types(a.dtype, np.float64), copy=False)


def _signed_pivots(a: np.ndarray) -> np.ndarray:
    """Numbers whose product is the determinant."""
    factors, swaps = factor_lu(a)
    return factors.diagonal(0, -2, -1) * np.where(swaps == np.arange(a.shape[-1]), 1.0, -1.0)


def slogdet(sign: np.ndarray, logarithm: np.ndarray, a: np.ndarray) -> None:
    if worth_compiling(a, a.shape[-1]):
        pivots = _signed_pivots(a)
        sign[...], logarithm[...] = np.sign(pivots).prod(-1) + 0, np.log(abs(pivots)).sum(-1)
    else:  # in double precision, since NumPy adds up the logarithms one by one
        sign[...], logarithm[...] = ufuncs.slogdet(_widened(a))


def det(out: np.ndarray, a: np.ndarray) -> None:
    if tiny.run(tiny.det, [out[..., None, None]], a):
        return
    if worth_compiling(a, a.shape[-1]):
        pivots = _signed_pivots(a)  # whose partial products may overflow
        out[...] = np.sign(pivots).prod(-1) * np.exp(np.log(abs(pivots)).sum(-1))
    else:
        out[...] = ufuncs.det(_widened(a))


def _products_of_others(values: np.ndarray) -> np.ndarray:
    before, after = np.ones_like(values), np.ones_like(values)
    before[..., 1:] = values[..., :-1].cumprod(-1)
    after[..., :-1] = values[..., :0:-1].cumprod(-1)[..., ::-1]
    return before * after


def adjugate(out: np.ndarray, a: np.ndarray) -> None:
    """`det(a) * inv(a)`, or its limit where `a` is singular."""
    a = _widened(a)
    determinants = ufuncs.det(a)
    out[...] = ufuncs.inv(a) * determinants[..., None, None]
    singular = (determinants == 0) & np.isfinite(a).all((-2, -1))
    if singular.any():
        u, s, vh = ufuncs.svd_s(a[singular])
        weights = _products_of_others(s) * (ufuncs.det(u) * ufuncs.det(vh))[:, None]
        out[singular] = (vh.mT.conj() * weights[:, None]) @ u.mT.conj()


def _partial_cholesky(a: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For a batch that LAPACK refused: the columns that can be factored, and the first that not."""
    lower, pivots = np.zeros_like(a), np.empty(a.shape[:2])
    for j in range(a.shape[-1]):
        column = a[:, j:, j] - np.matvec(lower[:, j:, :j], lower[:, j, :j].conj())
        pivots[:, j] = column[:, 0].real
        sound = (pivots[:, : j + 1] > 0).all(1)
        lower[sound, j:, j] = (column / np.sqrt(pivots[:, j, None]))[sound]
        if not sound.any():
            pivots[:, j + 1 :] = np.inf
            break
    # Rounding may let this pass a matrix that LAPACK did not. Its smallest pivot is then to blame.
    failed = first_true(~(pivots > 0))
    return lower, np.where(failed, failed, pivots.argmin(1) + 1)


def cholesky(out: np.ndarray, info: np.ndarray, a: np.ndarray) -> None:
    """The lower factor, from the lower triangle."""
    ufuncs.cholesky_lo(a, out)
    info[...] = 0
    failed = np.isnan(out.diagonal(0, -2, -1)).any(-1)
    if failed.any():
        out[failed], info[failed] = _partial_cholesky(a[failed])


def eigh(name: str, results: Sequence[np.ndarray], a: np.ndarray, upper: bool) -> None:
    """`results` are the eigenvalues, and perhaps the eigenvectors."""
    routine = f"{'eigh' if len(results) == 2 else 'eigvalsh'}_{'up' if upper else 'lo'}"
    if a.size:
        getattr(ufuncs, routine)(a, *results)
    check_converged(name, results[0])


def eig(name: str, results: Sequence[np.ndarray], a: np.ndarray) -> None:
    """`results` are the eigenvalues, and perhaps the eigenvectors."""
    check_finite(name, a)
    if a.size:
        (ufuncs.eig if len(results) == 2 else ufuncs.eigvals)(a, *results)
    check_converged(name, results[0])


def singular_values(name: str, out: np.ndarray, a: np.ndarray) -> None:
    check_finite(name, a)
    if a.size:
        ufuncs.svd(a, out)
    check_converged(name, out)


def svd(name: str, results: Sequence[np.ndarray], a: np.ndarray, full: bool) -> None:
    u, s, vh = results
    check_finite(name, a)
    if a.size:
        (ufuncs.svd_f if full else ufuncs.svd_s)(a, u, s, vh)
    else:
        u[...], vh[...] = np.eye(*u.shape[-2:]), np.eye(*vh.shape[-2:])
    check_converged(name, s)


def pseudoinverse(
    out: np.ndarray, a: np.ndarray, atol: np.ndarray, rtol: np.ndarray, hermitian: bool
) -> None:
    if not out.size:
        return
    check_finite("linalg.pinv", np.tril(a) if hermitian else a)
    if hermitian:
        values, u = ufuncs.eigh_lo(a)
        vh = u.mT.conj()
    else:
        u, values, vh = ufuncs.svd_s(a)
    check_converged("linalg.pinv", values)
    sizes = np.abs(values)
    kept = sizes > np.maximum(atol, rtol * sizes.max(-1))[..., None]
    np.matmul(vh.mT.conj() * np.where(kept, 1 / values, 0)[..., None, :], u.mT.conj(), out)


def least_squares(
    a: np.ndarray, b: np.ndarray, rcond: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The solutions of least norm, the ranks and the singular values. The batches must be equal."""
    check_finite("linalg.lstsq", a)
    batch, (rows, columns), count = a.shape[:-2], a.shape[-2:], b.shape[-1]
    if not a.size:
        values = np.zeros((*batch, min(rows, columns)))
        return np.zeros((*batch, columns, count), a.dtype), np.zeros(batch, int), values
    sound = np.isfinite(b).all(-2, keepdims=True)
    b = np.where(sound, b, 0) if count else np.zeros((*batch, rows, 1), a.dtype)
    solution, _, rank, values = ufuncs.lstsq(*shortened(a, b), a.real.dtype.type(rcond))
    check_converged("linalg.lstsq", values)
    return np.where(sound, solution[..., :count], math.nan), rank, values
