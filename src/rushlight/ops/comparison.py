"""Comparisons, and choosing between values."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from ..core import dtypes
from ..core.op import Op
from ..core.promotion import check_fits
from ..core.tensor import Tensor
from ..jit import maths
from .arithmetic import with_scalar
from .family import ALL_KINDS, REAL_KINDS, Family, Result, pointwise
from .namespace import FUNCTIONS, function, method, public

for _name, _symbol, _alias in [
    ("eq", "==", None),
    ("ne", "!=", "not_equal"),
    ("lt", "<", "less"),
    ("le", "<=", "less_equal"),
    ("gt", ">", "greater"),
    ("ge", ">=", "greater_equal"),
]:
    pointwise(
        with_scalar(_name),
        getattr(operator, _name),
        f"`input {_symbol} other`, for each element.",
        ufunc=getattr(operator, _name),
        result=Result.BOOL,
        kinds=ALL_KINDS if _name in ("eq", "ne") else REAL_KINDS,
        aliases=[_alias] if _alias else [],
        operator=_name,
    )


def _check_mask(name: str, mask: Tensor) -> None:
    if mask.dtype is not dtypes.bool_:
        raise RuntimeError(f"{name} only supports boolean masks, but got dtype {mask.dtype}")


def check_condition(common: dtypes.dtype, condition: Tensor, a: Any, b: Any) -> None:
    if not isinstance(condition, Tensor) or condition.dtype is not dtypes.bool_:
        got = condition.dtype if isinstance(condition, Tensor) else type(condition).__name__
        raise RuntimeError(f"where expected condition to be a boolean tensor, but got {got}")


_where: Family = pointwise(
    "where.self(Tensor condition, Tensor self, Tensor other)",
    maths.where,
    None,
    check=check_condition,
    numbers=True,
    mutable=False,
    self=lambda grad, condition: _where(condition, grad, 0),
    other=lambda grad, condition: _where(condition, 0, grad),
)


@function(out=True)
def where(condition: Tensor, input: Any = None, other: Any = None) -> Any:
    """`input` where `condition` holds and `other` elsewhere; alone, the indices where it holds."""
    if input is None and other is None:
        return FUNCTIONS["nonzero"](condition, as_tuple=True)
    return _where(condition, input, other)


@method("where")
def _where_method(input: Tensor, condition: Tensor, other: Any) -> Tensor:
    """This tensor where `condition` holds, and `other` elsewhere."""
    return _where(condition, input, other)


def _check_masked_fill(common: dtypes.dtype, x: Tensor, mask: Tensor, value: Any) -> None:
    _check_mask("masked_fill", mask)
    if not isinstance(value, Tensor):
        check_fits(value, x.dtype)
    elif value.ndim:
        raise RuntimeError(
            "masked_fill only supports a 0-dimensional value tensor, but got tensor with "
            f"{value.ndim} dimension(s)."
        )
    elif value.is_complex() and not x.is_complex():
        raise RuntimeError(
            f"masked_fill: value cannot be converted to type {x.dtype._name} without overflow or "
            "the loss of its imaginary part"
        )


_masked_fill = pointwise(
    "masked_fill.Scalar(Tensor self, Tensor mask, Scalar value)",
    lambda x, mask, value: maths.where(mask, value, x),
    None,
    check=_check_masked_fill,
    self=lambda grad, mask: grad.masked_fill(mask, 0),
)


def fill_where(x: Tensor, mask: Tensor, value: Any) -> Tensor:
    """`masked_fill`, in the layout of its operands."""
    if not isinstance(value, Tensor):
        return _masked_fill(x, mask, value)
    _check_masked_fill(x.dtype, x, mask, value)
    return _where(mask, value.to(x.dtype), x)


@public()
def masked_fill(input: Tensor, mask: Tensor, value: Any) -> Tensor:
    """A contiguous copy of `input`, with `value` (a number or 0-dim tensor) where `mask` holds."""
    return fill_where(input, mask, value).contiguous()


@method()
def masked_fill_(input: Tensor, mask: Tensor, value: Any) -> Tensor:
    """`masked_fill` in place."""
    if isinstance(value, Tensor):
        return input.copy_(fill_where(input, mask, value))
    return _masked_fill.in_place(input, mask, value)


_equal = Op("equal(Tensor self, Tensor other) -> bool")
_equal.no_derivative()


@_equal.compute
def _(a: np.ndarray, b: np.ndarray) -> bool:
    return a.shape == b.shape and bool((a == b).all())


@public()
def equal(input: Tensor, other: Tensor) -> bool:
    """Whether two tensors have the same shape and elements."""
    return bool(_equal(input, other))
