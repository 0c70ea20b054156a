"""Starts ranks on this host, through MPI's `mpiexec`."""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping

from .jit.threads import available_cores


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
    job = subprocess.Popen([mpiexec, "-n", str(ranks), *command], env=variables)
    # A terminal sends Ctrl-C to mpiexec as well.
    handlers = {signal.SIGINT: lambda *_: None, signal.SIGTERM: lambda *_: job.terminate()}
    before = {number: signal.signal(number, handler) for number, handler in handlers.items()}
    try:
        status = job.wait()
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    return status if status >= 0 else 128 - status
