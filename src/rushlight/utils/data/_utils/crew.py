"""A loader's worker processes: starting them, dealing out tasks, and making sure that they end.

Each worker answers its tasks in order, and gets a new one whenever one of its answers is taken.
Taking answers in the order of the tasks therefore goes round the workers in turn, as in PyTorch.
"""

from __future__ import annotations

import contextlib
import math
import multiprocessing
import os
import pickle
import select
import signal
import socket
import time
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from multiprocessing.util import Finalize
from typing import Any

from ....core import segments
from ....core.tensor import Tensor
from ....forking import at_fork
from ....multiprocessing import _lifetime, _parcel
from .channel import Channel
from .fetch import Recipe
from .serve import NEW_EPOCH, Failure, serve
from .slabs import Packed, Unpacker

_SECONDS_TO_FINISH = 2  # for the batch in hand, before a dismissed worker is killed


class _Worker:
    """The loader's view of one worker."""

    def __init__(self, end: socket.socket) -> None:
        end.setblocking(False)
        self.process: Any = None
        self.channel, self.unpacker = Channel(end), Unpacker()
        self.answers: deque[Packed | Failure | None] = deque()
        self.unwanted = 0  # answers still to come for an epoch that was abandoned
        self.is_late = False  # it has missed the timeout, and not answered since
        _everyone.add(self)

    def send(self, message: bytes) -> None:
        with contextlib.suppress(ConnectionError):  # a death is reported when it is waited for
            self.channel.send(message)

    def exchange(self) -> bool:
        """Send and receive what can be without waiting, and say whether it is still there."""
        channel = self.channel
        try:
            channel.receive()
            channel.flush()
        except (EOFError, ConnectionError):
            return False
        while channel.messages:
            answer = pickle.loads(channel.messages.popleft())
            if isinstance(answer, Packed):
                self.unpacker.admit(answer, channel.descriptors)
            self.answers.append(answer)
            self.is_late = False
        self.drop_unwanted()
        return True

    def drop_unwanted(self) -> None:
        while self.unwanted and self.answers:
            self.unwanted -= 1
            if isinstance(answer := self.answers.popleft(), Packed):
                self.unpacker.discard(answer)

    def let_go(self) -> None:
        self.channel.close()
        self.unpacker.slabs.clear()

    def obituary(self) -> RuntimeError:
        self.process.join(_SECONDS_TO_FINISH)
        pid, code = self.process.pid, self.process.exitcode
        if code is None:
            cause = "it closed its connection"
        elif code >= 0:
            cause = f"its exit code was {code}, and its own output may say why"
        else:
            cause = f"it was killed by signal {_lifetime.signal_name(code)}"
            cause += ", perhaps for lack of memory" if code == -signal.SIGKILL else ""
        return RuntimeError(f"DataLoader worker (pid(s) {pid}) exited unexpectedly: {cause}")


_everyone: weakref.WeakSet[_Worker] = weakref.WeakSet()


def _let_go_in_child() -> None:
    """Or else a forked process would keep every loader's slabs in being."""
    for worker in list(_everyone):
        worker.let_go()


at_fork(after_in_child=_let_go_in_child)


def _dismiss(workers: list[_Worker]) -> None:
    processes = [worker.process for worker in workers if worker.process is not None]
    try:
        for worker in workers:
            with contextlib.suppress(OSError):
                worker.channel.socket.shutdown(socket.SHUT_RDWR)
            worker.let_go()
        if not any(worker.is_late for worker in workers):
            _lifetime.wait_for(processes, _SECONDS_TO_FINISH)
    finally:
        _lifetime.kill(processes)
        workers.clear()


