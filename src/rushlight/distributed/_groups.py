"""Process groups, and joining the job."""

from __future__ import annotations

import multiprocessing
import operator
import os
import zlib
from collections import Counter
from collections.abc import Sequence
from datetime import timedelta
from typing import Any, ClassVar

import numpy as np

from .. import ranks as launcher
from ._library import DistError, is_available, mpi, wait_for_every_rank_to_start
from ._progress import Job, Work, engine

default_pg_timeout = timedelta(minutes=30)
_DESCRIPTION = 200  # bytes of what a rank says that it is doing


class Backend(str):
    """A backend's name. Each that is for CPUs means MPI."""

    UNDEFINED, GLOO, MPI, NCCL, UCC, XCCL = "undefined", "gloo", "mpi", "nccl", "ucc", "xccl"
    backend_list: ClassVar = [UNDEFINED, GLOO, MPI]
    default_device_backend_map: ClassVar = {"cpu": GLOO}

    def __new__(cls, name: str) -> Backend:
        if not isinstance(name, str):
            raise ValueError("Backend constructor parameter must be string-ish")
        return super().__new__(cls, name.lower())


class ProcessGroup:
    """Some of a job's ranks. `init_process_group` and `new_group` make them."""

    def __init__(self, comm: Any, ranks: list[int], key: Any, backend: str, timeout: float) -> None:
        self._comm, self._ranks, self._key = comm, ranks, key
        self._backend, self._timeout, self._rank = Backend(backend), timeout, comm.Get_rank()
        self._copies, self._is_transferring = 0, False

    def rank(self) -> int:
        return self._rank

    def size(self) -> int:
        return len(self._ranks)

    def name(self) -> str:
        return self._backend

    def __deepcopy__(self, memo: Any) -> ProcessGroup:
        return self

    def __reduce__(self) -> Any:
        raise TypeError("cannot pickle a ProcessGroup, which belongs to one run of a job")

    def _agree(self, description: str) -> Job:
        """Raise on every rank unless all are making the same call, which MPI takes on trust."""
        code = zlib.crc32(description.encode())
        bounds = np.array([code, -code], np.int64)
        yield self._comm.Iallreduce(mpi().IN_PLACE, bounds, mpi().MAX)
        if bounds[0] != -bounds[1]:
            texts = np.full(self.size(), description.encode(), f"S{_DESCRIPTION}")
            yield self._comm.Iallgather(mpi().IN_PLACE, texts.view(np.uint8))
            other = next((n for n, text in enumerate(texts) if text != texts[0]), 0)
            raise DistError(
                f"ranks disagree: rank {self._ranks[0]} called {texts[0].decode()}, but rank "
                f"{self._ranks[other]} called {texts[other].decode()}"
            )

    def _run(
        self, description: str, job: Job, async_op: bool = False, timeout: float | None = None
    ) -> Any:
        """A collective's `Work`, or unless `async_op`, its result."""
        if self._comm is None:
            raise ValueError("Invalid process group specified: it has been destroyed")

        def checked() -> Job:
            yield from self._agree(description)
            self._is_transferring = True
            try:
                return (yield from job)
            finally:
                self._is_transferring = False

        work = Work(description.partition("(")[0], checked(), self)
        work._timeout = timeout or self._timeout
        engine().submit(work, self, async_op)
        return work if async_op else work.result()

    def _duplicate(self) -> ProcessGroup:
        """A group of the same ranks, whose collectives need keep no order with these."""

        def job() -> Job:
            comm, request = self._comm.Idup()
            yield request
            return comm

        while unwanted:  # an MPI may have room for only some two thousand groups
            if (spent := unwanted.pop())._comm is not None and spent not in engine()._lines:
                destroy_process_group(spent)
        self._copies += 1
        key = self._key, self._copies
        twin = ProcessGroup(
            self._run("a copy of a group", job()), self._ranks, key, self._backend, self._timeout
        )
        _groups.append(twin)
        return twin


class _World(type):
    @property
    def WORLD(cls) -> ProcessGroup | None:
        return _groups[0] if _groups else None


class GroupMember(metaclass=_World):
    """`WORLD` is the default group, and `NON_GROUP_MEMBER` what other ranks get for a group."""

    NON_GROUP_MEMBER = -100


class group(metaclass=_World):
    """`WORLD` is the default group."""


_groups: list[ProcessGroup] = []  # the default one first
#: Copies that nothing will use again. The collector adds to this, and must not call MPI itself.
unwanted: list[ProcessGroup] = []
_made = Counter[tuple[int, ...]]()  # how many groups have had these ranks


def _nothing() -> Job:
    yield from ()


def _seconds(timeout: timedelta | None, default: float) -> float:
    if timeout is not None and not isinstance(timeout, timedelta):
        raise TypeError(
            f"Expected timeout argument to be of type datetime.timedelta, got {timeout}"
        )
    return default if timeout is None else timeout.total_seconds()


