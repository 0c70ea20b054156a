"""`x[key]` and `x[key] = value`.

Integers, slices and None become views first. What remains is an index list for
`advanced_indexing`. So, unlike in NumPy, an integer never separates two tensors of positions.
"""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core import dtypes
from ..core.schema import number
from ..core.state import local
from ..core.symbolic import SymInt
from ..core.tensor import Tensor, wrap
from ..core.view_plans import planned_view
from ..core.views import Origin, tie
from .advanced_indexing import MASK_DTYPES, POSITION_DTYPES, index_op, index_put_
from .namespace import FUNCTIONS, method
from .slices import select_op, slice_op
from .views import alias

# As in PyTorch, a list shorter than this that holds slices or sequences stands for a tuple.
_LONGEST_TUPLE = 32
_BOUNDS = frozenset({int, type(None)})
_clamp_slice: Any = slice_op.normalize_rule


def _select(x: Tensor, dim: int, position: int, written_dim: int) -> Tensor:
    size = x._rl_shape[dim]
    if not -size <= position < size:
        raise IndexError(
            f"index {position} is out of bounds for dimension {written_dim} with size {size}"
        )
    return select_op.apply(x, dim, position + size if position < 0 else position)


def _bound(value: Any) -> Any:
    if value is None or type(value) is int or type(value) is SymInt:
        return value
    if not hasattr(value, "__index__"):
        raise TypeError(
            f"slice indices must be integers or None or have an __index__ method, not {value!r}"
        )
    return operator.index(value)


def _slice(x: Tensor, dim: int, part: slice) -> Tensor:
    step = 1 if part.step is None else _bound(part.step)
    if step <= 0:
        raise ValueError(f"step must be greater than zero, not {step}. Use `flip` to reverse.")
    return slice_op.apply(*_clamp_slice(x, dim, _bound(part.start), _bound(part.stop), step))


def _is_sequence(item: Any) -> bool:
    return isinstance(item, Sequence) and not isinstance(item, str | bytes)


def _stands_for_tuple(key: Any) -> bool:
    if not _is_sequence(key) or len(key) >= _LONGEST_TUPLE:
        return False
    return any(
        item is None
        or item is ...
        or isinstance(item, slice | Tensor | np.ndarray)
        or _is_sequence(item)
        for item in key
    )


def _can_read(t: Tensor) -> bool:
    """Whether the value of `t` exists, and may be built into the ops that follow."""
    state = local.state
    return t._rl_array is not None and not (t._rl_level or state.tracer or state.fake_mode)


def _canonical(item: Any) -> Any:
    """One item of a key as an integer, a bool, a slice, None, Ellipsis or a tensor."""
    if type(item) in (int, slice, SymInt) or item is None or item is ...:
        return item
    if isinstance(item, Tensor):
        if item._rl_shape or item._rl_dtype._category != dtypes.INTEGER:
            return item
        if item._rl_dtype in MASK_DTYPES:
            return item
        return item.item() if _can_read(item) else item.long()
    if isinstance(item, bool | np.bool_):
        return bool(item)
    if isinstance(item, np.ndarray) or _is_sequence(item):
        data = np.array(item) if isinstance(item, np.ndarray) else item
        t = FUNCTIONS["tensor"](data, device="cpu")
        is_whole = t._rl_dtype._category == dtypes.INTEGER and t._rl_dtype not in MASK_DTYPES
        return _canonical(t.long() if is_whole or (t.is_floating_point() and not t.numel()) else t)
    if hasattr(item, "__index__"):
        return operator.index(item)
    raise IndexError(
        "only integers, slices (`:`), ellipsis (`...`), None and long or byte Variables are valid "
        f"indices (got {type(item).__name__})"
    )


def _width(item: Any) -> int:
    """How many dimensions an item of a key uses up."""
    if isinstance(item, Tensor):
        return item.ndim if item._rl_dtype in MASK_DTYPES else 1
    return 0 if item is None or item is ... or type(item) is bool else 1


def _resolve(x: Tensor, key: Any) -> tuple[Tensor, list[Tensor | None]]:
    """The view that the basic items of `key` select, and the index list for the others."""
    items = [*map(_canonical, key if isinstance(key, tuple) or _stands_for_tuple(key) else (key,))]
    spare = x.ndim - sum(map(_width, items))
    if spare < 0:
        if not x.ndim and type(key) is int:
            raise IndexError("invalid index of a 0-dim tensor. Use `tensor.item()` to get a number")
        raise IndexError(f"too many indices for tensor of dimension {x.ndim}")
    tensors: dict[int, Tensor] = {}
    dim = written_dim = 0
    for item in items:
        if type(item) is slice:
            if not (item.start is None and item.stop is None and item.step is None):
                x = _slice(x, dim, item)
            dim += 1
        elif item is None:
            x, dim = x.unsqueeze(dim), dim + 1
        elif item is ...:
            dim, written_dim, spare = dim + spare, written_dim + spare, 0
        elif type(item) is bool:
            x, tensors[dim] = x.unsqueeze(dim), FUNCTIONS["arange"](int(item), device=x.device)
            dim += 1
        elif not isinstance(item, Tensor):
            x = _select(x, dim, item, written_dim)
        elif item._rl_dtype in MASK_DTYPES and not item._rl_shape:
            x, tensors[dim] = x.unsqueeze(dim), item.unsqueeze(0)
            dim += 1
        else:
            tensors[dim] = item
            dim += _width(item)
        written_dim += _width(item)
    return _index_list(x, tensors) if tensors else (x, [])


