"""Records the ops and kernel launches of a block of code. See docs/tools.md."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import ContextDecorator
from enum import Enum
from typing import Any, Self

from .._refusals import refuse
from ..core import events
from ..core.op import Op
from ..core.state import local
from ._details import Allocations, Span, flops_of, shape_of, stack
from ._events import EventList as EventList
from ._events import FunctionEvent as FunctionEvent
from ._schedules import ProfilerAction, schedule, tensorboard_trace_handler

__all__ = [
    "ProfilerAction", "ProfilerActivity", "kineto_available", "profile", "record_function",
    "schedule", "supported_activities", "tensorboard_trace_handler",
]  # fmt: skip

refuse(globals(), "profiling on a GPU", "emit_nvtx")

_RECORDING = (ProfilerAction.RECORD, ProfilerAction.RECORD_AND_SAVE)


def kineto_available() -> bool:
    """False: there is no tracing of devices."""
    return False


class ProfilerActivity(Enum):
    """What to profile. Only the CPU ever has work."""

    CPU = 0
    CUDA = 2


def supported_activities() -> set[ProfilerActivity]:
    """Those that have work."""
    return {ProfilerActivity.CPU}


class profile:
    """Records what this thread runs inside a `with` block, or between `start` and `stop`.

    With a `schedule`, call `step` after each step. Each recording then goes to `on_trace_ready`,
    and replaces the last unless `acc_events` is set.
    """

    def __init__(
        self,
        *,
        activities: Iterable[ProfilerActivity] | None = None,
        schedule: Callable[[int], ProfilerAction] | None = None,
        on_trace_ready: Callable[[profile], Any] | None = None,
        record_shapes: bool = False,
        profile_memory: bool = False,
        acc_events: bool = False,
        with_stack: bool = False,
        with_flops: bool = False,
        enabled: bool = True,
        **options: Any,
    ) -> None:
        if unsupported := [name for name, value in options.items() if value]:
            raise NotImplementedError(f"profile: {', '.join(unsupported)} is not supported")
        if activities is not None and ProfilerActivity.CPU not in list(activities):
            raise ValueError("profile: rushlight runs on the CPU, so activities must include it")
        self.schedule, self.on_trace_ready, self.acc_events = schedule, on_trace_ready, acc_events
        self.record_shapes, self.profile_memory = record_shapes, profile_memory
        self.with_stack, self.with_flops, self.enabled = with_stack, with_flops, enabled
        self._allocations = Allocations()
        self.step_num, self.current_action = 0, ProfilerAction.NONE
        self._spans: list[Span] = []
        self._thread: int | None = None
        self._is_recording, self._step_start = False, 0

    def _listen(self, name: str, start: int, end: int, args: Any, result: Any) -> None:
        if threading.get_ident() != self._thread:
            return
        span = Span(name, start, end, stack=stack() if self.with_stack else [])
        if len(args) == 2 and isinstance(args[0], Op):
            op, given = args
            span = span._replace(
                shapes=list(map(shape_of, given)) if self.record_shapes else [],
                nbytes=self._allocations.count(op, given, result) if self.profile_memory else 0,
                flops=flops_of(op, given, result) if self.with_flops else 0,
            )
        self._spans.append(span)

    def _begin_step(self) -> None:
        action = self.schedule(self.step_num) if self.schedule else ProfilerAction.RECORD
        action = action if self.enabled else ProfilerAction.NONE
        if self._is_recording and action not in _RECORDING:
            self._end_recording()
        if action in _RECORDING and not self._is_recording:
            self._spans, self._is_recording = self._spans if self.acc_events else [], True
            events.listeners.append(self._listen)
            local.state.update({"profilers": local.state.profilers + 1})
        self.current_action, self._step_start = action, time.perf_counter_ns()

    def _end_step(self) -> None:
        if self._thread != threading.get_ident():
            raise RuntimeError("profile: this profiler is not running in this thread")
        if self._is_recording and self.schedule:
            self._listen("ProfilerStep*", self._step_start, time.perf_counter_ns(), (), None)

    def _end_recording(self) -> None:
        local.state.update({"profilers": local.state.profilers - 1})
        events.listeners.remove(self._listen)
        self._is_recording = False
        if self.on_trace_ready is not None:
            self.on_trace_ready(self)

    def start(self) -> None:
        if self._thread is not None:
            raise RuntimeError("profile: this profiler is already running")
        self._thread = threading.get_ident()
        self._begin_step()

    def step(self) -> None:
        """Say that the next step starts."""
        self._end_step()
        self.step_num += 1
        if self.current_action is ProfilerAction.RECORD_AND_SAVE and self._is_recording:
            self._end_recording()
        self._begin_step()

    def stop(self) -> None:
        self._end_step()
        self._thread = None
        if self._is_recording:
            self._end_recording()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def events(self) -> EventList:
        """Every call, in the order that they began."""
        spans = sorted(self._spans, key=lambda span: (span.start, -span.end))
        found, parents = EventList(), []
        enclosing: list[tuple[int, FunctionEvent]] = []
        for name, start, end, shapes, *_ in spans:
            while enclosing and enclosing[-1][0] <= start:
                enclosing.pop()
            duration = (end - start) / 1e3
            parents.append(enclosing[-1][1] if enclosing else FunctionEvent(""))
            found.append(FunctionEvent(name, 1, duration, duration, start / 1e3, shapes))
            enclosing.append((end, found[-1]))
        counted = set[int]()
        for span, event, parent in reversed([*zip(spans, found, parents)]):
            event.self_cpu_memory_usage = span.nbytes
            # Under a transform, an op holds the op that does its work.
            event.flops, event.stack = 0 if id(event) in counted else span.flops, span.stack
            if span.flops or id(event) in counted:
                counted.add(id(parent))
            event.cpu_memory_usage += event.self_cpu_memory_usage
            parent.cpu_memory_usage += event.cpu_memory_usage
            parent.self_cpu_time_total -= event.cpu_time_total
        return found

    def key_averages(
        self, group_by_input_shape: bool = False, group_by_stack_n: int = 0
    ) -> EventList:
        """The total for each name. Calls may also be told apart by shapes, or by their callers."""
        return self.events().key_averages(group_by_input_shape, group_by_stack_n)

    def table(self, *args: Any, **options: Any) -> str:
        """`EventList.table`, for every call."""
        return self.events().table(*args, **options)

    def export_stacks(
        self, path: str | os.PathLike[str], metric: str = "self_cpu_time_total"
    ) -> None:
        """Write each call's stack and own microseconds, as flame graph tools read them."""
        if not self.with_stack:
            raise AssertionError("export_stacks() requires with_stack=True")
        self.events().export_stacks(path, metric)

    def export_chrome_trace(self, path: str | os.PathLike[str]) -> None:
        """Write every call as JSON, for Perfetto or chrome://tracing."""
        self.events().export_chrome_trace(path)

    function_events = property(events)


class record_function(ContextDecorator):
    """Makes a block or a function an event of its own."""

    def __init__(self, name: str, args: str | None = None) -> None:
        self.name, self.args = name, args

    def _recreate_cm(self) -> record_function:
        return record_function(self.name)

    def __enter__(self) -> Self:
        self._start = time.perf_counter_ns()
        return self

    def __exit__(self, *_: object) -> None:
        events.report(self.name, self._start)
