"""`x[key]` and `x[key] = value` for keys that hold dims.

The dims bind first, giving a view. The rest of the key is then ordinary indexing of that view.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from ...core.tensor import Tensor
from ...ops import subscripts as ordinary
from ...ops.namespace import FUNCTIONS
from .axes import bind, holds_dim, order, spread, with_every
from .dim import Dim, DimensionBindError, DimList, bind_sizes
from .tensors import HasDims, arranged, data_of, dims_of, union_of_dims, with_dims

_BASIC = frozenset({int, slice, type(None), type(...), Tensor})
_get, _set = ordinary.__getitem__, ordinary.__setitem__


def _involves_dims(key: Any) -> bool:
    if not isinstance(key, (tuple, list)):  # a union of types takes longer to build than to test
        return isinstance(key, (HasDims, DimList))
    return not _BASIC.issuperset(map(type, key)) and any(map(_involves_dims, key))


def _width(item: Any) -> int:
    if isinstance(item, DimList):
        return len(item) if item.is_bound else 0
    return 1 if holds_dim(item) else ordinary._width(item)


def _split_sizes(group: Sequence[Any], total: int) -> list[int]:
    """The sizes of the dims that one dimension is split into. One may be inferred."""
    if not all(isinstance(dim, Dim) for dim in group):
        raise TypeError(f"a dimension can be split only into dims, not into {group}")
    unbound = [dim for dim in group if not dim.is_bound]
    if len(unbound) > 1:
        raise DimensionBindError(
            f"cannot infer the sizes of two dimensions at once: set all but one of {unbound}"
        )
    known = math.prod(dim.size for dim in group if dim.is_bound)
    if (not known or total % known) if unbound else known != total:
        sizes = ", ".join(f"{dim!r}={dim.size if dim.is_bound else '?'}" for dim in group)
        raise DimensionBindError(f"cannot split a dimension of size {total} into ({sizes})")
    return [dim.size if dim.is_bound else total // known for dim in group]


def _resolve(x: Tensor, key: Any) -> tuple[Tensor, tuple[Any, ...]]:
    """The view in which the dims of `key` are bound, and the rest of the key."""
    given = key if isinstance(key, tuple | list) else (key,)
    items = [item if holds_dim(item) else ordinary._canonical(item) for item in given]
    spare = x.ndim - sum(map(_width, items))
    if spare < 0:
        raise IndexError(
            f"too many indices for tensor of dimension {x.ndim}: the key needs {x.ndim - spare}"
        )
    open_lists = [item for item in items if isinstance(item, DimList) and not item.is_bound]
    if open_lists and len(open_lists) + any(item is ... for item in items) > 1:
        raise DimensionBindError(
            "at most one ... or unbound dimension list can be in a key, but this one has "
            f"{open_lists}: call `bind_len` first"
        )
    for dims in open_lists:
        dims.bind_len(spare)

    shape: list[int] = []  # of x, once its dimensions are split
    bound: dict[int, Dim] = {}
    rest, axis = [], 0
    for item in spread(items):
        if holds_dim(item):
            group, total = spread(item), x._rl_shape[axis]
            bound.update(enumerate(group, len(shape)))
            shape += [total] if isinstance(item, Dim) else _split_sizes(group, total)
            axis += 1
        else:
            width, spare = (spare, 0) if item is ... else (_width(item), spare)
            rest.append(item)
            shape += x._rl_shape[axis : axis + width]
            axis += width
    shape += x._rl_shape[axis:]
    bind_sizes((dim, shape[axis]) for axis, dim in bound.items())
    return bind(x if len(shape) == x.ndim else x.view(shape), bound), tuple(rest)


def getitem(input: Tensor, key: Any) -> Any:
    if type(key) in _BASIC or not _involves_dims(key):
        return _get(input, key)
    view, rest = _resolve(input, key)
    return _get(view, rest) if rest else view


def setitem(input: Tensor, key: Any, value: Any) -> None:
    if type(key) in _BASIC or not _involves_dims(key):
        return _set(input, key, value)
    view, rest = _resolve(input, key)
    target_dims = union_of_dims([view, *rest])
    if strays := [dim for dim in dims_of(value) if dim not in target_dims]:
        raise DimensionBindError(
            f"the assigned value has the dims {strays}, which the target lacks (it has "
            f"{list(target_dims)}). Reduce them, or index the target with them."
        )
    if len(target_dims) > len(dims_of(view)):
        return _scatter(view, rest, value, list(target_dims))
    return _set(view, rest, value)


def _scatter(view: Tensor, key: tuple[Any, ...], value: Any, dims: list[Dim]) -> None:
    """Assign through index tensors with dims of their own: one write covers all of their range."""
    data = data_of(view)

    def flat(t: Tensor) -> Tensor:
        return arranged(with_every(t, dims), dims)

    picked = []
    for axis, size in enumerate(data._rl_shape):
        steps = FUNCTIONS["arange"](size, device=data.device)
        coordinate = steps.view(size, *[1] * (data.ndim - axis - 1)).expand(data._rl_shape)
        picked.append(_get(with_dims(coordinate, dims_of(view)), key))
    if isinstance(value, Tensor):
        value = flat(ordinary._without_leading_ones(value).expand(picked[0]._rl_shape))
    _set(data, tuple(map(flat, picked)), value)


def index(input: Tensor, positions: Any, dims: Any) -> Any:
    """Index the first-class or positional dimensions `positions`, each with its one of `dims`.

    A tuple of dimensions with a single index is flattened first.
    """
    if not (isinstance(positions, list | tuple) and isinstance(dims, list | tuple)):
        positions, dims = [positions], [dims]
    if len(positions) != len(dims):
        raise ValueError(f"index: got {len(positions)} dimensions but {len(dims)} indices")
    in_front = order(input, *positions)
    if not all(type(position) is int for position in positions):
        return getitem(in_front, tuple(dims))
    key = dict(zip(map(input._rl_axis, positions), dims))
    return getitem(input, tuple(key.get(axis, slice(None)) for axis in range(input.ndim)))
