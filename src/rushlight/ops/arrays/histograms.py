"""Counting how many values fall into each bin."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from ...core import dtypes
from ...core.schema import integer
from ...core.tensor import Tensor
from .. import return_types
from ..checks import check_tensors, checked_number, read_size, require
from ..namespace import function, public
from .searching import searchsorted
from .spacing import linspace

_Histogram = return_types._define("histogram", "hist bin_edges")
_Histogramdd = return_types._define("histogramdd", "hist bin_edges")


def _tally(places: Tensor, weights: Tensor | None, size: int) -> Tensor:
    if weights is None:
        weights = places.new_ones((), dtype=dtypes.int64).expand(places.shape)
    return weights.new_zeros(size).index_add(0, places, weights)


@public()
def bincount(input: Tensor, weights: Tensor | None = None, minlength: int = 0) -> Tensor:
    """How often each of 0, 1, 2... occurs in a vector, or the sum of its `weights` there."""
    check_tensors("bincount", input, *([] if weights is None else [weights]))
    if integer(minlength) < 0:
        raise RuntimeError(f"bincount: minlength should be >= 0, not {minlength}")
    if input.shape == (0,):
        return input.new_zeros(minlength, dtype=dtypes.int64)
    if input.dtype._category != dtypes.INTEGER:
        raise NotImplementedError(f"\"bincount_cpu\" not implemented for '{input.dtype._label}'")
    complaint = "bincount only supports 1-d non-negative integral inputs."
    if input.ndim != 1:
        raise RuntimeError(complaint)
    if weights is not None:
        if weights.shape != input.shape:
            raise RuntimeError("bincount: weights should be 1-d and have the same length as input")
        weights = weights if weights.dtype is dtypes.float32 else weights.double()
    places = input.long()
    size = require(places.max() + 1, places.min() >= 0, complaint).clamp_min(minlength)
    return _tally(places, weights, read_size("bincount", size))


def _check_counted(name: str, x: Tensor) -> None:
    check_tensors(name, x)
    if not x.is_floating_point():
        raise NotImplementedError(f"\"{name}_cpu\" not implemented for '{x.dtype._label}'")


def _check_bins(name: str, bins: int) -> None:
    if integer(bins) <= 0:
        raise RuntimeError(f"torch.{name}(): bins must be > 0, but got {bins}")


def _limits(name: str, x: Tensor, given: Sequence[Any] | None, margin: float) -> tuple[Any, Any]:
    """The given range, or else that of the values. One with no width gains a `margin` each side."""
    if given is None and x.numel() == 0:
        given = (0, 1)
    if given is None:
        low, high = x.min().double(), x.max().double()
        complaint = f"torch.{name}: the range of the input is not finite"
        spare = require((low == high) * margin, low.isfinite() & high.isfinite(), complaint)
        return low - spare, high + spare
    start, end = (checked_number(name, "a limit", limit) for limit in given)
    if not (math.isfinite(start) and math.isfinite(end)):
        raise RuntimeError(f"torch.{name}: range of [{start}, {end}] is not finite")
    if start > end:
        raise RuntimeError(f"torch.{name}: max must be larger than min, but got [{start}, {end}]")
    return (start - margin, end + margin) if start == end else (start, end)


@public(out=True)
def histc(input: Tensor, bins: int = 100, min: Any = 0, max: Any = 0) -> Tensor:
    """Counts in equal bins from `min` to `max`, or over the values' own range if those agree."""
    _check_counted("histc", input)
    _check_bins("histc", bins)
    x = input.detach().flatten()
    limits = _limits("histc", x, None if min == max and x.numel() else (min, max), 1)
    x = x.to(x.dtype._compute)
    low, high = (t.to(x.dtype) if isinstance(t, Tensor) else x.new_full((), t) for t in limits)
    places = ((x - low) * bins / (high - low)).int().clamp(0, bins - 1)
    # What is out of range goes into one more bin.
    places = places.where((x >= low) & (x <= high), bins)
    return _tally(places, None, bins + 1)[:-1].to(input.dtype, copy=True)


