"""Reading and writing whole slices of a dimension, chosen by a vector of positions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core import dtypes
from ..core.geometry import Shape, wrap_dim
from ..core.op import Op
from ..core.state import local
from ..core.tensor import Spec, Tensor
from ..kernels import indexing as kernels
from ..kernels.pointwise import copy
from .advanced_indexing import POSITION_DTYPES
from .checks import exact_out
from .comparison import fill_where
from .gathering import check_position_dtype, gather_op, members_1d, scatter_add_op
from .in_place import in_place
from .namespace import method, public


def _checked(name: str, x: Tensor, dim: int, index: Tensor) -> tuple[int, Tensor]:
    """The dim from the front, and the index as a vector."""
    if index.ndim > 1:
        raise IndexError(f"{name}(): Index is supposed to be a vector, not {list(index.shape)}")
    check_position_dtype(name, index)
    return wrap_dim(dim, x.ndim), index if index._rl_shape else index.view(1)


def _selected(x: Tensor, dim: int, index: Tensor) -> Shape:
    shape = x._rl_shape
    return shape and (*shape[:dim], index._rl_shape[0], *shape[dim + 1 :])


def _stretched(index: Tensor, dim: int, shape: Shape) -> Tensor:
    """A batch of vectors as an index for `gather`, on a batch of this shape."""
    sizes = [index.shape[0]] + [1] * (len(shape) - 1)
    sizes[dim] = index.shape[1]
    return index.view(sizes).expand(*shape[:dim], -1, *shape[dim + 1 :])


_index_select = Op("index_select(Tensor self, int dim, Tensor index) -> Tensor")
_index_select.meta(lambda x, dim, index: Spec(_selected(x, dim, index), x._rl_dtype))
_index_select.linear()


def _index_select_gradient(grad: Tensor, self_spec: Spec, dim: int, index: Tensor) -> Tensor:
    # In place, since the zeros may be a whole embedding table. Under a transform they might not be
    # batched where the index is.
    add = _index_add_ if local.state.plain else _index_add
    return add.apply(grad.new_zeros(self_spec.shape), dim, index, grad, 1)


_index_select.vjp(self=_index_select_gradient)


@_index_select.normalize
def _(x: Tensor, dim: int, index: Tensor) -> tuple[Any, ...]:
    dim, index = _checked("index_select", x, dim, index)
    if not x._rl_shape and index._rl_shape != (1,):
        raise RuntimeError(
            f"index_select(): Index to scalar can have only 1 value, got {index.numel()} value(s)"
        )
    return x, dim, index


@_index_select.kernel
def _(out: np.ndarray, x: np.ndarray, dim: int, index: np.ndarray) -> None:
    out, x = np.atleast_1d(out, x)
    kernels.check_positions("index_select", index, dim, x.shape[dim])
    kernels.take(out, x, [*[kernels.ALL] * dim, index])


@_index_select.batch_partial
def _(size: int, batched: Sequence[Any], x: Tensor, dim: int, index: Tensor) -> Tensor:
    if not batched[0] and x.ndim:
        picked = _index_select.apply(x, dim, index.reshape(-1))
        return picked.unflatten(dim, index.shape).movedim(dim, 0)
    x = x if batched[0] else x.expand(size)
    rows = members_1d(x)
    if batched[2]:
        out = gather_op.apply(rows, dim + 1, _stretched(index, dim + 1, rows.shape), False)
    else:
        out = _index_select.apply(rows, dim + 1, index)
    return out if rows is x else out.squeeze(1)


@public()
def index_select(input: Tensor, dim: int, index: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The slices along `dim` at the given positions."""
    return exact_out("index_select", out, _index_select(input, dim, index), input, index)


def _check_source(
    name: str, x: Tensor, dim: int, index: Tensor, source: Tensor, miscount: type[Exception]
) -> None:
    if source._rl_dtype is not x._rl_dtype:
        raise RuntimeError(
            f"{name}(): self ({x.dtype._label}) and source ({source.dtype._label}) must have the "
            "same scalar type"
        )
    shape = source._rl_shape or (1,)
    if dim < len(shape) and shape[dim] != index._rl_shape[0]:
        raise miscount(
            f"{name}(): Number of indices ({index.numel()}) should be equal to source.size(dim) "
            f"({shape[dim]}), for dim: {dim}"
        )
    if shape != (_selected(x, dim, index) or (1,)):
        raise RuntimeError(
            f"{name}(): source tensor shape must match self tensor shape, excluding the specified "
            f"dimension. Got self.shape = {list(x.shape)} source.shape = {list(source.shape)}"
        )