def _backend(backend: str | None) -> str:
    pairs = [part.rpartition(":") for part in Backend(backend or "gloo").split(",")]
    names = [name for device, _, name in pairs if device in ("", "cpu")]
    if not names or names[0] not in Backend.backend_list:
        raise RuntimeError(
            f"the backend {backend!r} is not supported: rushlight runs on CPUs, so ask for 'gloo' "
            "or 'mpi', which both mean MPI"
        )
    return names[0].replace("undefined", "gloo")


def _check_launch(rank: int, size: int) -> tuple[int, int]:
    """This process's rank and the job's size, if MPI will agree with what the program expects."""
    place, environment = launcher.place(), os.environ
    size = size if size >= 0 else int(environment.get("WORLD_SIZE", -1))
    rank = rank if rank >= 0 else int(environment.get("RANK", -1))
    is_child = multiprocessing.parent_process() is not None
    if (place is None or is_child) and size != 1:
        raise RuntimeError(
            "init_process_group: MPI did not start this process, so it cannot reach other ranks. "
            f"Run `rushlight run --nproc {size if size > 1 else 'N'} script.py`, or use mpiexec or "
            "`srun --mpi=pmi2`. In place of multiprocessing.spawn, call your function once, with "
            "int(os.environ['RANK']). For a world of one, pass rank=0 and world_size=1."
        )
    if place is not None and (is_child or (rank, size) != (place.rank, place.size)):
        raise RuntimeError(
            f"init_process_group: asked for rank {rank} of {size}, but the launcher started "
            f"{'the parent of ' * is_child}this process as rank {place.rank} of {place.size}"
        )
    return max(rank, 0), size


def init_process_group(
    backend: str | None = None,
    init_method: str | None = None,
    timeout: timedelta | None = None,
    world_size: int = -1,
    rank: int = -1,
    store: Any = None,
    group_name: str = "",
    pg_options: Any = None,
    device_id: Any = None,
) -> None:
    """Join the job that MPI launched. MPI finds the ranks, so `init_method` is not used."""
    if _groups:
        raise ValueError("trying to initialize the default process group twice!")
    name, seconds = _backend(backend), _seconds(timeout, default_pg_timeout.total_seconds())
    if not is_available():
        mpi()  # which says what to install
    rank, size = _check_launch(rank, world_size)
    world = wait_for_every_rank_to_start(seconds).COMM_WORLD
    if (world.rank, world.size) != (rank, size):
        raise RuntimeError(
            f"init_process_group: this is rank {rank} of {size}, but MPI makes it rank "
            f"{world.rank} of {world.size}. mpi4py has probably loaded another MPI than the "
            f"launcher's: {mpi().Get_library_version().splitlines()[0]}"
        )
    engine()
    ranks = list(range(size))
    _made[tuple(ranks)] += 1
    ProcessGroup(world, ranks, (*ranks, _made[tuple(ranks)]), name, seconds)._duplicate()


def resolve(group: Any) -> Any:
    """The group that an argument means, or None if this rank is not in it."""
    if not _groups:
        if not is_available():
            mpi()
        raise ValueError(
            "Default process group has not been initialized, please make sure to call "
            "init_process_group."
        )
    if not (group is None or isinstance(group, ProcessGroup)):
        if group == GroupMember.NON_GROUP_MEMBER:
            return None
        raise TypeError(f"expected a ProcessGroup, not {type(group).__name__}")
    return group or _groups[0]


def is_initialized() -> bool:
    """Whether this process has joined a job."""
    return bool(_groups)


def destroy_process_group(group: Any = None) -> None:
    """Finish a group's operations and end it. The default group takes all others with it."""
    if (found := resolve(group)) is None:
        return
    engine().check_process("destroy_process_group")
    for ending in _groups[::-1] if found is _groups[0] else [found]:
        if ending._comm is None:
            raise ValueError("Invalid process group specified: it has been destroyed")
        engine().wait(lambda: ending not in engine()._lines, None, None)  # noqa: B023
        with engine().lock:
            if not engine()._abandoned and not any(
                ending is q[0]._group for q in engine()._lines.values()
            ):
                ending._comm.Free()
            ending._comm = None
        _groups.remove(ending)


def get_rank(group: Any = None) -> int:
    """This process's number in the group, or -1."""
    return found.rank() if (found := resolve(group)) else -1


def get_world_size(group: Any = None) -> int:
    """How many ranks the group has, or -1 if this is not one."""
    return found.size() if (found := resolve(group)) else -1


def _member(group: Any) -> ProcessGroup:
    if (found := resolve(group)) is None:
        raise ValueError("Invalid process group specified: this rank is not in it")
    return found


def get_backend(group: Any = None) -> Backend:
    """The name that was asked for."""
    return _member(group)._backend


def get_process_group_ranks(group: Any) -> list[int]:
    """The global rank of each member."""
    return list(_member(group)._ranks)


def get_global_rank(group: Any, group_rank: int) -> int:
    """A member's rank in the whole job."""
    if not 0 <= group_rank < (found := _member(group)).size():
        raise ValueError(f"Group rank {group_rank} is not part of group {found._ranks}")
    return found._ranks[group_rank]


