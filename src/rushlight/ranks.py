"""This process's place in an MPI job, from what its launcher put in the environment."""

from __future__ import annotations

import atexit
import contextlib
import os
import re
import stat
import sys
import time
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


_exit_code: list[object] = [None]


def note_exit(code: object) -> None:
    """Keep what `sys.exit` was given, which Python does not show to `atexit` functions."""
    _exit_code[0] = code


def has_raised() -> bool:
    return hasattr(sys, "last_value")  # which an uncaught exception sets


def exit_status() -> int:
    """What this process is about to exit with, as far as that is known."""
    code = 1 if has_raised() else _exit_code[0]
    return code % 256 if isinstance(code, int) else int(code is not None)


def flush_output() -> None:
    """Before the job is ended, which loses whatever its launcher has not passed on."""
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(AttributeError, OSError, ValueError):
            stream.flush()
    time.sleep(0.2)


def _report_early_failure(pid: int, channel: int) -> None:
    """MPICH's mpiexec overlooks a rank that fails before it starts MPI, and the others wait."""
    if os.getpid() == pid and exit_status() and "mpi4py.MPI" not in sys.modules:
        flush_output()
        with contextlib.suppress(OSError):
            if stat.S_ISSOCK(os.fstat(channel).st_mode):
                os.write(channel, f"cmd=abort exitcode={exit_status()}\n".encode())


def announce() -> None:
    """Set the variables that `torchrun` would."""
    if (found := place()) is None:
        return
    # A rank's own children inherit the launcher's variables.
    is_rank = os.environ.setdefault("RUSHLIGHT_RANK_PID", str(os.getpid())) == str(os.getpid())
    if is_rank and found.size > 1 and (channel := _numbers("PMI_FD", "MPI_LOCALRANKID")):
        atexit.register(_report_early_failure, os.getpid(), channel[0])
    own = {"RANK": found.rank, "LOCAL_RANK": found.local_rank, "ROLE_RANK": found.rank}
    own |= {"WORLD_SIZE": found.size, "LOCAL_WORLD_SIZE": found.local_size}
    os.environ.update({name: str(value) for name, value in own.items()})
    # Libraries insist on these. MPI needs none of them.
    unused = {"MASTER_ADDR": "localhost", "MASTER_PORT": "29500", "TORCHELASTIC_RUN_ID": "none"}
    unused["GROUP_RANK"] = str(found.rank // found.local_size)
    for name, value in unused.items():
        os.environ.setdefault(name, value)
