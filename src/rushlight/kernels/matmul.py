"""Matrix products, on NumPy's BLAS."""

from __future__ import annotations

import numpy as np

from . import casts


def matmul(out: np.ndarray, a: np.ndarray, b: np.ndarray, compute: np.dtype) -> np.ndarray:
    """`a @ b` in the dtype `compute`: written to `out` if that is its dtype, or else new."""
    if out.dtype != compute:
        return np.asarray(np.matmul(casts.cast(a, compute), casts.cast(b, compute)))
    return np.matmul(a, b, out)
