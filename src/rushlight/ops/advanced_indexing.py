"""Indexing by tensors of positions and by masks.

Note [Index lists]
An index list has a tensor of positions, or None to keep the dimension whole, for each leading
dimension. The tensors broadcast to one *block* of dimensions. It takes their place in the result
if they are neighbours, and otherwise comes first. Masks become positions when a call is normalised.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..core import dtypes, geometry
from ..core.geometry import Shape, cached_on_sizes
from ..core.op import Op
from ..core.tensor import Spec, Tensor, spec_like
from ..kernels import indexing as kernels
from ..kernels.pointwise import copy
from .checks import exact_out, read_size
from .in_place import in_place
from .namespace import FUNCTIONS, public

Indices: TypeAlias = "Sequence[Tensor | None]"
MASK_DTYPES = (dtypes.bool_, dtypes.uint8)
POSITION_DTYPES = (dtypes.int64, dtypes.int32)

_nonzero = Op("nonzero(Tensor self) -> Tensor")
_nonzero.no_derivative()
_nonzero.compute(kernels.nonzero)


@public(out=True)
def nonzero(input: Tensor, *, as_tuple: bool = False) -> Any:
    """The positions of the nonzero elements: a row for each, or a tensor for each dimension."""
    if as_tuple:
        return _nonzero(input if input.ndim else input.unsqueeze(0)).unbind(1)
    return _nonzero(input)


@public()
def argwhere(input: Tensor) -> Tensor:
    """The positions of the nonzero elements, a row for each."""
    if isinstance(input, Tensor) and input._rl_level is not None:
        # This serves a batch too, if its members have equally many.
        return input.nonzero_static(size=read_size("argwhere", input.count_nonzero()))
    return _nonzero(input)


def _check_mask(x: Tensor, mask: Tensor, dim: int) -> None:
    for own, size in enumerate(mask._rl_shape):
        if size != x._rl_shape[dim + own]:
            raise IndexError(
                f"The shape of the mask {list(mask.shape)} at index {own} does not match the shape "
                f"of the indexed tensor {list(x.shape)} at index {dim + own}"
            )


def _check_count(x: Tensor, indices: Indices) -> None:
    count = sum(1 if t is None or t._rl_dtype not in MASK_DTYPES else t.ndim for t in indices)
    if count > x.ndim:
        raise IndexError(f"too many indices for tensor of dimension {x.ndim} (got {count})")


def _positions(x: Tensor, indices: Indices) -> list[Tensor | None]:
    """The index list with positions for masks, and no None at its end."""
    _check_count(x, indices)
    found: list[Tensor | None] = []
    for t in indices:
        if t is None or t._rl_dtype in POSITION_DTYPES:
            found.append(t)
        elif t._rl_dtype in MASK_DTYPES and t._rl_shape:
            _check_mask(x, t, len(found))
            found += _nonzero.apply(t).unbind(1)
        else:
            raise IndexError(
                "tensors used as indices must be long, int, byte or bool tensors, and masks need a "
                f"dimension, but got {t.dtype} with shape {list(t.shape)}"
            )
    while found and found[-1] is None:
        found.pop()
    if not found:
        raise IndexError("at least one index must be provided")
    return found


class _Result(NamedTuple):
    """How the result of indexing is laid out. See Note [Index lists]."""

    shape: Shape
    block: Shape
    start: int  # of the block
    kept: list[int]  # the dimensions of the source that remain


@cached_on_sizes
def _result(shape: Shape, index_shapes: tuple[Shape | None, ...]) -> _Result:
    given = {dim: own for dim, own in enumerate(index_shapes) if own is not None}
    try:
        block = reduce(geometry.broadcast, given.values())
    except RuntimeError:
        raise IndexError(
            "shape mismatch: indexing tensors could not be broadcast together with shapes "
            + ", ".join(str(list(own)) for own in given.values())
        ) from None
    start = min(given) if max(given) - min(given) < len(given) else 0
    kept = [dim for dim in range(len(shape)) if dim not in given]
    sizes = [shape[dim] for dim in kept]
    if any(shape[dim] == 0 for dim in given) and 0 not in block:
        raise IndexError("index is out of bounds for dimension with size 0")
    return _Result((*sizes[:start], *block, *sizes[start:]), block, start, kept)


def _shapes(indices: Indices) -> tuple[Shape | None, ...]:
    return tuple([None if t is None else t._rl_shape for t in indices])


def _checked_key(name: str, x: np.ndarray, indices: list[Any]) -> list[Any] | None:
    """NumPy's form of an index list, or None if it picks nothing."""
    if any(index is not None and not index.size for index in indices):
        return None
    for dim, index in enumerate(indices):
        if index is not None:
            kernels.check_positions(name, index, dim, x.shape[dim], wraps=True)
    return [kernels.ALL if index is None else index for index in indices]


