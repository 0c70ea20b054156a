"""Memory that several processes map, and storages that lie in it.

Note [Segments]
A segment is a file in memory, which the system frees once nothing maps it or refers to it. Usually
it has no name, and each process holds a descriptor, so not even SIGKILL can leak it. Under the
`file_system` strategy each process, and each message in flight, holds a hard link instead. Python's
resource tracker removes the links that killed processes leave.
"""

from __future__ import annotations

import contextlib
import ctypes
import mmap
import os
import tempfile
import weakref
from functools import cache
from multiprocessing import resource_tracker, util
from typing import Any

import numpy as np

FOLDER = "/dev/shm"
_CLOSE_ON_EXEC = 1
_FAILED = ctypes.c_void_p(-1).value
# One call to map every page costs far less than a fault for each.
_POPULATE = getattr(mmap, "MAP_POPULATE", 0)


@cache
def _libc() -> ctypes.CDLL:
    """The `mmap` module would hold a second descriptor for each segment."""
    libc = ctypes.CDLL(None, use_errno=True)
    libc.mmap.restype = ctypes.c_void_p
    libc.mmap.argtypes = (ctypes.c_void_p, ctypes.c_size_t, *[ctypes.c_int] * 3, ctypes.c_int64)
    libc.munmap.argtypes = (ctypes.c_void_p, ctypes.c_size_t)
    return libc


def _last_error() -> OSError:
    return OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def check_system(wanted: str) -> None:
    if os.name != "posix":
        raise NotImplementedError(f"{wanted}: rushlight lacks shared memory on Windows")


class Segment:
    """A file in memory, mapped whole. It takes over `fd`, and the link at `path` if given one."""

    def __init__(self, fd: int, path: str | None = None) -> None:
        self.fd, self.path = fd, path
        #: Whether it has been sent to another process, which may still read it.
        self.sent = False
        if path is not None:
            util.Finalize(self, unlink, (path,), exitpriority=-100)
        try:
            status = os.fstat(fd)
            self.key, self.size = (status.st_dev, status.st_ino), status.st_size
            access = mmap.PROT_READ | mmap.PROT_WRITE
            self.address = _libc().mmap(None, self.size, access, mmap.MAP_SHARED | _POPULATE, fd, 0)
            if self.address == _FAILED:
                raise _last_error()
        except BaseException:
            os.close(fd)
            raise
        if path is not None:
            os.close(fd)
            self.fd = -1
        # Not at exit, when other handlers and threads may still read tensors.
        weakref.finalize(self, _release, self.address, self.size, self.fd).atexit = False

    def window(self, offset: int, nbytes: int, keeper: Any = None) -> np.ndarray:
        """Some of the bytes. They stay mapped, and `keeper` stays alive, while any view does."""
        if not 0 <= offset <= offset + nbytes <= self.size:
            raise RuntimeError(
                f"{nbytes} bytes at offset {offset} are outside a shared segment of {self.size}"
            )
        return np.asarray(Window(self, offset, nbytes, keeper))

    def link(self) -> str:
        """A further name for this segment, which its receiver must `unlink`."""
        assert self.path is not None
        path = _new_path()
        try:
            os.link(self.path, path)
        except OSError:
            unlink(path)
            raise
        return path


class Window:
    """The `base` of an array in a segment."""

    __slots__ = ("__array_interface__", "keeper", "offset", "segment")

    def __init__(self, segment: Segment, offset: int, nbytes: int, keeper: Any) -> None:
        self.segment, self.offset, self.keeper = segment, offset, keeper
        data = (segment.address + offset, False)
        self.__array_interface__ = {"shape": (nbytes,), "typestr": "|u1", "data": data}


def _release(address: int, size: int, fd: int) -> None:
    _libc().munmap(address, size)
    if fd >= 0:
        os.close(fd)


def _new_path() -> str:
    name = f"/rushlight_{os.getpid()}_{os.urandom(8).hex()}"
    resource_tracker.register(name, "shared_memory")
    return FOLDER + name


def unlink(path: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.unlink(path)
    resource_tracker.unregister(path.removeprefix(FOLDER), "shared_memory")


def _nameless_file() -> int:
    # Unlike /dev/shm, containers do not cap it at 64 MB. conda's Python has no `os.memfd_create`.
    if hasattr(_libc(), "memfd_create"):
        if (fd := int(_libc().memfd_create(b"rushlight", _CLOSE_ON_EXEC))) < 0:
            raise _last_error()
        return fd
    with tempfile.TemporaryFile() as file:
        return os.dup(file.fileno())


def create(nbytes: int, named: bool = False) -> Segment:
    """A new segment of zeros."""
    check_system("sending tensors to another process")
    path, size = _new_path() if named else None, max(nbytes, 1)
    try:
        fd = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600) if path else _nameless_file()
        try:
            # Reserving the pages makes a shortage an error now, and not a SIGBUS on first use.
            if hasattr(os, "posix_fallocate"):
                os.posix_fallocate(fd, 0, size)
            else:
                os.ftruncate(fd, size)
        except BaseException:
            os.close(fd)
            raise
    except OSError as error:
        if path is not None:
            unlink(path)
        raise RuntimeError(
            f"unable to allocate {nbytes} bytes of shared memory: {error.strerror}"
        ) from error
    return Segment(fd, path)
