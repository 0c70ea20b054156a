"""What a profile recorded, as totals, a table or a trace."""

from __future__ import annotations

import gzip
import json
import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any


@dataclass
class FunctionEvent:
    """One call, or the total of all that share a key. Times are in microseconds.

    The `self_` figures leave out the events inside it. Memory is the bytes of its new results.
    """

    key: str
    count: int = 0
    cpu_time_total: float = 0.0
    self_cpu_time_total: float = 0.0
    _start: float = 0.0
    input_shapes: list[Any] = field(default_factory=list)
    cpu_memory_usage: int = 0
    self_cpu_memory_usage: int = 0
    flops: int = 0
    stack: list[str] = field(default_factory=list)  # innermost first

    device_time_total = self_device_time_total = cuda_time_total = self_cuda_time_total = 0.0

    @property
    def name(self) -> str:
        return self.key

    @property
    def cpu_time(self) -> float:
        return self.cpu_time_total / self.count


_TOTALS = "count cpu_time_total self_cpu_time_total cpu_memory_usage self_cpu_memory_usage flops"


def _time(microseconds: float) -> str:
    unit, scale = (
        ("s", 1e6) if microseconds >= 1e6 else ("ms", 1e3) if microseconds >= 1e3 else ("us", 1)
    )
    return f"{microseconds / scale:.3f}{unit}"


def _memory(nbytes: int) -> str:
    power = min(max(nbytes.bit_length() - 1, 0) // 10, 3)
    return f"{nbytes / 1024**power:.2f} {' KMG'[power]}B" if power else f"{nbytes} B"


class EventList(list[FunctionEvent]):
    """Events, in the order that they began."""

    @property
    def self_cpu_time_total(self) -> float:
        return sum(event.self_cpu_time_total for event in self)

    def _totals(self, key_of: Callable[[FunctionEvent], tuple[str, Any, Any]]) -> EventList:
        totals: dict[Any, FunctionEvent] = {}
        for event in self:
            key, shapes, stack = key_of(event)
            blank = FunctionEvent(key, input_shapes=shapes, stack=stack)
            total = totals.setdefault((key, str(shapes), *stack), blank)
            for name in _TOTALS.split():
                setattr(total, name, getattr(total, name) + getattr(event, name))
        return EventList(totals.values())

    def key_averages(
        self, group_by_input_shapes: bool = False, group_by_stack_n: int = 0
    ) -> EventList:
        """The total for each name. Calls may also be told apart by shapes, or by their callers."""
        by_shapes, depth = group_by_input_shapes, group_by_stack_n
        return self._totals(lambda e: (e.key, e.input_shapes if by_shapes else [], e.stack[:depth]))

    def total_average(self) -> FunctionEvent:
        """The total of them all."""
        return next(iter(self._totals(lambda _: ("Total", [], []))), FunctionEvent("Total"))

    def export_chrome_trace(self, path: str | os.PathLike[str]) -> None:
        """Write the events as JSON, for Perfetto or chrome://tracing. `.gz` compresses it."""
        rows = [
            {"name": e.key, "ph": "X", "ts": e._start, "dur": e.cpu_time_total, "pid": 0, "tid": 0}
            | {"args": {"Input Dims": e.input_shapes, "Bytes": e.cpu_memory_usage}}
            for e in self
        ]
        opener: Any = gzip.open if os.fspath(path).endswith(".gz") else open
        with opener(path, "wt") as file:
            json.dump({"traceEvents": rows}, file)

    def export_stacks(
        self, path: str | os.PathLike[str], metric: str = "self_cpu_time_total"
    ) -> None:
        """Write each stack, outermost frame first, with its own microseconds."""
        if metric != "self_cpu_time_total":
            raise ValueError(f"metric should be one of: self_cpu_time_total, not {metric!r}")
        with open(path, "w", encoding="utf-8") as file:
            for e in self._totals(lambda e: (e.key, [], e.stack)):
                frames = (re.sub(r"[;\s]", "_", text) for text in (*reversed(e.stack), e.key))
                print(";".join(frames), round(e.self_cpu_time_total), file=file)

    def table(
        self,
        sort_by: str | None = None,
        row_limit: int = 100,
        max_src_column_width: int = 75,
        max_name_column_width: int | None = 55,
        max_shapes_column_width: int | None = 80,
        header: str | None = None,
    ) -> str:
        """The events as text, largest `sort_by` first. A negative `row_limit` shows all."""
        events = sorted(self, key=lambda e: -getattr(e, sort_by)) if sort_by else list(self)
        whole = self.self_cpu_time_total or 1
        columns: dict[str, Callable[[FunctionEvent], str]] = {
            "Name": lambda e: e.key[:max_name_column_width],
            "Self CPU %": lambda e: f"{e.self_cpu_time_total / whole:.2%}",
            "Self CPU": lambda e: _time(e.self_cpu_time_total),
            "CPU total %": lambda e: f"{e.cpu_time_total / whole:.2%}",
            "CPU total": lambda e: _time(e.cpu_time_total),
            "CPU time avg": lambda e: _time(e.cpu_time),
        }
        if any(event.cpu_memory_usage for event in self):
            columns["CPU Mem"] = lambda e: _memory(e.cpu_memory_usage)
            columns["Self CPU Mem"] = lambda e: _memory(e.self_cpu_memory_usage)
        columns["# of Calls"] = lambda e: str(e.count)
        if any(event.input_shapes for event in self):
            columns["Input Shapes"] = lambda e: str(e.input_shapes)[:max_shapes_column_width]
        if any(event.flops for event in self):
            columns["Total MFLOPs"] = lambda e: f"{e.flops / 1e6:.3f}" if e.flops else "--"
        if any(event.stack for event in self):
            columns["Source Location"] = lambda e: " < ".join(e.stack)[:max_src_column_width]
        shown = events if row_limit < 0 else events[:row_limit]
        rows = [list(columns), *([cell(event) for cell in columns.values()] for event in shown)]
        widths = [max(map(len, column)) for column in zip(*rows)]
        rows.insert(1, ["-" * width for width in widths])
        lines = ["  ".join(map(str.rjust, row, widths)) for row in rows]
        total = f"Self CPU time total: {_time(self.self_cpu_time_total)}"
        return "\n".join([*filter(None, [header]), *lines, total])
