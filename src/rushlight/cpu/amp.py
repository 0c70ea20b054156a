"""`amp`, with the device type "cpu"."""

from ..amp._per_device import OlderAutocast, OlderGradScaler

__all__ = ["GradScaler", "autocast"]


class autocast(OlderAutocast):
    """The older form of `amp.autocast("cpu", ...)`."""

    _device_type = "cpu"


class GradScaler(OlderGradScaler):
    """The older form of `amp.GradScaler("cpu", ...)`."""

    _device_type = "cpu"
