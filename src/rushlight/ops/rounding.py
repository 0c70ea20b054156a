"""Rounding to whole numbers or decimal places."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core.dtypes import FLOAT, INTEGER
from ..core.tensor import Tensor
from ..jit import maths
from .family import pointwise
from .namespace import public
from .signs import flat

for _name, _doc, _aliases in [
    ("floor", "The largest whole number that is no greater.", []),
    ("ceil", "The smallest whole number that is no less.", []),
    ("trunc", "The whole part, rounding towards zero.", ["fix"]),
]:
    pointwise(
        f"{_name}(Tensor self)",
        getattr(maths, _name),
        _doc,
        ufunc=getattr(np, _name),
        kinds=(INTEGER, FLOAT),
        aliases=_aliases,
        self=flat,
    )

frac = pointwise(
    "frac(Tensor self)",
    lambda x: x - maths.trunc(x),
    "The fractional part, which has the sign of `input`.",
    kinds=(FLOAT,),
    self=lambda grad: grad,
)

_round = pointwise("round(Tensor self)", maths.round, None, kinds=(INTEGER, FLOAT), self=flat)


def _to_places(x: Any, decimals: Any) -> Any:
    scale = maths.pow(10.0, abs(decimals))  # exact, unlike a negative power
    return maths.where(decimals < 0, maths.round(x / scale) * scale, maths.round(x * scale) / scale)


_round_decimals = pointwise(
    "round.decimals(Tensor self, *, int decimals)", _to_places, None, kinds=(FLOAT,), self=flat
)


@public(out=True)
def round(input: Tensor, *, decimals: int = 0) -> Tensor:
    """The nearest number with `decimals` places. Halves go to the even neighbour."""
    return _round(input) if decimals == 0 else _round_decimals(input, decimals)


@public()
def round_(input: Tensor, *, decimals: int = 0) -> Tensor:
    """`round` in place."""
    rounded: Tensor = (
        _round.in_place(input) if decimals == 0 else _round_decimals.in_place(input, decimals)
    )
    return rounded
