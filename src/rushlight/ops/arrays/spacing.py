"""Evenly spaced values."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core import dtypes
from ...core.op import Op
from ...core.promotion import common_dtype
from ...core.tensor import Spec, Tensor
from ...kernels import ramps
from ..checks import checked_number
from ..creation import OPTIONS, Dtype, arange, made, new_spec
from ..namespace import function

_linspace = Op(f"linspace(Scalar start, Scalar end, int steps, *, {OPTIONS}) -> Tensor")
_linspace.no_derivative()


@_linspace.meta
def _(start: Any, end: Any, steps: int, dtype: Any, layout: Any, device: Any, pin: Any) -> Spec:
    return new_spec("linspace", (steps,), dtype or common_dtype([start, end, 0.0]), device, pin)


@_linspace.kernel
def _(out: np.ndarray, start: Any, end: Any, steps: int, *options: Any) -> None:
    ramps.fill(out, ramps.between, start, end, (end - start) / max(steps - 1, 1), steps - 1)


def _spaced(
    name: str, start: Any, end: Any, steps: int, dtype: Dtype | None, options: dict[str, Any]
) -> tuple[Tensor, Dtype]:
    """Evenly spaced values, perhaps more precise than the caller's result, and its dtype."""
    if not hasattr(steps, "__index__"):
        kinds = ", ".join(type(value).__name__ for value in (start, end, steps))
        raise TypeError(
            f"{name}() received an invalid combination of arguments - got ({kinds}), but `steps` "
            "must be an int"
        )
    if steps < 0:
        raise RuntimeError(f"{name}: number of steps must be non-negative, not {steps}")
    if any(isinstance(bound, Tensor) and bound.ndim for bound in (start, end)):
        raise RuntimeError(f"{name} only supports 0-dimensional start and end tensors")
    bounds = [
        b.detach() if isinstance(b, Tensor) else checked_number(name, "a bound", b)
        for b in (start, end)
    ]
    is_complex = common_dtype(bounds).is_complex
    natural = dtypes.defaults.floating.to_complex() if is_complex else dtypes.defaults.floating
    dtype = dtype or natural
    if is_complex and not dtype.is_complex:
        raise RuntimeError(
            f"{name}(): inferred dtype {natural} can't be safely cast to passed dtype {dtype}"
        )
    if not (dtype.is_floating_point or dtype.is_complex):
        bounds = [b.long() if isinstance(b, Tensor) else int(b) for b in bounds]
    wide = dtypes.complex128 if is_complex else dtypes.float64
    if not any(isinstance(bound, Tensor) for bound in bounds):
        return _linspace(*bounds, steps, dtype if name == "linspace" else wide, **options), dtype
    start, end = (b.to(wide) if isinstance(b, Tensor) else b for b in bounds)
    position, gap = (
        arange(steps, dtype=dtypes.float64, **options),
        (end - start) / max(steps - 1, 1),
    )
    return ramps.between(position, start, end, gap, steps - 1), dtype


@function()
def linspace(
    start: Any,
    end: Any,
    steps: int,
    *,
    dtype: Dtype | None = None,
    out: Tensor | None = None,
    requires_grad: bool = False,
    **options: Any,
) -> Tensor:
    """`steps` evenly spaced values from `start` to `end`, both included."""
    values, dtype = _spaced(
        "linspace", start, end, steps, dtype or getattr(out, "dtype", None), options
    )
    return made("linspace", values.to(dtype), out, requires_grad)


@function()
def logspace(
    start: Any,
    end: Any,
    steps: int,
    base: float = 10.0,
    *,
    dtype: Dtype | None = None,
    out: Tensor | None = None,
    requires_grad: bool = False,
    **options: Any,
) -> Tensor:
    """`base` to the power of each of `linspace(start, end, steps)`."""
    exponents, dtype = _spaced(
        "logspace", start, end, steps, dtype or getattr(out, "dtype", None), options
    )
    if dtype.is_complex:
        exponents = exponents.to(dtypes.complex128)
    return made("logspace", (base**exponents).to(dtype), out, requires_grad)
