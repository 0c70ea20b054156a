"""The bytes that `load` reads: a path or a file object, at any offset and from any thread."""

from __future__ import annotations

import io
import os
import pickle
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from ..core.storage import map_file
from ..kernels import buffers
from ._crew import Crew, Task
from ._options import MAP_SHARED, get_default_mmap_options
from ._zip_format import join_checksums

_SHARE = 8 << 20  # what one thread reads at a time: whole huge pages, mostly
_PIECE = 512 << 10  # stays in the cache between its read and its checksum
SMALL = 128 << 10  # not worth another thread


class CheckpointError(RuntimeError, pickle.UnpicklingError):
    """A file is damaged, is no checkpoint, or holds what may not be loaded.

    PyTorch raises one or other of its bases, so handlers written for either catch it.
    """

    __module__ = "rushlight.serialization"


def is_path(f: Any) -> bool:
    return isinstance(f, str | os.PathLike)


def quoted(text: str) -> str:
    """Text from a file, made short and inert for a message."""
    return ascii(text[:200])[1:-1]


def new_bytes(size: int) -> np.ndarray:
    """Aligned memory that bypasses the pool, which would round it up and keep it afterwards."""
    return np.empty(size, np.uint8) if size < SMALL else buffers.aligned(size)


class Source:
    """An open file, from where it stood to its end. Offsets count from there."""

    def __init__(self, file: Any, path: str | None, crew: Crew) -> None:
        self.file, self.path, self.crew = file, path, crew
        self.start = file.tell()
        file.seek(0, os.SEEK_END)
        self.size = max(file.tell() - self.start, 0)
        file.seek(self.start)
        self._seeking = threading.Lock()
        self._mapping: np.ndarray | None = None

    def error(self, problem: str) -> CheckpointError:
        name = self.path or getattr(self.file, "name", None)
        which = repr(name) if isinstance(name, str) else "the file"
        return CheckpointError(f"Cannot load {which}: {problem}")

    def damaged(self, sign: str) -> CheckpointError:
        return self.error(f"it is damaged: {sign}.")

    def check_holds(self, offset: int, size: int) -> None:
        if offset < 0 or offset + size > self.size:
            raise self.error(
                f"it is truncated or damaged: it has {self.size} bytes, but claims {size} bytes of "
                f"data at offset {offset}."
            )

    def read(self, offset: int, size: int) -> bytes:
        self.check_holds(offset, size)
        data = bytearray(size)
        self._fill(offset, memoryview(data))
        return bytes(data)

    def _read_some(self, offset: int, memory: memoryview) -> int:
        if self.path is not None and hasattr(os, "preadv"):
            return os.preadv(self.file.fileno(), [memory], offset)
        with self._seeking:
            self.file.seek(self.start + offset)
            if hasattr(self.file, "readinto"):
                return self.file.readinto(memory) or 0
            data = self.file.read(len(memory))
        memory[: len(data)] = data
        return len(data)

    def _fill(self, offset: int, memory: memoryview) -> None:
        while memory:
            count = self._read_some(offset, memory)
            if not count:
                raise self.error("it was truncated while it was being read.")
            offset, memory = offset + count, memory[count:]

    def fill(self, offset: int, memory: np.ndarray, checksum: bool) -> int:
        """Read into an array of bytes, and return their CRC-32, or 0 if it is not wanted."""
        crc, view = 0, memory.data
        for start in range(0, len(view), _PIECE):
            piece = view[start : start + _PIECE]
            self._fill(offset + start, piece)
            if checksum:
                crc = zlib.crc32(piece, crc)
        return crc

    def begin(self, offset: int, memory: np.ndarray, checksum: bool = False) -> Transfer:
        """`fill`, in the background."""
        self.check_holds(offset, len(memory))
        submit = Task if len(memory) < SMALL else self.crew.submit
        shares = [(at, memory[at : at + _SHARE]) for at in range(0, len(memory), _SHARE)]
        tasks = [submit(partial(self.fill, offset + at, part, checksum)) for at, part in shares]
        return Transfer(self.crew, memory, tasks)

    def mapped(self, offset: int, size: int) -> np.ndarray:
        """Bytes that are read when they are first touched."""
        self.check_holds(offset, size)
        if self._mapping is None:
            shared = get_default_mmap_options() == MAP_SHARED
            with self._seeking:
                place = os.lseek(fd := self.file.fileno(), 0, os.SEEK_CUR)
                self._mapping = map_file(fd, self.size, shared)
                os.lseek(fd, place, os.SEEK_SET)  # on Windows, mapping rewinds the file
        return self._mapping[offset : offset + size]


class Transfer:
    """A read into `memory` that has begun."""

    def __init__(self, crew: Crew, memory: np.ndarray, tasks: list[Task]) -> None:
        self._crew, self.memory, self._tasks = crew, memory, tasks

    def finish(self) -> int:
        """Wait for it, and return what `fill` would."""
        crc, left = 0, len(self.memory)
        for task in self._tasks:
            crc = join_checksums(crc, self._crew.result(task), min(left, _SHARE))
            left -= _SHARE
        return crc


def _can_seek(file: Any) -> bool:
    try:
        file.seek(file.tell())
    except (OSError, AttributeError):
        return False
    return True


@contextmanager
def opened(f: Any, mmap: bool = False) -> Iterator[Source]:
    """A source for the argument of `load`. A pipe or a socket is first read to its end."""
    if is_path(f):
        shared = mmap and get_default_mmap_options() == MAP_SHARED
        with open(f, "r+b" if shared else "rb") as file, Crew() as crew:
            if _can_seek(file):
                yield Source(file, os.fsdecode(f), crew)
            else:
                yield Source(io.BytesIO(file.read()), None, crew)
        return
    if not hasattr(f, "read"):
        advice = ". Wrap bytes in io.BytesIO" if isinstance(f, bytes | bytearray) else ""
        raise TypeError(f"load() takes a path or a binary file, not {type(f).__name__}{advice}")
    if isinstance(f, io.TextIOBase):
        raise TypeError("load() needs a binary file: open it with mode 'rb'")
    if not _can_seek(f):
        f = io.BytesIO(f.read())
    # Other kinds of file may be tied to their thread, or slow to go backwards.
    with Crew(alone=type(getattr(f, "raw", f)) not in (io.BytesIO, io.FileIO)) as crew:
        yield Source(f, None, crew)