def _index_list(x: Tensor, tensors: dict[int, Tensor]) -> tuple[Tensor, list[Tensor | None]]:
    """The index list that applies each tensor at its dimension, and the view that it indexes."""
    order = list(range(x.ndim))
    # A 0-dim tensor whose value is unknown acts as an integer does, so it must not separate the
    # other tensors: it moves next to the first of them.
    scalars = [dim for dim, t in tensors.items() if not t._rl_shape]
    if 0 < len(scalars) < len(tensors):
        order = [dim for dim in order if dim not in scalars]
        first = order.index(next(dim for dim in tensors if dim not in scalars))
        order[first:first] = scalars
        x = x.permute(order)
    covered = {dim + n for dim, t in tensors.items() for n in range(1, _width(t))}
    return x, [tensors.get(dim) for dim in order if dim not in covered]


def _row(x: Tensor, position: int) -> Tensor:
    """`x[position]`, with a short cut for the call that a dataset makes for every sample."""
    state, shape = local.state, x._rl_shape
    usual = state.plain and x._rl_plain and x._rl_strides is None and not x._rl_requires_grad
    if not (
        usual and (array := x._rl_array) is not None and array.size and 0 <= position < shape[0]
    ):
        return _select(x, 0, position, 0)
    row = array[position, ...]
    out = wrap(row, shape[1:], x._rl_dtype)
    out._rl_offset, out._rl_counter = x._rl_offset + position * row.size, x._rl_counter
    storage = out._rl_storage = x.untyped_storage()
    storage._register(out)
    tie(out, x, (select_op, (0, position)), None if state.grad_enabled else Origin.NO_GRAD)
    return out


def _basic_key(key: Any) -> tuple[Any, ...] | None:
    """A key of only ints, slices of ints, None and Ellipsis, in a form that has a hash."""
    flat: tuple[Any, ...] = (type(key),)
    for item in key if type(key) is tuple else (key,):
        if type(item) is slice:
            start, stop, step = bounds = item.start, item.stop, item.step
            if not (type(start) in _BOUNDS and type(stop) in _BOUNDS and type(step) in _BOUNDS):
                return None
            flat += (bounds,)
        elif type(item) is int or item is None or item is ...:
            flat += (item,)
        else:
            return None
    return flat


def _subscript(x: Tensor, key: Any) -> Any:
    if x._rl_shape:
        if type(key) is slice:
            return _slice(x, 0, key)
        if type(key) is Tensor and key._rl_shape and key._rl_dtype in POSITION_DTYPES:
            return index_op.apply(x, [key])
    view, indices = _resolve(x, key)
    if indices:
        return index_op(view, indices)
    return alias.apply(x) if view is x else view


_subscripted = planned_view(_subscript, _basic_key)


@method()
def __getitem__(input: Tensor, key: Any) -> Tensor:
    """A view if `key` holds only integers, slices, None and Ellipsis, and otherwise a copy."""
    return _row(input, key) if type(key) is int and input._rl_shape else _subscripted(input, key)


def _without_leading_ones(value: Tensor) -> Tensor:
    shape = value._rl_shape
    count = next((dim for dim, size in enumerate(shape) if size != 1), len(shape))
    return value.view(shape[count:]) if count else value


@method()
def __setitem__(input: Tensor, key: Any, value: Any) -> None:
    """Overwrite the elements that `key` picks with a number, or with a tensor, broadcast."""
    if not isinstance(value, Tensor):
        try:
            value = number(value)
        except TypeError:
            raise TypeError(
                f"can't assign a {type(value).__name__} to a tensor of {input.dtype}: "
                "convert it with `torch.as_tensor`"
            ) from None
    if type(key) is int and input._rl_shape:
        view, indices = _select(input, 0, key, 0), None
    else:
        view, indices = _resolve(input, key)
    if indices:
        if not isinstance(value, Tensor):
            value = FUNCTIONS["full"]((), value, dtype=input._rl_dtype, device=input.device)
        index_put_(view, indices, _without_leading_ones(value))
    elif not isinstance(value, Tensor):
        view.fill_(value)
    elif value._rl_shape == view._rl_shape:
        view.copy_(value)
    elif not value._rl_shape:
        view.fill_(value)
    else:
        view.copy_(_without_leading_ones(value).expand(view._rl_shape))


@method()
def __delitem__(input: Tensor, key: Any) -> None:
    """Raises: a tensor's elements cannot be removed."""
    raise TypeError("Tensor does not support deleting items")
