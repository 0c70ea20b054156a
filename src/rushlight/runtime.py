"""Process-wide settings: threads and the default device."""

from __future__ import annotations

import operator
from typing import Any

from .core import devices
from .core.state import local
from .jit import pool


def get_num_threads() -> int:
    """How many threads one op may use."""
    return pool.thread_count()


def set_num_threads(num: int, /) -> None:
    """Choose how many threads one op may use, in our kernels and in BLAS."""
    import threadpoolctl

    if (count := operator.index(num)) < 1:
        raise RuntimeError(f"set_num_threads expects a positive integer, not {count}")
    pool.set_thread_count(count)
    threadpoolctl.threadpool_limits(pool.thread_count(), user_api="blas")


def get_default_device() -> devices.device:
    """The device of new tensors that are given none."""
    return devices.resolve(None)


def set_default_device(device: Any) -> None:
    """Choose this thread's device for new tensors. None restores the CPU."""
    local.state.devices = () if device is None else (devices.resolve(device),)