class Crew:
    """The workers of one iterator. They end when it is dismissed or collected, or at exit."""

    def __init__(
        self,
        recipe: Recipe,
        count: int,
        base_seed: int,
        init_fn: Callable[[int], Any] | None,
        context: Any,
    ) -> None:
        segments.check_system("DataLoader with num_workers above 0")
        context = context or multiprocessing.get_context()
        parcel, tether = (
            _parcel.Parcel(recipe, init_fn),
            _lifetime.Tether(context.get_start_method()),
        )
        self.workers: list[_Worker] = []
        self.owner = os.getpid()
        self.dismiss = Finalize(self, _dismiss, (self.workers,), exitpriority=10)
        self._turns: deque[_Worker] = deque()  # who has each outstanding task, oldest first
        self._indices: Iterator[Any] = iter(())
        self._sampler_error: Exception | None = None
        self._lost: str | None = None
        try:
            for number in range(count):
                ours, theirs = socket.socketpair()
                self.workers.append(worker := _Worker(ours))
                with theirs:
                    arguments = (parcel, theirs, number, count, base_seed, tether)
                    process = context.Process(target=serve, args=arguments, daemon=True)
                    _parcel.start(process)
                worker.process = process
        except BaseException:
            self.abandon("they could not be started")
            raise

    @property
    def is_working(self) -> bool:
        """Whether it is fit for another epoch."""
        late = any(worker.is_late for worker in self.workers)
        return bool(self.workers) and self.owner == os.getpid() and not late

    @property
    def is_idle(self) -> bool:
        return not self._turns

    def abandon(self, reason: str) -> None:
        """End the workers at once. The rest of the epoch is lost, and `next` will say so."""
        self._lost = reason
        _lifetime.kill([worker.process for worker in self.workers if worker.process is not None])
        self.dismiss()

    def start_epoch(self, indices: Iterator[Any], prefetch: int) -> None:
        while self._turns:
            self._turns.pop().unwanted += 1
        self._indices, self._sampler_error = indices, None
        for worker in self.workers:
            worker.drop_unwanted()
            worker.send(NEW_EPOCH)
        for worker in self.workers * prefetch:
            self._assign(worker)

    def _assign(self, worker: _Worker) -> None:
        try:
            index = next(self._indices)
            task = pickle.dumps((worker.unpacker.returns(), _compact(index)))
        except Exception as error:
            # The batches before the sampler's failure come first, as they do without workers.
            self._indices = iter(())
            if not isinstance(error, StopIteration):
                self._sampler_error = error
            return
        self._turns.append(worker)
        worker.send(task)

    def next(self, in_order: bool, timeout: float) -> Any:
        """The next batch. Raises StopIteration at the end of the epoch."""
        if self._lost or self.owner != os.getpid():
            reason = self._lost or "they belong to the process that this one was forked from"
            raise RuntimeError(f"This DataLoader iterator has lost its workers: {reason}")
        while self._turns and self.workers:
            try:
                if (worker := self._wait(in_order, timeout)) is None:
                    break
                self._turns.remove(worker)
                if (answer := worker.answers.popleft()) is None:
                    continue
                self._assign(worker)
            except BaseException as error:
                self.abandon(str(error) or type(error).__name__)
                raise
            if isinstance(answer, Failure):
                raise answer.rebuilt()
            return worker.unpacker.unpack(answer)
        if self._turns and self.workers:
            self._turns[0].is_late = True
            raise RuntimeError(f"DataLoader timed out after {timeout} seconds")
        raise self._ending()

    def _ending(self) -> Exception:
        error, self._sampler_error = self._sampler_error, None
        return error or StopIteration()

    def _wait(self, in_order: bool, timeout: float) -> _Worker | None:
        """The worker whose answer is to be taken next, once that has come. None if too late."""
        turns, deadline = self._turns, time.monotonic() + (timeout or math.inf)
        if turns[0].answers and not turns[0].channel.unsent:
            return turns[0]
        pause = 0.0
        while True:
            self._poll(pause)
            for worker in (turns[0],) if in_order else turns:
                if worker.answers:
                    return worker
            if (left := deadline - time.monotonic()) <= 0:
                return None
            pause = min(left, _lifetime.CHECK_INTERVAL)

    def _poll(self, seconds: float) -> None:
        poll = select.poll()
        by_descriptor = {worker.channel.socket.fileno(): worker for worker in self.workers}
        for descriptor, worker in by_descriptor.items():
            poll.register(descriptor, select.POLLIN | select.POLLOUT * bool(worker.channel.unsent))
        events = poll.poll(1000 * seconds)
        gone = [by_descriptor[fd] for fd, _ in events if not by_descriptor[fd].exchange()]
        if seconds and not events:
            gone = [worker for worker in self.workers if not worker.process.is_alive()]
        if gone:
            raise gone[0].obituary()


def _compact(index: Any) -> Any:
    """A sampler's item, without the rest of any tensor that it is a part of."""
    if type(index) is Tensor:
        return index.clone()
    if type(index) is list and index and type(index[0]) is Tensor:
        return list(map(_compact, index))
    return index
