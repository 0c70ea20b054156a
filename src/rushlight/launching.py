"""Starts ranks on this host, through MPI's `mpiexec`."""

from __future__ import annotations

import ctypes
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping

from .jit.threads import available_cores


def _is_in_foreground() -> bool:
    try:
        with open("/dev/tty", "rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False


def _end_with_parent() -> Callable[[], object] | None:
    """What a child calls, so that it gets SIGTERM even if this process gets SIGKILL."""
    if sys.platform != "linux":
        return None
    prctl, set_parent_death_signal = ctypes.CDLL(None).prctl, 1
    return lambda: prctl(set_parent_death_signal, ctypes.c_ulong(signal.SIGTERM))


def launch(count: str, command: list[str], environment: Mapping[str, str] | None = None) -> int:
    """Run `count` copies of a command, or one for each core. Returns the job's exit status."""
    ranks = available_cores() if count in ("auto", "cpu") else int(count) if count.isdigit() else 0
    if ranks < 1:
        sys.exit(f"rushlight: the number of ranks must be positive, or `auto`, not {count!r}")
    # A venv has its own if `pip install mpich` put one there, and mpi4py prefers that MPI too.
    folders = [os.path.dirname(sys.executable), os.environ.get("PATH", os.defpath)]
    if (mpiexec := shutil.which("mpiexec", path=os.pathsep.join(folders))) is None:
        sys.exit(
            "rushlight: there is no mpiexec to start ranks with. Install an MPI: `apt install "
            "mpich`, `brew install open-mpi` or `pip install mpich`."
        )
    if ":" in command:
        sys.exit("rushlight: mpiexec would take the argument ':' to start another program")
    defaults = {
        "OMP_NUM_THREADS": str(max(1, available_cores() // ranks)),
        # Open MPI would otherwise hold each rank to one core, and refuse more ranks than cores.
        "OMPI_MCA_hwloc_base_binding_policy": "none",
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
        "PRTE_MCA_hwloc_default_binding_policy": "none",
        "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    }
    variables = {**defaults, **os.environ, **(environment or {})}
    job = subprocess.Popen(
        [mpiexec, "-n", str(ranks), *command], env=variables, preexec_fn=_end_with_parent()
    )
    received: list[int] = []

    def pass_on(number: int, _: object) -> None:
        received.append(number)
        # A terminal sends Ctrl-C to mpiexec as well, and a second one means "kill them".
        if number != signal.SIGINT or not _is_in_foreground():
            job.send_signal(number)

    before = {number: signal.signal(number, pass_on) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        status = job.wait()
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    if received:  # MPICH's mpiexec may call that a success
        sys.exit(128 + received[0])
    return status if status >= 0 else 128 - status
