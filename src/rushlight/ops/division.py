"""Division that rounds, and what it leaves over."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core.dtypes import FLOAT, INTEGER, dtype
from ..core.promotion import common_dtype, floating
from ..core.tensor import Tensor
from ..jit import maths
from . import arithmetic
from .arithmetic import with_scalar
from .family import Family, pointwise
from .namespace import function, method, public
from .signs import flat

_KINDS = (INTEGER, FLOAT)


def _refusing_zero(family: Family) -> Family:
    """Make a family's kernel check, before it writes, that no integer is divided by zero."""
    divide = family.ops[0].kernel_rule

    def checked(out: np.ndarray, a: Any, b: Any, *rest: Any) -> None:
        compute = rest[-1]
        whole = compute._category == INTEGER and out.size
        if whole and not np.asarray(b).astype(compute._numpy, copy=False).all():
            raise RuntimeError(f"ZeroDivisionError: {family.name} of integers by zero")
        divide(out, a, b, *rest)

    for op in (*family.ops, *family.in_place_ops):
        op.kernel(checked)
    return family


def _quotient(a: Any, b: Any, mode: str | None) -> Any:
    if mode is None:
        return a / b
    return maths.floor_divide(a, b) if mode == "floor" else maths.trunc_divide(a, b)


def _check_mode(common: dtype, a: Any, b: Any, mode: str | None) -> None:
    if mode not in (None, "trunc", "floor"):
        raise RuntimeError(
            f"div expected rounding_mode to be one of None, 'trunc', or 'floor' but found {mode!r}"
        )


_rounded = _refusing_zero(
    pointwise(
        [
            "div.Tensor_mode(Tensor self, Tensor other, *, str? rounding_mode)",
            "div.Scalar_mode(Tensor self, Scalar other, *, str? rounding_mode)",
        ],
        _quotient,
        None,
        kinds=_KINDS,
        check=_check_mode,
        numbers=True,
        self=lambda grad, other, rounding_mode: flat(grad) if rounding_mode else grad / other,
        other=lambda grad, self, other, rounding_mode: (
            flat(grad) if rounding_mode else -grad * (self / other / other)
        ),
    )
)


def _floats_unless_rounded(a: Any, b: Any, mode: str | None) -> tuple[Any, ...]:
    if mode is None and not (common := common_dtype([a, b]))._differentiable:
        b = b.to(floating(common)) if isinstance(b, Tensor) else float(b)
    return a, b, mode


for _op in (*_rounded.ops, *_rounded.in_place_ops):
    _op.normalize(_floats_unless_rounded)


@public("div", "divide", out=True)
def div(input: Any, other: Any, *, rounding_mode: str | None = None) -> Tensor:
    """`input / other`: exact, or with `rounding_mode` "trunc" or "floor" a whole number."""
    if rounding_mode is None:
        return arithmetic.div(input, other)
    return _rounded(input, other, rounding_mode)


@method("div_", "divide_")
def div_(input: Tensor, other: Any, *, rounding_mode: str | None = None) -> Any:
    """`div` in place."""
    if rounding_mode is None:
        return arithmetic.div.in_place(input, other)
    return _rounded.in_place(input, other, rounding_mode)


floor_divide = _refusing_zero(
    pointwise(
        [
            "floor_divide(Tensor self, Tensor other)",
            "floor_divide.Scalar(Tensor self, Scalar other)",
        ],
        maths.floor_divide,
        "`input // other`.",
        ufunc=np.floor_divide,
        kinds=_KINDS,
        numbers=True,
        operator="floordiv",
        self=flat,
        other=flat,
    )
)


def _remainder(a: Any, b: Any) -> Any:
    rest = maths.fmod(a, b)
    return maths.where((rest != 0) & ((rest < 0) != (b < 0)), rest + b, rest)


remainder = _refusing_zero(
    pointwise(
        [*with_scalar("remainder"), "remainder.Scalar_Tensor(Scalar self, Tensor other)"],
        _remainder,
        "`input % other`, which has the sign of `other`.",
        kinds=_KINDS,
        operator="mod",
        self=lambda grad: grad,
        other=lambda grad, self, other: -grad * div(self, other, rounding_mode="floor"),
    )
)

fmod = _refusing_zero(
    pointwise(
        with_scalar("fmod"),
        maths.fmod,
        "What truncating division leaves, which has the sign of `input`.",
        ufunc=np.fmod,
        kinds=_KINDS,
        self=lambda grad: grad,
        other=lambda grad, self, other: -grad * div(self, other, rounding_mode="trunc"),
    )
)

for _name, _words in [("gcd", "greatest common divisor"), ("lcm", "least common multiple")]:
    _family = pointwise(
        f"{_name}(Tensor self, Tensor other)",
        getattr(np, _name),
        f"The {_words} of each pair of integers.",
        ufunc=getattr(np, _name),
        kinds=(INTEGER,),
        compiled=False,
    )
    function(f"{_name}_")(_family.in_place)
