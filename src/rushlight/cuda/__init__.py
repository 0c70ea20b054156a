"""What programs ask of CUDA. There is no CUDA device, and what would need one raises."""

from __future__ import annotations

import importlib as _importlib
from collections.abc import Iterable
from typing import Any

from ..backends._absent import device_count, empty_cache, is_available, manual_seed, seed
from ..backends._absent import memory_allocated as memory_allocated
from ..backends._absent import refusal as _refusal
from ..backends._absent import refusing as _refusing
from ..core import devices as _devices
from ..core.tensor import Tensor as _Tensor
from ..runtime import OutOfMemoryError

__all__ = [
    "OutOfMemoryError", "device", "device_count", "empty_cache", "get_arch_list",
    "get_rng_state_all", "is_available", "is_bf16_supported", "is_current_stream_capturing",
    "is_initialized", "manual_seed", "manual_seed_all", "max_memory_allocated",
    "max_memory_reserved", "memory_allocated", "memory_reserved", "memory_stats", "seed",
    "seed_all", "set_rng_state_all",
]  # fmt: skip

has_half, has_magma = True, False
default_generators = ()
manual_seed_all, seed_all = manual_seed, seed
max_memory_allocated = memory_reserved = max_memory_reserved = memory_allocated


def is_initialized() -> bool:
    """False, as there is no CUDA device."""
    return False


is_current_stream_capturing = is_tf32_supported = _is_compiled = _is_in_bad_fork = is_initialized


def is_bf16_supported(including_emulation: bool = True) -> bool:
    """Whether a CUDA device has bfloat16: False."""
    return False


def memory_stats(device: Any = None) -> dict[str, Any]:
    """The statistics of CUDA's allocator: none."""
    return {}


def get_arch_list() -> list[str]:
    """The CUDA architectures that there is code for: none."""
    return []


def get_rng_state_all() -> list[_Tensor]:
    """The state of each CUDA device's generator: none."""
    return []


def set_rng_state_all(new_states: Iterable[_Tensor]) -> None:
    """Restore what `get_rng_state_all` gave. There is no generator to take a state."""
    if list(new_states):
        raise _refusal("cuda.set_rng_state_all")


class device:
    """Selects a CUDA device in its block. Only None and negative numbers, for none, can be."""

    def __init__(self, device: Any) -> None:
        self.idx = -1 if device is None else device

    def __enter__(self) -> None:
        if not (isinstance(self.idx, int) and self.idx < 0):
            raise _refusal("cuda.device")

    def __exit__(self, *_: object) -> None:
        pass


def set_device(device: int | str | _devices.device) -> None:
    """Select a CUDA device. Only a negative number, for none, can be."""
    if not (isinstance(device, int) and device < 0):
        raise _refusal("cuda.set_device")


# Programs name these in annotations and `isinstance`, so they exist, and raise when called.
_NEED_A_DEVICE = """
    BFloat16Tensor BoolTensor ByteTensor CUDAGraph CharTensor DoubleTensor Event FloatTensor
    HalfTensor IntTensor LongTensor ShortTensor Stream StreamContext current_device current_stream
    default_stream get_device_capability get_device_name get_device_properties get_rng_state graph
    init initial_seed ipc_collect mem_get_info memory_summary reset_max_memory_allocated
    reset_peak_memory_stats set_rng_state stream synchronize
"""
globals().update(_refusing("cuda", _NEED_A_DEVICE))


def __getattr__(name: str) -> Any:
    return _importlib.import_module("rushlight.compat.paths").resolve_attribute(__name__, name)