_index_add = Op(
    "index_add(Tensor self, int dim, Tensor index, Tensor source, *, Scalar alpha=1) -> Tensor"
)
_index_add.meta(lambda x, *rest: Spec(x._rl_shape, x._rl_dtype))
_index_add.linear()
_index_add.vjp(
    self=lambda grad: grad, source=lambda grad, dim, index: _index_select.apply(grad, dim, index)
)


@_index_add.normalize
def _(x: Tensor, dim: int, index: Tensor, source: Tensor, alpha: Any) -> tuple[Any, ...]:
    """`alpha` is folded into the source, so the other rules see only 1."""
    dim, index = _checked("index_add", x, dim, index)
    _check_source("index_add", x, dim, index, source, RuntimeError)
    if source._rl_shape != (shape := _selected(x, dim, index)):
        source = source.view(shape)
    return x, dim, index, source if alpha == 1 else source * source.new_full((), alpha), 1


@_index_add.kernel
def _(out: np.ndarray, x: np.ndarray, dim: int, index: np.ndarray, source: Any, _: int) -> None:
    kernels.check_positions("index_add", index, dim, x.shape[dim] if x.ndim else 1)
    if out is not x:
        copy(out, x)
    kernels.put(np.atleast_1d(out), [*[kernels.ALL] * dim, index], source, accumulate=True)


@_index_add.batch
def _(x: Tensor, dim: int, index: Tensor, source: Tensor, _: int) -> Tensor:
    source = members_1d(source)
    index = _stretched(index, dim + 1, source.shape)
    out = scatter_add_op.apply(members_1d(x), dim + 1, index, source)
    return out.squeeze(1) if x.ndim == 1 else out


_index_add_: Op = in_place(_index_add)


@public(out=True)
def index_add(input: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: Any = 1) -> Tensor:
    """A copy of `input` with the slices of `alpha * source` added at the given positions."""
    return _index_add(input, dim, index, source, alpha)


@method()
def index_add_(input: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: Any = 1) -> Tensor:
    """`index_add` in place."""
    return _index_add_(input, dim, index, source, alpha)


def as_scatter(name: str, miscount: type[Exception], *args: Any) -> tuple[int, Tensor, Tensor]:
    """The dim, index and source with which `scatter` reaches the slices that `index_add` would."""
    x, dim, index, source, _ = _index_add._schema.bind(args, {})
    dim, index = _checked(name, x, dim, index)
    _check_source(name, x, dim, index, source, miscount)
    shape = source._rl_shape or (1,)
    return dim, _stretched(index[None], dim + 1, (1, *shape))[0], source


@public(out=True)
def index_copy(input: Tensor, dim: int, index: Tensor, source: Tensor) -> Tensor:
    """A copy of `input` with the slices of `source` written at the given positions."""
    return input.scatter(*as_scatter("index_copy", IndexError, input, dim, index, source))


@method()
def index_copy_(input: Tensor, dim: int, index: Tensor, source: Tensor) -> Tensor:
    """`index_copy` in place."""
    return input.scatter_(*as_scatter("index_copy", IndexError, input, dim, index, source))


def _fill(x: Tensor, dim: int, index: Tensor, value: Any, mutate: bool) -> Tensor:
    if index.ndim > 1:
        raise RuntimeError(f"index_fill: Index has to be a vector/scalar, not {list(index.shape)}")
    if index._rl_dtype not in POSITION_DTYPES:
        raise IndexError(f"index_fill: Expected dtype int64 for index, not {index.dtype}")
    dim = wrap_dim(dim, x.ndim)
    if x.ndim and not isinstance(value, Tensor):
        put = x.index_put_ if mutate else x.index_put
        return put([*[None] * dim, index], x.new_full((), value))
    if isinstance(value, Tensor) and value.ndim:
        raise RuntimeError(
            "index_fill only supports a 0-dimensional value tensor, but got tensor with "
            f"{value.ndim} dimension(s)."
        )
    # Through a mask, a repeated position counts once in the gradient of `value`.
    size, yes = x._rl_shape[dim : dim + 1], index.new_ones((), dtype=dtypes.bool_)
    mask = (
        yes.new_zeros(size or (1,)).index_put([index], yes).view(size + (1,) * (x.ndim - dim - 1))
    )
    return x.masked_fill_(mask, value) if mutate else fill_where(x, mask, value)


@public()
def index_fill(input: Tensor, dim: int, index: Tensor, value: Any) -> Tensor:
    """A copy of `input` with `value` throughout the slices at the given positions."""
    return _fill(input, dim, index, value, mutate=False)


@method()
def index_fill_(input: Tensor, dim: int, index: Tensor, value: Any) -> Tensor:
    """`index_fill` in place."""
    return _fill(input, dim, index, value, mutate=True)
