"""Exponentials, logarithms and trigonometry."""

from __future__ import annotations

import numpy as np

from ..jit import maths
from .family import INEXACT_KINDS, Family, Result, pointwise

exp = pointwise(
    "exp(Tensor self)",
    maths.exp,
    "e to the power of each element.",
    ufunc=np.exp,
    result=Result.FLOAT,
    self=lambda grad, out: grad * out,
)

log = pointwise(
    "log(Tensor self)",
    maths.log,
    "The natural logarithm.",
    ufunc=np.log,
    result=Result.FLOAT,
    self=lambda grad, self: grad / self,
)

sin = pointwise(
    "sin(Tensor self)",
    maths.sin,
    "The sine.",
    ufunc=np.sin,
    result=Result.FLOAT,
    self=lambda grad, self: grad * self.cos(),
)

cos = pointwise(
    "cos(Tensor self)",
    maths.cos,
    "The cosine.",
    ufunc=np.cos,
    result=Result.FLOAT,
    self=lambda grad, self: grad * -self.sin(),
)

tanh_backward: Family = pointwise(
    "tanh_backward(Tensor grad_output, Tensor output)",
    lambda grad, out: grad - grad * out * out,
    None,
    kinds=INEXACT_KINDS,
    mutable=False,
    grad_output=lambda grad, output: tanh_backward.function(grad, output),
    output=lambda grad, grad_output, output: grad * grad_output * output * -2,
)

tanh = pointwise(
    "tanh(Tensor self)",
    maths.tanh,
    "The hyperbolic tangent.",
    ufunc=np.tanh,
    result=Result.FLOAT,
    self=lambda grad, out: tanh_backward.function(grad, out),
)
