"""Operations in which all the ranks of a group take part.

Each returns None, or with `async_op` its `Work`. On a rank outside the group, it does nothing.
"""

from __future__ import annotations

import functools
import inspect
import operator
import warnings
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

import numpy as np

from ..core.tensor import Tensor
from ..kernels import buffers
from ..kernels.buffers import BYTE
from ._groups import ProcessGroup, peer, resolve
from ._library import DistError, mpi
from ._messages import (
    ReduceOp,
    Reduction,
    array_of,
    arrays_of,
    assign,
    check_dtypes,
    is_dense,
    packed,
    raw,
    unpack,
)
from ._progress import Job

F = TypeVar("F", bound=Callable[..., Any])


def on_members(function: F) -> F:
    """Give it the `ProcessGroup` that its `group` means, unless this rank is not in that."""
    position = list(inspect.signature(function).parameters).index("group")

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        group = resolve(args[position] if position < len(args) else kwargs.get("group"))
        if group is None:
            warnings.warn(
                f"Running {function.__name__} on a rank which does not belong to the given group.",
                stacklevel=2,
            )
            return None
        if position < len(args):
            return function(*args[:position], group, *args[position + 1 :], **kwargs)
        return function(*args, **kwargs | {"group": group})

    return cast(F, call)


def _start(group: Any, description: str, job: Job, outputs: Any, async_op: bool) -> Any:
    def giving() -> Job:
        yield from job
        return list(outputs)

    work = group._run(description, giving(), async_op)
    return work if async_op else None


def _reduced(group: Any, array: np.ndarray, how: Reduction, root: int | None) -> Job:
    receives = root in (None, group.rank())
    as_it_is = receives and is_dense(array) and array.dtype == how.dtype
    flat = array.reshape(-1) if as_it_is else packed([array], how.dtype)
    comm, values = group._comm, how.prepare(flat)
    if root is None:
        yield comm.Iallreduce(mpi().IN_PLACE, values, how.native)
    else:
        total = np.empty_like(values) if receives else None
        yield comm.Ireduce(values, total, how.native, root)
        values[...] = total if receives else 0
    if receives:
        how.finish(flat, group.size())
        assign(array, array if as_it_is else flat)


@on_members
def all_reduce(
    tensor: Tensor, op: ReduceOp = ReduceOp.SUM, group: Any = None, async_op: bool = False
) -> Any:
    """Replace each rank's tensor with the reduction of them all."""
    return reduce_in_place("all_reduce(", tensor, op, group, async_op)


def reduce_in_place(name: str, tensor: Tensor, op: ReduceOp, group: Any, async_op: bool) -> Any:
    array = array_of("all_reduce", tensor, written=True)
    how = Reduction("all_reduce", op, array.dtype)
    description = f"{name}{array.size} of {array.dtype.name}, {how.name})"
    return _start(group, description, _reduced(group, array, how, None), [tensor], async_op)


@on_members
def reduce(
    tensor: Tensor,
    dst: int | None = None,
    op: ReduceOp = ReduceOp.SUM,
    group: Any = None,
    async_op: bool = False,
    group_dst: int | None = None,
) -> Any:
    """`all_reduce`, with only `dst` getting the result."""
    root = peer(group, "dst", dst, group_dst)
    array = array_of("reduce", tensor, written=root == group.rank())
    how = Reduction("reduce", op, array.dtype)
    description = f"reduce({array.size} of {array.dtype.name}, {how.name}, to {root})"
    return _start(group, description, _reduced(group, array, how, root), [tensor], async_op)


def broadcast_bytes(group: ProcessGroup, array: np.ndarray, root: int) -> Job:
    flat = array if is_dense(array) else packed([array])
    yield group._comm.Ibcast(raw(flat), root)
    if group.rank() != root:
        assign(array, flat)


@on_members
def broadcast(
    tensor: Tensor,
    src: int | None = None,
    group: Any = None,
    async_op: bool = False,
    group_src: int | None = None,
) -> Any:
    """Replace each rank's tensor with that of `src`."""
    root = peer(group, "src", src, group_src)
    array = array_of("broadcast", tensor, written=root != group.rank())
    description = f"broadcast({array.size} of {array.dtype.name}, from {root})"
    array = array if array.flags.writeable else array.copy()
    return _start(group, description, broadcast_bytes(group, array, root), [tensor], async_op)


