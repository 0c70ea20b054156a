"""Raising to a power."""

from __future__ import annotations

import cmath
import math
from typing import Any

from ..core.dtypes import complex128, dtype, float64
from ..core.promotion import check_fits, common_dtype
from ..core.schema import number
from ..core.tensor import Tensor
from ..jit import maths
from ..jit.vector_powers import QUICK_POWERS
from .comparison import where
from .family import pointwise
from .namespace import method, public
from .signs import flat


def _check_exponent(common: dtype, base: Any, exponent: Any) -> None:
    if isinstance(exponent, Tensor):
        return
    if not common._differentiable and exponent < 0:
        raise RuntimeError(
            f"Integers to negative integer powers are not allowed: got {common} ** {exponent}"
        )
    check_fits(exponent, common._compute)


def _lacks_vector_form(compute: dtype, base: Any, exponent: Any) -> bool:
    is_quick = isinstance(exponent, int | float) and exponent in QUICK_POWERS
    return compute is float64 and not is_quick


def _base_gradient(grad: Tensor, self: Tensor, exponent: Any) -> Any:
    if isinstance(exponent, Tensor):
        exponent = exponent.to(grad.dtype)  # so that subtracting 1 cannot wrap round
        return where(exponent == 0, 0, grad * (exponent * self.pow(exponent - 1)))
    if exponent == 0:
        return flat(grad)
    return grad * (exponent * (self if exponent == 2 else self.pow(exponent - 1)))


def _exponent_gradient(grad: Tensor, self: Any, exponent: Tensor, out: Tensor) -> Any:
    """Zero for a base of 0 and an exponent that is not negative, where the formula gives NaN."""
    if isinstance(self, Tensor):
        slope = out * self.to(out.dtype).log()
    elif self == 0:
        slope = out * -math.inf
    elif out.is_complex():
        return grad * (out * cmath.log(self))
    else:
        return grad * (out * (math.log(self) if self > 0 else math.nan))
    level = exponent.real >= 0
    if exponent.is_complex():
        level = level & (exponent.imag == 0)
    return grad * where(level & (self == 0), 0, slope)


power = pointwise(
    [
        "pow.Tensor_Tensor(Tensor self, Tensor exponent)",
        "pow.Tensor_Scalar(Tensor self, Scalar exponent)",
        "pow.Scalar(Scalar self, Tensor exponent)",
    ],
    maths.pow,
    "`input ** exponent`. Either may be a number.",
    ufunc=maths.pow,
    prefer_ufunc=_lacks_vector_form,
    check=_check_exponent,
    operator="pow",
    self=_base_gradient,
    exponent=_exponent_gradient,
)


def _widest(name: str, base: Any, exponent: Any) -> dtype:
    try:
        operands = [x if isinstance(x, Tensor) else number(x) for x in (base, exponent)]
    except TypeError:
        kinds = f"{type(base).__name__} and {type(exponent).__name__}"
        raise TypeError(f"{name}() takes tensors and numbers, not {kinds}") from None
    return complex128 if any(common_dtype([x]).is_complex for x in operands) else float64


@public(out=True)
def float_power(input: Any, exponent: Any) -> Tensor:
    """`input ** exponent` in float64 or complex128."""
    wide = _widest("float_power", input, exponent)
    return power(*(x.to(wide) if isinstance(x, Tensor) else x for x in (input, exponent)))


@method()
def float_power_(input: Tensor, exponent: Any) -> Tensor:
    """`float_power` in place."""
    wide = _widest("float_power_", input, exponent)
    if input.dtype is not wide:
        raise RuntimeError(
            f"the base given to float_power_ has dtype {input.dtype._label} but the operation's "
            f"result requires dtype {wide._label}"
        )
    return input.pow_(exponent.to(wide) if isinstance(exponent, Tensor) else exponent)
