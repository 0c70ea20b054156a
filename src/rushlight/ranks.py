"""This process's place in an MPI job, from what its launcher put in the environment."""

from __future__ import annotations

import os
import re
from typing import NamedTuple


class Place(NamedTuple):
    rank: int
    size: int
    local_rank: int
    local_size: int
    #: Whether the launcher may have given it cores of its own.
    bound: bool


def _numbers(*names: str) -> list[int] | None:
    values = [os.environ.get(name, "") for name in names]
    return list(map(int, values)) if all(map(str.isdigit, values)) else None


def _slurm_local_size() -> int:
    """From a list such as "4(x2),3", which has the tasks of each node."""
    runs = re.findall(r"(\d+)(?:\(x(\d+)\))?", os.environ.get("SLURM_STEP_TASKS_PER_NODE", ""))
    tasks = [int(count) for count, times in runs for _ in range(int(times or 1))]
    (node,) = _numbers("SLURM_NODEID") or [0]
    return tasks[node] if node < len(tasks) else 1


def place() -> Place | None:
    """None unless MPICH's or Open MPI's `mpiexec`, or `srun` with MPI support, started it."""
    if found := _numbers("PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"):
        return Place(*found, bound=False)  # type: ignore[misc, arg-type]
    fields = "RANK", "SIZE", "LOCAL_RANK", "LOCAL_SIZE"
    if found := _numbers(*(f"OMPI_COMM_WORLD_{field}" for field in fields)):
        return Place(*found, bound=True)  # type: ignore[misc, arg-type]
    has_mpi = "PMI_RANK" in os.environ or "PMIX_RANK" in os.environ
    if has_mpi and (found := _numbers("SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID")):
        return Place(*found, _slurm_local_size(), bound=True) if found[1] > 1 else None  # type: ignore[misc, call-arg, arg-type]
    return None


def announce() -> None:
    """Set the variables that `torchrun` would."""
    if (found := place()) is None:
        return
    own = {"RANK": found.rank, "LOCAL_RANK": found.local_rank, "ROLE_RANK": found.rank}
    own |= {"WORLD_SIZE": found.size, "LOCAL_WORLD_SIZE": found.local_size}
    os.environ.update({name: str(value) for name, value in own.items()})
    # Libraries insist on these. MPI needs none of them.
    unused = {"MASTER_ADDR": "localhost", "MASTER_PORT": "29500", "TORCHELASTIC_RUN_ID": "none"}
    unused["GROUP_RANK"] = str(found.rank // found.local_size)
    for name, value in unused.items():
        os.environ.setdefault(name, value)
