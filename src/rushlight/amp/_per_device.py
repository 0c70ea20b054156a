"""The older spellings of `amp`, which `cpu.amp` and `cuda.amp` bind to their device."""

from __future__ import annotations

from ..core import dtypes
from .autocast_mode import autocast
from .grad_scaler import GradScaler


class OlderAutocast(autocast):
    _device_type: str

    def __init__(
        self, enabled: bool = True, dtype: dtypes.dtype | None = None, cache_enabled: bool = True
    ) -> None:
        usual = dtypes.bfloat16 if self._device_type == "cpu" else dtypes.float16
        super().__init__(self._device_type, dtype or usual, enabled, cache_enabled)


class OlderGradScaler(GradScaler):
    _device_type: str

    def __init__(
        self,
        init_scale: float = 2.0**16,
        growth_factor: float = 2.0,
        backoff_factor: float = 0.5,
        growth_interval: int = 2000,
        enabled: bool = True,
    ) -> None:
        super().__init__(
            self._device_type, init_scale, growth_factor, backoff_factor, growth_interval, enabled
        )
