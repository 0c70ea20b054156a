"""Messages from one rank to another."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..core.tensor import Tensor
from ..kernels import buffers
from ..kernels.buffers import BYTE
from ._collectives import on_members
from ._groups import peer, resolve
from ._library import DistError, mpi
from ._messages import array_of, assign, is_dense, packed, raw
from ._progress import Job, Work, engine


def _check(group: Any, other: int | None, tag: int) -> None:
    if group._comm is None:
        raise ValueError("Invalid process group specified: it has been destroyed")
    if other == group.rank():
        raise ValueError("Invalid destination or source rank: it is that of this process")
    if not 0 <= tag < mpi().COMM_WORLD.Get_attr(mpi().TAG_UB):  # the last is for new_group
        raise ValueError(f"the tag {tag} is negative, or too large for this MPI")


def start_send(group: Any, data: np.ndarray, other: int, tag: int, result: Any = None) -> Work:
    _check(group, other, tag)

    def job() -> Job:
        yield group._comm.Isend(data, other, tag)
        return result

    work = Work("send", job(), group, [group._ranks[other]])
    return engine().submit(work, work, True)


def start_receive(
    group: Any, other: int | None, tag: int, deliver: Callable[[np.ndarray, int], Any]
) -> Work:
    """Its result is `deliver` of the bytes and their sender's global rank."""
    _check(group, other, tag)
    source, status = mpi().ANY_SOURCE if other is None else other, mpi().Status()
    comm = group._comm

    def job() -> Job:
        while not (message := comm.Improbe(source, tag, status)):
            yield None
        data = buffers.empty((status.Get_count(mpi().BYTE),), BYTE)
        work._source = group._ranks[status.Get_source()]
        yield message.Irecv(data)
        return deliver(data, work._source)

    senders = [r for n, r in enumerate(group._ranks) if n != group.rank() and other in (None, n)]
    if not senders:
        raise ValueError("recv: the group has no other rank to receive from")
    work = Work("recv", job(), group, senders)
    return engine().submit(work, (group, other, tag), True)


@on_members
def isend(
    tensor: Tensor, dst: int | None = None, group: Any = None, tag: int = 0, group_dst: Any = None
) -> Any:
    """Start sending a tensor, which must not change until that has finished."""
    array = array_of("send", tensor)
    data = raw(array if is_dense(array) else packed([array]))
    return start_send(group, data, peer(group, "dst", dst, group_dst), tag, [tensor])


@on_members
def irecv(
    tensor: Tensor, src: int | None = None, group: Any = None, tag: int = 0, group_src: Any = None
) -> Any:
    """Start filling a tensor from `src`, or from whichever rank sends first."""
    array = array_of("recv", tensor, written=True)

    def deliver(data: np.ndarray, sender: int) -> list[Tensor]:
        if data.size != array.nbytes:
            raise DistError(
                f"recv: rank {sender} sent {data.size} bytes for a tensor of {array.nbytes}"
            )
        assign(array, data.view(array.dtype))
        return [tensor]

    other = None if src is None and group_src is None else peer(group, "src", src, group_src)
    return start_receive(group, other, tag, deliver)


def send(
    tensor: Tensor, dst: int | None = None, group: Any = None, tag: int = 0, group_dst: Any = None
) -> None:
    """Send a tensor."""
    if work := isend(tensor, dst, group, tag, group_dst):
        work.wait()


def recv(
    tensor: Tensor, src: int | None = None, group: Any = None, tag: int = 0, group_src: Any = None
) -> int:
    """Fill a tensor from another rank's, and return that rank."""
    work = irecv(tensor, src, group, tag, group_src)
    return int(work._source) if work and work.wait() else -1


class P2POp:
    """One `isend` or `irecv`, for `batch_isend_irecv`."""

    def __init__(
        self, op: Any, tensor: Tensor, peer: int | None = None, group: Any = None, tag: int = 0,
        group_peer: int | None = None,
    ) -> None:  # fmt: skip
        if op not in (isend, irecv):
            raise ValueError("Invalid ``op``. Expected torch.distributed.isend or irecv.")
        self.op, self.tensor, self.group, self.tag = op, tensor, resolve(group), tag
        self.peer, self.group_peer = peer, group_peer


def batch_isend_irecv(p2p_op_list: list[P2POp]) -> list[Work]:
    """Start each, and return their `Work`."""
    return [p.op(p.tensor, p.peer, p.group, p.tag, p.group_peer) for p in p2p_op_list]
