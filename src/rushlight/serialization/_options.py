"""Process-wide settings of `save` and `load`."""

from __future__ import annotations

import mmap

# Windows has the two ways of mapping, but no such names for them.
MAP_PRIVATE: int = getattr(mmap, "MAP_PRIVATE", 2)
MAP_SHARED: int = getattr(mmap, "MAP_SHARED", 1)

_compute_crc32 = True
_mmap_flags = MAP_PRIVATE


def get_crc32_options() -> bool:
    """Whether `save` writes checksums."""
    return _compute_crc32


def set_crc32_options(compute_crc32: bool) -> None:
    """Choose whether `save` writes checksums. Without them, `load` cannot notice damage."""
    global _compute_crc32
    _compute_crc32 = bool(compute_crc32)


def get_default_mmap_options() -> int:
    """How `load(mmap=True)` maps a file: `MAP_PRIVATE` or `MAP_SHARED`."""
    return _mmap_flags


class set_default_mmap_options:
    """With `MAP_SHARED`, writes to tensors from `load(mmap=True)` reach the file.

    It takes effect at once, and as a context manager it is undone at the end.
    """

    def __init__(self, flags: int) -> None:
        global _mmap_flags
        if flags not in (MAP_PRIVATE, MAP_SHARED):
            raise ValueError(f"expected mmap.MAP_PRIVATE or mmap.MAP_SHARED, but got {flags!r}")
        self._previous, _mmap_flags = _mmap_flags, flags

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        global _mmap_flags
        _mmap_flags = self._previous
