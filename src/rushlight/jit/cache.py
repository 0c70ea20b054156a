"""Object code on disk. A cache that is damaged or cannot be written only costs a recompile.

An entry is code that this process runs, so one that another user could have written is not read.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
from collections.abc import Iterator

from .. import settings

_DIGEST_BYTES = 32
#: Beyond this many bytes, the entries that were used longest ago are deleted.
MOST_BYTES = 256 << 20
_WRITES_A_TRIM = 256
_OURS = r"[0-9a-f]{64}\.o(\.[0-9a-f]{12}\.partial)?"
_writes = 0


def key(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()


def _is_private(status: os.stat_result) -> bool:
    if not hasattr(os, "geteuid"):
        return True
    shared = status.st_mode & 0o002 or (status.st_mode & 0o020 and status.st_gid != os.getegid())
    return status.st_uid in (0, os.geteuid()) and not shared


def _path(name: str, folder: str) -> str:
    return os.path.join(folder, f"{name}.o")


def _digest(name: str, code: bytes) -> bytes:
    return hashlib.sha256(name.encode() + code).digest()


def read(name: str, folder: str = "") -> bytes | None:
    """An entry of the user's cache, or of a `folder` that is left as it is."""
    path = _path(name, folder or settings.cache_folder())
    try:
        with open(path, "rb") as file:
            if not _is_private(os.fstat(file.fileno())):
                return None
            digest, code = file.read(_DIGEST_BYTES), file.read()
    except OSError:
        return None
    if not folder:
        with contextlib.suppress(OSError):
            os.utime(path)
    return code if digest == _digest(name, code) else None


def usable(folder: str) -> Iterator[str]:
    """The names of the entries of a folder that are whole, and may be read."""
    names = (os.path.basename(path).removesuffix(".o") for _, _, path in entries(folder))
    return (name for name in names if read(name, folder) is not None)


def store(name: str, code: bytes, folder: str) -> None:
    """Put an entry in a folder, whole or not at all."""
    path = _path(name, folder)
    partial = f"{path}.{os.urandom(6).hex()}.partial"
    try:
        with open(partial, "xb", opener=lambda file, flags: os.open(file, flags, 0o644)) as file:
            file.write(_digest(name, code) + code)
        os.replace(partial, path)
    finally:
        with contextlib.suppress(OSError):
            os.unlink(partial)


def write(name: str, code: bytes) -> None:
    """Put an entry in the user's cache, if that is possible."""
    global _writes
    _writes += 1
    if _writes % _WRITES_A_TRIM == 1:
        trim(MOST_BYTES)
    with contextlib.suppress(OSError):
        os.makedirs(settings.cache_folder(), mode=0o700, exist_ok=True)
        store(name, code, settings.cache_folder())


def entries(folder: str = "") -> list[tuple[float, int, str]]:
    """When each of our files was last used, its size and its path, latest first."""
    found = []
    with contextlib.suppress(OSError), os.scandir(folder or settings.cache_folder()) as listing:
        for entry in listing:
            with contextlib.suppress(OSError):
                if re.fullmatch(_OURS, entry.name):
                    found.append((entry.stat().st_mtime, entry.stat().st_size, entry.path))
    return sorted(found, reverse=True)


def trim(most: int) -> None:
    """Delete all but the latest entries that fit in `most` bytes."""
    for _, size, path in entries():
        most -= max(size, 1)
        if most < 0:
            with contextlib.suppress(OSError):
                os.unlink(path)
