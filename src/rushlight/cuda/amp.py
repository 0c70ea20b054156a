"""`amp`, with the device type "cuda". With no such device, it warns and changes nothing."""

from functools import partial

from ..amp import autocast_mode
from ..amp._per_device import OlderAutocast, OlderGradScaler

__all__ = ["GradScaler", "autocast", "custom_bwd", "custom_fwd"]


class autocast(OlderAutocast):
    """The older form of `amp.autocast("cuda", ...)`."""

    _device_type = "cuda"


class GradScaler(OlderGradScaler):
    """The older form of `amp.GradScaler("cuda", ...)`."""

    _device_type = "cuda"


custom_fwd = partial(autocast_mode.custom_fwd, device_type="cuda")
custom_bwd = partial(autocast_mode.custom_bwd, device_type="cuda")
