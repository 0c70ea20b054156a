"""Drives communication.

Note [Jobs]
An operation is a generator that starts a non-blocking MPI call and yields its request. Jobs of one
*line*, such as a group's collectives, run in turn, so every rank issues its calls in one order.
Whoever waits polls them all, under one lock, and a thread polls while nobody does. No call blocks,
so a deadline, Ctrl-C and the departure of another rank are always noticed.
"""

from __future__ import annotations

import atexit
import contextlib
import math
import os
import sys
import threading
import time
import traceback
from collections import Counter, deque
from collections.abc import Callable, Generator, Hashable
from datetime import timedelta
from typing import Any, TypeAlias

from .. import ranks
from ..futures import Future
from ._library import DistBackendError, DistError, mpi

#: It yields a request to wait for, or None to be asked again.
Job: TypeAlias = Generator[Any, None, Any]

_SPIN, _PATIENCE = 0.05, 1.0  # seconds of waiting before naps start, and before they lengthen
_GRACE = 5.0  # seconds for the last messages of a rank that has left to arrive
_LINGER = 3.0  # seconds that a rank with a failing status gives the others to end by themselves
_yield = getattr(os, "sched_yield", lambda: time.sleep(0))


class Work:
    """An operation that is under way."""

    def __init__(self, name: str, job: Job, group: Any, peers: list[int] | None = None) -> None:
        """A collective, unless it has `peers`, which are those that it may talk to."""
        self._name, self._job, self._group, self._peers = name, job, group, peers or group._ranks
        #: Which of its group's collectives it is.
        self._turn = 0 if peers is None else None
        self._request: Any = None
        self._line: Hashable = None
        self._timeout: float = group._timeout
        self._moved = time.monotonic()
        # A receive may be posted long before its message is due, so its clock starts with a wait.
        self._started = self._moved if peers is None else math.inf
        self._future: Future[Any] = Future()
        self._future._drive = self._block
        self._source: int | None = None
        self._polled = False

    def _block(self, seconds: float | None = None) -> None:
        if seconds is None:
            self._started = min(self._started, time.monotonic())
        engine().wait(self._future.done, self, seconds)

    def wait(self, timeout: timedelta | None = None) -> bool:
        """Return once it has finished, or raise what it failed with."""
        self._block(timeout.total_seconds() if timeout else None)
        if not self._future.done():
            raise DistBackendError(f"{self._name}: Operation timed out after {timeout}")
        self._future.value()
        return True

    def is_completed(self) -> bool:
        self._polled = True
        engine().poll()
        return self._future.done()

    def exception(self) -> BaseException | None:
        return self._future._error

    def is_success(self) -> bool:
        return self._future.done() and self._future._error is None

    def get_future(self) -> Future[Any]:
        """A future for the list of tensors that it fills."""
        return self._future

    def result(self) -> Any:
        """The list of tensors that it fills."""
        return self._future.wait()

    def _source_rank(self) -> int | None:
        return self._source

    source_rank = _source_rank


