"""Arithmetic on shapes and strides. Sizes may be symbolic, so nothing here calls `int` or NumPy."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, TypeAlias, TypeVar

from .devices import channels_last, channels_last_3d, contiguous_format, memory_format

T = TypeVar("T")
Shape: TypeAlias = tuple[int, ...]
_item: Any = tuple.__getitem__


class Size(tuple[int, ...]):
    """A tensor's shape."""

    __slots__ = ()

    def numel(self) -> int:
        return math.prod(self)

    def __getitem__(self, index: Any) -> Any:
        return Size(_item(self, index)) if type(index) is slice else _item(self, index)

    def __add__(self, other: Any) -> Size:
        return Size(tuple.__add__(self, other))

    def __radd__(self, other: Any) -> Size:
        return Size(tuple.__add__(other, self)) if isinstance(other, tuple) else NotImplemented

    def __mul__(self, count: Any) -> Size:
        return Size(tuple.__mul__(self, count))

    def __repr__(self) -> str:
        return f"torch.Size({list(self)})"


def wrap_dim(dim: int, ndim: int) -> int:
    """`dim` counted from the front. A 0-dim tensor answers to dims 0 and -1."""
    if 0 <= dim < ndim:
        return dim
    extent = ndim or 1
    if not -extent <= dim < extent:
        raise IndexError(
            f"Dimension out of range (expected to be in range of [{-extent}, {extent - 1}], "
            f"but got {dim})"
        )
    return dim % extent


def wrap_dims(dims: Sequence[int], ndim: int) -> Shape:
    """`wrap_dim` for each, refusing repeats."""
    wrapped = tuple([wrap_dim(dim, ndim) for dim in dims])
    if len(wrapped) > 1 and len(set(wrapped)) < len(wrapped):
        repeated = next(dim for dim in wrapped if wrapped.count(dim) > 1)
        raise RuntimeError(f"dim {repeated} appears multiple times in the list of dims")
    return wrapped


def check_size(name: str, shape: Sequence[int]) -> None:
    """Refuse a shape that no tensor can have."""
    elements = 1
    for size in shape:
        if size < 0:
            raise RuntimeError(
                f"{name}: Trying to create tensor with negative dimension {size}: {list(shape)}"
            )
        if type(size) is int and size:
            elements *= size
    if elements >= 2**63:
        raise RuntimeError(f"{name}: Storage size calculation overflowed with sizes={list(shape)}")
    if len(shape) > 64:
        raise RuntimeError(f"{name}: tensors have at most 64 dimensions, not {len(shape)}")


def broadcast(a: Shape, b: Shape) -> Shape:
    if not b or a == b:
        return a
    extra = len(a) - len(b)
    result = list(a if extra >= 0 else b[:-extra] + a)
    for dim in range(len(result) - 1, max(extra, 0) - 1, -1):
        mine, theirs = result[dim], b[dim - len(result)]
        if theirs != 1 and mine != theirs:
            if mine != 1:
                raise RuntimeError(
                    f"The size of tensor a ({mine}) must match the size of tensor b ({theirs}) "
                    f"at non-singleton dimension {dim} (shapes {list(a)} and {list(b)})"
                )
            result[dim] = theirs
    return tuple(result)


def strides_in_order(shape: Shape, innermost_first: Sequence[int]) -> Shape:
    """The strides of a dense tensor whose dimensions lie in memory in the given order."""
    strides, step = [0] * len(shape), 1
    for dim in innermost_first:
        strides[dim] = step
        step *= shape[dim] or 1
    return tuple(strides)


def cached_on_sizes(function: Callable[..., T]) -> Callable[..., T]:
    """A bounded cache for a function of shapes. Symbolic sizes, which have no hash, go past it."""
    cached = lru_cache(maxsize=4096)(function)

    def call(*args: Any) -> T:
        try:
            return cached(*args)
        except TypeError:
            pass
        return function(*args)

    return call


@cached_on_sizes
def contiguous_strides(shape: Shape) -> Shape:
    return strides_in_order(shape, range(len(shape) - 1, -1, -1))


def format_order(format: memory_format, ndim: int) -> Sequence[int] | None:
    """The dimensions of a format, innermost first; None if it has another rank."""
    if format is contiguous_format:
        return range(ndim - 1, -1, -1)
    rank = 4 if format is channels_last else 5 if format is channels_last_3d else None
    return (1, *range(ndim - 1, 1, -1), 0) if ndim == rank else None


def format_strides(shape: Shape, format: memory_format | None) -> Shape | None:
    """The strides of a new tensor in `format`. None stands for contiguous ones."""
    if format is None or format is contiguous_format:
        return None
    order = format_order(format, len(shape))
    if order is None:
        if format not in (channels_last, channels_last_3d):
            raise RuntimeError(f"unsupported memory format {format} for a new tensor")
        rank = 4 if format is channels_last else 5
        raise RuntimeError(
            f"required rank {rank} tensor to use {format._name} format, got shape {list(shape)}"
        )
    return strides_in_order(shape, order)


