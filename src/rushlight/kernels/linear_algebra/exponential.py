"""The matrix exponential: a Taylor series of the matrix scaled down, squared back up."""

from __future__ import annotations

import math

import numpy as np

# The series runs in powers of A⁴, each times a cubic. These counts of cubics leave a remainder
# under the rounding error of single and double precision, for norms up to 1.
_CUBICS = {4: 3, 8: 5}


def _series(a: np.ndarray) -> np.ndarray:
    count, size = _CUBICS[a.real.itemsize], a.shape[-1]
    powers = np.empty((3, *a.shape), a.dtype)
    powers[0] = a
    np.matmul(a, a, powers[1])
    np.matmul(powers[1], a, powers[2])
    fourth = powers[1] @ powers[1]
    result = fourth / float(math.factorial(4 * count))
    for degree in range(4 * count - 4, -1, -4):
        weights = np.array([1 / math.factorial(degree + n) for n in range(4)], a.dtype)
        result += (weights[1:] @ powers.reshape(3, -1)).reshape(a.shape)
        result.reshape(len(a), -1)[:, :: size + 1] += weights[0]
        if degree:
            result = result @ fourth
    return result


def exponential(a: np.ndarray) -> np.ndarray:
    """For a batch that is not empty. A matrix with an infinity or NaN gives NaN throughout."""
    if a.shape[-1] == 1:
        return np.exp(a)
    norms = np.abs(a).sum(1, np.float64).max(1)
    finite = np.isfinite(norms)
    squarings = np.ceil(np.log2(np.where(finite, np.maximum(norms, 1), 1))).astype(int)
    scales = np.where(finite, np.ldexp(1.0, -squarings), np.nan).astype(a.real.dtype)
    result = _series(np.multiply(a, scales[:, None, None], order="C"))
    for step in range(squarings.max()):
        if (chosen := squarings > step).all():
            result = result @ result
        else:
            part = result[chosen]
            result[chosen] = part @ part
    return result
