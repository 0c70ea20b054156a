"""What programs ask of Apple's GPUs. There is none, and what would need one raises."""

from .backends._absent import device_count, empty_cache, is_available, manual_seed, seed
from .backends._absent import refusing as _refusing

__all__ = ["device_count", "empty_cache", "is_available", "manual_seed", "seed"]

_NEED_A_DEVICE = """
    Event current_allocated_memory driver_allocated_memory get_rng_state set_rng_state synchronize
"""
globals().update(_refusing("mps", _NEED_A_DEVICE))
