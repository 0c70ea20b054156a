"""Powers of matrices, their exponential, and matrices of powers."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from ...core import dtypes
from ...core.tensor import Spec, Tensor
from ...kernels import casts
from ...kernels.linear_algebra.exponential import exponential
from ..namespace import FUNCTIONS
from .matrices import check_inexact, check_matrices, check_tensors, deliver, identity, matrix_op
from .solvers import inv

_exp = matrix_op("linalg_matrix_exp(Tensor self) -> Tensor")
_exp.vjp(self=lambda grad, self: _exp_tangent(self.mH, grad))
_exp.jvp(lambda tangents, out, a: _exp_tangent(a, tangents[0]))


@_exp.meta
def _(a: Tensor) -> Spec:
    check_matrices("linalg.matrix_exp", a, square=True)
    check_inexact("linalg.matrix_exp", a)
    return Spec(a._rl_shape, a._rl_dtype)


@_exp.kernel
def _(out: np.ndarray, a: np.ndarray) -> None:
    if a.size:
        batch = casts.widened(a).reshape(-1, *a.shape[-2:])
        casts.assign(out, exponential(batch).reshape(a.shape))


def _exp_tangent(a: Tensor, da: Tensor) -> Tensor:
    """The upper right block of the exponential of `[[a, da], [0, a]]`."""
    size, cat = a.shape[-1], FUNCTIONS["cat"]
    if not size:
        return da
    # A large tangent would cost squarings, and with them the accuracy of `a`.
    scale = da.detach().abs().amax((-2, -1), True).clamp_min(1)
    blocks = cat([cat([a, da / scale], -1), cat([a.new_zeros(a.shape), a], -1)], -2)
    tangent: Tensor = _exp.apply(blocks)[..., :size, size:] * scale
    return tangent


def matrix_exp(input: Tensor) -> Tensor:
    """The exponentials of square matrices."""
    result: Tensor = _exp(input)
    return result


def matrix_power(input: Tensor, n: int, *, out: Tensor | None = None) -> Tensor:
    """Square matrices to an integer power. A negative one is a power of the inverse."""
    check_matrices("linalg.matrix_power", input, square=True)
    n = operator.index(n)
    result: Any = None
    if n == 0:  # by way of the input, so that it has a gradient: zero
        result = identity(input, input.shape[-1]).where(
            input.new_ones((), dtype=dtypes.bool_), input
        )
    base = inv(input) if n < 0 else input.clone() if n == 1 else input
    for place, bit in enumerate(reversed(f"{abs(n):b}")):
        base = base @ base if place else base
        if bit == "1":
            result = base if result is None else result @ base
    power: Tensor = deliver("linalg.matrix_power", out, result)
    return power


def vander(x: Tensor, *, N: int | None = None) -> Tensor:
    """The Vandermonde matrices: each element of `x` to the powers 0 to `N - 1`."""
    check_tensors("linalg.vander", x=x)
    x = x if x.ndim else x.unsqueeze(0)
    count = x.shape[-1] if N is None else N
    if count < 2:
        raise RuntimeError(f"linalg.vander: N must be greater than 1, but it is {count}")
    powers = x.unsqueeze(-1).expand(*x.shape, count - 1).cumprod(-1)
    result: Tensor = FUNCTIONS["cat"]([powers.new_ones((*x.shape, 1)), powers], -1)
    return result