def is_dense_in_order(shape: Shape, strides: Shape, innermost_first: Sequence[int]) -> bool:
    step = 1
    for dim in innermost_first:
        if shape[dim] != 1:
            if strides[dim] != step:
                return False
            step *= shape[dim]
    return True


@cached_on_sizes
def in_rows(shape: Shape, strides: Shape) -> bool:
    """Whether there are elements, and they lie without gaps in row-major order."""
    return 0 not in shape and is_dense_in_order(shape, strides, range(len(shape) - 1, -1, -1))


def has_format(shape: Shape, strides: Shape, format: memory_format) -> bool:
    order = format_order(format, len(shape))
    if order is None:
        return False
    return is_dense_in_order(shape, strides, order) or (format is contiguous_format and 0 in shape)


def is_dense(shape: Shape, strides: Shape) -> bool:
    """Whether the elements fill one stretch of memory, each once, in some order."""
    order = sorted(range(len(shape)), key=strides.__getitem__)
    return 0 in shape or is_dense_in_order(shape, strides, order)


def suggest_format(shape: Shape, strides: Shape | None) -> memory_format:
    """Channels-last if the strides rise in that order and no other; otherwise contiguous."""
    format = channels_last if len(shape) == 4 else channels_last_3d
    order = format_order(format, len(shape))
    if strides is None or order is None or strides[1] == 0:
        return contiguous_format
    reach = strides[1]
    for dim in order:
        if shape[dim] == 0 or strides[dim] < reach or (dim == 0 and reach == strides[1]):
            return contiguous_format
        reach = strides[dim] * shape[dim]
    return format


def span(shape: Shape, strides: Shape) -> int:
    """The number of elements from the first to the last, gaps included."""
    if 0 in shape:
        return 0
    return 1 + sum([(size - 1) * stride for size, stride in zip(shape, strides)])


def repeats_elements(shape: Shape, strides: Shape) -> bool:
    """Whether an expanded dimension makes several elements share a place."""
    return any(stride == 0 and size > 1 for size, stride in zip(shape, strides)) and 0 not in shape


def memory_order(shape: Shape, operands: Sequence[Shape]) -> list[int]:
    """The dimensions innermost first, as the operands' strides suggest.

    The first operand that tells two dimensions apart decides; a zero stride has no opinion.
    """

    def belongs_outside(a: int, b: int) -> bool | None:
        for strides in operands:
            if strides[a] == 0 or strides[b] == 0:
                continue
            if strides[a] != strides[b]:
                return strides[a] > strides[b]
            if shape[a] > shape[b]:
                return True
        return None

    order = list(range(len(shape) - 1, -1, -1))
    for start in range(1, len(order)):
        moving = start
        for earlier in range(start - 1, -1, -1):
            verdict = belongs_outside(order[earlier], order[moving])
            if verdict:
                order[earlier], order[moving] = order[moving], order[earlier]
                moving = earlier
            elif verdict is not None:
                break
    return order


def dense_strides_like(shape: Shape, strides: Shape | None) -> Shape | None:
    """The strides that `preserve_format` gives a copy."""
    if strides is None or is_dense(shape, strides):
        return strides
    return strides_in_order(shape, memory_order(shape, [strides]))


def expanded_strides(shape: Shape, strides: Shape, target: Shape) -> Shape:
    """The strides with which a tensor is read when it is broadcast to `target`."""
    extra = len(target) - len(shape)
    own = zip(shape, strides, target[extra:])
    return (0,) * extra + tuple([0 if size == 1 and full != 1 else s for size, s, full in own])


def reshaped_strides(shape: Shape, strides: Shape, target: Shape) -> Shape | None:
    """Strides that show the same elements with shape `target`, or None if that needs a copy."""
    if 0 in shape:
        return strides if shape == target else contiguous_strides(target)
    if not shape:
        return (1,) * len(target)
    # Runs of dimensions that are contiguous with each other, innermost first: [length, stride].
    runs = [[1, strides[-1]]]
    for size, stride in zip(reversed(shape), reversed(strides)):
        length, step = runs[-1]
        if size == 1 or stride == length * step:
            runs[-1][0] *= size
        else:
            runs.append([size, stride])
    result: list[int] = []
    sizes = list(target)
    for length, step in runs:
        covered = 1
        while sizes and (covered < length or sizes[-1] == 1):
            result.append(covered * step)
            covered *= sizes.pop()
        if covered != length:
            return None
    return None if sizes else tuple(reversed(result))
