"""Where a profiler listens for ops and kernel launches."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

#: Each is called with an event's name, start and end in nanoseconds, on the event's own thread.
listeners: list[Callable[[str, int, int], None]] = []


def timed(name: str, function: Callable[..., Any], *args: Any) -> Any:
    """`function(*args)`, reported as an event if anything is listening."""
    if not listeners:
        return function(*args)
    start = time.perf_counter_ns()
    try:
        return function(*args)
    finally:
        report(name, start)


def report(name: str, start: int) -> None:
    """Tell the listeners of an event that has just ended."""
    end = time.perf_counter_ns()
    for listener in listeners.copy():
        listener(name, start, end)
