"""Tests of single elements, and logical and bitwise operations."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from ..core import dtypes
from ..core.dtypes import INTEGER
from ..core.tensor import Tensor
from ..jit import maths
from .arithmetic import with_scalar
from .checks import check_tensor
from .comparison import where
from .complex_numbers import from_parts, view_as_real
from .family import REAL_KINDS, WHOLE_KINDS, Result, pointwise
from .namespace import public

for _name, _formula, _doc in [
    ("isnan", maths.isnan, "Whether each element, or either part of it, is NaN."),
    ("isinf", maths.isinf, "Whether each element, or either part of it, is infinite."),
    ("isfinite", maths.isfinite, "Whether each element is neither infinite nor NaN."),
]:
    pointwise(
        f"{_name}(Tensor self)",
        _formula,
        _doc,
        ufunc=getattr(np, _name),
        result=Result.BOOL,
        mutable=False,
    )

for _name, _formula, _doc in [
    ("isposinf", lambda x: x == np.inf, "Whether each element is positive infinity."),
    ("isneginf", lambda x: x == -np.inf, "Whether each element is negative infinity."),
]:
    pointwise(
        f"{_name}(Tensor self)", _formula, _doc, result=Result.BOOL, kinds=REAL_KINDS, mutable=False
    )

logical_not = pointwise(
    "logical_not(Tensor self)",
    lambda x: x == 0,
    "Whether each element is zero.",
    ufunc=np.logical_not,
    result=Result.BOOL,
)

bitwise_not = pointwise(
    "bitwise_not(Tensor self)",
    operator.invert,
    "`~input`.",
    ufunc=np.invert,
    kinds=WHOLE_KINDS,
    operator="invert",
)

for _name, _symbol, _combine, _words in [
    ("and", "&", operator.and_, "both elements of each pair are"),
    ("or", "|", operator.or_, "either element of each pair is"),
    ("xor", "^", operator.xor, "exactly one element of each pair is"),
]:
    pointwise(
        f"logical_{_name}(Tensor self, Tensor other)",
        lambda a, b, combine=_combine: combine(a != 0, b != 0),
        f"Whether {_words} nonzero.",
        ufunc=getattr(np, f"logical_{_name}"),
        result=Result.BOOL,
    )
    pointwise(
        [
            *with_scalar(f"bitwise_{_name}"),
            f"bitwise_{_name}.Scalar_Tensor(Scalar self, Tensor other)",
        ],
        _combine,
        f"`input {_symbol} other`.",
        ufunc=getattr(np, f"bitwise_{_name}"),
        kinds=WHOLE_KINDS,
        operator=_name,
    )

for _name, _symbol in [("left", "<<"), ("right", ">>")]:
    pointwise(
        [
            f"bitwise_{_name}_shift.Tensor(Tensor self, Tensor other)",
            f"bitwise_{_name}_shift.Tensor_Scalar(Tensor self, Scalar other)",
            f"bitwise_{_name}_shift.Scalar_Tensor(Scalar self, Tensor other)",
        ],
        getattr(maths, f"{_name}_shift"),
        f"`input {_symbol} other`. A negative or overlong shift moves every bit out.",
        ufunc=getattr(np, f"{_name}_shift"),
        kinds=(INTEGER,),
        operator=f"{_name[0]}shift",
    )


@public()
def isclose(
    input: Tensor, other: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Tensor:
    """Whether `abs(input - other) <= atol + rtol * abs(other)`, or the two are equal."""
    check_tensor("isclose", input)
    check_tensor("isclose", other, "other")
    if input.dtype is not other.dtype:
        raise RuntimeError(f"isclose: {input.dtype._label} did not match {other.dtype._label}")
    for name, tolerance in (("rtol", rtol), ("atol", atol)):
        if not tolerance >= 0:
            raise RuntimeError(f"{name} must be greater than or equal to zero, but got {tolerance}")
    a, b = input.detach(), other.detach()
    close = a == b
    if equal_nan:
        close = close | (a.isnan() & b.isnan())
    if not (rtol or atol):
        return close
    if not a.dtype._differentiable:
        a, b = a.to(dtypes.float64), b.to(dtypes.float64)
    distance = (a - b).abs()
    return close | (distance.isfinite() & (distance <= atol + (rtol * b).abs()))


@public()
def allclose(
    input: Tensor, other: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> bool:
    """Whether `isclose` holds for every element."""
    return bool(isclose(input, other, rtol, atol, equal_nan).all())


def _replace_non_finite(x: Any, nan: Any, posinf: Any, neginf: Any) -> Any:
    x = maths.where(x == np.inf, posinf, maths.where(x == -np.inf, neginf, x))
    return maths.where(x != x, nan, x)


def _default_replacements(x: Tensor, *given: float | None) -> tuple[Any, ...]:
    largest = dtypes.finfo(x.dtype).max if x.dtype.is_floating_point else 0.0
    usual = (0.0, largest, -largest)
    return x, *(default if value is None else value for value, default in zip(given, usual))


_nan_to_num = pointwise(
    "nan_to_num(Tensor self, float? nan=None, float? posinf=None, float? neginf=None)",
    _replace_non_finite,
    None,
    kinds=REAL_KINDS,
    self=lambda grad, self: where(self.isfinite(), grad, 0),
)
for _op in (*_nan_to_num.ops, *_nan_to_num.in_place_ops):
    _op.normalize(_default_replacements)


@public(out=True)
def nan_to_num(
    input: Tensor, nan: float | None = 0.0, posinf: float | None = None, neginf: float | None = None
) -> Tensor:
    """`input` with NaN and the infinities replaced: by default with 0 and the dtype's extremes."""
    if isinstance(input, Tensor) and input.is_complex():
        parts = _nan_to_num(view_as_real(input), nan, posinf, neginf)
        return from_parts(*parts.unbind(-1))
    return _nan_to_num(input, nan, posinf, neginf)


@public()
def nan_to_num_(
    input: Tensor, nan: float | None = 0.0, posinf: float | None = None, neginf: float | None = None
) -> Tensor:
    """`nan_to_num` in place."""
    if isinstance(input, Tensor) and not input.dtype._differentiable:
        return input
    is_complex = isinstance(input, Tensor) and input.is_complex()
    _nan_to_num.in_place(view_as_real(input) if is_complex else input, nan, posinf, neginf)
    return input
