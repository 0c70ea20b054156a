"""Reading and writing along one dimension, at the positions that a tensor gives."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core import dtypes, geometry
from ..core.geometry import Shape, wrap_dim
from ..core.op import Op
from ..core.tensor import Spec, Tensor
from ..kernels import indexing as kernels
from ..kernels.pointwise import copy
from .advanced_indexing import POSITION_DTYPES
from .in_place import in_place
from .namespace import method, public


def check_position_dtype(name: str, index: Tensor) -> None:
    if index._rl_dtype not in POSITION_DTYPES:
        raise RuntimeError(f"{name}(): Expected dtype int32/int64 for index, not {index.dtype}")


def members_1d(t: Tensor) -> Tensor:
    """A batch whose members have at least one dimension."""
    return t.unsqueeze(1) if t.ndim == 1 else t


def _checked_index(name: str, x: Tensor, dim: int, index: Tensor) -> Tensor:
    """The index, if it fits `x`. A 0-dim tensor counts as one of size 1."""
    shape, own = x._rl_shape or (1,), index._rl_shape or (1,)
    if 0 in own:  # it picks nothing, so its dtype and shape do not matter
        return index.new_empty((0,) * len(shape), dtype=dtypes.int64)
    check_position_dtype(name, index)
    if len(own) != len(shape):
        raise RuntimeError(
            f"{name}: Index tensor must have the same number of dimensions as input tensor, but "
            f"they have shapes {list(index.shape)} and {list(x.shape)}"
        )
    for axis, (size, most) in enumerate(zip(own, shape)):
        if axis != dim and size > most:
            raise RuntimeError(
                f"{name}: Size does not match at dimension {axis} expected index {list(own)} to be "
                f"no larger than self {list(shape)} apart from dimension {dim}"
            )
    return index


def _key(name: str, x: np.ndarray, dim: int, index: np.ndarray) -> list[np.ndarray]:
    kernels.check_positions(name, index, dim, x.shape[dim] if x.ndim else 1)
    return kernels.key_along(np.atleast_1d(index), dim)


gather_op = Op("gather(Tensor self, int dim, Tensor index, *, bool sparse_grad=False) -> Tensor")
gather_op.meta(lambda x, dim, index, _: Spec(index._rl_shape, x._rl_dtype))
gather_op.linear()


def _gather_gradient(grad: Tensor, self_spec: Spec, dim: int, index: Tensor) -> Tensor:
    return scatter_add_op(grad.new_zeros(self_spec.shape), dim, index, grad)


gather_op.vjp(self=_gather_gradient)


@gather_op.normalize
def _(x: Tensor, dim: int, index: Tensor, sparse_grad: bool) -> tuple[Any, ...]:
    if sparse_grad:
        raise NotImplementedError("gather: sparse_grad=True is not supported; gradients are dense")
    dim = wrap_dim(dim, x.ndim)
    return x, dim, index if 0 in index._rl_shape else _checked_index("gather", x, dim, index), False


@gather_op.kernel
def _(out: np.ndarray, x: np.ndarray, dim: int, index: np.ndarray, _: bool) -> None:
    if out.size:
        kernels.take(np.atleast_1d(out), np.atleast_1d(x), _key("gather", x, dim, index))


@gather_op.batch
def _(x: Tensor, dim: int, index: Tensor, _: bool) -> Tensor:
    out = gather_op.apply(members_1d(x), dim + 1, members_1d(index), False)
    return out.squeeze(1) if index.ndim == 1 else out


@public(out=True)
def gather(input: Tensor, dim: int, index: Tensor, *, sparse_grad: bool = False) -> Tensor:
    """`out[i][j] = input[index[i][j]][j]` for dim 0, and likewise for other dims and ranks."""
    return gather_op(input, dim, index, sparse_grad)


def _trimmed(name: str, source: Tensor, shape: Shape) -> Tensor:
    """The part of `source` that an index of this shape reads."""
    if source._rl_shape == shape:
        return source
    if 0 in shape:
        return source.reshape(-1)[:0].view(shape)
    own, needed = source._rl_shape or (1,), shape or (1,)
    if len(own) != len(needed) or any(size < least for size, least in zip(own, needed)):
        raise RuntimeError(
            f"{name}: Expected index {list(shape)} to have the same number of dimensions as src "
            f"{list(source.shape)}, and to be no larger size than src"
        )
    return source.view(own)[tuple(map(slice, needed))].view(shape)


def _define_scatter(name: str, accumulate: bool) -> Op:
    op = Op(f"{name}(Tensor self, int dim, Tensor index, Tensor src) -> Tensor")
    op.meta(lambda x, *rest: Spec(x._rl_shape, x._rl_dtype))
    op.linear()
    op.vjp(
        self=(lambda grad: grad)
        if accumulate
        else lambda grad, dim, index: scatter(grad, dim, index, 0),
        src=lambda grad, dim, index: gather_op.apply(grad, dim, index, False),
    )

    @op.normalize
    def _(x: Tensor, dim: int, index: Tensor, source: Tensor) -> tuple[Any, ...]:
        dim = wrap_dim(dim, x.ndim)
        index = _checked_index(op._opname, x, dim, index)
        if source._rl_dtype is not x._rl_dtype:
            raise RuntimeError(
                f"{op._opname}(): Expected self.dtype to be equal to src.dtype, but got {x.dtype} "
                f"and {source.dtype}"
            )
        return x, dim, index, _trimmed(op._opname, source, index._rl_shape)

    @op.kernel
    def _(out: np.ndarray, x: np.ndarray, dim: int, index: np.ndarray, source: np.ndarray) -> None:
        key = _key(op._opname, x, dim, index)
        if out is not x:
            copy(out, x)
        if index.size:
            kernels.put(np.atleast_1d(out), key, source, accumulate)

    @op.batch
    def _(x: Tensor, dim: int, index: Tensor, source: Tensor) -> Tensor:
        out = op.apply(members_1d(x), dim + 1, members_1d(index), members_1d(source))
        return out.squeeze(1) if x.ndim == 1 else out

    return op


scatter_op = _define_scatter("scatter.src", accumulate=False)
scatter_add_op = _define_scatter("scatter_add", accumulate=True)
_scatter_, _scatter_add_ = in_place(scatter_op), in_place(scatter_add_op)


def _scatter(
    ops: Sequence[Op], x: Tensor, dim: int, index: Tensor, src: Any, value: Any, reduce: str | None
) -> Tensor:
    if (src is None) == (value is None):
        raise TypeError("scatter() takes exactly one of `src` and `value`")
    if reduce == "multiply":
        raise NotImplementedError("scatter: reduce='multiply' is not supported yet")
    if reduce not in (None, "add"):
        raise RuntimeError(
            f"scatter: reduce argument must be either add or multiply, not {reduce!r}"
        )
    if not isinstance(src, Tensor) and isinstance(index, Tensor):
        src = x.new_full((), value if src is None else src).expand(index._rl_shape)
    return ops[reduce == "add"](x, dim, index, src)


@public(out=True)
def scatter(
    input: Tensor,
    dim: int,
    index: Tensor,
    src: Any = None,
    *,
    value: Any = None,
    reduce: str | None = None,
) -> Tensor:
    """A copy of `input` with a tensor or a number written where `gather` would read."""
    return _scatter((scatter_op, scatter_add_op), input, dim, index, src, value, reduce)


@method()
def scatter_(
    input: Tensor,
    dim: int,
    index: Tensor,
    src: Any = None,
    *,
    value: Any = None,
    reduce: str | None = None,
) -> Tensor:
    """`scatter` in place."""
    return _scatter((_scatter_, _scatter_add_), input, dim, index, src, value, reduce)


@public(out=True)
def scatter_add(input: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    """A copy of `input` with `src` added where `gather` would read."""
    return scatter_add_op(input, dim, index, src)


@method()
def scatter_add_(input: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    """`scatter_add` in place."""
    return _scatter_add_(input, dim, index, src)


@public(out=True)
def take_along_dim(input: Tensor, indices: Tensor, dim: int | None = None) -> Tensor:
    """`gather`, broadcasting the other dimensions. Without `dim`, both tensors are flattened."""
    if dim is None:
        return gather(input.reshape(-1), 0, indices.reshape(-1))
    if input.ndim != indices.ndim:
        raise RuntimeError(
            "torch.take_along_dim(): input and indices should have the same number of dimensions, "
            f"but got {input.ndim} dimensions for input, and {indices.ndim} dimensions for indices"
        )
    check_position_dtype("take_along_dim", indices)
    dim = wrap_dim(dim, input.ndim)
    if input.ndim:
        others = [(*t.shape[:dim], 1, *t.shape[dim + 1 :]) for t in (input, indices)]
        shape = list(geometry.broadcast(*others))
        shape[dim] = -1
        input, indices = input.expand(shape), indices.expand(shape)
    size = input._rl_shape[dim] if input.ndim else 1
    return gather(input, dim, indices.where(indices >= 0, indices + size))