def with_rank(t: Tensor, rank: int) -> Tensor:
    """A batch whose members have leading dimensions of size 1, up to `rank`."""
    missing = rank + 1 - t.ndim
    return t.view(t.shape[:1] + (1,) * missing + t.shape[1:]) if missing else t


def _batched_indices(
    x: Tensor, x_batched: bool, indices: Indices, batched: Sequence[bool]
) -> tuple[list[Tensor | None], list[int]]:
    """An index list for a whole batch, and the order of its result's dimensions that vmap wants."""
    shapes = tuple(s and s[bool(flag) :] for s, flag in zip(_shapes(indices), batched))
    member = _result(x._rl_shape[bool(x_batched) :], shapes)
    rank, start = len(member.block), member.start
    lifted = [with_rank(t, rank) if t is not None and b else t for t, b in zip(indices, batched)]
    order = list(range(len(member.shape) + 1))
    if not x_batched:
        order.insert(0, order.pop(start))
    elif any(batched):
        lifted.insert(0, with_rank(FUNCTIONS["arange"](x.shape[0], device=x.device), rank))
        order[1 : 1 + rank + start] = order[1 + rank : 1 + rank + start] + order[1 : 1 + rank]
    else:
        lifted.insert(0, None)
        if _result(x._rl_shape, _shapes(lifted)).start == 0:
            order.insert(0, order.pop(rank))
    return lifted, order


index_op = Op("index.Tensor(Tensor self, Tensor?[] indices) -> Tensor", any_device=True)
index_op.normalize(lambda x, indices: (x, _positions(x, indices)))
index_op.linear()
index_op.vjp(
    self=lambda grad, self_spec, indices: _index_put.apply(
        grad.new_zeros(self_spec.shape), indices, grad, True
    )
)


@index_op.meta
def _(x: Tensor, indices: Indices) -> Spec:
    shape, block, start, kept = _result(x._rl_shape, _shapes(indices))
    tensors = [t for t in indices if t is not None]
    if x._rl_strides is None and all(t._rl_strides is None for t in tensors):
        return Spec(shape, x._rl_dtype)
    # The result follows the layouts of the operands, as that of a pointwise op does.
    own = [x.stride()[dim] for dim in kept]
    layouts = [(*own[:start], *[0] * len(block), *own[start:])]
    padded = (*[1] * start, *block, *[1] * (len(kept) - start))
    for t in tensors:
        strides = geometry.expanded_strides(t._rl_shape, t.stride(), block)
        strides = geometry.reshaped_strides(block, strides, padded) or ()
        layouts.append(geometry.expanded_strides(padded, strides, shape))
    order = geometry.memory_order(shape, layouts)
    return Spec(shape, x._rl_dtype, geometry.strides_in_order(shape, order))


@index_op.kernel
def _(out: np.ndarray, x: np.ndarray, indices: list[Any]) -> None:
    if key := _checked_key("index", x, indices):
        kernels.take(out, x, key)


@index_op.batch_partial
def _(size: int, batched: Sequence[Any], x: Tensor, indices: Indices) -> Tensor:
    lifted, order = _batched_indices(x, batched[0], indices, batched[1])
    out: Tensor = index_op.apply(x, lifted)
    return out if order == sorted(order) else out.permute(order)


_index_put: Op = Op(
    "index_put(Tensor self, Tensor?[] indices, Tensor values, bool accumulate=False) -> Tensor",
    any_device=True,
)
_index_put.normalize(lambda x, indices, *rest: (x, _positions(x, indices), *rest))
_index_put.linear()
_index_put.vjp(
    self=lambda grad, indices, accumulate: (
        grad if accumulate else _index_put.apply(grad, indices, grad.new_zeros(()), False)
    ),
    values=lambda grad, indices: index_op.apply(grad, indices),
)


