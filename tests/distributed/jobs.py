"""Starts real ranks."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
RUSHLIGHT = [sys.executable, "-m", "rushlight", "run"]
needs_mpi = pytest.mark.skipif(not shutil.which("mpiexec"), reason="needs an MPI, such as MPICH")


def attempt(*command, **environment):
    return subprocess.run(
        list(map(str, command)),
        capture_output=True,
        text=True,
        timeout=60,
        stdin=subprocess.DEVNULL,
        env={**os.environ, **environment},
    )


def output(*command, **environment):
    done = attempt(*command, **environment)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-6000:]
    return done.stdout
