"""Differences, slopes and areas of sampled functions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...core import dtypes
from ...core.geometry import wrap_dim, wrap_dims
from ...core.tensor import Tensor
from ..checks import check_tensors, checked_number
from ..joining import cat
from ..namespace import function, public
from ..slices import slice_op


def _neighbours(x: Tensor, dim: int) -> tuple[Tensor, Tensor]:
    """All but the last along `dim`, and all but the first."""
    return slice_op(x, dim, None, -1), slice_op(x, dim, 1)


@public(out=True)
def diff(
    input: Tensor,
    n: int = 1,
    dim: int = -1,
    prepend: Tensor | None = None,
    append: Tensor | None = None,
    *,
    axis: int | None = None,
) -> Tensor:
    """The differences of neighbours along `dim`, taken `n` times, after joining on the extras."""
    parts = [t for t in (prepend, input, append) if t is not None]
    check_tensors("diff", input, *parts)
    if not input.ndim:
        raise RuntimeError("diff expects input to be at least one-dimensional")
    if n < 0:
        raise RuntimeError(f"diff: order must be non-negative but got {n}")
    dim = wrap_dim(dim if axis is None else axis, input.ndim)
    if n == 0:
        return input.clone()
    x = cat(parts, dim) if len(parts) > 1 else input
    for _ in range(min(n, x.shape[dim] + 1)):
        before, after = _neighbours(x, dim)
        x = after ^ before if x.dtype is dtypes.bool_ else after - before
    return x


def _along(vector: Tensor, dim: int, ndim: int) -> Tensor:
    return vector.view(vector.shape[0], *[1] * (ndim - 1 - dim))


def _slopes(y: Tensor, spacing: Any, dim: int, edge_order: int) -> Tensor:
    """Each is the slope of the parabola through three points, or at an edge perhaps of a line."""
    size, rise = y.shape[dim], diff(y, dim=dim)
    first_gap: Tensor | float
    last_gap: Tensor | float
    if isinstance(spacing, Tensor) and spacing.ndim:
        if spacing.shape != (size,):
            raise RuntimeError(
                f"torch.gradient expected {size} coordinates in one dimension for dim {dim}, but "
                f"got shape {list(spacing.shape)}"
            )
        gaps = _along(diff(spacing), dim, y.ndim)
        chords = rise / gaps
        left, right = _neighbours(gaps, 0)
        before, after = _neighbours(chords, dim)
        bend = (after - before) / (left + right)
        middle, first_gap, last_gap = before + bend * left, gaps[:1], gaps[-1:]
    else:
        chords, first_gap, last_gap = rise / spacing, 0.5, 0.5
        middle = (slice_op(y, dim, 2) - slice_op(y, dim, None, -2)) / (spacing * 2)
        bend = diff(chords, dim=dim) if edge_order == 2 else chords
    first, last = chords.narrow(dim, 0, 1), chords.narrow(dim, -1, 1)
    if edge_order == 2:
        first = first - bend.narrow(dim, 0, 1) * first_gap
        last = last + bend.narrow(dim, -1, 1) * last_gap
    return cat([first, middle, last], dim)


@function()
def gradient(
    input: Tensor,
    *,
    spacing: Any = None,
    dim: int | Sequence[int] | None = None,
    edge_order: int = 1,
) -> tuple[Tensor, ...]:
    """Estimates of the slope along each dim. `spacing` is a step, or for each a step or a grid."""
    check_tensors("gradient", input)
    if input.dtype in (dtypes.uint8, dtypes.bool_):
        raise RuntimeError(f"torch.gradient does not support {input.dtype._name} input.")
    named = range(input.ndim) if dim is None else dim if isinstance(dim, Sequence) else [dim]
    dims = wrap_dims(named, input.ndim)
    if not isinstance(spacing, Sequence):
        spacing = [1 if spacing is None else checked_number("gradient", "spacing", spacing)] * len(
            dims
        )
    if len(spacing) != len(dims):
        raise RuntimeError(
            "torch.gradient expected spacing to be unspecified, a scalar or a list with an item "
            f"for each of the {len(dims)} dims, but got {len(spacing)} items"
        )
    if edge_order not in (1, 2):
        raise RuntimeError("torch.gradient only supports edge_order=1 and edge_order=2.")
    if any(input.size(axis) <= edge_order for axis in dims):
        raise RuntimeError(
            "torch.gradient expected each dimension size to be at least edge_order+1, but got "
            f"shape {list(input.shape)}"
        )
    if any(isinstance(t, Tensor) and t.device != input.device for t in spacing):
        raise RuntimeError(
            f"torch.gradient expected each tensor to be on the same device, which is {input.device}"
        )
    return tuple(_slopes(input, step, axis, edge_order) for step, axis in zip(spacing, dims))


def _doubled_areas(name: str, y: Tensor, x: Tensor | None, dx: Any, dim: int) -> tuple[Any, ...]:
    """Values in proportion to each trapezoid's area, their dim, and what to scale them by."""
    check_tensors(name, y, *([] if x is None else [x]))
    if x is not None and dx is not None:
        raise TypeError(f"{name}() takes either `x` or `dx`, not both")
    if any(t is not None and t.dtype is dtypes.bool_ for t in (x, y)):
        raise RuntimeError(f"{name}: received a bool input for `x` or `y`, which is not supported")
    dim = y._rl_axis(dim)
    before, after = _neighbours(y, dim)
    if x is None:
        step = 1 if dx is None else checked_number(name, "dx", dx)
        if isinstance(step, bool | complex):
            raise RuntimeError(f"{name}: Currently, we only support dx as a real number.")
        return before + after, dim, step / 2
    if x.ndim == 1:
        if x.shape[0] != y.shape[dim]:
            raise RuntimeError(
                f"{name}: There must be one `x` value for each sample point, but there are "
                f"{x.shape[0]} and {y.shape[dim]}"
            )
        x = _along(x, dim, y.ndim)
    x = x.view((1,) * (y.ndim - x.ndim) + x._rl_shape)
    return (before + after) * diff(x, dim=dim), dim, 0.5


@function("trapezoid", "trapz")
def trapezoid(y: Tensor, x: Tensor | None = None, *, dx: Any = None, dim: int = -1) -> Tensor:
    """The area under `y` along `dim`, sampled at `x`, or else every `dx` (1)."""
    areas, dim, scale = _doubled_areas("trapezoid", y, x, dx, dim)
    total: Tensor = areas.sum(dim) * scale
    return total if y.shape[dim] else total.to(y.dtype)


@function()
def cumulative_trapezoid(
    y: Tensor, x: Tensor | None = None, *, dx: Any = None, dim: int = -1
) -> Tensor:
    """The running total of the areas that `trapezoid` adds up."""
    areas, dim, scale = _doubled_areas("cumulative_trapezoid", y, x, dx, dim)
    totals: Tensor = areas.cumsum(dim) * scale
    return totals