def _checked_sizes(name: str, group: Any, sent: list[int], expected: list[int]) -> Job:
    """Raise on every rank if any expects other than it is to get."""
    offered = np.empty(group.size(), np.int64)
    yield group._comm.Ialltoall(np.array(sent, np.int64), offered)
    wrong = [(n, offered[n], size) for n, size in enumerate(expected) if offered[n] != size]
    problems = np.full((group.size(), 3), wrong[0] if wrong else -1, np.int64)
    yield group._comm.Iallgather(mpi().IN_PLACE, problems)
    for rank, (source, offer, size) in enumerate(problems.tolist()):
        if source >= 0:
            raise DistError(
                f"{name}: invalid tensor size: rank {group._ranks[source]} sends {offer} elements "
                f"to rank {group._ranks[rank]}, which expects {size}"
            )


def _move(
    name: str, group: Any, sent: Sequence[Any], received: Sequence[Any], outputs: Any,
    async_op: bool, root: int | None = None,
) -> Any:  # fmt: skip
    """Send each rank its array of `sent`, and fill one of `received` from each. None is empty."""
    given = [array for array in (*sent, *received) if array is not None]
    description, dtype = f"{name}({check_dtypes(name, given)}, root {root})", given[0].dtype
    empty = np.empty(0, dtype)
    sent, received = ([empty if a is None else a for a in arrays] for arrays in (sent, received))
    sizes = [[array.size for array in arrays] for arrays in (sent, received)]

    def job() -> Job:
        yield from _checked_sizes(name, group, *sizes)
        to, source = ([size * dtype.itemsize for size in own] for own in sizes)
        flat = buffers.empty((sum(source),), BYTE)
        if name == "all_gather":
            yield group._comm.Iallgatherv(raw(packed(sent[:1])), [flat, source])
        else:
            yield group._comm.Ialltoallv([raw(packed(sent)), to], [flat, source])
        unpack(flat.view(dtype), received)

    return _start(group, description, job(), outputs, async_op)


def _equal_parts(name: str, whole: np.ndarray, part: np.ndarray, count: int) -> list[np.ndarray]:
    if whole.size != count * part.size or not whole.ndim or len(whole) % count:
        raise ValueError(
            f"{name}: a tensor of shape {list(whole.shape)} is not world_size ({count}) times one "
            f"of shape {list(part.shape)}"
        )
    return np.split(whole, count)


@on_members
def all_gather(
    tensor_list: list[Tensor], tensor: Tensor, group: Any = None, async_op: bool = False
) -> Any:
    """Fill the list with every rank's tensor. Their sizes may differ."""
    own, count = array_of("all_gather", tensor), group.size()
    parts = arrays_of("all_gather", tensor_list, count, written=True)
    return _move("all_gather", group, [own] * count, parts, tensor_list, async_op)


@on_members
def all_gather_into_tensor(
    output_tensor: Tensor, input_tensor: Tensor, group: Any = None, async_op: bool = False
) -> Any:
    """`all_gather` into the rows of one tensor."""
    own, count = array_of("all_gather", input_tensor), group.size()
    parts = _equal_parts("all_gather", array_of("all_gather", output_tensor, True), own, count)
    return _move("all_gather", group, [own] * count, parts, [output_tensor], async_op)


def _only_at(root: int, count: int, array: np.ndarray) -> list[Any]:
    return [array if rank == root else None for rank in range(count)]


def _roots_list(name: str, group: Any, root: int, tensors: Any, written: bool) -> list[Any]:
    if bool(tensors) != (root == group.rank()):
        raise ValueError(
            f"Argument ``{name}_list`` must be specified on the root rank, and on no other."
        )
    return arrays_of(name, tensors, group.size(), written) if tensors else [None] * group.size()


@on_members
def gather(
    tensor: Tensor,
    gather_list: list[Tensor] | None = None,
    dst: int | None = None,
    group: Any = None,
    async_op: bool = False,
    group_dst: int | None = None,
) -> Any:
    """`all_gather`, with only `dst` having a list to fill."""
    root = peer(group, "dst", dst, group_dst, 0)
    sent = _only_at(root, group.size(), array_of("gather", tensor))
    parts = _roots_list("gather", group, root, gather_list, True)
    return _move("gather", group, sent, parts, gather_list or [], async_op, root)


@on_members
def scatter(
    tensor: Tensor,
    scatter_list: list[Tensor] | None = None,
    src: int | None = None,
    group: Any = None,
    async_op: bool = False,
    group_src: int | None = None,
) -> Any:
    """Fill each rank's tensor with its item of the list that `src` has."""
    root = peer(group, "src", src, group_src, 0)
    sent = _roots_list("scatter", group, root, scatter_list, False)
    received = _only_at(root, group.size(), array_of("scatter", tensor, True))
    return _move("scatter", group, sent, received, [tensor], async_op, root)


