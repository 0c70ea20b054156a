"""NumPy's ways to join, split, turn and repeat tensors."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Sequence
from typing import Any

from ...core import devices, dtypes
from ...core.schema import converter, integer
from ...core.tensor import Tensor
from ..checks import check_tensors, read_size, require
from ..gathering import check_position_dtype
from ..joining import cat
from ..namespace import function, public, sizes
from ..slices import chunk, slice_op, split, split_with_sizes


def _with_dims(t: Tensor, ndim: int) -> Tensor:
    if t.ndim >= ndim:
        return t
    if ndim == 3:
        return _with_dims(t, 2).unsqueeze(2)
    return _with_dims(t.unsqueeze(0), ndim)


def _at_least(ndim: int, tensors: tuple[Any, ...]) -> Any:
    given = sizes(tensors)
    check_tensors(f"atleast_{ndim}d", *given)
    results = tuple(_with_dims(t, ndim) for t in given)
    return results[0] if given is tensors and len(results) == 1 else results


@function()
def atleast_1d(*tensors: Any) -> Any:
    """A view of each tensor with at least one dimension."""
    return _at_least(1, tensors)


@function()
def atleast_2d(*tensors: Any) -> Any:
    """A view of each tensor with at least two dimensions. A vector becomes a row."""
    return _at_least(2, tensors)


@function()
def atleast_3d(*tensors: Any) -> Any:
    """A view of each tensor with at least three dimensions. A matrix gains a last one."""
    return _at_least(3, tensors)


def _parts(name: str, tensors: Sequence[Tensor], ndim: int) -> list[Tensor]:
    if not isinstance(tensors, tuple | list):
        raise TypeError(f"{name}(): expected a tuple of Tensors, not {type(tensors).__name__}")
    if not tensors:
        raise RuntimeError(f"{name} expects a non-empty TensorList")
    check_tensors(name, *tensors)
    return [_with_dims(t, ndim) for t in tensors]


@function(out=True)
def hstack(tensors: Sequence[Tensor]) -> Tensor:
    """Join tensors along their second dimension, or vectors end to end."""
    parts = _parts("hstack", tensors, 1)
    return cat(parts, 0 if parts[0].ndim == 1 else 1)


@function("vstack", "row_stack", out=True)
def vstack(tensors: Sequence[Tensor]) -> Tensor:
    """Join tensors along their first dimension, taking vectors as rows."""
    return cat(_parts("vstack", tensors, 2), 0)


@function(out=True)
def dstack(tensors: Sequence[Tensor]) -> Tensor:
    """Join tensors along their third dimension, after `atleast_3d`."""
    return cat(_parts("dstack", tensors, 3), 2)


@function(out=True)
def column_stack(tensors: Sequence[Tensor]) -> Tensor:
    """Join tensors along their second dimension, taking vectors as columns."""
    return cat(
        [t.unsqueeze(1) if t.ndim == 1 else t for t in _parts("column_stack", tensors, 1)], 1
    )


def _cuts(name: str, *given: Any) -> Any:
    """A number of sections or a tuple of positions, from whichever argument holds it."""
    found = [cuts for cuts in given if cuts is not None]
    try:
        (cuts,) = found
        if not isinstance(cuts, Tensor):
            return tuple(map(integer, cuts)) if isinstance(cuts, Sequence) else integer(cuts)
    except (TypeError, ValueError):
        raise TypeError(
            f"{name}() received an invalid combination of arguments: expected a number of "
            f"sections or a list of indices, but got {found}"
        ) from None
    if cuts.dtype is not dtypes.int64:
        raise RuntimeError(
            f"{name} expected tensor_indices_or_sections to have dtype of long, but got "
            f"{cuts.dtype._label}"
        )
    if cuts.ndim > 1:
        raise RuntimeError(
            f"{name} expected tensor_indices_or_sections to be a zero-dimensional or "
            f"one-dimensional tensor, but got a tensor with {cuts.ndim} dims"
        )
    return tuple(cuts.tolist()) if cuts.ndim else cuts.item()


@public()
def tensor_split(
    input: Tensor,
    indices_or_sections: Any = None,
    dim: int = 0,
    *,
    sections: int | None = None,
    indices: Sequence[int] | None = None,
    tensor_indices_or_sections: Tensor | None = None,
) -> tuple[Tensor, ...]:
    """Views along `dim`: so many of nearly one length, or those between the given positions."""
    check_tensors("tensor_split", input)
    cuts = _cuts("tensor_split", indices_or_sections, sections, indices, tensor_indices_or_sections)
    if not input.ndim:
        raise RuntimeError(
            "tensor_split expected at least a 1-dimensional tensor, but got a tensor with 0 dims"
        )
    if not isinstance(cuts, tuple):
        if cuts <= 0:
            raise RuntimeError(f"number of sections must be larger than 0, got {cuts}")
        length, longer = input.size(dim) // cuts, input.size(dim) % cuts
        cuts = tuple(n * length + min(n, longer) for n in range(1, cuts))
    bounds = itertools.pairwise((None, *cuts, None))
    return tuple(slice_op(input, dim, start, end) for start, end in bounds)


def _publish_split(name: str, dim: int, least: int, where: str) -> None:
    def form(
        input: Tensor,
        *indices_or_sections: Any,
        sections: int | None = None,
        indices: Sequence[int] | None = None,
    ) -> tuple[Tensor, ...]:
        check_tensors(name, input)
        several = len(indices_or_sections) > 1
        given = (indices_or_sections,) if several else indices_or_sections
        cuts, axis = _cuts(name, *given, sections, indices), min(dim, input.ndim - 1)
        if input.ndim < least:
            raise RuntimeError(
                f"torch.{name} requires a tensor with at least {least} dimension, but got a "
                f"tensor with {input.ndim} dimensions!"
            )
        if not isinstance(cuts, tuple) and (cuts == 0 or input.shape[axis] % cuts):
            raise RuntimeError(
                f"torch.{name} attempted to split along dimension {axis}, but the size of the "
                f"dimension {input.shape[axis]} is not divisible by the split_size {cuts}!"
            )
        return tensor_split(input, cuts, axis)

    form.__name__ = form.__qualname__ = name
    form.__doc__ = f"`tensor_split` along {where}. Sections must be of one length."
    public()(form)


_publish_split("vsplit", 0, 2, "the first dimension")
_publish_split("hsplit", 1, 1, "the second dimension, or along a vector")
_publish_split("dsplit", 2, 3, "the third dimension")
# PyTorch's only skip bookkeeping that makes writes to the pieces safe.
public("unsafe_split")(split)
public("unsafe_split_with_sizes")(split_with_sizes)
public("unsafe_chunk")(chunk)


@public()
def fliplr(input: Tensor) -> Tensor:
    """`flip` along the second dimension."""
    check_tensors("fliplr", input)
    if input.ndim < 2:
        raise RuntimeError(f"fliplr: Input must be >= 2-d. Got shape {list(input.shape)}")
    return input.flip(1)


@public()
def flipud(input: Tensor) -> Tensor:
    """`flip` along the first dimension."""
    check_tensors("flipud", input)
    if input.ndim < 1:
        raise RuntimeError("flipud: Input must be >= 1-d. Got a 0-dim tensor")
    return input.flip(0)


@public()
def rot90(input: Tensor, k: int = 1, dims: Sequence[int] = (0, 1)) -> Tensor:
    """A copy turned `k` quarter turns, from the first of `dims` towards the second."""
    check_tensors("rot90", input)
    if len(dims) != 2:
        raise RuntimeError(f"rot90: expected total rotation dims == 2, but got dims = {len(dims)}")
    if input.ndim < 2:
        raise RuntimeError(f"rot90: expected total dims >= 2, but got total dims = {input.ndim}")
    if not all(-input.ndim <= dim < input.ndim for dim in dims):
        raise RuntimeError(f"rot90: Rotation dims {list(dims)} out of range for {input.ndim} dims")
    first, second = (dim % input.ndim for dim in dims)
    if first == second:
        raise RuntimeError(f"rot90: expected rotation dims to be different, but got {list(dims)}")
    turns = operator.index(k) % 4
    if turns % 2:
        return input.flip(second if turns == 1 else first).transpose(first, second)
    return (
        input.flip(first, second) if turns else input.clone(memory_format=devices.contiguous_format)
    )


@public()
def tile(input: Tensor, *counts: Any, dims: Sequence[int] | None = None) -> Tensor:
    """`repeat`, with ones in front of the counts if there are too few."""
    check_tensors("tile", input)
    repeats = converter("SymInt[]")(sizes(counts, dims))
    return input.repeat((1,) * (input.ndim - len(repeats)) + repeats)


def _each_repeated(counts: Tensor, total: int | None) -> Tensor:
    """Each position of `counts`, as many times as it says."""
    check_position_dtype("repeat_interleave", counts)
    if counts.ndim != 1:
        raise RuntimeError("repeat_interleave only accept 1D vector as repeat")
    ends = require(counts, counts >= 0, "repeat_interleave: repeats can not be negative").cumsum(0)
    if total is None:
        total = read_size("repeat_interleave", ends[-1]) if ends.numel() else 0
    else:
        complaint = "repeat_interleave: output_size does not match the sum of the repeats"
        ends = require(ends, counts.sum() == total, complaint)
    steps = ends.new_zeros(total + 1).index_add(0, ends, ends.new_ones(()).expand(ends.shape))
    return steps[:-1].cumsum(0, dtype=counts.dtype)


@public()
def repeat_interleave(
    input: Tensor | None = None,
    repeats: Tensor | int | None = None,
    dim: int | None = None,
    *,
    output_size: int | None = None,
    axis: int | None = None,
) -> Tensor:
    """Repeat each slice along `dim`, or each element, in its place. Given counts alone, indices."""
    if input is None or repeats is None:
        counts: Any = repeats if input is None else input
        check_tensors("repeat_interleave", counts)
        return _each_repeated(counts, output_size)
    check_tensors("repeat_interleave", input)
    dim = dim if axis is None else axis
    x, dim = (input.flatten(), 0) if dim is None else (input, input._rl_axis(dim))
    size = x.shape[dim]
    if isinstance(repeats, Tensor):
        if repeats.ndim > 1:
            raise RuntimeError("repeat_interleave: repeats must be 0-dim or 1-dim tensor")
        if repeats.numel() not in (1, size):
            raise RuntimeError(
                "repeats must have the same size as input along dim, but got repeats.size(0) = "
                f"{repeats.numel()} and input.size({dim}) = {size}"
            )
        return x.index_select(dim, _each_repeated(repeats.expand(size), output_size))
    if (count := integer(repeats)) < 0:
        raise RuntimeError(f"repeat_interleave: Repeats must be non-negative, not {count}")
    if output_size is not None and output_size != size * count:
        raise RuntimeError(
            f"repeat_interleave: Invalid output_size, expected {size * count} but got {output_size}"
        )
    spread = x.unsqueeze(dim + 1).expand(*x.shape[: dim + 1], count, *x.shape[dim + 1 :])
    return spread.clone(memory_format=devices.contiguous_format).flatten(dim, dim + 1)