def _check_values(values: Shape, shape: Shape) -> None:
    pairs = zip(reversed(values), reversed(shape))
    if len(values) > len(shape) or any(own != 1 and own != size for own, size in pairs):
        raise RuntimeError(
            f"shape mismatch: value tensor of shape {list(values)} cannot be broadcast to "
            f"indexing result of shape {list(shape)}"
        )


@_index_put.meta
def _(x: Tensor, indices: Indices, values: Tensor, accumulate: bool) -> Spec:
    _check_values(values._rl_shape, _result(x._rl_shape, _shapes(indices)).shape)
    if values._rl_dtype is not x._rl_dtype:
        raise RuntimeError(
            "Index put requires the source and destination dtypes match, got "
            f"{x.dtype._label} for the destination and {values.dtype._label} for the source."
        )
    return spec_like(x)


@_index_put.kernel
def _(out: np.ndarray, x: np.ndarray, indices: list[Any], values: np.ndarray, add: bool) -> None:
    key = _checked_key("index_put", x, indices)
    if out is not x:
        copy(out, x)
    if key:
        kernels.put(out, key, values, add)


@_index_put.batch_partial
def _(
    size: int, batched: Sequence[Any], x: Tensor, indices: Indices, values: Tensor, add: bool
) -> Tensor:
    x = x if batched[0] else x.expand(size, *x.shape)
    values = values if batched[2] else values.unsqueeze(0)
    lifted, order = _batched_indices(x, True, indices, batched[1])
    shape = _result(x._rl_shape, _shapes(lifted)).shape
    _check_values(values._rl_shape[1:], tuple(shape[dim] for dim in order[1:]))
    values = with_rank(values, len(order) - 1).permute([order.index(n) for n in range(len(order))])
    return _index_put.apply(x, lifted, values, add)


_index_put_ = in_place(_index_put, overlap=False)


def _lone_mask(x: Tensor, indices: Indices, values: Tensor) -> Tensor | None:
    """The mask, ready to broadcast, if the call only fills under one. That needs no `nonzero`."""
    given = [dim for dim, t in enumerate(indices) if t is not None]
    mask = indices[given[0]] if len(given) == 1 else None
    if mask is None or mask._rl_dtype not in MASK_DTYPES or values.numel() != 1:
        return None
    _check_count(x, indices)
    _check_mask(x, mask, given[0])
    return mask.bool().view(mask._rl_shape + (1,) * (x.ndim - given[0] - mask.ndim))


def _put(op: Op, *args: Any) -> Tensor:
    x, indices, values, accumulate = op._schema.bind(args, {})
    mask = None if accumulate else _lone_mask(x, indices, values)
    if mask is None:
        return op.apply(x, _positions(x, indices), values, accumulate)
    return (x.masked_fill_ if op.mutates else x.masked_fill)(mask, values.view(()))


@public()
def index_put(input: Tensor, indices: Indices, values: Tensor, accumulate: bool = False) -> Tensor:
    """A copy of `input` with `values` written, or added, at `input[indices]`."""
    return _put(_index_put, input, indices, values, accumulate)


@public()
def index_put_(input: Tensor, indices: Indices, values: Tensor, accumulate: bool = False) -> Tensor:
    """`index_put` in place."""
    return _put(_index_put_, input, indices, values, accumulate)


@public()
def masked_select(input: Tensor, mask: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The elements where `mask` is true, in one dimension. The two are broadcast together."""
    if not isinstance(mask, Tensor) or mask._rl_dtype is not dtypes.bool_:
        kind = RuntimeError if isinstance(mask, Tensor) else TypeError
        raise kind(
            f"masked_select: expected BoolTensor for mask, not {getattr(mask, 'dtype', mask)}"
        )
    shape = geometry.broadcast(input._rl_shape, mask._rl_shape) or (1,)
    chosen = index_op(input.expand(shape), [mask.expand(shape)])
    return exact_out("masked_select", out, chosen, input, mask)
