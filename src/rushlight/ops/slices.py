"""Views of part of a tensor, and the ops that write such a part back."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..core import dtypes, geometry
from ..core.geometry import Shape
from ..core.op import Op
from ..core.schema import integer
from ..core.tensor import Spec, Tensor, spec_like
from ..core.view_plans import planned_pieces, planned_view
from ..kernels.pointwise import copy
from .namespace import FUNCTIONS, public
from .views import restrided, view_op


def _axis(name: str, x: Tensor, dim: int) -> int:
    if not x._rl_shape:
        kind = IndexError if name in ("select", "slice") else RuntimeError
        raise kind(f"{name}() cannot be applied to a 0-dim tensor.")
    return geometry.wrap_dim(dim, len(x._rl_shape))


def _define_scatter(schema: str, view: Op, key: Callable[..., Any]) -> Op:
    """The op that replaces what `view` shows, which is also that view's inverse and adjoint.

    The view's first argument is a dim, and `key(*others)` is NumPy's index along it.
    """
    scatter = Op(schema)
    normalize = view.normalize_rule
    assert normalize is not None
    scatter.normalize(lambda x, source, *rest: (x, source, *normalize(x, *rest)[1:]))
    scatter.linear()
    scatter.batch(lambda x, source, dim, *rest: scatter.apply(x, source, dim + 1, *rest))
    view.batch(lambda x, dim, *rest: view.apply(x, dim + 1, *rest))
    view.inverse(scatter.apply)

    @scatter.meta
    def _(x: Tensor, source: Tensor, *rest: Any) -> Spec:
        if (shape := view.meta_rule(x, *rest).shape) != source._rl_shape:
            raise RuntimeError(
                f"{scatter._opname}: expected src to have a size equal to the slice of self. "
                f"src size = {list(source.shape)}, slice size = {list(shape)}"
            )
        return spec_like(x)

    @scatter.kernel
    def _(out: np.ndarray, x: np.ndarray, source: np.ndarray, dim: int, *rest: Any) -> None:
        copy(out, x)
        copy(out[(*[slice(None)] * dim, key(*rest), ...)], source)

    return scatter


def _zeros(like: Tensor, spec: Spec) -> Tensor:
    """Zeros that take no memory."""
    return like.new_zeros(()).expand(spec.shape)


select_op = view_op("select.int(int dim, SymInt index)")
select_op.vjp(
    self=lambda grad, self_spec, dim, index: _select_scatter(
        _zeros(grad, self_spec), grad, dim, index
    )
)


@select_op.normalize
def _(x: Tensor, dim: int, index: int) -> tuple[Tensor, int, int]:
    dim = _axis("select", x, dim)
    size = x._rl_shape[dim]
    if not -size <= index < size:
        raise IndexError(
            f"select(): index {index} out of range for tensor of size {list(x.shape)} "
            f"at dimension {dim}"
        )
    return x, dim, index + size if index < 0 else index


@select_op.meta
def _(x: Tensor, dim: int, index: int) -> Spec:
    shape, strides = list(x._rl_shape), list(x.stride())
    del shape[dim]
    return restrided(x, shape, strides, index * strides.pop(dim))


_select_scatter: Op = _define_scatter(
    "select_scatter(Tensor self, Tensor src, int dim, SymInt index) -> Tensor",
    select_op,
    lambda index: index,
)
_select_scatter.vjp(
    self=lambda grad, src_spec, dim, index: _select_scatter(
        grad, _zeros(grad, src_spec), dim, index
    ),
    src=lambda grad, dim, index: grad.select(dim, index),
)


_selected = planned_view(lambda x, place: select_op(x, *place))


@public()
def select(input: Tensor, dim: int, index: int) -> Tensor:
    """A view of one position along `dim`, without that dimension."""
    return _selected(input, (dim, index))


@public()
def select_scatter(input: Tensor, src: Tensor, dim: int, index: int) -> Tensor:
    """A copy of `input` with `src` in place of `input.select(dim, index)`."""
    return _select_scatter(input, src, dim, index)


_RANGE = "int dim=0, SymInt? start=None, SymInt? end=None, SymInt step=1"
slice_op = view_op(f"slice.Tensor({_RANGE})")
slice_op.vjp(
    self=lambda grad, self_spec, dim, start, end, step: _slice_scatter(
        _zeros(grad, self_spec), grad, dim, start, end, step
    )
)


@slice_op.normalize
def _(x: Tensor, dim: int, start: Any, end: Any, step: int) -> tuple[Any, ...]:
    dim = _axis("slice", x, dim)
    if step <= 0:
        raise RuntimeError(f"slice step must be positive, not {step}")
    size = x._rl_shape[dim]

    def clamp(position: int, least: int) -> int:
        position = position + size if position < 0 else position
        return least if position < least else size if position > size else position

    start = 0 if start is None else clamp(start, 0)
    return x, dim, start, size if end is None else clamp(end, start), step


@slice_op.meta
def _(x: Tensor, dim: int, start: int, end: int, step: int) -> Spec:
    shape, strides = list(x._rl_shape), list(x.stride())
    skip = start * strides[dim]
    shape[dim], strides[dim] = (end - start + step - 1) // step, strides[dim] * step
    return restrided(x, shape, strides, skip)


_slice_scatter: Op = _define_scatter(
    f"slice_scatter(Tensor self, Tensor src, {_RANGE}) -> Tensor", slice_op, slice
)
_slice_scatter.vjp(
    self=lambda grad, src_spec, dim, start, end, step: _slice_scatter(
        grad, _zeros(grad, src_spec), dim, start, end, step
    ),
    src=lambda grad, dim, start, end, step: slice_op.apply(grad, dim, start, end, step),
)


@public()
def slice_scatter(
    input: Tensor,
    src: Tensor,
    dim: int = 0,
    start: int | None = None,
    end: int | None = None,
    step: int = 1,
) -> Tensor:
    """A copy of `input` with `src` in place of `start:end:step` along `dim`."""
    return _slice_scatter(input, src, dim, start, end, step)


@public()
def narrow(input: Tensor, dim: int, start: Any, length: int) -> Tensor:
    """A view of `length` positions along `dim`."""
    return _narrowed(input, (dim, start, length))


@planned_view
def _narrowed(input: Tensor, run: tuple[Any, ...]) -> Any:
    dim, start, length = run
    size = input._rl_shape[_axis("narrow", input, dim)]
    if isinstance(start, Tensor):
        if start.ndim or start.dtype._category != dtypes.INTEGER:
            raise RuntimeError("narrow(): start must be an 0-dim integral Tensor.")
        start = int(start)
    if length < 0:
        raise RuntimeError(f"narrow(): length must be non-negative. Got {length}.")
    if not -size <= start <= size:
        raise IndexError(
            f"narrow(): start out of range (expected to be in range of [{-size}, {size}], "
            f"but got {start})"
        )
    start = start + size if start < 0 else start
    if start + length > size:
        raise RuntimeError(f"start ({start}) + length ({length}) exceeds dimension size ({size}).")
    return slice_op(input, dim, start, start + length, 1)


def _filled(grads: Sequence[Tensor | None], shapes: Callable[[int], Shape]) -> list[Tensor]:
    """The gradients of several views, with zeros for the unused ones."""
    zero = next(grad for grad in grads if grad is not None).new_zeros(())
    return [zero.expand(shapes(n)) if grad is None else grad for n, grad in enumerate(grads)]


_unbind = Op("unbind.int(Tensor(a -> *) self, int dim=0) -> Tensor(a)[]")
_unbind.normalize(lambda x, dim: (x, x._rl_axis(dim)))
_unbind.meta(lambda x, dim: [select_op.meta_rule(x, dim, n) for n in range(x._rl_shape[dim])])
_unbind.piece(lambda index, x, dim: (select_op, (dim, index)))
_unbind.linear()
_unbind.batch(lambda x, dim: _unbind.apply(x, dim + 1))


@_unbind.joint_vjp("self")
def _(grads: list[Any], self_spec: Spec, dim: int) -> list[Tensor]:
    shape = self_spec.shape[:dim] + self_spec.shape[dim + 1 :]
    return [FUNCTIONS["stack"](_filled(grads, lambda _: shape), dim)]


_unbound = planned_pieces(lambda x, dim: tuple(_unbind(x, dim)))


@public()
def unbind(input: Tensor, dim: int = 0, *, axis: int | None = None) -> tuple[Tensor, ...]:
    """A view of each position along `dim`."""
    return _unbound(input, (dim if axis is None else axis,))


_split = Op("split_with_sizes(Tensor(a -> *) self, SymInt[] split_sizes, int dim=0) -> Tensor(a)[]")
_split.linear()
_split.batch(lambda x, lengths, dim: _split.apply(x, lengths, dim + 1))


@_split.normalize
def _(x: Tensor, lengths: Shape, dim: int) -> tuple[Tensor, Shape, int]:
    dim = _axis("split", x, dim)
    if any(length < 0 for length in lengths) or sum(lengths) != x._rl_shape[dim]:
        raise RuntimeError(
            f"split_with_sizes expects split_sizes to sum exactly to {x._rl_shape[dim]} (input "
            f"tensor's size at dimension {dim}) and to be non-negative, but got {list(lengths)}"
        )
    return x, lengths, dim


@_split.meta
def _(x: Tensor, lengths: Shape, dim: int) -> list[Spec]:
    bounds = itertools.pairwise(itertools.accumulate(lengths, initial=0))
    return [slice_op.meta_rule(x, dim, start, end, 1) for start, end in bounds]


@_split.piece
def _(index: int, x: Tensor, lengths: Shape, dim: int) -> tuple[Op, tuple[Any, ...]]:
    start = sum(lengths[:index])
    return slice_op, (dim, start, start + lengths[index], 1)


@_split.joint_vjp("self")
def _(grads: list[Any], self_spec: Spec, split_sizes: Shape, dim: int) -> list[Tensor]:
    before, after = self_spec.shape[:dim], self_spec.shape[dim + 1 :]
    return [FUNCTIONS["cat"](_filled(grads, lambda n: (*before, split_sizes[n], *after)), dim)]


@public()
def split_with_sizes(input: Tensor, split_sizes: Sequence[int], dim: int = 0) -> tuple[Tensor, ...]:
    """Views along `dim` of the given lengths."""
    return tuple(_split(input, split_sizes, dim))


@public()
def split(
    input: Tensor, split_size: Any = None, dim: int = 0, *, split_size_or_sections: Any = None
) -> tuple[Tensor, ...]:
    """Views along `dim` of the given lengths, or of one length with a shorter last piece."""
    if (split_size is None) == (split_size_or_sections is None):
        raise TypeError("split() takes exactly one of `split_size` and `split_size_or_sections`")
    split_size = split_size_or_sections if split_size is None else split_size
    if type(split_size) is not int and isinstance(split_size, Sequence):
        return tuple(_split(input, split_size, dim))
    return _split_evenly(input, (split_size, dim))


@planned_pieces
def _split_evenly(input: Tensor, split_size: int, dim: int) -> tuple[Tensor, ...]:
    size, split_size = input._rl_shape[_axis("split", input, dim)], integer(split_size)
    if split_size < 0 or (split_size == 0 and size != 0):
        raise RuntimeError(
            f"split: split_size must be positive for a dimension of size {size}, not {split_size}"
        )
    whole, rest = (size // split_size, size % split_size) if size else (0, 0)
    return tuple(_split(input, [split_size] * whole + [rest] * bool(rest or not size), dim))


@public()
def chunk(
    input: Tensor, chunks: int, dim: int = 0, *, axis: int | None = None
) -> tuple[Tensor, ...]:
    """At most `chunks` views along `dim`, all but the last of one length."""
    dim = dim if axis is None else axis
    size = input._rl_shape[_axis("chunk", input, dim)]
    if chunks <= 0:
        raise RuntimeError(f"chunk expects `chunks` to be greater than 0, got: {chunks}")
    return split(input, (size + chunks - 1) // chunks if size else [0] * chunks, dim)