class Engine:
    """There is one in a process that has joined a job."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self._lines: dict[Hashable, deque[Work]] = {}
        self._control, self._pid = mpi().COMM_WORLD.Dup(), os.getpid()
        #: For each group, how many collectives this rank has called.
        self._called = Counter[Any]()
        #: For each rank that has left: when that became known, and its own `_called`.
        self._departed: dict[int, tuple[float, Counter[Any]]] = {}
        self._abandoned: list[Work] = []  # MPI may still write to their buffers
        self._wanted, self._waiters, self._checked = threading.Event(), 0, 0.0
        self._thread: threading.Thread | None = None
        #: Jobs whose futures are yet to be told. One's callback may wait for the next.
        self._ended = deque[tuple[Work, Any, BaseException | None]]()

    def check_process(self, name: str) -> None:
        if os.getpid() != self._pid:
            raise DistError(f"{name}: a forked process cannot use its parent's groups")

    def submit(self, work: Work, line: Hashable, background: bool) -> Work:
        self.check_process(work._name)
        if self._abandoned:
            raise DistBackendError(f"{work._name}: an earlier operation was abandoned unfinished")
        with self.lock:
            if work._turn is not None:
                work._turn = self._called[work._group._key]
                self._called[work._group._key] += 1
            work._line = line
            self._lines.setdefault(line, deque()).append(work)
        self.poll()
        if background and not work._future.done():
            with self.lock:
                if self._thread is None:
                    self._thread = threading.Thread(target=self._serve, name="MPI", daemon=True)
                    self._thread.start()
            self._wanted.set()
        return work

    def poll(self) -> None:
        try:
            with self.lock:
                now = time.monotonic()
                if self._lines and now > self._checked + 0.01:
                    self._checked = now
                    self._hear_departures()
                for line, queue in list(self._lines.items()):
                    while queue and (outcome := self._advance(queue[0], now)):
                        self._ended.append((queue.popleft(), *outcome))
                        if queue and queue[0]._turn is not None:
                            queue[0]._started = now
                    if not queue:
                        del self._lines[line]
        finally:  # a future's callbacks may start more jobs
            while self._ended:
                try:
                    work, result, error = self._ended.popleft()
                except IndexError:  # another thread took it
                    break
                work._future._settle(result, error)

    def _advance(self, work: Work, now: float) -> tuple[Any, BaseException | None] | None:
        """Its result or its error, if it has ended."""
        try:
            if self._abandoned and (work._request is None or work in self._abandoned):
                raise DistBackendError(f"{work._name}: an earlier operation was abandoned")
            while work._request is None or work._request.Test():
                work._request = next(work._job)
                if work._request is None:
                    break
                work._moved = now
            if problem := self._problem(work, now):
                self._abandoned.append(work)
                return None, DistBackendError(f"{work._name}: {problem}")
            return None
        except StopIteration as stop:
            return stop.value, None
        except Exception as error:
            is_mpis = isinstance(error, mpi().Exception)
            return None, DistBackendError(f"{work._name}: {error}") if is_mpis else error
        except BaseException:  # Ctrl-C, with the job in an unknown state
            self._abandoned.append(work)
            raise

    def _problem(self, work: Work, now: float) -> str | None:
        # Receives queue for one source and tag, and the one that is waited for may not be first.
        queue = self._lines.get(work._line, ()) if work._turn is None else (work,)
        if now > min(each._started for each in queue) + work._timeout:
            return f"Timed out after {work._timeout:g} s, waiting for other ranks"
        gone = (
            {rank: self._departed[rank] for rank in work._peers if rank in self._departed}
            if self._departed
            else {}
        )
        if work._turn is None:
            heard = [when for when, _ in gone.values()]
            is_late = len(gone) == len(work._peers) and now > max([work._moved, *heard]) + _GRACE
            missing = list(gone) if is_late else []
            if missing and all(each._started == math.inf for each in queue) and not work._polled:
                return None  # nobody minds yet
        else:
            missing = [r for r, (_, done) in gone.items() if done[work._group._key] <= work._turn]
        return f"rank {missing[0]} has exited without taking part" if missing else None

    def _hear_departures(self) -> None:
        while message := self._control.improbe():
            rank, finished = message.recv()
            self._departed[rank] = time.monotonic(), finished

    def wait(self, is_done: Callable[[], bool], work: Work | None, seconds: float | None) -> None:
        start = time.monotonic()
        if not is_done():
            self.check_process("wait")
        self._waiters += 1
        try:
            while not is_done() and (seconds is None or time.monotonic() < start + seconds):
                self.poll()
                idle = time.monotonic() - max(start, work._moved if work else start)
                # A large message moves only while it is polled.
                if idle < _SPIN or (work and work._group._is_transferring):
                    _yield()
                else:
                    time.sleep(1e-4 if idle < _PATIENCE else 2e-3)
        finally:
            self._waiters -= 1

    def _serve(self) -> None:
        while self._wanted.wait():
            self._wanted.clear()
            start = time.monotonic()
            while self._lines:
                if not self._waiters:
                    self.poll()
                time.sleep(2e-4 if time.monotonic() < start + _PATIENCE else 2e-3)

    def _abort(self) -> None:
        if self._abandoned and not ranks.has_raised():
            with contextlib.suppress(OSError, ValueError):
                cause = self._abandoned[0].exception() or "an operation was interrupted"
                print(f"Ending the job: {cause}", file=sys.stderr)
        ranks.flush_output()
        self.lock.acquire(timeout=_LINGER)
        mpi().COMM_WORLD.Abort(ranks.exit_status() or 1)

    def _leave(self) -> None:
        """Tell the others, so that none waits for this rank, and stay until all have left."""
        if os.getpid() != self._pid or mpi().Is_finalized() or self._control.size == 1:
            return
        try:
            if not (self._abandoned or ranks.has_raised()) and self._wait_for_the_others():
                return
        except BaseException:
            traceback.print_exc()
        self._abort()

    def _wait_for_the_others(self) -> bool:
        rank, size = self._control.rank, self._control.size
        deadline = time.monotonic() + (_LINGER if ranks.exit_status() else math.inf)
        with self.lock:
            others = [other for other in range(size) if other != rank]
            notes = [self._control.isend((rank, self._called), other) for other in others]
        while time.monotonic() < deadline:
            self.poll()
            with self.lock:
                self._hear_departures()
                if self._abandoned:
                    break
                is_busy = any(queue[0]._turn is not None for queue in self._lines.values())
                if len(self._departed) == len(others) and not is_busy:
                    self.lock.acquire()  # for good, since MPI is about to be finalized
                    mpi().Request.waitall(notes)
                    return True
            time.sleep(2e-3)
        return False


_engine: list[Engine] = []


@atexit.register  # early, so that it comes after a program's own functions, which may communicate
def _leave() -> None:
    for joined in _engine:
        joined._leave()


def engine() -> Engine:
    if not _engine:
        _engine.append(Engine())
    return _engine[0]
