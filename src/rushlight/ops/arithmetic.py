"""Addition, multiplication and division, and the ops that combine them."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core.dtypes import BOOL, dtype
from ..core.promotion import check_fits, common_dtype, dtype_of_number
from ..core.tensor import Tensor
from ..jit import maths
from .family import INEXACT_KINDS, NUMBER_KINDS, Result, pointwise
from .namespace import METHODS, function, method, public


def _scaled(t: Tensor, factor: Any) -> Tensor:
    return t if factor == 1 else t * factor


def _check_alpha(common: dtype, a: Any, b: Any, alpha: Any) -> None:
    if type(alpha) is int and alpha == 1:
        return
    if isinstance(alpha, bool) and common._category != BOOL:
        raise RuntimeError("Boolean alpha only supported for Boolean results.")
    if isinstance(alpha, float | complex) and not common._differentiable:
        raise RuntimeError(
            "For integral input tensors, argument alpha must not be a floating point number."
        )
    if isinstance(alpha, complex) and not common.is_complex:
        raise RuntimeError(
            "For non-complex input tensors, argument alpha must not be a complex number."
        )
    check_fits(alpha, common._compute)


def _check_subtraction(common: dtype, a: Any, b: Any, alpha: Any) -> None:
    kinds = [t.dtype if isinstance(t, Tensor) else dtype_of_number(t) for t in (a, b)]
    bools = sum(kind._category == BOOL for kind in kinds)
    if bools:
        operands = "two bool tensors" if bools == 2 else "a bool tensor"
        raise RuntimeError(
            f"Subtraction, the `-` operator, with {operands} is not supported. "
            "Use `^` for a difference of masks, or `~` to invert one."
        )
    _check_alpha(common, a, b, alpha)


def with_scalar(name: str, options: str = "") -> list[str]:
    """The Tensor and Scalar overloads of a binary op."""
    keywords = options and f", *, {options}"
    return [
        f"{name}.Tensor(Tensor self, Tensor other{keywords})",
        f"{name}.Scalar(Tensor self, Scalar other{options and f', {options}'})",
    ]


add = pointwise(
    with_scalar("add", "Scalar alpha=1"),
    lambda a, b, alpha: a + b * alpha,
    "`input + alpha * other`.",
    ufunc=np.add,
    check=_check_alpha,
    numbers=True,
    operator="add",
    self=lambda grad: grad,
    other=lambda grad, alpha: _scaled(grad, alpha),
)

sub = pointwise(
    with_scalar("sub", "Scalar alpha=1"),
    lambda a, b, alpha: a - b * alpha,
    "`input - alpha * other`.",
    ufunc=np.subtract,
    check=_check_subtraction,
    numbers=True,
    aliases=["subtract"],
    operator="sub",
    self=lambda grad: grad,
    other=lambda grad, alpha: _scaled(-grad, alpha),
)

_rsub = pointwise(
    with_scalar("rsub", "Scalar alpha=1"),
    lambda a, b, alpha: b - a * alpha,
    None,
    check=_check_subtraction,
    mutable=False,
    self=lambda grad, alpha: _scaled(-grad, alpha),
    other=lambda grad: grad,
)


@function()
def rsub(input: Tensor, other: Any, alpha: Any = 1) -> Tensor:
    """`other - alpha * input`."""
    return _rsub(input, other, alpha)


mul = pointwise(
    with_scalar("mul"),
    lambda a, b: a * b,
    "`input * other`.",
    ufunc=np.multiply,
    numbers=True,
    aliases=["multiply"],
    operator="mul",
    self=lambda grad, other: grad * other,
    other=lambda grad, self: grad * self,
)

div = pointwise(
    with_scalar("div"),
    lambda a, b: a / b,
    "`input / other`. Integers give the default floating dtype.",
    ufunc=np.divide,
    result=Result.FLOAT,
    numbers=True,
    aliases=["divide", "true_divide"],
    operator="truediv",
    self=lambda grad, other: grad / other,
    other=lambda grad, self, other: -grad * (self / other / other),
)

for _prefix in ("", "r", "i"):  # Python 2's names, which PyTorch keeps
    method(f"__{_prefix}div__")(METHODS[f"__{_prefix}truediv__"])


def _check_negation(common: dtype, x: Tensor) -> None:
    if common._category == BOOL:
        raise RuntimeError(
            "Negation, the `-` operator, on a bool tensor is not supported. If you are trying to "
            "invert a mask, use the `~` or `logical_not()` operator instead."
        )


neg = pointwise(
    "neg(Tensor self)",
    lambda x: -x,
    "`-input`.",
    ufunc=np.negative,
    check=_check_negation,
    aliases=["negative"],
    operator="neg",
    self=lambda grad: -grad,
)

reciprocal = pointwise(
    "reciprocal(Tensor self)",
    lambda x: 1 / x,
    "`1 / input`.",
    ufunc=np.reciprocal,
    result=Result.FLOAT,
    self=lambda grad, out: -grad * (out * out),
)

sqrt = pointwise(
    "sqrt(Tensor self)",
    maths.sqrt,
    "The square root.",
    ufunc=np.sqrt,
    result=Result.FLOAT,
    self=lambda grad, out: grad / (2 * out),
)

rsqrt = pointwise(
    "rsqrt(Tensor self)",
    lambda x: 1 / maths.sqrt(x),
    "`1 / sqrt(input)`.",
    result=Result.FLOAT,
    self=lambda grad, out: -0.5 * grad * (out * out * out),
)


@public(out=True)
def square(input: Tensor) -> Tensor:
    """`input * input`."""
    return input.pow(2)


@public()
def square_(input: Tensor) -> Tensor:
    """`square` in place."""
    return input.pow_(2)


def _check_scaled_product(common: dtype, x: Tensor, a: Tensor, b: Tensor, value: Any) -> None:
    check_fits(value, common._compute)


def _check_scaled_quotient(common: dtype, x: Tensor, a: Tensor, b: Tensor, value: Any) -> None:
    if not common_dtype([a, b])._differentiable:
        raise RuntimeError(
            "Integer division with addcdiv is not supported: convert tensor1 or tensor2 to a "
            f"floating dtype (got {a.dtype} and {b.dtype})"
        )
    check_fits(value, common._compute)


addcmul = pointwise(
    "addcmul(Tensor self, Tensor tensor1, Tensor tensor2, *, Scalar value=1)",
    lambda x, a, b, value: x + value * a * b,
    "`input + value * tensor1 * tensor2`.",
    kinds=NUMBER_KINDS,
    check=_check_scaled_product,
    self=lambda grad: grad,
    tensor1=lambda grad, tensor2, value: grad * _scaled(tensor2, value),
    tensor2=lambda grad, tensor1, value: grad * _scaled(tensor1, value),
)

addcdiv = pointwise(
    "addcdiv(Tensor self, Tensor tensor1, Tensor tensor2, *, Scalar value=1)",
    lambda x, a, b, value: x + value * a / b,
    "`input + value * tensor1 / tensor2`.",
    kinds=INEXACT_KINDS,
    check=_check_scaled_quotient,
    self=lambda grad: grad,
    tensor1=lambda grad, tensor2, value: _scaled(grad, value) / tensor2,
    tensor2=lambda grad, tensor1, tensor2, value: -grad * value * (tensor1 / tensor2 / tensor2),
)


def interpolate(start: Any, end: Any, weight: Any) -> Any:
    """Works from the nearer end, so that weights of 0 and 1 give the ends exactly."""
    near = abs(weight) < 0.5
    if isinstance(near, bool):
        return start + weight * (end - start) if near else end + (weight - 1) * (end - start)
    return maths.where(near, start, end) + maths.where(near, weight, weight - 1) * (end - start)


def _check_lerp(common: dtype, start: Tensor, end: Tensor, weight: Any) -> None:
    if end.dtype is not start.dtype:
        raise RuntimeError(
            f"lerp: expected dtype {start.dtype} for `end` but got dtype {end.dtype}"
        )
    if not isinstance(weight, Tensor):
        check_fits(weight, common._compute)
    elif weight.ndim and weight.dtype is not start.dtype:
        raise RuntimeError(
            f"lerp: expected dtype {start.dtype} for `weight` but got dtype {weight.dtype}"
        )


lerp = pointwise(
    [
        "lerp.Tensor(Tensor self, Tensor end, Tensor weight)",
        "lerp.Scalar(Tensor self, Tensor end, Scalar weight)",
    ],
    interpolate,
    "`input + weight * (end - input)`.",
    kinds=INEXACT_KINDS,
    check=_check_lerp,
    self=lambda grad, weight: grad * (1 - weight),
    end=lambda grad, weight: grad * weight,
    weight=lambda grad, self, end: grad * (end - self),
)
