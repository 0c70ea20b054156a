"""Object code on disk. A cache that is damaged or cannot be written only costs a recompile."""

from __future__ import annotations

import contextlib
import hashlib
import os

from .. import settings

_DIGEST_BYTES = 32


def key(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()


def _path(name: str) -> str:
    return os.path.join(settings.cache_folder(), f"{name}.o")


def _digest(name: str, code: bytes) -> bytes:
    return hashlib.sha256(name.encode() + code).digest()


def read(name: str) -> bytes | None:
    try:
        with open(_path(name), "rb") as file:
            digest, code = file.read(_DIGEST_BYTES), file.read()
    except OSError:
        return None
    return code if digest == _digest(name, code) else None


def write(name: str, code: bytes) -> None:
    path = _path(name)
    partial = f"{path}.{os.urandom(6).hex()}.partial"
    try:
        os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
        with open(partial, "xb") as file:
            file.write(_digest(name, code) + code)
        os.replace(partial, path)
    except OSError:
        pass
    finally:
        with contextlib.suppress(OSError):
            os.unlink(partial)
