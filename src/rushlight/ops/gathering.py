"""Reading and writing along one dimension, at the positions that a tensor gives."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core import dtypes, geometry
from ..core.geometry import Shape, wrap_dim
from ..core.op import Op
from ..core.tensor import Spec, Tensor
from ..kernels import indexing as kernels
from ..kernels.pointwise import copy
from .advanced_indexing import POSITION_DTYPES
from .checks import check_ordered, exact_out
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
        role = "input" if name == "gather" else "self"
        raise RuntimeError(
            f"{name}: Index tensor must have the same number of dimensions as {role} tensor, but "
            f"they have shapes {list(index.shape)} and {list(x.shape)}"
        )
    for axis, (size, most) in enumerate(zip(own, shape)):
        if axis != dim and size > most:
            raise RuntimeError(
                f"{name}: Size does not match at dimension {axis} expected index {list(own)} to be "
                f"no larger than self {list(shape)} apart from dimension {dim}"
            )
    return index


def _check_range(name: str, x: np.ndarray, dim: int, index: np.ndarray) -> None:
    kernels.check_positions(name, index, dim, x.shape[dim] if x.ndim else 1)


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
        _check_range("gather", x, dim, index)
        out, x, index = np.atleast_1d(out, x, index)
        kernels.gather(out, x, dim, index)


@gather_op.batch
def _(x: Tensor, dim: int, index: Tensor, _: bool) -> Tensor:
    out = gather_op.apply(members_1d(x), dim + 1, members_1d(index), False)
    return out.squeeze(1) if index.ndim == 1 else out


@public()
def gather(
    input: Tensor, dim: int, index: Tensor, *, sparse_grad: bool = False, out: Tensor | None = None
) -> Tensor:
    """`out[i][j] = input[index[i][j]][j]` for dim 0, and likewise for other dims and ranks."""
    return exact_out("gather", out, gather_op(input, dim, index, sparse_grad), input, index)


def _trimmed(name: str, source: Tensor, shape: Shape) -> Tensor:
    """The part of `source` that an index of this shape reads."""
    if source._rl_shape == shape:
        return source
    if 0 in shape:
        return source.reshape(-1)[:0].view(shape)
    own, needed = source._rl_shape or (1,), shape or (1,)
    if len(own) != len(needed) or any(size < least for size, least in zip(own, needed)):
        raise RuntimeError(
            f"{name}: Index tensor must have the same number of dimensions as src tensor. Expected "
            f"index {list(shape)} to be no larger size than src {list(source.shape)}"
        )
    return source.view(own)[tuple(map(slice, needed))].view(shape)


_UFUNCS: dict[str, np.ufunc] = {"prod": np.multiply, "amax": np.maximum, "amin": np.minimum}


def _define_scatter(name: str, ufunc: np.ufunc | None, more: str = "") -> Op:
    """Given `more`, that argument names the ufunc."""
    schema = f"{name}(Tensor self, int dim, Tensor index, Tensor src{more}) -> Tensor"
    op = Op(schema, namespace="rushlight" if more else "aten")
    title = "scatter_reduce" if more else op._opname
    op.meta(lambda x, *rest: Spec(x._rl_shape, x._rl_dtype))

    @op.normalize
    def _(x: Tensor, dim: int, index: Tensor, source: Tensor, *how: str) -> tuple[Any, ...]:
        dim = wrap_dim(dim, x.ndim)
        index = _checked_index(title, x, dim, index)
        if source._rl_dtype is not x._rl_dtype:
            raise RuntimeError(
                f"{title}(): Expected self.dtype to be equal to src.dtype, but got {x.dtype} "
                f"and {source.dtype}"
            )
        if how and how != ("prod",):
            check_ordered(title, x)
        return x, dim, index, _trimmed(title, source, index._rl_shape), *how

    @op.kernel
    def _(out: np.ndarray, x: np.ndarray, dim: int, index: Any, source: Any, *how: str) -> None:
        _check_range(title, x, dim, index)
        if out is not x:
            copy(out, x)
        if index.size:
            out, index, source = np.atleast_1d(out, index, source)
            kernels.scatter(_UFUNCS[how[0]] if how else ufunc, out, dim, index, source)

    @op.batch
    def _(x: Tensor, dim: int, index: Tensor, source: Tensor, *how: str) -> Tensor:
        out = op.apply(members_1d(x), dim + 1, members_1d(index), members_1d(source), *how)
        return out.squeeze(1) if x.ndim == 1 else out

    return op


def _picked(x: Tensor, dim: int, index: Tensor) -> Tensor:
    return gather_op.apply(x, dim, index, False)


scatter_op = _define_scatter("scatter.src", None)
scatter_op.vjp(
    self=lambda grad, dim, index: grad.scatter(dim, index, 0),
    src=lambda grad, dim, index: _picked(grad, dim, index),
)
scatter_op.linear()
scatter_add_op = _define_scatter("scatter_add", np.add)
scatter_add_op.vjp(self=lambda grad: grad, src=lambda grad, dim, index: _picked(grad, dim, index))
scatter_add_op.linear()
_fold = _define_scatter("scatter_fold", None, ", str reduce")


def _fold_slopes(
    x: Tensor, dim: int, index: Tensor, src: Tensor, how: str
) -> tuple[Tensor, Tensor]:
    """The slopes of each result by its element of `x`, and by each of `src` that it includes."""

    def totals(start: Tensor, terms: Tensor) -> Tensor:
        return scatter_add_op.apply(start.to(x.dtype), dim, index, terms.to(x.dtype))

    x, src = x.to(x.dtype._compute), src.to(x.dtype._compute)
    if how != "prod":  # ties share
        out = _fold.apply(x.detach(), dim, index, src.detach(), how)
        own, given = (x == out) | (x != x), (src == _picked(out, dim, index)) | (src != src)
        ties = totals(own, given)
        return own / ties, given / _picked(ties, dim, index)
    # The product of the others, without dividing by zero. Where just one other is zero, it stays
    # a factor, so that second derivatives are right too.
    zero, none = src == 0, x.new_zeros(x.shape)
    factors, zeros = src.masked_fill(zero, 1), src.masked_fill(~zero, 0)
    product = _fold.apply(none + 1, dim, index, factors, "prod")
    count, lone = totals(none, zero), totals(none, zeros)

    def zero_factor(count: Tensor, lone: Tensor) -> Tensor:
        return (lone * (count == 1)).masked_fill(count == 0, 1)

    rest = zero_factor(
        _picked(count, dim, index) - zero.to(x.dtype), _picked(lone, dim, index) - zeros
    )
    return product * zero_factor(count, lone), _picked(x * product, dim, index) / factors * rest


@_fold.joint_vjp("self", "src")
def _(
    grad: Tensor, self: Tensor, dim: int, index: Tensor, src: Tensor, reduce: str
) -> list[Tensor]:
    by_self, by_src = _fold_slopes(self, dim, index, src, reduce)
    return [grad * by_self.conj(), _picked(grad, dim, index) * by_src.conj()]


@_fold.jvp
def _(tangents: list[Any], out: Tensor, x: Tensor, dim: int, index: Tensor, *rest: Any) -> Tensor:
    by_self, by_src = _fold_slopes(x, dim, index, *rest)
    total = by_self.new_zeros(x.shape) if tangents[0] is None else tangents[0] * by_self
    if tangents[3] is not None:
        total = scatter_add_op.apply(total, dim, index, tangents[3] * by_src)
    return total.to(out.dtype)


#: Each is an op and its in-place form.
SCATTERS, SCATTER_ADDS, FOLDS = ((op, in_place(op)) for op in (scatter_op, scatter_add_op, _fold))


def _scatter(
    mutate: bool, x: Tensor, dim: int, index: Tensor, src: Any, value: Any, reduce: str | None
) -> Tensor:
    if (src is None) == (value is None):
        raise TypeError("scatter() takes exactly one of `src` and `value`")
    if reduce not in (None, "add", "multiply"):
        raise RuntimeError(
            f"scatter: reduce argument must be either add or multiply, not {reduce!r}"
        )
    if not isinstance(src, Tensor) and isinstance(index, Tensor):
        src = x.new_full((), value if src is None else src).expand(index._rl_shape)
    if reduce == "multiply":
        return FOLDS[mutate](x, dim, index, src, "prod")
    return (SCATTER_ADDS if reduce else SCATTERS)[mutate](x, dim, index, src)


@public()
def scatter(
    input: Tensor,
    dim: int,
    index: Tensor,
    src: Any = None,
    *,
    value: Any = None,
    reduce: str | None = None,
    out: Tensor | None = None,
) -> Tensor:
    """A copy of `input` with a tensor or a number written where `gather` would read."""
    return exact_out("scatter", out, _scatter(False, input, dim, index, src, value, reduce))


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
    return _scatter(True, input, dim, index, src, value, reduce)


@public(out=True)
def scatter_add(input: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    """A copy of `input` with `src` added where `gather` would read."""
    return scatter_add_op(input, dim, index, src)


@method()
def scatter_add_(input: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    """`scatter_add` in place."""
    return SCATTER_ADDS[True](input, dim, index, src)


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
