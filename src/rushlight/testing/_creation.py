"""`make_tensor`: random tensors of any dtype."""

from __future__ import annotations

import math
from typing import Any

import rushlight

from ..core import devices, dtypes
from ..core.tensor import Tensor
from ..ops.namespace import sizes


def _ends(dtype: dtypes.dtype, low: float | None, high: float | None) -> tuple[Any, Any]:
    """The ends of the range, with their defaults, inside what the dtype holds."""
    least: float
    most: float
    if dtype is dtypes.bool_:
        least, most, usual = 0, 2, (0, 2)
    elif dtype._differentiable:
        least, most, usual = dtypes.finfo(dtype).min, dtypes.finfo(dtype).max, (-9, 9)
    else:
        least, usual = dtypes.iinfo(dtype).min, (-9, 10)
        most = min(dtypes.iinfo(dtype).max + 1, 2**63 - 1)
    low, high = usual[0] if low is None else low, usual[1] if high is None else high
    if math.isnan(low) or math.isnan(high):
        raise ValueError(f"`low` and `high` cannot be NaN, but got {low=} and {high=}")
    if low > high or (low == high and not dtype._differentiable):
        raise ValueError(f"`low` must be less than `high`, but got {low} >= {high}")
    if high < least or low >= most:
        raise ValueError(
            f"The value interval specified by `low` and `high` is [{low}, {high}), but {dtype} "
            f"only supports [{least}, {most})"
        )
    low, high = max(low, least), min(high, most)
    return (low, high) if dtype._differentiable else (math.ceil(low), math.ceil(high))


def make_tensor(
    *shape: Any,
    dtype: dtypes.dtype,
    device: str | devices.device,
    low: float | None = None,
    high: float | None = None,
    requires_grad: bool = False,
    noncontiguous: bool = False,
    exclude_zero: bool = False,
    memory_format: devices.memory_format | None = None,
) -> Tensor:
    """A tensor drawn uniformly from [low, high), which by default is about -9 to 9."""
    size = tuple(sizes(shape))
    if noncontiguous and memory_format is not None:
        raise ValueError(
            "The parameters `noncontiguous` and `memory_format` are mutually exclusive"
        )
    if requires_grad and not dtype._differentiable:
        raise ValueError(f"`requires_grad=True` is not supported for {dtype}")
    low, high = _ends(dtype, low, high)
    gapped = noncontiguous and math.prod(size) > 1
    drawn = (*size[:-1], 2 * size[-1]) if gapped else size
    if not dtype._differentiable:
        t = rushlight.randint(low, high, drawn, dtype=dtype, device=device)
    else:
        t = rushlight.empty(drawn, dtype=dtype if dtype.itemsize > 1 else None, device=device)
        if high - low > dtypes.finfo(t.dtype).max:
            t.uniform_(low / 2, high / 2).mul_(2)
        else:
            t.uniform_(low, high)
        t = t.to(dtype)
    if exclude_zero:
        t = t.masked_fill(t == 0, dtypes.finfo(dtype).tiny if dtype._differentiable else 1)
    if gapped:
        t = t[..., 1::2].detach()
    elif memory_format is not None:
        t = t.clone(memory_format=memory_format)
    return t.requires_grad_(requires_grad)
