"""Where a profiler listens for ops and kernel launches."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

#: Each is called on an event's own thread, with its name, its start and end in nanoseconds, and
#: the arguments and result of its function.
listeners: list[Callable[[str, int, int, Any, Any], None]] = []


def timed(name: str, function: Callable[..., Any], *args: Any) -> Any:
    """`function(*args)`, reported as an event if anything is listening."""
    if not listeners:
        return function(*args)
    start, result = time.perf_counter_ns(), None
    try:
        result = function(*args)
        return result
    finally:
        report(name, start, args, result)


def report(name: str, start: int, args: Any = (), result: Any = None) -> None:
    """Tell the listeners of an event that has just ended."""
    end = time.perf_counter_ns()
    for listener in listeners.copy():
        listener(name, start, end, args, result)
