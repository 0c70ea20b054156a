"""The same operations on whatever can be pickled. Unpickling trusts the other ranks."""

from __future__ import annotations

import pickle
from typing import Any

import numpy as np

from ..kernels.buffers import BYTE
from ._collectives import on_members
from ._groups import peer
from ._pairs import start_receive, start_send
from ._progress import Job


def _bytes(*objects: Any) -> np.ndarray:
    return np.frombuffer(bytearray(b"".join(map(pickle.dumps, objects))), BYTE)


def _exchange(description: str, group: Any, sent: list[np.ndarray]) -> list[Any]:
    """What each rank sent to this one, or None where it sent no bytes."""
    sizes, offered = [len(data) for data in sent], np.empty(group.size(), np.int64)

    def job() -> Job:
        yield group._comm.Ialltoall(np.array(sizes, np.int64), offered)
        flat = np.empty(offered.sum(), BYTE)
        if all(data is sent[0] for data in sent):  # all get the same bytes
            outgoing = [sent[0], (sizes, [0] * len(sizes))]
        else:
            outgoing = [np.concatenate(sent), sizes]
        yield group._comm.Ialltoallv(outgoing, [flat, offered.tolist()])
        return np.split(flat, offered.cumsum()[:-1])

    return [pickle.loads(data) if len(data) else None for data in group._run(description, job())]


def _fill(name: str, target: Any, objects: list[Any]) -> None:
    if len(target) != len(objects):
        raise ValueError(f"{name}: the list has {len(target)} places for {len(objects)} objects")
    target[:] = objects


def gathered(group: Any, thing: Any) -> list[Any]:
    return _exchange("all_gather_object()", group, [_bytes(thing)] * group.size())


@on_members
def all_gather_object(object_list: list[Any], obj: Any, group: Any = None) -> None:
    """Fill the list with every rank's object."""
    _fill("all_gather_object", object_list, gathered(group, obj))


@on_members
def gather_object(
    obj: Any,
    object_gather_list: list[Any] | None = None,
    dst: int | None = None,
    group: Any = None,
    group_dst: int | None = None,
) -> None:
    """`all_gather_object`, with only `dst` having a list to fill."""
    root = peer(group, "dst", dst, group_dst, 0)
    if root == group.rank() and not object_gather_list:
        raise ValueError("Argument ``gather_list`` must be specified on destination rank.")
    sent = [_bytes(obj) if rank == root else _bytes() for rank in range(group.size())]
    found = _exchange(f"gather_object(to {root})", group, sent)
    if root == group.rank():
        _fill("gather_object", object_gather_list, found)


@on_members
def broadcast_object_list(
    object_list: list[Any],
    src: int | None = None,
    group: Any = None,
    device: Any = None,
    group_src: int | None = None,
) -> None:
    """Replace the items of each rank's list with those of `src`."""
    root = peer(group, "src", src, group_src, 0)
    data = _bytes(list(object_list)) if root == group.rank() else _bytes()
    found = _exchange(f"broadcast_object_list(from {root})", group, [data] * group.size())
    if root != group.rank():
        _fill("broadcast_object_list", object_list, found[root])


@on_members
def scatter_object_list(
    scatter_object_output_list: list[Any],
    scatter_object_input_list: list[Any] | None = None,
    src: int | None = None,
    group: Any = None,
    group_src: int | None = None,
) -> None:
    """Set the first item of each rank's list to its item of the list that `src` has."""
    root, sent = peer(group, "src", src, group_src, 0), [_bytes()] * group.size()
    if not scatter_object_output_list:
        raise ValueError("Expected argument scatter_object_output_list to have at least one item.")
    if root == group.rank():
        if len(scatter_object_input_list or ()) != group.size():
            raise ValueError(f"scatter_object_list: the source needs {group.size()} objects")
        sent = list(map(_bytes, scatter_object_input_list or ()))
    scatter_object_output_list[0] = _exchange(f"scatter_object_list(from {root})", group, sent)[
        root
    ]


@on_members
def send_object_list(
    object_list: list[Any], dst: int | None = None, group: Any = None, device: Any = None,
    group_dst: int | None = None, use_batch: bool = False,
) -> None:  # fmt: skip
    """Send a list of objects."""
    start_send(group, _bytes(list(object_list)), peer(group, "dst", dst, group_dst), 0).wait()


@on_members
def recv_object_list(
    object_list: list[Any], src: int | None = None, group: Any = None, device: Any = None,
    group_src: int | None = None, use_batch: bool = False,
) -> int:  # fmt: skip
    """Fill a list from another rank's, and return that rank."""
    other = None if src is None and group_src is None else peer(group, "src", src, group_src)
    data, sender = start_receive(group, other, 0, lambda *found: found).result()
    _fill("recv_object_list", object_list, pickle.loads(data))
    return int(sender)
