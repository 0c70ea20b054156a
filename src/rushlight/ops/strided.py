"""Views with freely chosen strides, which may overlap themselves, and their inverses."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..core import devices, dtypes, geometry
from ..core.geometry import Shape, wrap_dim
from ..core.op import Op
from ..core.tensor import Spec, Tensor, check_in_storage, spec_of
from ..kernels.pointwise import copy
from .namespace import FUNCTIONS, method, public
from .views import view_op

_WINDOW = "SymInt[] size, SymInt[] stride, SymInt? storage_offset=None"
as_strided_op = view_op(f"as_strided({_WINDOW})")
_scatter = Op(f"as_strided_scatter(Tensor self, Tensor src, {_WINDOW}) -> Tensor")


def strided_spec(spec: Spec, size: Shape, stride: Shape, offset: int | None) -> Spec:
    return Spec(size, spec.dtype, stride, spec.offset if offset is None else offset)


def _end(spec: Spec) -> int:
    """The position in storage just after the last element."""
    return spec.offset + geometry.span(spec.shape, spec.stride())


def _shifted(*specs: Spec) -> tuple[Any, ...]:
    """The length of the stretch of storage that holds all of `specs`, then each within it."""
    start = min([spec.offset for spec in specs if 0 not in spec.shape], default=0)
    moved = [
        Spec(s.shape, s.dtype, s.strides, 0 if 0 in s.shape else s.offset - start) for s in specs
    ]
    return max(map(_end, moved)), *moved


def may_overlap(spec: Spec) -> bool:
    """False only if no two elements share a place."""
    reach = 0
    for stride, size in sorted(zip(spec.stride(), spec.shape)):
        if size > 1:
            if stride <= reach:
                return 0 not in spec.shape
            reach += stride * (size - 1)
    return False


def _read(flat: Tensor, spec: Spec) -> Tensor:
    return as_strided_op.apply(flat, spec.shape, spec.stride(), spec.offset)


def _write(flat: Tensor, values: Tensor, spec: Spec) -> Tensor:
    return _scatter.apply(flat, values, spec.shape, spec.stride(), spec.offset)


def without_repeats(t: Tensor, spec: Spec) -> Tensor:
    """One slice of `t` along each dimension in which `spec` shows the same elements again."""
    for dim, (size, stride) in enumerate(zip(spec.shape, spec.stride())):
        t = t.narrow(dim, 0, 1) if stride == 0 and size > 1 else t
    return t


def with_window(x: Tensor, values: Tensor, window: Spec) -> Tensor:
    """`as_strided_scatter`, for values that are equal wherever the window repeats an element."""
    values = without_repeats(values, window)
    return _scatter.apply(x, values, values._rl_shape, window.stride(), window.offset)


def _spread(grad: Tensor, spec: Spec, length: int) -> Tensor:
    """The gradient of a storage of `length` elements, from that of a view of it."""
    flat = grad.new_zeros(length)
    if not may_overlap(spec):
        return _write(flat, grad, spec)
    places = FUNCTIONS["arange"](length, device=grad.device)
    return flat.index_put([_read(places, spec)], grad, accumulate=True)


def _collect(flat: Tensor, spec: Spec) -> Tensor:
    """The gradient of a tensor from that of its storage. Elements in one place share equally."""
    if may_overlap(spec):
        ones = flat.new_ones((), dtype=dtypes.int64).expand(spec.shape)
        return _read(flat, spec) / _read(_spread(ones, spec, flat.shape[0]), spec)
    return _read(flat, spec)


def _member(x: Tensor) -> Spec:
    """The geometry of the first member of a batch."""
    return Spec(x._rl_shape[1:], x._rl_dtype, x.stride()[1:], x._rl_offset)


def _stacked(spec: Spec, count: int, step: int) -> Spec:
    return Spec((count, *spec.shape), spec.dtype, (step, *spec.stride()), spec.offset)


def check_addressable(name: str, spec: Spec) -> None:
    """Refuse strides or an offset too large for an address, even where no element uses them."""
    steps = (*spec.stride(), spec.offset)
    if any(type(step) is int and step * spec.dtype.itemsize >= 2**63 for step in steps):
        raise RuntimeError(
            f"{name}: Storage size calculation overflowed with sizes={list(spec.shape)}, "
            f"strides={list(spec.stride())} and storage offset {spec.offset}"
        )


def checked_window(name: str, x: Tensor, size: Shape, stride: Shape, offset: int | None) -> Spec:
    """The geometry of a view of the storage of `x`, if it lies inside."""
    window = strided_spec(spec_of(x), size, stride, offset)
    check_addressable(name, window)
    check_in_storage(name, window, x.untyped_storage())
    return window


as_strided_op.meta(lambda x, *window: checked_window("as_strided", x, *window))
as_strided_op.inverse(_scatter.apply)


def _as_strided_gradient(
    grad: Tensor, self_spec: Spec, size: Shape, stride: Shape, storage_offset: int | None
) -> Tensor:
    length, own, window = _shifted(self_spec, strided_spec(self_spec, size, stride, storage_offset))
    return _collect(_spread(grad, window, length), own)


as_strided_op.vjp(self=_as_strided_gradient)


@as_strided_op.jvp
def _(tangents: list[Any], out: Tensor, x: Tensor, *rest: Any) -> Tensor:
    length, own, window = _shifted(spec_of(x), strided_spec(spec_of(x), *rest))
    return _read(_write(tangents[0].new_zeros(length), tangents[0], own), window)


@as_strided_op.batch
def _(x: Tensor, size: Shape, stride: Shape, offset: int | None) -> Tensor:
    member, window = _member(x), strided_spec(spec_of(x), size, stride, offset)
    if 0 not in size and (window.offset < member.offset or _end(window) > _end(member)):
        raise RuntimeError(
            f"vmap: as_strided with sizes {list(size)}, strides {list(stride)} and offset "
            f"{window.offset} can access memory outside of its member of the batch, which has "
            f"sizes {list(member.shape)}, strides {list(member.stride())} and "
            f"offset {member.offset}"
        )
    return as_strided_op.apply(x, (x.shape[0], *size), (x.stride(0), *stride), offset)


@public()
def as_strided(
    input: Tensor, size: Sequence[int], stride: Sequence[int], storage_offset: int | None = None
) -> Tensor:
    """A view of the storage of `input` with any sizes and strides that stay inside it."""
    return as_strided_op(input, size, stride, storage_offset)


@_scatter.meta
def _(x: Tensor, source: Tensor, size: Shape, stride: Shape, offset: int | None) -> Spec:
    window = checked_window("as_strided_scatter", x, size, stride, offset)
    if source._rl_shape != size:
        raise RuntimeError(
            "as_strided_scatter: expected src to have a size equal to the slice of self. "
            f"src size = {list(source.shape)}, slice size = {list(size)}"
        )
    # The result keeps the layout of `x`, so that the same window shows the same elements.
    extra = _shifted(spec_of(x), window)
    return Spec(x._rl_shape, x._rl_dtype, x.stride(), x._rl_offset, extra=extra)


@_scatter.kernel
def _(out: np.ndarray, x: np.ndarray, source: np.ndarray, *rest: Any) -> None:
    length, own, window = rest[-3:]
    if not (out.size and source.size):
        copy(out, x)
        return
    direct = out.flags.c_contiguous and out.size == length
    flat = out if direct else np.empty(length, out.dtype)

    def view(spec: Spec) -> np.ndarray:
        steps = [(n > 1) * stride * out.itemsize for n, stride in zip(spec.shape, spec.stride())]
        return np.ndarray(spec.shape, out.dtype, flat, spec.offset * out.itemsize, steps)

    copy(view(own), x)
    copy(view(window), source)
    if not direct:
        copy(out, view(own))


@_scatter.joint_vjp("self", "src")
def _(
    grad: Tensor,
    needs: list[bool],
    self_spec: Spec,
    size: Shape,
    stride: Shape,
    storage_offset: int | None,
) -> list[Tensor | None]:
    length, own, window = _shifted(self_spec, strided_spec(self_spec, size, stride, storage_offset))
    flat = _spread(grad, own, length)
    return [
        _collect(_write(flat, grad.new_zeros(()).expand(size), window), own) if needs[0] else None,
        _collect(flat, window) if needs[1] else None,
    ]


def _overlaid(x: Tensor, own: Spec, source: Tensor, window: Spec, length: int) -> Tensor:
    """`as_strided_scatter`, as if `x` had the layout `own`."""
    return _read(_write(_write(x.new_zeros(length), x, own), source, window), own)


def overlay(x: Tensor, own: Spec, source: Tensor, window: Spec) -> Tensor:
    """`x` after `source` is written, if they lay in one storage as `own` and `window` say."""
    length, own, window = _shifted(own, window)
    return _read(with_window(with_window(x.new_zeros(length), x, own), source, window), own)


def window_on(x: Tensor, own: Spec, window: Spec) -> tuple[Any, ...]:
    """The arguments of `as_strided` that show `window`, if `x` had the layout `own`."""
    length, own, window = _shifted(own, window)
    return with_window(x.new_zeros(length), x, own), window.shape, window.stride(), window.offset


@_scatter.jvp
def _(tangents: list[Any], out: Tensor, x: Tensor, source: Tensor, *rest: Any) -> Tensor:
    length, own, window = _shifted(spec_of(x), strided_spec(spec_of(x), *rest))
    whole, part = (t.new_zeros(t.shape) if d is None else d for t, d in zip((x, source), tangents))
    return _overlaid(whole, own, part, window, length)


@_scatter.batch
def _(x: Tensor, source: Tensor, size: Shape, stride: Shape, offset: int | None) -> Tensor:
    count, own = x.shape[0], _member(x)
    window = strided_spec(own, size, stride, offset)
    step = max(_end(own), _end(window))
    own, window = _stacked(own, count, step), _stacked(window, count, step)
    return _overlaid(x, own, source, window, count * step)


@public()
def as_strided_scatter(
    input: Tensor,
    src: Tensor,
    size: Sequence[int],
    stride: Sequence[int],
    storage_offset: int | None = None,
) -> Tensor:
    """A copy of `input` with `src` in place of `input.as_strided(size, stride, storage_offset)`."""
    args = _scatter._schema.bind((input, src, size, stride, storage_offset), {})
    if geometry.repeats_elements(args[2], args[3]):
        raise RuntimeError(
            "as_strided_scatter: unsupported operation: more than one element of the written-to "
            f"tensor (sizes {list(size)}, strides {list(stride)}) refers to a single "
            "memory location"
        )
    return _scatter.apply(*args)


def _strided_view(op: Op, layout: Callable[..., Spec]) -> Callable[..., Tensor]:
    """Give a view the rules that follow from `layout(spec, *args)`.

    Returns `gradient(grad, self_spec, *args)`.
    """
    op.meta(lambda x, *rest: layout(spec_of(x), *rest))

    @op.inverse
    def _(source: Tensor, new: Tensor, *rest: Any) -> Tensor:
        dense = source.clone(memory_format=devices.contiguous_format)
        return _write(dense, new, layout(spec_of(dense), *rest))

    def gradient(grad: Tensor, spec: Spec, *rest: Any) -> Tensor:
        window = layout(Spec(spec.shape, spec.dtype), *rest)
        return _spread(grad, window, math.prod(spec.shape)).view(spec.shape)

    return gradient


def _unfolded(spec: Spec, dim: int, size: int, step: int) -> Spec:
    if not spec.shape:
        return Spec((size,), spec.dtype, (1,), spec.offset)
    shape, strides = [*spec.shape, size], [*spec.stride(), spec.stride()[dim]]
    shape[dim], strides[dim] = (shape[dim] - size) // step + 1, strides[dim] * step
    return Spec(tuple(shape), spec.dtype, tuple(strides), spec.offset)


_unfold = view_op("unfold(int dimension, int size, int step)")
_unfold_gradient = _strided_view(_unfold, _unfolded)
_unfold.vjp(
    self=lambda grad, self_spec, dimension, size, step: _unfold_gradient(
        grad, self_spec, dimension, size, step
    )
)


@_unfold.normalize
def _(x: Tensor, dim: int, size: int, step: int) -> tuple[Any, ...]:
    dim = wrap_dim(dim, x.ndim)
    most = x._rl_shape[dim] if x.ndim else 1
    if size < 0:
        raise RuntimeError(f"unfold: size is {size} but must be >= 0")
    if size > most:
        raise RuntimeError(
            f"unfold: maximum size for tensor at dimension {dim} is {most} but size is {size}"
        )
    if step <= 0:
        raise RuntimeError(f"unfold: step is {step} but must be > 0")
    return x, dim, size, step


@_unfold.batch
def _(x: Tensor, dim: int, size: int, step: int) -> Tensor:
    if x.ndim == 1:
        return x.unsqueeze(1).narrow(1, 0, size)
    return _unfold.apply(x, dim + 1, size, step)


@method()
def unfold(input: Tensor, dimension: int, size: int, step: int) -> Tensor:
    """A view of the windows of `size` that start `step` apart, laid along a new last dimension."""
    return _unfold(input, dimension, size, step)


def _diagonal_of(spec: Spec, offset: int, dim1: int, dim2: int) -> Spec:
    shape, strides = spec.shape, spec.stride()
    row, column = max(-offset, 0), max(offset, 0)
    length = max(min(shape[dim1] - row, shape[dim2] - column), 0)
    skip = row * strides[dim1] + column * strides[dim2] if length else 0
    kept = [dim for dim in range(len(shape)) if dim not in (dim1, dim2)]
    return Spec(
        (*[shape[dim] for dim in kept], length),
        spec.dtype,
        (*[strides[dim] for dim in kept], strides[dim1] + strides[dim2]),
        spec.offset + skip,
    )


_diagonal = view_op("diagonal(int offset=0, int dim1=0, int dim2=1)")
_diagonal_gradient = _strided_view(_diagonal, _diagonal_of)
_diagonal.vjp(
    self=lambda grad, self_spec, offset, dim1, dim2: _diagonal_gradient(
        grad, self_spec, offset, dim1, dim2
    )
)
_diagonal.batch(lambda x, offset, dim1, dim2: _diagonal.apply(x, offset, dim1 + 1, dim2 + 1))


def _two_dims(dim1: int, dim2: int, ndim: int) -> tuple[int, int]:
    first, second = wrap_dim(dim1, ndim), wrap_dim(dim2, ndim)
    if first == second:
        raise RuntimeError(f"diagonal dimensions cannot be identical {dim1}, {dim2}")
    return first, second


_diagonal.normalize(lambda x, offset, dim1, dim2: (x, offset, *_two_dims(dim1, dim2, x.ndim)))


@public()
def diagonal(input: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    """A view of a diagonal of two dimensions, laid along a new last one."""
    return _diagonal(input, offset, dim1, dim2)


@public()
def diagonal_scatter(
    input: Tensor, src: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1
) -> Tensor:
    """A copy of `input` with `src` in place of `input.diagonal(offset, dim1, dim2)`."""
    assert _diagonal.inverse_rule
    _, offset, dim1, dim2 = _diagonal._schema.bind((input, offset, dim1, dim2), {})
    return _diagonal.inverse_rule(input, src, offset, *_two_dims(dim1, dim2, input.ndim))


@public()
def diag_embed(input: Tensor, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    """Square matrices of zeros, with the last dimension of `input` on a diagonal."""
    side, shape = input.size(-1) + abs(offset), list(input.shape[:-1])
    for dim in sorted(_two_dims(dim1, dim2, input.ndim + 1)):
        shape.insert(dim, side)
    return diagonal_scatter(input.new_zeros(()).expand(shape), input, offset, dim1, dim2)


@public(out=True)
def diag(input: Tensor, diagonal: int = 0) -> Tensor:
    """The matrix with a vector on a diagonal, or a copy of that diagonal of a matrix."""
    if input.ndim not in (1, 2):
        raise RuntimeError(f"diag(): Supports 1D or 2D tensors. Got {input.ndim}D")
    return diag_embed(input, diagonal) if input.ndim == 1 else _diagonal(input, diagonal).clone()
