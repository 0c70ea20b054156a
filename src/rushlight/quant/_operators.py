"""Views and copies of int8, float8 and int4 tensors, and what ops with no handler do to them."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from typing import Any

from ..core import dtypes
from ..core.op import TABLE, Composite, Op
from ..core.pytree import tree_map_only
from ..core.tensor import Tensor
from ..kernels.quantized.formats import GROUP_UNIT
from ..ops import quantized as ops
from ..ops.namespace import FUNCTIONS
from ._handlers import OPS, as_usual
from ._tensors import QuantizedTensor, has_values
from .granularity import Granularity, PerGroup, PerRow, PerTensor

aten = TABLE["aten"]
_PARTS = ("qdata", "scale", "zero_point")


def handles(*funcs: Op) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Register `rule(*args)`, which takes all of the op's arguments and may decline with None."""

    def register(rule: Callable[..., Any]) -> Callable[..., Any]:
        @QuantizedTensor.implements(funcs)
        def _(func: Op, types: Any, args: Any, kwargs: Any) -> Any:
            out = rule(*func._schema.bind(args, dict(kwargs)))
            return on_values(func, types, args, kwargs) if out is None else out

        return rule

    return register


def _frozen(t: QuantizedTensor) -> Tensor:
    """The values, read-only: they stand in for a view, and a write to them would be lost."""
    values = t.dequantize().contiguous()
    if values._rl_array is not None:
        buffer: Any = values.untyped_storage()._buffer
        values._rl_array.flags.writeable = buffer.flags.writeable = False
    return values


def _blank(t: QuantizedTensor) -> Tensor:
    """Its shape and dtype, in one element."""
    return t.scale.new_empty((), dtype=t._rl_dtype).expand(t._rl_shape)


def on_values(func: Op, types: Any, args: Any, kwargs: Any) -> Any:
    """Run an op on dequantized operands. A tensor that it writes to is quantized again."""
    if isinstance(func, Composite):
        return NotImplemented  # its parts come here one by one
    values_of = _frozen if func.is_view else lambda t: t.dequantize().contiguous()
    if func._opname.endswith("_like") or func._opname.startswith("new_"):
        values_of = _blank
    values, options = tree_map_only(QuantizedTensor, values_of, (args, kwargs))
    out = func(*values, **options)
    if func._schema.is_mutable:
        targets, written = (
            func.written(func._schema.bind(given, dict(named)))
            for given, named in ((args, kwargs), (values, options))
        )
        for target, new in zip(targets, written):
            _copy(target, new, False)
    return args[0] if func.mutates else out


OPS.fall_back(QuantizedTensor, on_values)


@QuantizedTensor.implements([Tensor.tolist, Tensor.numpy, Tensor.__array__])
def _(func: Any, types: Any, args: Any, kwargs: Any) -> Any:
    return func(_frozen(args[0]), *args[1:], **kwargs)


# Views


@handles(aten.t.default)
def _transposed(w: QuantizedTensor) -> Tensor:
    return w._replace(transposed=not w.transposed)


@handles(aten.transpose.int)
def _(w: QuantizedTensor, first: int, second: int) -> Tensor:
    return w._replace() if first == second else _transposed(w)


@handles(aten.permute.default)
def _(w: QuantizedTensor, dims: list[int]) -> Tensor:
    return w._replace() if dims[0] == 0 else _transposed(w)


@handles(aten.view.default, aten.expand.default)
def _(w: QuantizedTensor, size: list[int], *rest: Any) -> Any:
    return w._replace() if tuple(size) == w._rl_shape else None


