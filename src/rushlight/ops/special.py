"""The special functions that are also methods. mathematical/special_functions.py has the rest."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from ..core.dtypes import BOOL, FLOAT, dtype, finfo
from ..core.promotion import check_castable, floating
from ..core.schema import integer
from ..core.tensor import Tensor
from ..jit import maths
from ..kernels import gamma, special
from .checks import check_tensor
from .comparison import where
from .family import Family, Result, pointwise
from .namespace import function, method, public

_ERF_SLOPE = 2 / math.sqrt(math.pi)

erf = pointwise(
    "erf(Tensor self)",
    maths.erf,
    "The error function.",
    result=Result.FLOAT,
    kinds=(FLOAT,),
    self=lambda grad, self: grad * ((-self * self).exp() * _ERF_SLOPE),
)

erfc = pointwise(
    "erfc(Tensor self)",
    maths.erfc,
    "`1 - erf(input)`, accurate for large inputs.",
    result=Result.FLOAT,
    kinds=(FLOAT,),
    self=lambda grad, self: grad * ((-self * self).exp() * -_ERF_SLOPE),
)

erfinv = pointwise(
    "erfinv(Tensor self)",
    special.erfinv,
    "The inverse of `erf`.",
    result=Result.FLOAT,
    kinds=(FLOAT,),
    self=lambda grad, out: grad * ((out * out).exp() / _ERF_SLOPE),
)

lgamma = pointwise(
    "lgamma(Tensor self)",
    maths.lgamma,
    "The logarithm of the gamma function's absolute value.",
    result=Result.FLOAT,
    kinds=(FLOAT,),
    self=lambda grad, self: grad * self.digamma(),
)

digamma = pointwise(
    "digamma(Tensor self)",
    gamma.digamma,
    "The derivative of `lgamma`.",
    result=Result.FLOAT,
    kinds=(FLOAT,),
    self=lambda grad, self: grad * _polygamma(1, self),
)


def _check_order(common: dtype, n: int, x: Tensor) -> None:
    if not 0 <= n <= gamma.HIGHEST_ORDER:
        raise RuntimeError(
            "polygamma(n, x) does not support negative n, "
            f"nor n above {gamma.HIGHEST_ORDER}: got {n}"
        )


_polygamma: Family = pointwise(
    "polygamma(int n, Tensor self)",
    lambda n, x: gamma.polygamma(int(n), x),
    None,
    result=Result.FLOAT,
    kinds=(FLOAT,),
    check=_check_order,
    compiled=False,
    mutable=False,
    self=lambda grad, n, self: grad * _polygamma(n + 1, self),
)


@function(out=True)
def polygamma(n: int, input: Tensor) -> Tensor:
    """The `n`th derivative of `digamma`."""
    return _polygamma(n, input)


@method("polygamma")
def _polygamma_method(input: Tensor, n: int) -> Tensor:
    """The `n`th derivative of `digamma`."""
    return _polygamma(n, input)


@method()
def polygamma_(input: Tensor, n: int) -> Tensor:
    """`polygamma` in place."""
    result = _polygamma(n, input.clone())  # backward needs the old values
    check_castable(result.dtype, input.dtype)
    return input.copy_(result)


@public(out=True)
def mvlgamma(input: Tensor, p: int) -> Tensor:
    """The logarithm of the gamma function of dimension `p`, for inputs above `(p - 1) / 2`."""
    check_tensor("mvlgamma", input)
    if input.dtype._category == BOOL:
        raise RuntimeError("mvlgamma: The input tensor may not be a boolean tensor.")
    if integer(p) < 1:
        raise RuntimeError(f"mvlgamma: p has to be greater than or equal to 1, but is {p}")
    result = floating(input.dtype)
    x = input.to(result._compute)
    halves = x.new_ones(p).cumsum(0) / 2 - 0.5
    total = lgamma(x.unsqueeze(-1) - halves).sum(-1) + p * (p - 1) / 4 * math.log(math.pi)
    return total.to(result)


@method()
def mvlgamma_(input: Tensor, p: int) -> Tensor:
    """`mvlgamma` in place."""
    result = mvlgamma(input, p)
    check_castable(result.dtype, input.dtype)
    return input.copy_(result)


def no_slope(name: str) -> Callable[..., Any]:
    """The gradient rule of a first argument whose derivative has no closed form."""

    def refuse(grad: Tensor) -> Any:
        raise NotImplementedError(
            f"the derivative for '{name}: input' is not implemented: detach that argument"
        )

    return refuse


def _gamma_density(a: Tensor, x: Tensor) -> Tensor:
    return ((a - 1).xlogy(x) - x - a.lgamma()).exp()


def _incomplete_gamma(name: str, scipy_name: str, part: str, sign: int) -> Family:
    return pointwise(
        f"{name}(Tensor self, Tensor other)",
        special.from_scipy(scipy_name, name),
        f"The regularised {part} incomplete gamma function of shape `input`, at `other`.",
        kinds=(FLOAT,),
        compiled=False,
        self=no_slope(name),
        other=lambda grad, self, other: grad * sign * _gamma_density(self, other),
    )


igamma = _incomplete_gamma("igamma", "gammainc", "lower", 1)
igammac = _incomplete_gamma("igammac", "gammaincc", "upper", -1)

i0: Family = pointwise(
    "i0(Tensor self)",
    special.i0,
    "The modified Bessel function of the first kind, of order 0.",
    result=Result.FLOAT,
    kinds=(FLOAT,),
    self=lambda grad, self: grad * i1(self),
)


def over_argument(odd: Tensor, x: Tensor) -> Any:
    """`odd / x` for `i1` or `i1e` of `x`, with its limit where `x` is too small to divide by."""
    tiny = x.detach().abs() < finfo(x.dtype).tiny
    return where(tiny, 0.5, odd / where(tiny, 1, x))


i1: Family = pointwise(
    "special_i1(Tensor self)",
    special.i1,
    None,
    result=Result.FLOAT,
    kinds=(FLOAT,),
    mutable=False,
    self=lambda grad, self, out: grad * (i0(self) - over_argument(out, self)),
)
