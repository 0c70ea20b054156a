"""Views that rearrange or stretch a tensor's dimensions."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..core import dtypes, geometry
from ..core.geometry import Shape, wrap_dim, wrap_dims
from ..core.op import Op
from ..core.plans import planned
from ..core.state import local
from ..core.tensor import Spec, Tensor, spec_of, wrap
from ..core.view_plans import planned_view
from ..kernels.transposing import copy, copy_launch
from .namespace import attribute, method, public, sizes


def view_op(signature: str) -> Op:
    """A linear view op, from its name and its other arguments: `"select.int(int dim)"`."""
    name, _, rest = signature.partition("(")
    op = Op(f"{name}(Tensor(a) self{'' if rest == ')' else ', '}{rest} -> Tensor(a)")
    op.linear()
    return op


def restrided(x: Tensor, shape: Sequence[int], strides: Sequence[int], skip: int = 0) -> Spec:
    """A view of `x` that starts `skip` elements further into its storage."""
    return Spec(tuple(shape), x._rl_dtype, tuple(strides), x._rl_offset + skip)


alias = view_op("alias()")
alias.meta(spec_of)
alias.vjp(self=lambda grad: grad)
alias.batch(alias.apply)
alias.inverse(lambda source, new: new)

_detach = view_op("detach()")
_detach.meta(spec_of)
_detach.no_derivative()
_detach.batch(_detach.apply)
_detach.inverse(lambda source, new: new)


@public()
def detach(input: Tensor) -> Tensor:
    """A tensor with the same memory and version, and no history."""
    if type(input) is Tensor and local.state.plain and input._rl_array is not None:
        out = wrap(input._rl_array, input._rl_shape, input._rl_dtype)
        out._rl_strides, out._rl_offset = input._rl_strides, input._rl_offset
        out._rl_counter = input._rl_counter
        storage = out._rl_storage = input.untyped_storage()
        storage._register(out)
        return out
    return _detach(input)


def infer_shape(shape: Shape, x: Tensor) -> Shape:
    """`shape` with its -1 worked out, if it holds as many elements as `x`."""
    count = math.prod(x._rl_shape)
    unknown = [dim for dim, size in enumerate(shape) if size < 0]
    known = math.prod(shape)
    if unknown:
        for dim in unknown:
            if shape[dim] != -1:
                raise RuntimeError(f"invalid shape dimension {shape[dim]} in shape {list(shape)}")
        if len(unknown) > 1:
            raise RuntimeError(f"only one dimension can be inferred, but got shape {list(shape)}")
        if known == 0 and count == 0:
            raise RuntimeError(
                f"cannot reshape tensor of 0 elements into shape {list(shape)} because the "
                "unspecified dimension size -1 can be any value and is ambiguous"
            )
        if known != 0 and count % -known == 0:
            return (*shape[: unknown[0]], count // -known, *shape[unknown[0] + 1 :])
    elif known == count:
        if not count or len(shape) > 64:
            geometry.check_size("view", shape)
        return shape
    raise RuntimeError(f"shape '{list(shape)}' is invalid for input of size {count}")


_view = view_op("view(SymInt[] size)")
_view.normalize(lambda x, shape: (x, infer_shape(shape, x)))
_view.vjp(self=lambda grad, self_spec: grad.reshape(self_spec.shape))
_view.jvp(lambda tangents, out, x, shape: tangents[0].reshape(shape))
_view.batch(lambda x, shape: _view.apply(x, (x._rl_shape[0], *shape)))
_view.inverse(lambda source, new, shape: new.reshape(source.shape))


@_view.meta
def _(x: Tensor, shape: Shape) -> Spec:
    if x._rl_strides is None:
        return Spec(shape, x._rl_dtype, None, x._rl_offset)
    strides = geometry.reshaped_strides(x._rl_shape, x._rl_strides, shape)
    if strides is None:
        raise RuntimeError(
            "view size is not compatible with input tensor's size and stride: shape "
            f"{list(x.shape)} with strides {list(x.stride())} cannot be seen as {list(shape)}. "
            "Use .reshape(...) instead."
        )
    return restrided(x, shape, strides)


_viewed = planned_view(_view)

_view_dtype = view_op("view.dtype(ScalarType dtype)")
_view_dtype.no_derivative()
_view_dtype.batch(_view_dtype.apply)
_view_dtype.inverse(lambda source, new, dtype: new.contiguous().view(source.dtype))


@_view_dtype.meta
def _(x: Tensor, dtype: dtypes.dtype) -> Spec:
    old, new = x._rl_dtype.itemsize, dtype.itemsize
    if old == new:
        return Spec(x._rl_shape, dtype, x._rl_strides, x._rl_offset)
    what = f"to view {x._rl_dtype._label} as {dtype._label} (different element sizes)"
    if not x._rl_shape:
        raise RuntimeError(f"self.dim() cannot be 0 {what}")
    *outer, last = x.stride()
    if last != 1:
        raise RuntimeError(f"self.stride(-1) must be 1 {what}, but got {last}")
    counts = {"size(-1)": x._rl_shape[-1], "storage_offset()": x._rl_offset}
    for name, count in (counts | {f"stride({n})": step for n, step in enumerate(outer)}).items():
        if count * old % new:
            raise RuntimeError(
                f"self.{name} must be divisible by {new // old} {what}, but got {count}"
            )
    shape = (*x._rl_shape[:-1], x._rl_shape[-1] * old // new)
    return Spec(shape, dtype, (*(s * old // new for s in outer), 1), x._rl_offset * old // new)


@method()
def view(
    input: Tensor, *shape: Any, size: Sequence[int] | None = None, dtype: dtypes.dtype | None = None
) -> Tensor:
    """The same elements with another shape, or the same bytes as another dtype."""
    if dtype is not None or (len(shape) == 1 and isinstance(shape[0], dtypes.dtype)):
        return _view_dtype(input, dtype or shape[0])
    return _viewed(input, sizes(shape, size))


@method()
def view_as(input: Tensor, other: Tensor) -> Tensor:
    """`view(other.shape)`."""
    return _viewed(input, other._rl_shape)


@public()
def reshape(input: Tensor, *size: Any, shape: Sequence[int] | None = None) -> Tensor:
    """The same elements with another shape: a view if the strides allow it, or else a copy."""
    return _reshaped(input, sizes(size, shape))


@planned_view
def _reshaped(input: Tensor, shape: Any) -> Any:
    input, target = _view._schema.bind((input, shape), {})
    target, strides = infer_shape(target, input), input._rl_strides
    if strides is not None and geometry.reshaped_strides(input._rl_shape, strides, target) is None:
        return _copied_as(input, target)
    return _view.apply(input, target)


# One op rather than a view of a copy, so that the result is its own base.
_unsafe_view = Op("_unsafe_view(Tensor self, SymInt[] size) -> Tensor")
_unsafe_view.normalize(lambda x, shape: (x, infer_shape(shape, x)))
_unsafe_view.meta(lambda x, shape: Spec(shape, x._rl_dtype))
_unsafe_view.kernel(lambda out, x, shape: copy(out.reshape(x.shape), x))
_unsafe_view.vjp(self=lambda grad, self_spec: grad.reshape(self_spec.shape))
_unsafe_view.linear()
_unsafe_view.batch(lambda x, shape: _unsafe_view.apply(x, (x.shape[0], *shape)))
_copied_as = planned(_unsafe_view)


@_unsafe_view.launcher
def _(out: np.ndarray, x: np.ndarray, shape: Shape) -> Any:
    launch = copy_launch(out.reshape(x.shape), x)
    return lambda out, x: launch(out.reshape(x.shape), x)


@method()
def reshape_as(input: Tensor, other: Tensor) -> Tensor:
    """`reshape(other.shape)`."""
    return reshape(input, other._rl_shape)


@public()
def flatten(input: Tensor, start_dim: int = 0, end_dim: int = -1) -> Tensor:
    """Merge the dimensions from `start_dim` to `end_dim`."""
    shape = input._rl_shape
    start, end = wrap_dim(start_dim, len(shape)), wrap_dim(end_dim, len(shape))
    if start > end:
        raise RuntimeError(
            f"flatten() has invalid args: start_dim cannot come after end_dim ({start} > {end})"
        )
    if shape and start == end:
        return input
    return reshape(input, (*shape[:start], math.prod(shape[start : end + 1]), *shape[end + 1 :]))


@public()
def unflatten(input: Tensor, dim: int, sizes: Sequence[int]) -> Tensor:
    """Split one dimension into several."""
    dim = input._rl_axis(dim)
    if not sizes:
        raise RuntimeError("unflatten: sizes must be non-empty")
    return _viewed(input, (*input._rl_shape[:dim], *sizes, *input._rl_shape[dim + 1 :]))


@public()
def ravel(input: Tensor) -> Tensor:
    """A contiguous 1-dim tensor of all the elements."""
    return _viewed(input.contiguous(), (-1,))


def _undo(order: Shape) -> list[int]:
    return sorted(range(len(order)), key=order.__getitem__)


_permute = view_op("permute(int[] dims)")
_permute.meta(
    lambda x, dims: restrided(x, [x._rl_shape[d] for d in dims], [x.stride()[d] for d in dims])
)
_permute.vjp(self=lambda grad, dims: grad.permute(_undo(dims)))
_permute.batch(lambda x, dims: x.permute(0, *(dim + 1 for dim in dims)))
_permute.inverse(lambda source, new, dims: new.permute(_undo(dims)))


@_permute.normalize
def _(x: Tensor, dims: Shape) -> tuple[Tensor, Shape]:
    if len(dims) != x.ndim:
        raise RuntimeError(
            "permute: number of dimensions in the tensor input does not match the length of the "
            f"desired ordering of dimensions: shape {list(x.shape)}, dims {list(dims)}"
        )
    return x, wrap_dims(dims, x.ndim)


_permuted = planned_view(_permute)


@public()
def permute(input: Tensor, *order: Any, dims: Sequence[int] | None = None) -> Tensor:
    """A view with the dimensions in the given order."""
    return _permuted(input, sizes(order, dims))


_transpose = view_op("transpose.int(int dim0, int dim1)")
_transpose.normalize(lambda x, a, b: (x, wrap_dim(a, x.ndim), wrap_dim(b, x.ndim)))
_transpose.vjp(self=lambda grad, dim0, dim1: _transposed(grad, (dim0, dim1)))
_transpose.batch(lambda x, a, b: alias.apply(x) if a == b else _transpose.apply(x, a + 1, b + 1))
_transpose.inverse(lambda source, new, a, b: new.transpose(a, b))


@_transpose.meta
def _(x: Tensor, a: int, b: int) -> Spec:
    shape, strides = list(x._rl_shape), list(x.stride())
    if a != b:
        shape[a], shape[b], strides[a], strides[b] = shape[b], shape[a], strides[b], strides[a]
    return restrided(x, shape, strides)


_transposed: Callable[[Any, Any], Tensor] = planned_view(lambda x, dims: _transpose(x, *dims))


@public("transpose", "swapdims", "swapaxes")
def transpose(input: Tensor, dim0: int, dim1: int) -> Tensor:
    """A view with two dimensions swapped."""
    return _transposed(input, (dim0, dim1))


_t = view_op("t()")
_t.vjp(self=lambda grad: _flipped(grad, ()))
_t.batch(lambda x: _transpose.apply(x, 1, 2) if x.ndim == 3 else alias.apply(x))
_t.inverse(lambda source, new: new.t())


@_t.meta
def _(x: Tensor) -> Spec:
    if len(x._rl_shape) > 2:
        raise RuntimeError(f"t() expects a tensor with <= 2 dimensions, but self is {x.ndim}D")
    return Spec(x._rl_shape[::-1], x._rl_dtype, x.stride()[::-1], x._rl_offset)


_flipped: Callable[[Any, Any], Tensor] = planned_view(
    lambda x, _: _t.apply(x) if isinstance(x, Tensor) else _t(x)
)


@public()
def t(input: Tensor) -> Tensor:
    """The transpose of a matrix, as a view."""
    return _flipped(input, ())


@attribute
def T(input: Tensor) -> Tensor:
    """A view with the dimensions reversed."""
    return _permuted(input, tuple(range(input.ndim - 1, -1, -1)))


@attribute
def mT(input: Tensor) -> Tensor:
    """A view with the last two dimensions swapped."""
    if input.ndim == 1:
        raise RuntimeError(
            "tensor.mT is only supported on matrices or batches of matrices, not 1-D"
        )
    return _transposed(input, (-2, -1)) if input.ndim else input


@public("movedim", "moveaxis")
def movedim(input: Tensor, source: int | Sequence[int], destination: int | Sequence[int]) -> Tensor:
    """A view with some dimensions moved to new places, and the rest in their order."""
    given = [list(dims) if isinstance(dims, Sequence) else [dims] for dims in (source, destination)]
    if len(given[0]) != len(given[1]):
        raise RuntimeError(
            f"movedim: Invalid source or destination dims: source ({given[0]} dims) should "
            f"contain the same number of dims as destination ({given[1]} dims)"
        )
    sources, places = ([wrap_dim(dim, input.ndim) for dim in dims] for dims in given)
    for role, dims, written in zip(("source", "destination"), (sources, places), given):
        if len(set(dims)) < len(dims):
            raise RuntimeError(f"movedim: repeated dim in `{role}` ({written})")
    order = [dim for dim in range(input.ndim) if dim not in sources]
    for place, dim in sorted(zip(places, sources)):
        order.insert(place, dim)
    return _permute.apply(input, tuple(order[: input.ndim]))


_unsqueeze = view_op("unsqueeze(int dim)")
_unsqueeze.normalize(lambda x, dim: (x, wrap_dim(dim, x.ndim + 1)))
_unsqueeze.vjp(self=lambda grad, dim: grad.squeeze(dim))
_unsqueeze.batch(lambda x, dim: _unsqueeze.apply(x, dim + 1))
_unsqueeze.inverse(lambda source, new, dim: new.squeeze(dim))


@_unsqueeze.meta
def _(x: Tensor, dim: int) -> Spec:
    shape, strides = list(x._rl_shape), list(x.stride())
    strides.insert(dim, shape[dim] * strides[dim] if dim < len(shape) else 1)
    shape.insert(dim, 1)
    return restrided(x, shape, strides)


_unsqueezed = planned_view(lambda x, dim: _unsqueeze(x, *dim))


@public()
def unsqueeze(input: Tensor, dim: int | None = None, *, axis: int | None = None) -> Tensor:
    """A view with a new dimension of size 1."""
    return _unsqueezed(input, (dim if axis is None else axis,))


_squeeze = view_op("squeeze.dims(int[] dim)")
_squeeze.normalize(lambda x, dims: (x, wrap_dims(dims, x.ndim)))
_squeeze.vjp(self=lambda grad, self_spec: grad.view(self_spec.shape))
_squeeze.batch(lambda x, dims: x.squeeze([dim + 1 for dim in dims if x.ndim > 1]))
_squeeze.inverse(lambda source, new, dims: new.view(source.shape))


@_squeeze.meta
def _(x: Tensor, dims: Shape) -> Spec:
    kept = [dim for dim, size in enumerate(x._rl_shape) if dim not in dims or size != 1]
    return restrided(x, [x._rl_shape[dim] for dim in kept], [x.stride()[dim] for dim in kept])


_squeezed = planned_view(_squeeze)


@public()
def squeeze(input: Tensor, *dims: Any, dim: Any = None, axis: Any = None) -> Tensor:
    """A view without the dimensions of size 1: all of them, or those among `dim`."""
    dim = dim if axis is None else axis
    if not dims and dim is None:
        return _squeezed(input, tuple(range(input.ndim)))
    return _squeezed(input, sizes(dims or (dim,)))


_expand = view_op("expand(SymInt[] size, *, bool implicit=False)")
_expand.vjp(self=lambda grad: grad)


@_expand.normalize
def _(x: Tensor, shape: Shape, implicit: bool) -> tuple[Tensor, Shape, bool]:
    extra = len(shape) - x.ndim
    if extra < 0:
        raise RuntimeError(
            f"expand: the number of sizes provided ({len(shape)}) must be greater or equal to the "
            f"number of dimensions in the tensor ({x.ndim})"
        )
    target = list(shape)
    for dim, own in enumerate(x._rl_shape, extra):
        if target[dim] == -1:
            target[dim] = own
        elif own != 1 and target[dim] != own:
            raise RuntimeError(
                f"The expanded size of the tensor ({target[dim]}) must match the existing size "
                f"({own}) at non-singleton dimension {dim}.  Target sizes: {list(shape)}.  "
                f"Tensor sizes: {list(x.shape)}"
            )
    geometry.check_size("expand", target)
    return x, tuple(target), implicit


@_expand.meta
def _(x: Tensor, shape: Shape, implicit: bool) -> Spec:
    strides = list(geometry.expanded_strides(x._rl_shape, x.stride(), shape))
    for dim in reversed(range(len(shape) - x.ndim if x.ndim else 0)):
        if shape[dim] == 1:
            strides[dim] = shape[dim + 1] * strides[dim + 1]
    return restrided(x, shape, strides)


@_expand.batch
def _(x: Tensor, shape: Shape, implicit: bool) -> Tensor:
    while x.ndim <= len(shape):
        x = x.unsqueeze(1)
    return x.expand(x.shape[0], *shape)


_expanded = planned_view(_expand)


@method()
def expand(input: Tensor, *shape: Any, size: Sequence[int] | None = None) -> Tensor:
    """A view that repeats dimensions of size 1. A size of -1 is left as it is."""
    return _expanded(input, sizes(shape, size))


@method()
def expand_as(input: Tensor, other: Tensor) -> Tensor:
    """`expand(other.shape)`."""
    return _expanded(input, other._rl_shape)


@public()
def broadcast_to(input: Tensor, size: Sequence[int]) -> Tensor:
    """`input.expand(size)`."""
    return _expand(input, size)
