"""What programs ask of whichever accelerator there is. There is none."""

from .backends._absent import device_count, empty_cache, is_available, memory_allocated
from .backends._absent import refusing as _refusing

__all__ = [
    "current_accelerator", "device_count", "empty_cache", "is_available", "max_memory_allocated",
    "max_memory_reserved", "memory_allocated", "memory_reserved",
]  # fmt: skip

max_memory_allocated = memory_reserved = max_memory_reserved = memory_allocated


def current_accelerator(check_available: bool = False) -> None:
    """The accelerator's device: None."""
    return None


_NEED_A_DEVICE = """
    Event Stream current_device_index current_stream set_device_index set_stream synchronize
"""
globals().update(_refusing("accelerator", _NEED_A_DEVICE))
