"""A custom op under vmap: the user's rule, or else a loop."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ..core.tensor import Tensor
from ..ops.namespace import FUNCTIONS
from ..transforms.custom.batched import VmapInfo

if TYPE_CHECKING:
    from ._op import CustomOp


def run_batched(
    op: CustomOp, size: int, randomness: str, batched: Sequence[Any], args: Sequence[Any]
) -> Any:
    """The results, each with the batch as its first dimension."""
    if op.vmap is None:
        return _loop(op, size, batched, args)
    given = len(op._schema.unbind(args)[0])
    in_dims = tuple(map(_dims_of, batched[:given], args))
    returned = op.call(op.vmap, args, VmapInfo(size, randomness), in_dims)
    if not isinstance(returned, tuple) or len(returned) != 2:
        raise RuntimeError(
            f"Expected the vmap rule of {op.name()} to have two returns, an output and out_dims"
        )
    return _batch_first(op, size, *returned)


def _dims_of(flag: Any, value: Any) -> Any:
    if isinstance(flag, list):
        return [0 if each else None for each in flag]
    return [None] * len(value) if isinstance(value, tuple) else 0 if flag else None


def _batch_first(op: CustomOp, size: int, out: Any, dim: Any) -> Any:
    if isinstance(out, tuple | list):
        dims = dim if isinstance(dim, tuple | list) else [dim] * len(out)
        if len(dims) == len(out):
            return type(out)([_batch_first(op, size, *pair) for pair in zip(out, dims)])
    elif not isinstance(out, Tensor):
        return out
    elif dim is None:
        return out.expand(size, *out.shape).clone()
    elif type(dim) is int and -out.ndim <= dim < out.ndim and out.size(dim) == size:
        return out.movedim(dim, 0) if dim else out
    raise RuntimeError(
        f"the vmap rule of {op.name()} returned an incompatible (output, out_dims): {dim!r} does "
        f"not give a dimension of size {size} for each result"
    )


def whole_batch(size: int, value: Any, flag: Any) -> Any:
    """An argument with the batch as its first dimension, whether it had one or not."""
    if isinstance(flag, list):
        return [whole_batch(size, *pair) for pair in zip(value, flag)]
    return value if flag or value is None else value.expand(size, *value.shape)


def _member(index: int, flag: Any, value: Any) -> Any:
    if isinstance(flag, list):
        return [_member(index, *pair) for pair in zip(flag, value)]
    return value.select(0, index) if flag else value


def _loop(op: CustomOp, size: int, batched: Sequence[Any], args: Sequence[Any]) -> Any:
    if not size:
        raise RuntimeError(f"vmap: {op.name()} needs `register_vmap` to run on an empty batch")
    calls = ([_member(index, *pair) for pair in zip(batched, args)] for index in range(size))
    return _stacked(op, [op.apply(*call) for call in calls])


def _stacked(op: CustomOp, outs: Sequence[Any]) -> Any:
    first = outs[0]
    if isinstance(first, Tensor):
        return FUNCTIONS["stack"](outs)
    if isinstance(first, tuple | list):
        if all(len(out) == len(first) for out in outs):
            return type(first)([_stacked(op, column) for column in zip(*outs)])
    elif all(out == first for out in outs):
        return first
    raise RuntimeError(
        f"vmap: the members of the batch got different numbers, or lengths of lists, from "
        f"{op.name()}. Only tensors can differ."
    )
