"""Logarithms of sums, products and odds, in forms that hold at the edges."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ...core.dtypes import FLOAT
from ...core.tensor import Tensor
from ...jit import maths
from ..comparison import where
from ..family import INEXACT_KINDS, Family, Result, pointwise
from ..namespace import function


def _log_of_sum(a: Any, b: Any, exp: Callable[[Any], Any], unit: float) -> Any:
    first = a.real >= b.real if isinstance(a, np.ndarray) else a >= b
    high, low = maths.where(first, a, b), maths.where(first, b, a)
    gap = maths.where(a == b, 0, low - high)  # equal infinities have no difference
    return high + maths.log1p(exp(gap)) * unit


logaddexp = pointwise(
    "logaddexp(Tensor self, Tensor other)",
    lambda a, b: _log_of_sum(a, b, maths.exp, 1),
    "`log(exp(input) + exp(other))`, without overflow.",
    kinds=INEXACT_KINDS,
    mutable=False,
    self=lambda grad, self, other: grad * (self - other).sigmoid(),
    other=lambda grad, self, other: grad * (other - self).sigmoid(),
)

logaddexp2 = pointwise(
    "logaddexp2(Tensor self, Tensor other)",
    lambda a, b: _log_of_sum(a, b, maths.exp2, 1 / math.log(2)),
    "`log2(2 ** input + 2 ** other)`, without overflow.",
    kinds=(FLOAT,),
    mutable=False,
    self=lambda grad, self, other: grad * ((self - other) * math.log(2)).sigmoid(),
    other=lambda grad, self, other: grad * ((other - self) * math.log(2)).sigmoid(),
)


def times_logarithm(
    name: str,
    overloads: tuple[str, str, str],
    log: Callable[[Any], Any],
    pole: int,
    doc: str | None,
) -> Family:
    """`x * log(y)`, and 0 wherever `x` is 0, for a logarithm that is infinite at `pole`.

    The overloads are for two tensors, a number last, and a number first.
    """

    def harmless(grad: Tensor, x: Any, y: Any, undefined: Any) -> Any:
        """`y`, moved to where the logarithm is 0 if a zero `x` hides that it is undefined."""
        y = y if isinstance(y, Tensor) else grad.new_full((), y)
        return where(undefined & (x == 0), pole + 1, y.to(grad.dtype))

    family: Family = pointwise(
        [
            f"{name}{overloads[0]}(Tensor self, Tensor other)",
            f"{name}{overloads[1]}(Tensor self, Scalar other)",
            f"{name}{overloads[2]}(Scalar self, Tensor other)",
        ],
        lambda x, y: maths.where((x == 0) & (y == y), 0, x * log(y)),
        doc,
        result=Result.FLOAT,
        kinds=(FLOAT,),
        mutable=doc is not None,
        self=lambda grad, self, other: family(grad, harmless(grad, self, other, other <= pole)),
        other=lambda grad, self, other: (
            grad * self / (harmless(grad, self, other, other == pole) - pole)
        ),
    )
    return family


xlogy = times_logarithm(
    "xlogy",
    (".Tensor", ".Scalar_Other", ".Scalar_Self"),
    maths.log,
    0,
    "`input * log(other)`, and 0 where `input` is 0, unless `other` is NaN.",
)
function("xlogy_")(xlogy.in_place)


def _log_odds(x: Any, eps: Any) -> Any:
    if eps is not None:
        inside = maths.where(x < eps, eps, maths.where(x > 1 - eps, 1 - eps, x))
        x = maths.where(eps < 0, x, inside)
    return maths.log(x / (1 - x))


def _logit_gradient(grad: Tensor, self: Tensor, eps: float | None) -> Any:
    margin, beyond = (0, math.nan) if eps is None or eps < 0 else (eps, 0)
    outside = (self < margin) | (self > 1 - margin)
    return where(outside, beyond, grad / where(outside, 1, self * (1 - self)))


logit = pointwise(
    "logit(Tensor self, float? eps=None)",
    _log_odds,
    "`log(input / (1 - input))`. Given `eps`, `input` is first kept that far inside 0 and 1.",
    result=Result.FLOAT,
    kinds=(FLOAT,),
    self=_logit_gradient,
)
