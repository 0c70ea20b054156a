"""Reports the matrices that a factorization failed on."""

from __future__ import annotations

import numpy as np


class LinAlgError(RuntimeError):
    """A matrix was singular, not positive-definite, or otherwise unfit for a factorization."""


def check_info(name: str, info: np.ndarray, problem: str) -> None:
    """Raise for the first matrix whose `info` is not 0. It takes the place of `{}` in `problem`."""
    if info.any():
        first = np.flatnonzero(info)[0]
        where = f"(Batch element {first}): " if info.ndim else ""
        raise LinAlgError(f"{name}: {where}{problem.format(info.flat[first])}")


def check_finite(name: str, a: np.ndarray) -> None:
    """Some of LAPACK's iterations never end on an infinity."""
    problem = (
        "The algorithm failed to converge because the input matrix contained non-finite values."
    )
    check_info(name, ~np.isfinite(a).all((-2, -1)), problem)


def check_converged(name: str, values: np.ndarray) -> None:
    problem = (
        "The algorithm failed to converge because the input matrix is ill-conditioned or holds "
        "non-finite values."
    )
    check_info(name, np.isnan(values).any(-1), problem)


def first_true(flags: np.ndarray) -> np.ndarray:
    """Along the last axis: the position, from 1, of the first flag that is set, or else 0."""
    if not flags.shape[-1]:
        return np.zeros(flags.shape[:-1], np.intp)
    return np.where(flags.any(-1), flags.argmax(-1) + 1, 0)
