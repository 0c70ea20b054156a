"""Checkpoints in PyTorch's formats, written atomically and read safely. See docs/checkpoints.md."""

from collections.abc import Callable as _Callable
from typing import Any as _Any

from ..core.devices import device as _device
from ._allowed import add_safe_globals, clear_safe_globals, get_safe_globals, safe_globals
from ._load import get_unsafe_globals_in_checkpoint, load
from ._locations import default_restore_location, location_tag
from ._names import _get_layout as _get_layout
from ._options import MAP_PRIVATE as MAP_PRIVATE
from ._options import MAP_SHARED as MAP_SHARED
from ._options import (
    get_crc32_options,
    get_default_mmap_options,
    set_crc32_options,
    set_default_mmap_options,
)
from ._save import DEFAULT_PROTOCOL as DEFAULT_PROTOCOL
from ._save import save
from ._source import CheckpointError

#: For annotations: what `load` takes as `map_location`.
MAP_LOCATION = _Callable[[_Any, str], _Any] | _device | str | dict[str, str] | None

__all__ = [
    "CheckpointError", "add_safe_globals", "clear_safe_globals", "default_restore_location",
    "get_crc32_options", "get_default_mmap_options", "get_safe_globals",
    "get_unsafe_globals_in_checkpoint", "load", "location_tag", "safe_globals", "save",
    "set_crc32_options", "set_default_mmap_options",
]  # fmt: skip