def _edges(name: str, x: Tensor, bins: Any, limits: Sequence[Any] | None) -> Tensor:
    if not isinstance(bins, Tensor):
        _check_bins(name, bins)
        return linspace(*_limits(name, x, limits, 0.5), bins + 1, dtype=x.dtype, device=x.device)
    if limits is not None:
        raise TypeError(f"{name}() takes `range` only with a number of bins, not with their edges")
    if bins.dtype is not x.dtype:
        raise RuntimeError(
            f"torch.{name}: input tensor and bins tensors should have the same dtype, but got "
            f"{x.dtype} and {bins.dtype}"
        )
    if bins.ndim != 1 or bins.shape[0] < 2:
        raise RuntimeError(
            f"torch.{name}: bins tensor should have one dimension and at least 2 elements, but "
            f"got shape {list(bins.shape)}"
        )
    return bins.detach().clone()


def _histogram(
    name: str, points: Tensor, bins: Sequence[Any], limits: Any, weight: Any, density: bool
) -> tuple[Tensor, tuple[Tensor, ...]]:
    """The last dimension of `points` holds the coordinates of each."""
    if limits is not None and len(limits) != 2 * len(bins):
        raise RuntimeError(
            f"torch.{name}: for a {len(bins)}-dimensional histogram range should have "
            f"{2 * len(bins)} elements, but got {len(limits)}"
        )
    if weight is not None:
        check_tensors(name, weight)
        if weight.dtype is not points.dtype or (weight.shape or (1,)) != (
            points.shape[:-1] or (1,)
        ):
            raise RuntimeError(
                f"torch.{name}: weight should have the input's dtype and a value for each point, "
                f"but got {list(weight.shape)} of {weight.dtype}"
            )
        weight = weight.detach().flatten().double()
    all_edges = []
    places: Any = 0
    inside: Any = True
    for axis, column in enumerate(points.detach().unbind(-1)):
        x = column.flatten()
        edges = _edges(name, x, bins[axis], limits and limits[2 * axis : 2 * axis + 2])
        places = places * (edges.shape[0] - 1) + searchsorted(edges[1:-1], x, right=True)
        inside = (x >= edges[0]) & (x <= edges[-1]) & inside
        all_edges.append(edges)
    shape = [edges.shape[0] - 1 for edges in all_edges]
    size = math.prod(shape)
    counts = _tally(places.where(inside, size), weight, size + 1)[:-1].view(shape)
    if density:
        counts = counts.double() / counts.sum()
        for axis, edges in enumerate(all_edges):
            counts = counts / edges.diff().view(-1, *[1] * (len(shape) - 1 - axis))
    return counts.to(points.dtype, copy=True), tuple(all_edges)


@public(out=True)
def histogram(
    input: Tensor,
    bins: Tensor | int = 100,
    *,
    range: Sequence[float] | None = None,
    weight: Tensor | None = None,
    density: bool = False,
) -> Any:
    """The counts and the edges of so many equal bins, or of the bins between the given edges."""
    _check_counted("histogram", input)
    counts, (edges,) = _histogram("histogram", input.unsqueeze(-1), [bins], range, weight, density)
    return _Histogram(counts, edges)


@function()
def histogramdd(
    input: Tensor,
    bins: Any,
    range: Sequence[float] | None = None,
    weight: Tensor | None = None,
    density: bool = False,
) -> Any:
    """`histogram` of points whose coordinates lie along the last dimension."""
    _check_counted("histogramdd", input)
    if input.ndim < 2 or input.shape[-1] == 0:
        raise RuntimeError(
            "torch.histogramdd: input tensor should have at least 2 dimensions, and a coordinate "
            f"for each point, but got shape {list(input.shape)}"
        )
    bins = bins if isinstance(bins, Sequence) else [integer(bins)] * input.shape[-1]
    if len(bins) != input.shape[-1]:
        raise RuntimeError(
            "histogramdd: The size of bins must be equal to the innermost dimension of the input. "
            f"Got {len(bins)} for shape {list(input.shape)}"
        )
    return _Histogramdd(*_histogram("histogramdd", input, bins, range, weight, density))
