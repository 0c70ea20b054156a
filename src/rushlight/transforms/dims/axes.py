"""Turns positional dimensions into first-class dims, and back."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ...core.tensor import Tensor
from ...ops.namespace import FUNCTIONS, METHODS
from .dim import Dim, DimensionBindError, DimList, bind_sizes
from .tensors import axis_of, data_of, dims_of, with_dims

_KINDS = frozenset({Dim, DimList})


def holds_dim(value: Any) -> bool:
    """Whether `value` is a dim, a dim list, or a list or tuple that has one of those."""
    if isinstance(value, (list, tuple)):
        return not _KINDS.isdisjoint(map(type, value))
    return type(value) in _KINDS


def spread(items: Any) -> list[Any]:
    """One item, or each of several, with the dims of every dim list in its place."""
    listed = items if isinstance(items, list | tuple) else [items]
    return [one for item in listed for one in (item if isinstance(item, DimList) else [item])]


def bind(t: Tensor, dims: Mapping[int, Dim]) -> Any:
    """A view of `t` in which some positional axes are dims. A repeated dim takes a diagonal."""
    bind_sizes((dim, t._rl_shape[axis]) for axis, dim in dims.items())
    own = dims_of(t)
    moved = [len(own) + axis for axis in dims]
    rest = [len(own) + axis for axis in range(t.ndim) if axis not in dims]
    data = data_of(t).permute([*range(len(own)), *moved, *rest])
    places: dict[Dim, int] = {}
    for dim in (*own, *dims.values()):
        if dim in places:
            data = data.diagonal(0, places[dim], len(places)).movedim(-1, places[dim])
        else:
            places[dim] = len(places)
    return with_dims(data, places)


def order(input: Tensor, *dims: Any) -> Any:
    """Make dims positional, in front of the others. A tuple of dims is flattened into one."""
    groups = [spread(group) for group in spread(dims)]
    chosen = [axis_of(input, dim) for group in groups for dim in group]
    if len(set(chosen)) < len(chosen):
        raise ValueError(f"order: a dimension appears more than once in {dims}")
    own, data = dims_of(input), data_of(input)
    kept = [axis for axis in range(len(own)) if axis not in chosen]
    rest = [axis for axis in range(len(own), data.ndim) if axis not in chosen]
    data = data.permute([*kept, *chosen, *rest])
    if any(len(group) != 1 for group in groups):
        sizes = iter(data._rl_shape)
        counts = [1] * len(kept) + [len(group) for group in groups] + [1] * len(rest)
        data = data.reshape([math.prod([next(sizes) for _ in range(n)]) for n in counts])
    return with_dims(data, [own[axis] for axis in kept])


def expand(input: Tensor, sizes: Sequence[Any]) -> Any:
    """`expand` to sizes of which some are dims. Dims alone keep the positional shape."""
    sizes = spread(sizes)
    if sizes and sizes[-1] is ...:
        sizes[-1:] = input._rl_shape
    elif all(isinstance(size, Dim) for size in sizes):
        sizes += input._rl_shape
    dims = {axis: size for axis, size in enumerate(sizes) if isinstance(size, Dim)}
    shape = [size.size if isinstance(size, Dim) else size for size in sizes]
    return bind(METHODS["expand"](input, shape), dims)


def with_every(t: Tensor, dims: Iterable[Dim]) -> Any:
    """`t`, repeated along those of `dims` that it lacks."""
    own = set(dims_of(t))
    lacking = [dim for dim in dims if dim not in own]
    return expand(t, lacking) if lacking else t


def _lengths(pieces: Sequence[Dim], total: int) -> list[int]:
    """The size of each piece. The unbound ones share what is left, as `chunk` would."""
    left = total - sum(piece.size for piece in pieces if piece.is_bound)
    unbound = sum(not piece.is_bound for piece in pieces)
    if left < 0 or (left and not unbound):
        raise DimensionBindError(
            f"split: the sizes of {list(pieces)} add up to {total - left}, but the dimension has "
            f"size {total}"
        )
    share, lengths = -(-left // (unbound or 1)), []
    for piece in pieces:
        lengths.append(piece.size if piece.is_bound else min(share, left))
        left -= 0 if piece.is_bound else lengths[-1]
    return lengths


def split(tensor: Tensor, split_size_or_sections: Any, dim: Any = None) -> tuple[Any, ...]:
    """Cut a dimension into pieces, each of which gets one of the given dims in its place."""
    dim = 0 if dim is None else dim
    if isinstance(dim, Dim):
        tensor, dim = order(tensor, dim), 0
    if not holds_dim(split_size_or_sections):
        return tuple(METHODS["split"](tensor, split_size_or_sections, dim))
    pieces, axis = spread(split_size_or_sections), tensor._rl_axis(dim)
    if not all(isinstance(piece, Dim) for piece in pieces):
        raise TypeError(f"split: the sizes must be all ints or all dims, got {pieces}")
    lengths = _lengths(pieces, tensor._rl_shape[axis])
    bind_sizes(zip(pieces, lengths))
    views = METHODS["split"](tensor, lengths, axis)
    return tuple(bind(view, {axis: piece}) for view, piece in zip(views, pieces))


def _check_new(name: str, new_dim: Any) -> None:
    if not isinstance(new_dim, Dim):
        raise TypeError(f"{name}: new_dim must be a Dim, not {type(new_dim).__name__}")


def stack(tensors: Sequence[Tensor], new_dim: Dim, dim: int | Dim = 0) -> Any:
    """Join tensors along `new_dim`. `dim` only says where a positional one would lie in memory."""
    _check_new("stack", new_dim)
    joined = FUNCTIONS["stack"](tensors, 0 if isinstance(dim, Dim) else dim)
    if isinstance(dim, Dim):
        axis_of(joined, dim)
        dim = 0
    return bind(joined, {joined._rl_axis(dim): new_dim})


def cat(tensors: Sequence[Tensor], dim: Any, new_dim: Dim) -> Any:
    """Join tensors along `dim`, or each along its own of several, into `new_dim`."""
    _check_new("cat", new_dim)
    along = spread(dim) if isinstance(dim, list | tuple | DimList) else [dim] * len(tensors)
    if len(along) != len(tensors):
        raise ValueError(f"cat: got {len(tensors)} tensors but {len(along)} dims")
    return bind(FUNCTIONS["cat"](list(map(order, tensors, along))), {0: new_dim})
