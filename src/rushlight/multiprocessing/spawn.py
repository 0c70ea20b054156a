"""Runs one function in several processes, and reports the first of them to fail."""

from __future__ import annotations

import contextlib
import math
import multiprocessing
import signal
import sys
import time
import traceback
import warnings
from collections.abc import Callable, Iterable
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any

from . import _lifetime, _parcel

__all__ = [
    "ProcessContext", "ProcessException", "ProcessExitedException", "ProcessRaisedException",
    "spawn", "start_processes",
]  # fmt: skip

_SECONDS_TO_TERMINATE = 30


class ProcessException(Exception):
    """The failure of process number `error_index`."""

    def __init__(self, msg: str, error_index: int, error_pid: int) -> None:
        super().__init__(msg)
        self.msg, self.error_index, self.error_pid = msg, error_index, error_pid

    def __reduce__(self) -> tuple[Any, ...]:
        return Exception.__new__, (type(self), *self.args), vars(self)


class ProcessRaisedException(ProcessException):
    """The function raised an exception. The message holds its traceback."""


class ProcessExitedException(ProcessException):
    """The process was killed, or exited with a code other than 0."""

    def __init__(
        self,
        msg: str,
        error_index: int,
        error_pid: int,
        exit_code: int,
        signal_name: str | None = None,
    ) -> None:
        super().__init__(msg, error_index, error_pid)
        self.exit_code, self.signal_name = exit_code, signal_name


def _run(call: _parcel.Parcel, index: int, report: Connection, tether: _lifetime.Tether) -> None:
    tether.fasten(signal.SIGTERM)
    fn, args = call.contents
    try:
        fn(index, *args)
    except KeyboardInterrupt:
        pass  # the parent has it too
    except Exception:
        report.send(traceback.format_exc())
        sys.exit(1)


class ProcessContext:
    """The processes that `start_processes` began."""

    def __init__(self, processes: list[BaseProcess], reports: list[Connection]) -> None:
        self.processes = processes
        #: The index of each process that has not yet been seen to end.
        self.sentinels = {process.sentinel: index for index, process in enumerate(processes)}
        self._reports = {report: index for index, report in enumerate(reports)}
        self._tracebacks: dict[int, str] = {}  # in the order of arrival

    def pids(self) -> list[int]:
        """The id of each process."""
        return [process.pid or 0 for process in self.processes]

    def join(self, timeout: float | None = None, grace_period: float | None = None) -> bool:
        """Wait for one more process to end, and say whether all have.

        If one failed, the rest have `grace_period` seconds to end, are stopped, and it is raised.
        """
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        while self.sentinels:
            left = max(deadline - time.monotonic(), 0)
            wait([*self.sentinels, *self._reports], min(left, _lifetime.CHECK_INTERVAL))
            codes = {index: self.processes[index].exitcode for index in self.sentinels.values()}
            self._read_reports()
            self.sentinels = {s: i for s, i in self.sentinels.items() if codes[i] is None}
            # A process that dies makes its peers raise, and one that raises makes them raise later.
            died = [i for i, code in codes.items() if code and i not in self._tracebacks]
            if failed := [*died, *self._tracebacks]:
                error = self._error(failed[0])
                self._stop(grace_period)
                raise error
            if len(self.sentinels) < len(codes) or not left:
                break
        return not self.sentinels

    def _read_reports(self) -> None:
        for report in [report for report in self._reports if report.poll()]:
            index = self._reports.pop(report)
            with report, contextlib.suppress(EOFError, OSError):
                self._tracebacks[index] = report.recv()

    def _stop(self, grace_period: float | None) -> None:
        try:
            # Those that raised are on their way out, and may have output to flush.
            _lifetime.wait_for([self.processes[index] for index in self._tracebacks], 1)
            _lifetime.wait_for(self.processes, grace_period or 0)
            for process in self.processes:
                process.terminate()
            patience = _SECONDS_TO_TERMINATE if grace_period is None else grace_period
            _lifetime.wait_for(self.processes, patience)
        finally:
            _lifetime.kill(self.processes)
            self.sentinels, self._reports = {}, {}

    def _error(self, index: int) -> ProcessException:
        pid, code = self.pids()[index], self.processes[index].exitcode or 0
        if index in self._tracebacks:
            heading = f"\n\n-- Process {index} terminated with the following error:\n"
            return ProcessRaisedException(heading + self._tracebacks[index], index, pid)
        name = _lifetime.signal_name(code) if code < 0 else None
        how = f"signal {name}" if name else f"exit code {code}"
        message = f"process {index} terminated with {how}"
        return ProcessExitedException(message, index, pid, code, name)


def start_processes(
    fn: Callable[..., Any],
    args: Iterable[Any] = (),
    nprocs: int = 1,
    join: bool = True,
    daemon: bool = False,
    start_method: str = "spawn",
) -> ProcessContext | None:
    """Call `fn(i, *args)` in each of `nprocs` processes. Wait for them, or else return them."""
    if nprocs < 0:
        raise ValueError(f"nprocs must not be negative, but is {nprocs}")
    context: Any = multiprocessing.get_context(start_method)
    call, tether = _parcel.Parcel(fn, tuple(args)), _lifetime.Tether(context.get_start_method())
    processes, reports = [], []
    try:
        for index in range(nprocs):
            reader, writer = context.Pipe(duplex=False)
            with writer:
                arguments = (call, index, writer, tether)
                process = context.Process(target=_run, args=arguments, daemon=daemon)
                _parcel.start(process)
            processes.append(process)
            reports.append(reader)
    except BaseException:
        _lifetime.kill(processes)
        raise
    started = ProcessContext(processes, reports)
    while join and not started.join():
        pass
    return None if join else started


def spawn(
    fn: Callable[..., Any],
    args: Iterable[Any] = (),
    nprocs: int = 1,
    join: bool = True,
    daemon: bool = False,
    start_method: str = "spawn",
) -> ProcessContext | None:
    """`start_processes`, with each process a fresh interpreter."""
    if start_method != "spawn":
        warnings.warn(
            f"This method only supports start_method=spawn (got: {start_method}), and uses that. "
            "Call `start_processes` for another.",
            FutureWarning,
            stacklevel=2,
        )
    return start_processes(fn, args, nprocs, join, daemon)
