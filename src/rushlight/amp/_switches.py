"""Each thread's autocast settings, and the functions that read and write them."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from ..core import devices, dtypes
from ..core.state import local
from ..forking import lock_that_forks_wait_for

_FIRST_DTYPES = {
    **dict.fromkeys(("cpu", "hpu", "xla"), dtypes.bfloat16),
    **dict.fromkeys(("cuda", "ipu", "mps", "mtia", "privateuseone", "xpu"), dtypes.float16),
}


class Settings(NamedTuple):
    enabled: frozenset[str] = frozenset()  # the device types
    dtype_of: dict[str, dtypes.dtype] = _FIRST_DTYPES
    caches: bool = True


class _Thread(threading.local):
    settings = Settings()
    depth = 0


_thread = _Thread()
_lock = lock_that_forks_wait_for()
_threads_casting = 0


def current() -> Settings:
    return _thread.settings


def _count(change: int) -> None:
    """Keep the listed functions diverted while any thread casts. See Note [Autocast]."""
    global _threads_casting
    from ._policies import diversions

    with _lock:
        was, _threads_casting = _threads_casting, _threads_casting + change
        if not (was and _threads_casting):
            for entry, compute in diversions().items():
                entry.divert(compute if _threads_casting else None)


def adopt(settings: Settings) -> None:
    state = local.state
    dtype = settings.dtype_of["cpu"] if "cpu" in settings.enabled else None
    if (dtype is None) != (state.autocast is None):
        _count(-1 if dtype is None else 1)
    _thread.settings, state.autocast = settings, dtype
    if not (settings.caches and _thread.depth):
        state.cast_weights = None
    elif state.cast_weights is None:
        state.cast_weights = {}


@contextmanager
def restored(settings: Settings) -> Iterator[None]:
    """Run a block with settings that `current` gave."""
    before = current()
    try:
        adopt(settings)
        yield
    finally:
        adopt(before)


def is_autocast_available(device_type: str) -> bool:
    """Whether autocast has settings for a type of device. It need not be present."""
    return devices.device(device_type).type in _FIRST_DTYPES


def checked(device_type: str) -> str:
    if device_type not in _FIRST_DTYPES:
        if not is_autocast_available(device_type):
            raise RuntimeError(
                f"User specified an unsupported autocast device_type '{device_type}'"
            )
        return devices.device(device_type).type
    return device_type


def is_autocast_enabled(device_type: str = "cuda") -> bool:
    """Whether this thread casts the tensors of a type of device."""
    return checked(device_type) in _thread.settings.enabled


def set_autocast_enabled(*args: Any) -> None:
    """`set_autocast_enabled(device_type="cuda", enabled)`: switch autocast for this thread."""
    device_type, enabled = ("cuda", *args) if len(args) == 1 else args
    if not isinstance(enabled, bool):
        raise TypeError(f"enabled must be a bool, not {type(enabled).__name__}")
    on, this = current().enabled, {checked(device_type)}
    adopt(current()._replace(enabled=on | this if enabled else on - this))


def get_autocast_dtype(device_type: str) -> dtypes.dtype:
    """The lower precision that autocast uses on a type of device."""
    return _thread.settings.dtype_of[checked(device_type)]


def set_autocast_dtype(device_type: str, dtype: dtypes.dtype) -> None:
    """Choose the lower precision that autocast uses on a type of device."""
    if not isinstance(dtype, dtypes.dtype):
        raise TypeError(f"dtype must be a torch.dtype, not {type(dtype).__name__}")
    adopt(current()._replace(dtype_of={**current().dtype_of, checked(device_type): dtype}))


def is_autocast_cache_enabled() -> bool:
    """Whether a weight is cast once for a whole autocast block."""
    return current().caches


def set_autocast_cache_enabled(enabled: bool) -> None:
    """Choose whether a weight is cast once for a whole autocast block."""
    adopt(current()._replace(caches=bool(enabled)))


def clear_autocast_cache() -> None:
    """Forget the weights that have been cast."""
    if local.state.cast_weights:
        local.state.cast_weights.clear()


def autocast_increment_nesting() -> int:
    """Count one more open autocast block, and return how many there are."""
    _thread.depth += 1
    return _thread.depth


def autocast_decrement_nesting() -> int:
    """Count one open autocast block fewer, and return how many there are."""
    _thread.depth -= 1
    return _thread.depth


def is_autocast_cpu_enabled() -> bool:
    """The older form of `is_autocast_enabled("cpu")`."""
    return is_autocast_enabled("cpu")


def set_autocast_cpu_enabled(enabled: bool) -> None:
    """The older form of `set_autocast_enabled("cpu", enabled)`."""
    set_autocast_enabled("cpu", enabled)


def get_autocast_cpu_dtype() -> dtypes.dtype:
    """The older form of `get_autocast_dtype("cpu")`."""
    return get_autocast_dtype("cpu")


def set_autocast_cpu_dtype(dtype: dtypes.dtype) -> None:
    """The older form of `set_autocast_dtype("cpu", dtype)`."""
    set_autocast_dtype("cpu", dtype)


def get_autocast_gpu_dtype() -> dtypes.dtype:
    """The older form of `get_autocast_dtype("cuda")`."""
    return get_autocast_dtype("cuda")


def set_autocast_gpu_dtype(dtype: dtypes.dtype) -> None:
    """The older form of `set_autocast_dtype("cuda", dtype)`."""
    set_autocast_dtype("cuda", dtype)
