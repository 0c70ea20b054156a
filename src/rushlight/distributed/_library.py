"""Loads MPI, which nothing does until a process group is made."""

from __future__ import annotations

import contextlib
import ctypes
import faulthandler
import struct
import sys
import tempfile
from functools import cache
from importlib.util import find_spec
from typing import Any

_INSTALL = (
    "Install rushlight's `distributed` extra, which is mpi4py, and an MPI library: "
    "`apt install mpich`, `brew install open-mpi` or `pip install mpich`."
)
_SHORTEST_START = 60.0  # seconds to allow for ranks to start, however short the timeout


class DistError(RuntimeError):
    """Communication between ranks failed."""


class DistBackendError(DistError):
    """MPI failed, or an operation timed out."""


class DistNetworkError(DistError):
    """Never raised: MPI's failures are `DistBackendError`."""


class DistStoreError(DistError):
    """Never raised: there are no stores."""


@cache
def is_available() -> bool:
    """Whether mpi4py is installed. Asking does not load it."""
    return sys.modules.get("mpi4py", True) is not None and find_spec("mpi4py") is not None


def _alias(name: str, library: str) -> bytes:
    """A 64-bit ELF library with no code, whose name is `name` and which depends on `library`."""
    strings = f"\0{name}\0{library}\0".encode()
    needed, soname, strtab, strsz, symtab = 1, 14, 5, 10, 6
    table, symbols, text = 232, 328, 352  # where each part starts
    entries = needed, len(name) + 2, soname, 1, strtab, text, strsz, len(strings), symtab, symbols
    with open(sys.executable, "rb") as file:
        own = file.read(64)
    header = (
        own[:16] + struct.pack("=H", 3) + own[18:24] + struct.pack("=3Q", 0, 64, 0) + own[48:52]
    )
    header += struct.pack("=6H", 64, 56, 3, 0, 0, 0)
    size, load, dynamic, stack = text + len(strings), 1, 2, 0x6474E551
    for kind, start, length, alignment in (
        (load, 0, size, 1 << 16),
        (dynamic, table, symbols - table, 8),
        (stack, 0, 0, 16),
    ):
        header += struct.pack("=2I6Q", kind, 6, start, start, start, length, length, alignment)
    return header + struct.pack("=12Q", *entries, 0, 0) + bytes(text - symbols) + strings


def _name_debians_mpich() -> None:
    """mpi4py's wheels ask for MPICH as libmpi.so.12, which Debian and Ubuntu call otherwise."""
    with contextlib.suppress(OSError), tempfile.NamedTemporaryFile(suffix=".so") as file:
        file.write(_alias("libmpi.so.12", "libmpich.so.12"))
        file.flush()
        ctypes.CDLL(file.name)


@cache
def mpi() -> Any:
    """mpi4py's `MPI`, started."""
    if not is_available():
        raise RuntimeError(f"torch.distributed needs mpi4py. {_INSTALL}")
    try:
        try:
            from mpi4py import MPI
        except (ImportError, RuntimeError) as error:  # the second where there is no libmpi.so
            if "libmpi.so.12" not in str(error):
                raise
            _name_debians_mpich()
            from mpi4py import MPI
    except (ImportError, RuntimeError) as error:
        raise RuntimeError(f"torch.distributed cannot load MPI ({error}). {_INSTALL}") from error
    if not MPI.Is_initialized():
        MPI.Init_thread(MPI.THREAD_SERIALIZED)
    return MPI


def wait_for_every_rank_to_start(seconds: float) -> Any:
    """`mpi()`, which cannot be interrupted. A watchdog prints a traceback, and ends the process."""
    if "mpi4py.MPI" in sys.modules:
        return mpi()
    faulthandler.dump_traceback_later(max(seconds, _SHORTEST_START), file=2, exit=True)
    try:
        return mpi()
    finally:
        faulthandler.cancel_dump_traceback_later()
