"""Copies that reverse, rotate, repeat or mask a tensor, and broadcasting."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from ..core import devices, geometry
from ..core.geometry import Shape, Size, wrap_dims
from ..core.op import Op, composite
from ..core.schema import converter
from ..core.tensor import Tensor, spec_like
from ..kernels.transposing import copy
from .creation import arange
from .joining import cat
from .namespace import function, method, public, sizes

_flip = Op("flip(Tensor self, int[] dims) -> Tensor")
_flip.normalize(lambda x, dims: (x, wrap_dims(dims, x.ndim)[: x.ndim]))
_flip.meta(lambda x, dims: spec_like(x))
_flip.kernel(lambda out, x, dims: copy(out, np.flip(x, dims) if dims else x))
_flip.vjp(self=lambda grad, dims: _flip.apply(grad, dims))
_flip.linear()
_flip.batch(lambda x, dims: _flip.apply(x, tuple(dim + 1 for dim in dims)))


@public()
def flip(input: Tensor, *axes: Any, dims: Sequence[int] | None = None) -> Tensor:
    """A copy with the order of the elements reversed along `dims`."""
    if not axes and dims is None:
        raise TypeError("flip() missing required argument 'dims'")
    return _flip(input, sizes(axes, dims))


@composite("roll(Tensor self, SymInt[1] shifts, int[1] dims=[]) -> Tensor")
def _roll(x: Tensor, shifts: Shape, dims: Shape) -> Tensor:
    if not shifts:
        raise RuntimeError("roll: `shifts` required")
    if not dims and len(shifts) == 1:
        return _roll.body(x.reshape(-1), shifts, (0,)).view(x._rl_shape)
    if len(shifts) != len(dims):
        raise RuntimeError(
            f"roll: shifts and dimensions must align. shifts: {len(shifts)}, dims:{len(dims)}"
        )
    for shift, dim in zip(shifts, dims):
        size = x.size(dim)
        moved = shift % size if size else 0
        x = cat([x.narrow(dim, size - moved, moved), x.narrow(dim, 0, size - moved)], dim)
    return x


@public()
def roll(input: Tensor, shifts: Any, dims: Any = None) -> Tensor:
    """A copy shifted along `dims`, wrapping round. Without `dims` it rolls as if it were flat."""
    return _roll(input, shifts, () if dims is None else dims)


@composite("repeat(Tensor self, SymInt[] repeats) -> Tensor")
def _repeat(x: Tensor, repeats: Shape) -> Tensor:
    if len(repeats) < x.ndim:
        raise RuntimeError(
            "Number of dimensions of repeat dims can not be smaller than number of dimensions of "
            f"tensor: repeats {list(repeats)}, shape {list(x.shape)}"
        )
    geometry.check_size("repeat", repeats)
    shape = (1,) * (len(repeats) - x.ndim) + x._rl_shape
    spaced, tiled = [], []
    for size, count in zip(shape, repeats):
        spaced += [size] if count == 1 else [1, size]
        tiled += [size] if count == 1 else [count, size]
    tiles = x.view(spaced).expand(tiled).clone(memory_format=devices.contiguous_format)
    return tiles.view([size * count for size, count in zip(shape, repeats)])


@method()
def repeat(input: Tensor, *counts: Any, repeats: Sequence[int] | None = None) -> Tensor:
    """Copies of this tensor side by side, so many along each dimension."""
    return _repeat(input, sizes(counts, repeats))


def _outside(name: str, x: Tensor, diagonal: int) -> Tensor:
    """The mask of the elements that `tril` or `triu` clears."""
    if x.ndim < 2:
        raise RuntimeError(f"{name}: input tensor must have at least 2 dimensions, not {x.ndim}")
    rows, columns = (arange(size, device=x.device) for size in x._rl_shape[-2:])
    distance, diagonal = columns - rows.unsqueeze(1), converter("SymInt")(diagonal)
    return distance > diagonal if name == "tril" else distance < diagonal


@public(out=True)
def tril(input: Tensor, diagonal: int = 0) -> Tensor:
    """A copy with zeros above a diagonal of the last two dimensions."""
    return input.masked_fill(_outside("tril", input, diagonal), 0)


@public(out=True)
def triu(input: Tensor, diagonal: int = 0) -> Tensor:
    """A copy with zeros below a diagonal of the last two dimensions."""
    return input.masked_fill(_outside("triu", input, diagonal), 0)


@method()
def tril_(input: Tensor, diagonal: int = 0) -> Tensor:
    """`tril` in place."""
    return input.masked_fill_(_outside("tril", input, diagonal), 0)


@method()
def triu_(input: Tensor, diagonal: int = 0) -> Tensor:
    """`triu` in place."""
    return input.masked_fill_(_outside("triu", input, diagonal), 0)


@function()
def broadcast_shapes(*shapes: Any) -> Size:
    """The shape that tensors of these shapes broadcast to."""
    checked = list(map(converter("SymInt[1]"), shapes))
    if any(size < 0 for shape in checked for size in shape):
        raise ValueError(f"Attempting to broadcast a dimension with negative length! {checked}")
    return Size(reduce(geometry.broadcast, checked, ()))


@function()
def broadcast_tensors(*tensors: Any) -> tuple[Tensor, ...]:
    """Views of the tensors, all expanded to one shape."""
    given = sizes(tensors)
    if not all(isinstance(t, Tensor) for t in given):
        kinds = ", ".join(type(t).__name__ for t in given)
        raise TypeError(f"broadcast_tensors(): expected Tensors, but got {kinds}")
    shape: Shape = reduce(geometry.broadcast, [t._rl_shape for t in given], ())
    return tuple(t if t._rl_shape == shape else t.expand(shape) for t in given)