def get_group_rank(group: Any, global_rank: int) -> int:
    """The inverse of `get_global_rank`."""
    if global_rank not in (found := _member(group))._ranks:
        raise ValueError(f"Global rank {global_rank} is not part of group {found._ranks}")
    return found._ranks.index(global_rank)


def peer(group: ProcessGroup, role: str, rank: Any, group_rank: Any, default: Any = None) -> int:
    """The rank in `group` of one that is given either way."""
    if rank is not None and group_rank is not None:
        raise ValueError(f"Can't specify both {role} and group_{role}")
    if group_rank is not None:
        get_global_rank(group, group_rank)
        return operator.index(group_rank)
    if rank is None and default is None:
        raise ValueError(f"Must specify {role} or group_{role}")
    return get_group_rank(group, default if rank is None else rank)


def _meet(world: ProcessGroup, members: list[int], seconds: float) -> None:
    """Wait for these ranks alone. MPI would wait for them too, but with no deadline."""
    tag, own = mpi().COMM_WORLD.Get_attr(mpi().TAG_UB), np.array([hash(tuple(members))])

    def job(other: int) -> Job:
        theirs, sending = np.empty_like(own), world._comm.Isend(own, other, tag)
        yield world._comm.Irecv(theirs, other, tag)
        yield sending
        if theirs != own:
            raise DistError(f"ranks disagree: rank {other} is not making the group {members}")

    works = [Work("new_group", job(n), world, [n]) for n in members if n != world.rank()]
    for work in works:
        work._timeout = seconds
        engine().submit(work, work, False)
    for work in works:
        work.wait()


def new_group(
    ranks: Sequence[int] | None = None,
    timeout: timedelta | None = None,
    backend: str | None = None,
    pg_options: Any = None,
    use_local_synchronization: bool = False,
    group_desc: str | None = None,
    device_id: Any = None,
    sort_ranks: bool = True,
) -> Any:
    """A group of these ranks. Every rank calls it, or with `use_local_synchronization`, these."""
    world = resolve(None)
    members = world._ranks if ranks is None else list(map(operator.index, ranks))
    members = sorted(members) if sort_ranks else members
    if len(set(members)) < len(members) or not set(members) <= set(world._ranks):
        raise ValueError(
            f"The new group's ranks should be distinct, and within the world_size of "
            f"{world.size()}, but are {members}"
        )
    name, seconds = _backend(backend or world._backend), _seconds(timeout, world._timeout)
    if not use_local_synchronization:
        world._run(f"new_group({members})", _nothing())
    if world.rank() not in members:
        return GroupMember.NON_GROUP_MEMBER
    if use_local_synchronization:
        _meet(world, members, seconds)
    with engine().lock:
        comm = world._comm.Create_group(world._comm.Get_group().Incl(members))
    _made[tuple(members)] += 1
    _groups.append(ProcessGroup(comm, members, (*members, _made[tuple(members)]), name, seconds))
    return _groups[-1]


def new_subgroups_by_enumeration(
    ranks_per_subgroup_list: Sequence[Sequence[int]],
    timeout: Any = None,
    backend: Any = None,
    **_: Any,
) -> tuple[Any, list[Any]]:
    """A group for each list of ranks. Returns this rank's, and all of them."""
    listed = [rank for ranks in ranks_per_subgroup_list for rank in ranks]
    if not listed or len(set(listed)) < len(listed):
        raise ValueError(
            f"the subgroups must have ranks, and none twice: {ranks_per_subgroup_list}"
        )
    made = [new_group(ranks, timeout, backend) for ranks in ranks_per_subgroup_list]
    return next((each for each in made if isinstance(each, ProcessGroup)), None), made


def new_subgroups(
    group_size: int | None = None,
    group: Any = None,
    timeout: Any = None,
    backend: Any = None,
    **_: Any,
) -> tuple[Any, list[Any]]:
    """Groups of `group_size` neighbouring ranks, by default as many as one host has."""
    ranks, place = get_process_group_ranks(group), launcher.place()
    size = (place.local_size if place else 1) if group_size is None else group_size
    if size <= 0 or len(ranks) % size:
        raise ValueError(
            f"The world size ({len(ranks)}) must be divisible by 'group_size' ({size})"
        )
    lists = [ranks[start : start + size] for start in range(0, len(ranks), size)]
    return new_subgroups_by_enumeration(lists, timeout, backend)


def barrier(
    group: Any = None, async_op: bool = False, device_ids: Any = None, timeout: Any = None
) -> Any:
    """Wait until every rank of the group has called this."""
    found = resolve(group)
    return found and found._run(
        "barrier()", _nothing(), async_op, _seconds(timeout, found._timeout)
    )


def monitored_barrier(group: Any = None, timeout: Any = None, wait_all_ranks: bool = False) -> None:
    """`barrier`, with a timeout of its own."""
    barrier(
        group, timeout=timedelta(seconds=timeout) if isinstance(timeout, int | float) else timeout
    )
