"""The larger or smaller of each pair of elements, and clamping to bounds."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from ..core.dtypes import dtype
from ..core.promotion import check_fits, common_dtype
from ..core.tensor import Tensor
from ..jit import maths
from .comparison import where
from .family import REAL_KINDS, Family, pointwise
from .namespace import function, public


def _check_ordered(common: dtype, a: Any, b: Any) -> None:
    if common.is_complex:
        raise RuntimeError("maximum and minimum are not implemented for complex tensors.")


def _share(grad: Tensor, loses: Tensor, ties: Tensor) -> Tensor:
    """The winner takes the gradient, and a tie splits it."""
    return where(loses, 0, where(ties, grad / 2, grad))


maximum = pointwise(
    "maximum(Tensor self, Tensor other)",
    maths.maximum,
    "The larger of each pair of elements, or NaN if either is.",
    ufunc=np.maximum,
    check=_check_ordered,
    mutable=False,
    self=lambda grad, self, other: _share(grad, self < other, self == other),
    other=lambda grad, self, other: _share(grad, self > other, self == other),
)

minimum = pointwise(
    "minimum(Tensor self, Tensor other)",
    maths.minimum,
    "The smaller of each pair of elements, or NaN if either is.",
    ufunc=np.minimum,
    check=_check_ordered,
    mutable=False,
    self=lambda grad, self, other: _share(grad, self > other, self == other),
    other=lambda grad, self, other: _share(grad, self < other, self == other),
)


def _ignoring_nan(name: str, wins: Callable[[Any, Any], Any], word: str) -> Family:
    def first_wins(a: Any, b: Any) -> Any:
        return wins(a, b) | (b != b)

    def check(common: dtype, a: Tensor, b: Tensor) -> None:
        if common.is_complex:
            raise TypeError(f"{name} not implemented for complex tensors.")

    return pointwise(
        f"{name}(Tensor self, Tensor other)",
        lambda a, b: maths.where(first_wins(a, b), a, b),
        f"The {word} of each pair of elements. If just one is NaN, the other.",
        ufunc=getattr(np, name),
        check=check,
        mutable=False,
        self=lambda grad, self, other: where(first_wins(self, other), grad, 0),
        other=lambda grad, self, other: where(first_wins(self, other), 0, grad),
    )


fmax = _ignoring_nan("fmax", operator.ge, "larger")
fmin = _ignoring_nan("fmin", operator.le, "smaller")


def _check_bounds(common: dtype, x: Tensor, *bounds: Any) -> None:
    if all(bound is None for bound in bounds):
        raise RuntimeError("torch.clamp: At least one of 'min' or 'max' must not be None")
    if common.is_complex:
        raise NotImplementedError("clamp is not supported for complex types")
    for bound in bounds:
        if bound is not None and not isinstance(bound, Tensor):
            check_fits(bound, common)


clamp_min = pointwise(
    ["clamp_min.Tensor(Tensor self, Tensor min)", "clamp_min(Tensor self, Scalar min)"],
    maths.maximum,
    "`input`, raised to `min` where it is less.",
    ufunc=np.maximum,
    check=_check_bounds,
    self=lambda grad, self, min: where(self >= min, grad, 0),
    min=lambda grad, self, min: where(self < min, grad, 0),
)

clamp_max = pointwise(
    ["clamp_max.Tensor(Tensor self, Tensor max)", "clamp_max(Tensor self, Scalar max)"],
    maths.minimum,
    "`input`, lowered to `max` where it is greater.",
    ufunc=np.minimum,
    check=_check_bounds,
    self=lambda grad, self, max: where(self <= max, grad, 0),
    max=lambda grad, self, max: where(self > max, grad, 0),
)
function("clamp_min_")(clamp_min.in_place)
function("clamp_max_")(clamp_max.in_place)


def _clamped(x: Any, low: Any, high: Any) -> Any:
    x = x if low is None else maths.maximum(x, low)
    return x if high is None else maths.minimum(x, high)


def _inside(grad: Tensor, self: Tensor, min: Any, max: Any) -> Any:
    if min is None or max is None:
        return where(self <= max if min is None else self >= min, grad, 0)
    return where((self >= min) & (self <= max), grad, 0)


def _below(grad: Tensor, self: Tensor, min: Tensor, max: Tensor | None) -> Any:
    return where(self < min if max is None else (self < min) & (min < max), grad, 0)


def _above(grad: Tensor, self: Tensor, min: Tensor | None, max: Tensor) -> Any:
    return where(self > max if min is None else (self > max) | (max < min), grad, 0)


_clamp = pointwise(
    [
        "clamp(Tensor self, Scalar? min=None, Scalar? max=None)",
        "clamp.Tensor(Tensor self, Tensor? min=None, Tensor? max=None)",
    ],
    _clamped,
    None,
    kinds=REAL_KINDS,
    check=_check_bounds,
    self=_inside,
    min=_below,
    max=_above,
)


def _mixed(min: Any, max: Any) -> bool:
    """Whether one bound is a tensor and the other a number, which no overload takes."""
    both = min is not None and max is not None
    return both and isinstance(min, Tensor) != isinstance(max, Tensor)


@public("clamp", "clip", out=True)
def clamp(input: Tensor, min: Any = None, max: Any = None) -> Tensor:
    """`input` kept between bounds, which are numbers or tensors. Where they cross, `max` wins."""
    return clamp_max(clamp_min(input, min), max) if _mixed(min, max) else _clamp(input, min, max)


@public("clamp_", "clip_")
def clamp_(input: Tensor, min: Any = None, max: Any = None) -> Tensor:
    """`clamp` in place."""
    if _mixed(min, max):
        min, max = (
            bound if isinstance(bound, Tensor) else _as_bound(input, bound) for bound in (min, max)
        )
    return _clamp.in_place(input, min, max)


def _as_bound(input: Tensor, number: Any) -> Tensor:
    return input.new_full((), number, dtype=common_dtype([input, number]))
