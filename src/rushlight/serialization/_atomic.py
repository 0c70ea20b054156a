"""Replaces a file so that, whatever happens, its path holds the old contents or all the new."""

from __future__ import annotations

import ctypes
import errno
import os
import stat
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from typing import Any

from ._zip_writer import PIECE, Write

_FLUSH_EVERY = 16 << 20
_SYNC_FILE_RANGE_WRITE = 2
_FORBIDDEN = (errno.EACCES, errno.EPERM, errno.EROFS)
_MOUNTED = (errno.EBUSY, errno.EXDEV)
_BYTES = os.O_RDWR | getattr(os, "O_BINARY", 0)


class _NoFolder(FileNotFoundError, RuntimeError):
    """PyTorch raises RuntimeError for this."""


@contextmanager
def replacing(path: str) -> Iterator[Write]:
    """A function that writes the new contents of `path`, which take its place at the end."""
    try:
        old = os.stat(path)
    except FileNotFoundError:
        old = None
    if old is not None and (not stat.S_ISREG(old.st_mode) or _is_placeholder(old)):
        with open(path, "wb", buffering=0) as file:
            try:
                yield _Writer(file.fileno())
                _sync(file.fileno())
            except BaseException:
                with suppress(OSError):
                    file.truncate(0)
                raise
        return

    if not os.path.basename(path):
        raise IsADirectoryError(errno.EISDIR, "save() needs the name of a file", path)
    target = os.path.realpath(path)
    folder = os.path.dirname(target)
    if not os.path.isdir(folder):
        raise _NoFolder(f"Parent directory {folder} does not exist.")
    if old is not None:
        os.close(os.open(target, os.O_WRONLY))  # renaming would not notice that it is read-only
    with ExitStack() as cleanup:
        try:
            # Nobody else may open it until it has the old file's permissions.
            draft = _Draft(folder, 0o666 if old is None else 0o600, cleanup)
        except OSError as error:
            if old is None or error.errno not in _FORBIDDEN:
                raise OSError(error.errno, error.strerror, path) from None
            import tempfile

            draft = _Draft(tempfile.gettempdir(), 0o600, cleanup)
        yield _Writer(draft.fd)
        if old is not None:
            _inherit(draft.fd, target, old)
        _sync(draft.fd)
        try:
            draft.rename(target)
        except OSError as error:
            if old is None or error.errno not in (*_FORBIDDEN, *_MOUNTED):
                raise
            warnings.warn(
                f"{path!r} cannot be replaced ({error.strerror}), so it is being overwritten, "
                "and an interruption now would damage it. Save into a writable folder instead.",
                stacklevel=6,
            )
            draft.overwrite(target)
    with suppress(OSError), _descriptor(folder) as folder_fd:
        os.fsync(folder_fd)  # makes the rename itself last


def _is_placeholder(old: os.stat_result) -> bool:
    """Whether it is empty and open here, as from `tempfile`, whose handle must see the save."""
    if old.st_size or not os.path.isdir("/dev/fd"):
        return False
    for fd in os.listdir("/dev/fd"):
        with suppress(OSError):
            if os.path.samestat(os.fstat(int(fd)), old):
                return True
    return False


class _Draft:
    """A new file. Where it can, it has no name until it is whole, so a kill leaves no litter."""

    def __init__(self, folder: str, mode: int, cleanup: ExitStack) -> None:
        self._folder, self._mode = folder, mode
        self._name = f".rushlight-{os.urandom(8).hex()}.tmp"
        self._path = os.path.join(folder, self._name)
        self._kept = False
        cleanup.callback(self._remove)
        self._open = cleanup.enter_context(ExitStack())
        try:
            self.fd = os.open(folder, os.O_TMPFILE | _BYTES, mode)
            self._named = False
            self._open.callback(os.close, self.fd)
        except (AttributeError, OSError):
            self._create()

    def _create(self) -> None:
        self.fd = os.open(self._path, os.O_CREAT | os.O_EXCL | _BYTES, self._mode)
        self._named = True
        self._open.callback(os.close, self.fd)

    def _remove(self) -> None:
        if not self._kept:
            with suppress(OSError):
                os.unlink(self._path)

    def rename(self, target: str) -> None:
        if not self._named:
            try:
                with _descriptor(self._folder) as folder_fd:
                    os.link(f"/proc/self/fd/{self.fd}", self._name, dst_dir_fd=folder_fd)
            except OSError:  # some sandboxes can make such a file, but not name it
                unnamed = self.fd
                self._create()
                _inherit(self.fd, unnamed, os.fstat(unnamed))
                _copy(unnamed, self.fd)
        if os.name != "nt":
            return os.replace(self._path, target)
        self._open.close()  # Windows renames no file that is open
        try:
            os.replace(self._path, target)
        except OSError:
            self.fd = os.open(self._path, _BYTES)
            self._open.callback(os.close, self.fd)
            raise

    def overwrite(self, target: str) -> None:
        """After `rename` has failed, copy into the target's own file."""
        with open(target, "wb", buffering=0) as file:
            try:
                _copy(self.fd, file.fileno())
            except BaseException as error:
                self._kept = True
                error.add_note(f"{target} is now incomplete. The new checkpoint is {self._path}")
                raise


@contextmanager
def _descriptor(folder: str) -> Iterator[int]:
    fd = os.open(folder, os.O_RDONLY)
    try:
        yield fd
    finally:
        os.close(fd)


def _inherit(fd: int, original: str | int, old: os.stat_result) -> None:
    """Take the owner, permissions and attributes of a file, as far as the system allows."""
    for owner, group in ((-1, old.st_gid), (old.st_uid, -1)):
        with suppress(OSError, AttributeError):
            os.fchown(fd, owner, group)
    with suppress(OSError, AttributeError):
        os.fchmod(fd, stat.S_IMODE(old.st_mode))
    with suppress(OSError, AttributeError):
        for name in os.listxattr(original):
            with suppress(OSError):
                os.setxattr(fd, name, os.getxattr(original, name))


def _copy(source: int, destination: int) -> None:
    write = _Writer(destination)
    os.lseek(source, 0, os.SEEK_SET)
    while piece := os.read(source, PIECE):
        write(piece)
    _sync(destination)


def _sync(fd: int) -> None:
    try:
        os.fsync(fd)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP, errno.ENOSYS):  # it has no such notion
            raise


@cache
def _sync_file_range() -> Callable[..., int] | None:
    function = getattr(ctypes.CDLL(None), "sync_file_range", None) if os.name == "posix" else None
    if function is not None:
        function.argtypes = ctypes.c_int, ctypes.c_int64, ctypes.c_int64, ctypes.c_uint
    return function


class _Writer:
    """Writes to a descriptor, and keeps the disk busy so that little is left for the final sync."""

    def __init__(self, fd: int) -> None:
        self._fd, self._flushed, self._written = fd, 0, 0

    def __call__(self, data: Any) -> None:
        view = memoryview(data)
        self._written += len(view)
        while view:
            view = view[os.write(self._fd, view) :]
        dirty = self._written - self._flushed
        if dirty >= _FLUSH_EVERY and (start_flush := _sync_file_range()):
            start_flush(self._fd, self._flushed, dirty, _SYNC_FILE_RANGE_WRITE)
            self._flushed = self._written
