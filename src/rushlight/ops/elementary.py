"""Exponentials, logarithms and trigonometry."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..core.dtypes import FLOAT
from ..core.tensor import Tensor
from ..jit import maths
from ..jit.vector_maths import BOUNDS
from .comparison import where
from .family import INEXACT_KINDS, Family, Result, pointwise


def _elementary(
    name: str, doc: str, slope: Callable[..., Any], aliases: Sequence[str] = ()
) -> Family:
    """A function of one argument that `maths` and NumPy both have."""
    return pointwise(
        f"{name}(Tensor self)",
        getattr(maths, name),
        doc,
        ufunc=getattr(np, name),
        prefer_ufunc=lambda dtype, x: dtype._name not in BOUNDS[name],
        result=Result.FLOAT,
        aliases=aliases,
        self=slope,
    )


exp = _elementary("exp", "e to the power of each element.", lambda grad, out: grad * out)
expm1 = _elementary(
    "expm1", "`exp(input) - 1`, accurate near 0.", lambda grad, out: grad * (out + 1)
)
log = _elementary("log", "The natural logarithm.", lambda grad, self: grad / self)
log1p = _elementary(
    "log1p", "`log(1 + input)`, accurate near 0.", lambda grad, self: grad / (self + 1)
)
log2 = _elementary(
    "log2", "The logarithm to base 2.", lambda grad, self: grad / (self * math.log(2))
)
log10 = _elementary(
    "log10", "The logarithm to base 10.", lambda grad, self: grad / (self * math.log(10))
)

sin = _elementary("sin", "The sine.", lambda grad, self: grad * self.cos())
cos = _elementary("cos", "The cosine.", lambda grad, self: grad * -self.sin())
tan = _elementary("tan", "The tangent.", lambda grad, out: grad * (1 + out * out))
asin = _elementary(
    "asin", "The inverse sine.", lambda grad, self: grad * (1 - self * self).rsqrt(), ["arcsin"]
)
acos = _elementary(
    "acos", "The inverse cosine.", lambda grad, self: grad * -(1 - self * self).rsqrt(), ["arccos"]
)
atan = _elementary(
    "atan", "The inverse tangent.", lambda grad, self: grad / (1 + self * self), ["arctan"]
)

sinh = _elementary("sinh", "The hyperbolic sine.", lambda grad, self: grad * self.cosh())
cosh = _elementary("cosh", "The hyperbolic cosine.", lambda grad, self: grad * self.sinh())
tanh = _elementary(
    "tanh", "The hyperbolic tangent.", lambda grad, out: tanh_backward.of_two(grad, out)
)

tanh_backward: Family = pointwise(
    "tanh_backward(Tensor grad_output, Tensor output)",
    lambda grad, out: grad - grad * out * out,
    None,
    kinds=INEXACT_KINDS,
    mutable=False,
    grad_output=lambda grad, output: tanh_backward.of_two(grad, output),
    output=lambda grad, grad_output, output: grad * grad_output * output * -2,
)


def _over_square_radius(numerator: Tensor, y: Tensor, x: Tensor) -> Any:
    """Zero at the origin."""
    square = y * y + x * x
    at_origin = square == 0
    return where(at_origin, 0, numerator / where(at_origin, 1, square))


atan2 = pointwise(
    "atan2(Tensor self, Tensor other)",
    maths.atan2,
    "The angle of the point (`other`, `input`), between -pi and pi.",
    ufunc=np.atan2,
    prefer_ufunc=lambda dtype, y, x: True,
    result=Result.FLOAT,
    kinds=(FLOAT,),
    aliases=["arctan2"],
    self=lambda grad, self, other: _over_square_radius(grad * other, self, other),
    other=lambda grad, self, other: _over_square_radius(-grad * self, self, other),
)
