"""Collectives that return new tensors, and that gradients flow through to any order."""

from __future__ import annotations

from typing import Any

from ...autograd.function import Function
from ...core.devices import contiguous_format
from ...core.tensor import Tensor
from ...ops.namespace import FUNCTIONS
from .. import _collectives
from .._groups import get_rank, get_world_size
from .._messages import ReduceOp

__all__ = [
    "all_gather", "all_reduce", "all_to_all", "all_to_all_single", "broadcast", "reduce_scatter",
]  # fmt: skip


class _AllReduce(Function):
    @staticmethod
    def forward(ctx: Any, tensor: Tensor, op: ReduceOp, group: Any) -> Tensor:
        ctx.settings, total = (op, group), tensor.clone(memory_format=contiguous_format)
        _collectives.all_reduce(total, op, group)
        return total

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Any:
        if (op := ctx.settings[0]) not in (ReduceOp.SUM, ReduceOp.AVG):
            raise NotImplementedError(f"the derivative of all_reduce with {op} is not implemented")
        return _AllReduce.apply(grad, *ctx.settings), None, None


class _AllToAll(Function):
    @staticmethod
    def forward(
        ctx: Any, input: Tensor, shape: Any, received: Any, sent: Any, group: Any
    ) -> Tensor:
        ctx.settings, output = (input.shape, sent, received, group), input.new_empty(shape)
        _collectives.all_to_all_single(output, input, received, sent, group)
        return output

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Any:
        return _AllToAll.apply(grad, *ctx.settings), None, None, None, None


def all_reduce(tensor: Tensor, op: ReduceOp = ReduceOp.SUM, group: Any = None) -> Any:
    """The reduction of every rank's tensor."""
    return _AllReduce.apply(tensor, op, group)


def all_to_all_single(
    output: Tensor, input: Tensor, output_split_sizes: Any = None, input_split_sizes: Any = None,
    group: Any = None,
) -> Any:  # fmt: skip
    """What the other ranks send, in a tensor with the shape of `output`."""
    return _AllToAll.apply(input, output.shape, output_split_sizes, input_split_sizes, group)


def all_to_all(
    output_tensor_list: list[Tensor], input_tensor_list: list[Tensor], group: Any = None
) -> Any:
    """What each rank sends, in tensors with the shapes of the outputs."""
    received, sent = ([t.numel() for t in ts] for ts in (output_tensor_list, input_tensor_list))
    flat = FUNCTIONS["cat"]([t.reshape(-1) for t in input_tensor_list])
    parts = _AllToAll.apply(flat, (sum(received),), received, sent, group).split(received)
    return tuple(part.view(t.shape) for part, t in zip(parts, output_tensor_list))


def all_gather(tensor: Tensor, group: Any = None) -> Any:
    """Every rank's tensor, all of one shape."""
    copies = tensor.expand(get_world_size(group), *tensor.shape)
    return all_to_all_single(copies, copies, group=group).unbind()


def reduce_scatter(
    output: Tensor, input_list: list[Tensor], op: ReduceOp = ReduceOp.SUM, group: Any = None
) -> Any:
    """On rank n, the reduction of every rank's nth input."""
    return all_reduce(FUNCTIONS["stack"](input_list), op, group)[get_rank(group)]


def broadcast(tensor: Tensor, src: int, group: Any = None) -> Any:
    """The tensor of `src`."""
    return all_reduce(
        tensor.where(tensor.new_full((), get_rank() == src, dtype=bool), 0), group=group
    )