@on_members
def all_to_all(
    output_tensor_list: list[Tensor],
    input_tensor_list: list[Tensor],
    group: Any = None,
    async_op: bool = False,
) -> Any:
    """Send each rank its item of the inputs, and fill the outputs with what each sends."""
    sent = arrays_of("all_to_all", input_tensor_list, group.size())
    received = arrays_of("all_to_all", output_tensor_list, group.size(), written=True)
    return _move("all_to_all", group, sent, received, output_tensor_list, async_op)


def _split(array: np.ndarray, sizes: Sequence[int] | None, count: int) -> list[np.ndarray]:
    rows = len(array) if array.ndim else -1
    sizes = list(map(operator.index, () if sizes is None else sizes)) or [rows // count] * count
    if len(sizes) != count or sum(sizes) != rows or min(sizes) < 0:
        raise ValueError(
            f"all_to_all_single: Split sizes {sizes} don't divide dim 0 of shape "
            f"{list(array.shape)} among {count} ranks"
        )
    return np.split(array, np.cumsum(sizes)[:-1])


@on_members
def all_to_all_single(
    output: Tensor,
    input: Tensor,
    output_split_sizes: Sequence[int] | None = None,
    input_split_sizes: Sequence[int] | None = None,
    group: Any = None,
    async_op: bool = False,
) -> Any:
    """`all_to_all` on runs of rows, which are equal unless their sizes are given."""
    sent = _split(array_of("all_to_all", input), input_split_sizes, group.size())
    received = _split(array_of("all_to_all", output, True), output_split_sizes, group.size())
    return _move("all_to_all", group, sent, received, [output], async_op)


def _reduce_scatter(group: Any, output: Tensor, parts: Any, op: Any, async_op: bool) -> Any:
    array, sizes = array_of("reduce_scatter", output, True), [part.size for part in parts]
    dtype, how = (
        check_dtypes("reduce_scatter", [array, *parts]),
        Reduction("reduce_scatter", op, array.dtype),
    )
    if array.size != sizes[group.rank()]:
        raise ValueError(
            f"reduce_scatter: the output has {array.size} elements, not {sizes[group.rank()]}"
        )

    def job() -> Job:
        values, flat = (
            how.prepare(packed(parts, how.dtype)),
            buffers.empty((array.size,), how.dtype),
        )
        yield group._comm.Ireduce_scatter(values, flat.view(values.dtype), sizes, how.native)
        how.finish(flat, group.size())
        assign(array, flat)

    return _start(group, f"reduce_scatter({dtype}, {how.name}, {sizes})", job(), [output], async_op)


@on_members
def reduce_scatter(
    output: Tensor,
    input_list: list[Tensor],
    op: ReduceOp = ReduceOp.SUM,
    group: Any = None,
    async_op: bool = False,
) -> Any:
    """Fill rank n's output with the reduction of every rank's nth input."""
    parts = arrays_of("reduce_scatter", input_list, group.size())
    return _reduce_scatter(group, output, parts, op, async_op)


@on_members
def reduce_scatter_tensor(
    output: Tensor,
    input: Tensor,
    op: ReduceOp = ReduceOp.SUM,
    group: Any = None,
    async_op: bool = False,
) -> Any:
    """`reduce_scatter` from the rows of one tensor."""
    whole, part = (array_of("reduce_scatter", t) for t in (input, output))
    parts = _equal_parts("reduce_scatter", whole, part, group.size())
    return _reduce_scatter(group, output, parts, op, async_op)


_MOST_COALESCED = 1 << 24  # bytes


def broadcast_all(group: ProcessGroup, tensors: Sequence[Tensor], root: int) -> None:
    """Broadcast many tensors in few messages, leaving their versions as they are."""
    batches: dict[Any, list[list[np.ndarray]]] = {}
    filled: dict[Any, int] = {}
    for array in (array_of("broadcast", t) for t in tensors):
        if filled.get(array.dtype, _MOST_COALESCED) + array.nbytes >= _MOST_COALESCED:
            batches.setdefault(array.dtype, []).append([])
            filled[array.dtype] = 0
        batches[array.dtype][-1].append(array)
        filled[array.dtype] += array.nbytes

    def job() -> Job:
        for arrays in (batch for alike in batches.values() for batch in alike):
            flat = packed(arrays)
            yield group._comm.Ibcast(raw(flat), root)
            if group.rank() != root:
                unpack(flat, arrays)

    sizes = [[sum(a.nbytes for a in batch) for batch in alike] for alike in batches.values()]
    group._run(f"broadcast({len(tensors)} tensors from {root}, in {sizes} bytes)", job())
