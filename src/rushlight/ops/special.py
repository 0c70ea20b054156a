"""The error function, and the logarithm of the gamma function with its derivatives."""

from __future__ import annotations

import math

from ..core.dtypes import FLOAT, dtype
from ..core.promotion import check_castable
from ..core.tensor import Tensor
from ..jit import maths
from ..kernels import gamma
from .family import Family, Result, pointwise
from .namespace import function, method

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
    lambda x: gamma.polygamma(0, x),
    "The derivative of `lgamma`.",
    result=Result.FLOAT,
    kinds=(FLOAT,),
    compiled=False,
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
