"""What programs ask of Intel's GPUs. There is none, and what would need one raises."""

from .backends._absent import device_count, empty_cache, is_available, manual_seed, seed
from .backends._absent import refusing as _refusing

__all__ = ["device_count", "empty_cache", "is_available", "manual_seed", "seed"]

_NEED_A_DEVICE = """
    Event Stream current_device get_device_name get_device_properties set_device synchronize
"""
globals().update(_refusing("xpu", _NEED_A_DEVICE))
manual_seed_all, seed_all, is_initialized = manual_seed, seed, is_available
