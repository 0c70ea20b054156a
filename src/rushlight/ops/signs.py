"""Absolute values and signs."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core.dtypes import BOOL, dtype
from ..core.tensor import Tensor
from ..jit import maths
from .family import NUMBER_KINDS, Result, pointwise
from .namespace import method, public


def flat(grad: Tensor) -> Tensor:
    """The gradient rule of a step function: zero, even where `grad` is not finite."""
    return grad.new_zeros(grad.shape)


absolute = pointwise(
    "abs(Tensor self)",
    lambda x: abs(x),
    "The absolute value, which is real for complex numbers.",
    ufunc=np.absolute,
    result=Result.REAL,
    kinds=NUMBER_KINDS,
    holomorphic=False,
    aliases=["absolute"],
    operator="abs",
    self=lambda grad, self: grad * self.sgn(),
)
absolute.ops[0].jvp(lambda tangents, out, x: (tangents[0] * x.sgn().conj()).real)
_check_abs_write = absolute.in_place_ops[0].meta_rule


@absolute.in_place_ops[0].meta
def _(x: Tensor) -> Any:
    if x.is_complex():
        raise NotImplementedError("In-place abs is not supported for complex tensors.")
    return _check_abs_write(x)


def _check_real(common: dtype, x: Tensor) -> None:
    if common.is_complex:
        raise NotImplementedError(
            "Unlike NumPy, torch.sign is not intended to support complex numbers. "
            "Please use torch.sgn instead."
        )


sign = pointwise(
    "sign(Tensor self)",
    maths.sign,
    "1 for positive elements, -1 for negative ones, and otherwise 0.",
    check=_check_real,
    self=flat,
)


def _turn(grad: Any, self: Tensor, out: Tensor) -> Tensor:
    """Only the part of a change at right angles to a complex number moves its direction."""
    if not self.is_complex():
        return flat(grad)
    at_zero = self == 0
    across = (grad * out.conj()).imag / self.abs().masked_fill(at_zero, 1)
    return out * across * 1j


sgn = pointwise(
    "sgn(Tensor self)",
    maths.sign,
    "`sign`, or for complex numbers `input / abs(input)` with 0 at 0.",
    holomorphic=False,
    self=_turn,
)


@public()
def positive(input: Tensor) -> Tensor:
    """`input` itself."""
    if input.dtype._category == BOOL:
        raise RuntimeError("The `+` operator, on a bool tensor is not supported.")
    return input


method("__pos__")(positive)
