"""The CPU, as a device module. Every op has finished when it returns, so nothing waits."""

from __future__ import annotations

from contextlib import nullcontext
from typing import Any

from . import amp as amp

__all__ = [
    "Event", "Stream", "StreamContext", "current_device", "current_stream", "device_count",
    "is_available", "is_initialized", "set_device", "stream", "synchronize",
]  # fmt: skip


def is_available() -> bool:
    """Whether tensors can live on the CPU: True."""
    return True


is_initialized = is_available


def device_count() -> int:
    """The number of CPU devices, which is 1 however many cores there are."""
    return 1


def current_device() -> str:
    """The device in use: "cpu"."""
    return "cpu"


def set_device(device: Any) -> None:
    """Choose among the CPU devices, of which there is one."""


def synchronize(device: Any = None) -> None:
    """Wait for the ops that have been called."""


class Event:
    """A point in a stream, which is reached as soon as it is recorded."""

    def query(self) -> bool:
        return True

    def record(self, stream: Stream | None = None) -> None:
        pass

    wait = record

    def synchronize(self) -> None:
        pass


class Stream:
    """A queue of ops, which is always empty."""

    def __init__(self, priority: int = -1) -> None:
        self.priority = priority

    def wait_stream(self, stream: Stream) -> None:
        pass

    def record_event(self) -> Event:
        return Event()

    def wait_event(self, event: Event) -> None:
        pass


_ONLY_STREAM = Stream()


def current_stream(device: Any = None) -> Stream:
    """The stream that ops run on."""
    return _ONLY_STREAM


stream = StreamContext = nullcontext
