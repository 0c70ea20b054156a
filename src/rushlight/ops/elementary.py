"""Exponentials, logarithms and trigonometry."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..core.dtypes import FLOAT, dtype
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
exp2 = _elementary(
    "exp2", "2 to the power of each element.", lambda grad, out: grad * out * math.log(2)
)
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
asinh = _elementary(
    "asinh",
    "The inverse hyperbolic sine.",
    lambda grad, self: grad * (self * self + 1).rsqrt(),
    ["arcsinh"],
)
acosh = _elementary(
    "acosh",
    "The inverse hyperbolic cosine.",
    lambda grad, self: grad * _acosh_slope(self),
    ["arccosh"],
)
atanh = _elementary(
    "atanh",
    "The inverse hyperbolic tangent.",
    lambda grad, self: grad / (1 - self * self),
    ["arctanh"],
)


def _acosh_slope(x: Tensor) -> Tensor:
    """Two roots keep a complex number on the right branch."""
    return (x + 1).rsqrt() * (x - 1).rsqrt() if x.is_complex() else (x * x - 1).rsqrt()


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


def _lacks_vector_form(compute: dtype, a: Any, b: Any) -> bool:
    return compute.itemsize == 8


atan2 = pointwise(
    "atan2(Tensor self, Tensor other)",
    maths.atan2,
    "The angle of the point (`other`, `input`), between -pi and pi.",
    ufunc=np.atan2,
    prefer_ufunc=_lacks_vector_form,
    result=Result.FLOAT,
    kinds=(FLOAT,),
    aliases=["arctan2"],
    self=lambda grad, self, other: _over_square_radius(grad * other, self, other),
    other=lambda grad, self, other: _over_square_radius(-grad * self, self, other),
)

hypot = pointwise(
    "hypot(Tensor self, Tensor other)",
    maths.hypot,
    "`sqrt(input ** 2 + other ** 2)`, without overflow.",
    ufunc=np.hypot,
    kinds=(FLOAT,),
    self=lambda grad, self, out: grad * (self / out),
    other=lambda grad, other, out: grad * (other / out),
)


def _rescaling(name: str, factor: float, doc: str) -> Family:
    return pointwise(
        f"{name}(Tensor self)",
        lambda x: x * factor,
        doc,
        result=Result.FLOAT,
        kinds=(FLOAT,),
        self=lambda grad: grad * factor,
    )


deg2rad = _rescaling("deg2rad", math.pi / 180, "Degrees as radians.")
rad2deg = _rescaling("rad2deg", 180 / math.pi, "Radians as degrees.")


def _sinc(x: Any) -> Any:
    angle = x * math.pi
    return maths.where(x == 0, 1, maths.sin(angle) / angle)


def _sinc_gradient(grad: Tensor, self: Tensor, out: Tensor) -> Any:
    """The closed form cancels near 0, so the series serves there."""
    near = self.detach().abs() < 0.02
    angle = where(near, self, 0) * math.pi
    z = angle * angle
    series = angle * (1 - z * (1 / 10 - z * (1 / 280 - z / 15120))) * (-math.pi / 3)
    return grad * where(near, series, ((self * math.pi).cos() - out) / where(near, 1, self))


sinc = pointwise(
    "sinc(Tensor self)",
    _sinc,
    "`sin(pi * input) / (pi * input)`, and 1 at 0.",
    result=Result.FLOAT,
    self=_sinc_gradient,
)
