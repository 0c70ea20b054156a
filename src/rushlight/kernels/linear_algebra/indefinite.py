"""The LDL factorization of symmetric and Hermitian matrices, which needs SciPy's LAPACK."""

from __future__ import annotations

from typing import Any

import numpy as np


def _routine(name: str, step: str, dtype: np.dtype, hermitian: bool) -> Any:
    try:
        from scipy.linalg import get_lapack_funcs

        family = "he" if hermitian and dtype.kind == "c" else "sy"
        return get_lapack_funcs(family + step, dtype=dtype)
    except (ImportError, ValueError) as error:
        raise ImportError(
            f'{name} needs SciPy 1.15 or later: pip install "rushlight[scipy]"'
        ) from error


def factor(
    packed: np.ndarray, pivots: np.ndarray, info: np.ndarray, a: np.ndarray, hermitian: bool
) -> None:
    routine = _routine("linalg.ldl_factor", "trf", a.dtype, hermitian)
    info[...] = 0
    for n in np.ndindex(a.shape[:-2]) if a.size else ():
        packed[n], pivots[n], info[n] = routine(np.tril(a[n]), lower=1, lwork=64 * a.shape[-1])


def _check_pivots(pivots: np.ndarray) -> None:
    """LAPACK indexes with them unchecked. A 2 by 2 block is marked by a pair of negative ones."""
    in_range = (pivots != 0) & (abs(pivots) <= pivots.shape[-1])
    unpaired = (pivots < 0).cumsum(-1) % 2 == 1
    if not in_range.all() or unpaired[..., -1].any() or (unpaired & (pivots > 0)).any():
        raise RuntimeError(
            "linalg.ldl_solve: these pivots did not come from ldl_factor: each must name a row, "
            "from 1, and negative ones must come in pairs"
        )


def solve(
    out: np.ndarray, packed: np.ndarray, pivots: np.ndarray, b: np.ndarray, hermitian: bool
) -> None:
    routine = _routine("linalg.ldl_solve", "trs", out.dtype, hermitian)
    if not out.size:
        return
    _check_pivots(pivots.astype(np.float64))  # no integer then overflows in `abs`
    batch = out.shape[:-2]
    packed, b = (np.broadcast_to(t, batch + t.shape[-2:]) for t in (packed, b))
    pivots = np.broadcast_to(pivots, batch + pivots.shape[-1:])
    for n in np.ndindex(batch):
        out[n] = routine(packed[n].copy("F"), pivots[n].astype(np.int32), b[n], lower=1)[0]