@handles(aten.slice.Tensor)
def _slice(w: QuantizedTensor, dim: int, start: Any, end: Any, step: int = 1) -> Any:
    """A view of the codes, or None if its columns would not fall into equal groups."""
    size, (scale_rows, groups) = w._rl_shape[dim], w.scale.shape
    start, end, _ = slice(start, end).indices(size)
    if dim == bool(w.transposed):
        cut = scale_rows != size and (start, end, step) != (0, size, 1)
        codes: Any = slice(start, end, step)
        scales: Any = codes if scale_rows == size else slice(None)
    else:
        group, per_byte = size // groups, 1 if w.zero_point is None else 2
        if step != 1 or end <= start or start % per_byte or end % per_byte:
            return None
        first, last, cut = start // group, (end - 1) // group, bool(start % group or end % group)
        if cut and first != last:
            return None
        codes = slice(None), slice(start // per_byte, end // per_byte)
        scales = slice(None), slice(first, last + 1)
    return w._replace(
        qdata=w.qdata[codes],
        scale=w.scale[scales],
        zero_point=w.zero_point if w.zero_point is None else w.zero_point[scales],
        shares_scale=w.shares_scale or cut,
    )


@handles(aten.select.int)
def _(w: QuantizedTensor, dim: int, index: int) -> Any:
    size = w._rl_shape[dim]
    piece = _slice(w, dim, index % size, index % size + 1) if -size <= index < size else None
    return piece if piece is None else _frozen(piece).select(dim, 0)


@handles(aten.split_with_sizes.default)
def _(w: QuantizedTensor, sizes: list[int], dim: int) -> Any:
    bounds = itertools.pairwise(itertools.accumulate(sizes, initial=0))
    pieces = [_slice(w, dim, start, end) for start, end in bounds]
    return None if any(piece is None for piece in pieces) else pieces


# Copies


def _kind(w: Any) -> tuple[Any, ...]:
    return type(w), w.qdata.dtype, bool(w.transposed)


@handles(aten.cat.default)
def _(tensors: list[Any], dim: int) -> Any:
    if not all(isinstance(w, QuantizedTensor) for w in tensors):
        return None
    traits = {
        (*_kind(w), w._rl_dtype, w.activation_dtype, w.activations_per_row, w._rl_shape[1 - dim])
        for w in tensors
    }
    first, axis = tensors[0], int(dim != bool(tensors[0].transposed))
    sizes = [w.block_size[not first.transposed] for w in tensors]
    group = math.gcd(*sizes)
    if len(traits) > 1 or not all(sizes):
        return None
    qdata = FUNCTIONS["cat"]([w.qdata for w in tensors], axis)
    by_row = axis and first.zero_point is None and first.scale.shape[1] == 1
    if by_row and all(has_values(w.scale) and w.scale.equal(first.scale) for w in tensors):
        return first._replace(qdata=qdata, scale=first.scale.clone(), shares_scale=False)
    if len(set(sizes)) > 1 and group % GROUP_UNIT:
        return None

    def joined(name: str) -> Any:
        """Each piece's scales, repeated for every row and for groups of the common size."""
        pieces = [
            getattr(w, name).unsqueeze(2).expand(len(w.qdata), -1, size // group).flatten(1)
            for w, size in zip(tensors, sizes)
        ]
        return FUNCTIONS["cat"](pieces, axis)

    zero_point = first.zero_point if first.zero_point is None else joined("zero_point")
    return first._replace(
        qdata=qdata, scale=joined("scale"), zero_point=zero_point, shares_scale=False
    )


def _copied(w: QuantizedTensor, device: Any, dtype: dtypes.dtype) -> Tensor:
    parts = zip(_PARTS, w._parts)
    copies = {name: t.to(device, copy=True) for name, t in parts if t is not None}
    return w._replace(**copies, dtype=dtype, shares_scale=False)


@handles(aten.clone.default)
def _(w: QuantizedTensor, memory_format: Any) -> Tensor:
    return _copied(w, None, w._rl_dtype)


@handles(aten._to_copy.default)
def _(w: QuantizedTensor, dtype: Any, layout: Any, device: Any, *rest: Any) -> Any:
    dtype = dtype or w._rl_dtype
    return _copied(w, device, dtype) if dtype in ops.FLOATS else None


@handles(aten.empty_like.default)
def _(w: QuantizedTensor, dtype: Any, layout: Any, device: Any, *rest: Any) -> Any:
    """`Module.to_empty` moves a model to or from meta. Other callers want room for any values."""
    if device in (None, w.device) or dtype not in (None, w._rl_dtype):
        return None
    parts = {name: t for name, t in zip(_PARTS, w._parts) if t is not None}
    empty = {name: t.new_empty(t.shape, device=device) for name, t in parts.items()}
    return w._replace(**empty, shares_scale=False)


def _granularity(w: QuantizedTensor) -> Granularity:
    if w.scale.shape[1] > 1:
        return PerGroup(w.block_size[not w.transposed])
    return PerRow() if len(w.scale) == len(w.qdata) else PerTensor()


def _requantized(w: QuantizedTensor, source: Tensor) -> list[Any]:
    """The parts that would give `w` the values of `source`."""
    values = source.dequantize() if isinstance(source, QuantizedTensor) else source
    values = (values if values.dtype in ops.FLOATS else values.float()).expand(w._rl_shape)
    values = values.t() if w.transposed else values
    parts = list(w._quantized(values, _granularity(w), w.qdata.dtype)._parts)
    if has_values(values) and has_values(w.qdata) and len(w.scale) == len(w.qdata):
        # Quantizing again would move a row a little, so one that has not changed keeps its codes.
        same = (values == ops.dequantize.apply(*w._parts, None, values.dtype)).all(1, keepdim=True)
        parts = [old if old is None else old.where(same, new) for old, new in zip(w._parts, parts)]
    return parts


@handles(aten.copy_.default)
def _copy(w: Tensor, source: Any, non_blocking: bool) -> Any:
    if not isinstance(w, QuantizedTensor):
        return None
    if w.shares_scale:
        raise RuntimeError(
            f"cannot write to this slice of a {type(w).__name__}: its scales also serve elements "
            "outside it. Write to the whole tensor, or to a clone of the slice."
        )
    alike = isinstance(source, QuantizedTensor) and _kind(source) == _kind(w)
    if alike and (source._rl_shape, source.scale.shape) == (w._rl_shape, w.scale.shape):
        parts = source._parts
    else:
        parts = _requantized(w, source)
    for own, new in zip(w._parts, parts):
        if own is not None:
            own.copy_(new)
    return w


@QuantizedTensor.implements(Tensor.__setitem__)
def _(func: Any, types: Any, args: Any, kwargs: Any) -> Any:
    """Most subscripts have no quantized view to write through."""
    w, key, value = args
    if not isinstance(w, QuantizedTensor):
        return as_usual(func, types, args, kwargs)
    if isinstance(key, slice) and not getattr(w[key], "shares_scale", True):
        return as_usual(func, types, args, kwargs)
    values = w.dequantize()
    values[key] = value
    w.copy_(values)
    return None
