"""Records the ops and multi-tensor launches of a block of code, with their times."""

from __future__ import annotations

import json
import os
import threading
import time
from collections.abc import Iterable
from contextlib import ContextDecorator
from dataclasses import dataclass
from enum import Enum
from typing import Any, Self

from ._refusals import refuse
from .core import events
from .core.state import local

__all__ = ["ProfilerActivity", "kineto_available", "profile", "record_function"]

refuse(
    globals(),
    "profiling on a schedule or on a GPU",
    "ProfilerAction emit_nvtx schedule tensorboard_trace_handler",
    "Put `with torch.profiler.profile()` around the steps to measure.",
)


def kineto_available() -> bool:
    """False: there is no tracing of devices, and there are no schedules."""
    return False


class ProfilerActivity(Enum):
    """What to profile. Only the CPU ever has work."""

    CPU = 0
    CUDA = 2


@dataclass
class FunctionEvent:
    """One call, or the total of all that share a key. Times are in microseconds."""

    key: str
    count: int
    cpu_time_total: float
    #: Without the events inside it.
    self_cpu_time_total: float
    _start: float = 0.0

    @property
    def name(self) -> str:
        return self.key

    @property
    def cpu_time(self) -> float:
        return self.cpu_time_total / self.count


class EventList(list[FunctionEvent]):
    def key_averages(self, group_by_input_shapes: bool = False) -> EventList:
        """The total for each name."""
        if group_by_input_shapes:
            raise NotImplementedError("key_averages: the profiler does not record shapes")
        totals: dict[str, FunctionEvent] = {}
        for event in self:
            total = totals.setdefault(event.key, FunctionEvent(event.key, 0, 0.0, 0.0))
            total.count += 1
            total.cpu_time_total += event.cpu_time_total
            total.self_cpu_time_total += event.self_cpu_time_total
        return EventList(totals.values())

    def export_chrome_trace(self, path: str | os.PathLike[str]) -> None:
        """Write the events as JSON, for Perfetto or chrome://tracing."""
        rows = [
            {"name": e.key, "ph": "X", "ts": e._start, "dur": e.cpu_time_total, "pid": 0, "tid": 0}
            for e in self
        ]
        with open(path, "w") as file:
            json.dump({"traceEvents": rows}, file)

    def table(self, sort_by: str | None = None, row_limit: int = 100) -> str:
        """The events as text, largest `sort_by` first. A negative `row_limit` shows all."""
        rows = sorted(self, key=lambda event: -getattr(event, sort_by)) if sort_by else list(self)
        width = max([4, *(len(event.key) for event in rows)])
        lines = [f"{'Name':{width}}  {'Self CPU us':>12}  {'CPU total us':>12}  {'# of Calls':>10}"]
        lines += [
            f"{e.key:{width}}  {e.self_cpu_time_total:12.1f}  {e.cpu_time_total:12.1f}  "
            f"{e.count:10}"
            for e in (rows if row_limit < 0 else rows[:row_limit])
        ]
        return "\n".join(lines)


class profile:
    """Records what this thread runs inside a `with` block, or between `start` and `stop`."""

    def __init__(
        self, *, activities: Iterable[ProfilerActivity] | None = None, **options: Any
    ) -> None:
        if unsupported := [name for name, value in options.items() if value]:
            raise NotImplementedError(f"profile: {', '.join(unsupported)} is not supported yet")
        if activities is not None and ProfilerActivity.CPU not in list(activities):
            raise ValueError("profile: rushlight runs on the CPU, so activities must include it")
        self._spans: list[tuple[str, int, int]] = []
        self._thread: int | None = None

    def _listen(self, name: str, start: int, end: int) -> None:
        if threading.get_ident() == self._thread:
            self._spans.append((name, start, end))

    def start(self) -> None:
        if self._thread is not None:
            raise RuntimeError("profile: this profiler is already running")
        self._thread, self._spans = threading.get_ident(), []
        events.listeners.append(self._listen)
        local.state.update({"profilers": local.state.profilers + 1})

    def stop(self) -> None:
        if self._thread != threading.get_ident():
            raise RuntimeError("profile: this profiler is not running in this thread")
        local.state.update({"profilers": local.state.profilers - 1})
        events.listeners.remove(self._listen)
        self._thread = None

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def events(self) -> EventList:
        """Every call, in the order that they began."""
        found = EventList()
        enclosing: list[tuple[int, FunctionEvent]] = []
        for name, start, end in sorted(self._spans, key=lambda span: (span[1], -span[2])):
            while enclosing and enclosing[-1][0] <= start:
                enclosing.pop()
            duration = (end - start) / 1e3
            if enclosing:
                enclosing[-1][1].self_cpu_time_total -= duration
            found.append(FunctionEvent(name, 1, duration, duration, start / 1e3))
            enclosing.append((end, found[-1]))
        return found

    def key_averages(self) -> EventList:
        """The total for each name."""
        return self.events().key_averages()

    def export_chrome_trace(self, path: str | os.PathLike[str]) -> None:
        """Write every call as JSON, for Perfetto or chrome://tracing."""
        self.events().export_chrome_trace(path)

    function_events = property(events)


class record_function(ContextDecorator):
    """Makes a block or a function an event of its own."""

    def __init__(self, name: str) -> None:
        self.name = name

    def _recreate_cm(self) -> record_function:
        return record_function(self.name)

    def __enter__(self) -> Self:
        self._start = time.perf_counter_ns()
        return self

    def __exit__(self, *_: object) -> None:
        events.report(self.name, self._start)
